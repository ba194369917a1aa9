"""Whom the CDS Hooks service answers, and with which status."""

import json
import time

import httpx
import jwt
import pytest
from starlette.datastructures import Headers
from web.hospital import bearer, call, key_set, observation, private_key

from workup import InputError
from workup._utils.limits import MAX_HOOK_BYTES, MAX_REQUEST_BYTES
from workup.web.cds.options import HookOptions
from workup.web.cds.trust import Trust, read_keys

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
PUBLIC, ROUTE = "https://cds.example.org/ward", "/cds-services/workup-patient-view"
AUDIENCE = PUBLIC + ROUTE


def client_of(address, **headers):
    return httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=60)


@pytest.fixture(scope="module")
def local(serving, coded_model):
    options = HookOptions(["2d"])
    with serving(coded_model, hosts=["ward.example"], hooks=options) as at, client_of(at) as client:
        yield client


@pytest.fixture(scope="module")
def proxied(serving, coded_model, tmp_path_factory):
    (keys := tmp_path_factory.mktemp("trust") / "keys.json").write_text(json.dumps(key_set()))
    options = HookOptions(["2d"], keys, f"{PUBLIC}/cds-services/")
    with (
        serving(coded_model, hosts=options.hosts, hooks=options) as address,
        client_of(address, Host="cds.example.org") as client,
    ):
        yield client


def test_each_fault_has_its_status(local):
    answers = {
        200: local.post(ROUTE, json=call()),
        400: local.get("/cds-services", headers={"Host": "other.example"}),
        404: local.post("/cds-services/other", json=call()),
        412: local.post(ROUTE, json=call() | {"prefetch": {}}),
        422: local.post(ROUTE, json=call(drafts=["ct"])),
    }
    assert [answer.status_code for answer in answers.values()] == list(answers)
    assert {answer.headers["cache-control"] for answer in answers.values()} == {"no-store"}


def test_a_long_record_is_taken_and_a_huge_one_is_not(local):
    history = [observation("crp", 20, hours, text={"div": "x" * 2000}) for hours in range(1000)]
    body = json.dumps(call(history)).encode()
    assert len(body) > MAX_REQUEST_BYTES
    assert local.post(ROUTE, content=body).status_code == 200
    assert local.post("/api/advise", content=body).status_code == 413
    for huge in (body.ljust(MAX_HOOK_BYTES + 1), iter([body.ljust(MAX_HOOK_BYTES), b" "])):
        assert local.post(ROUTE, content=huge).status_code == 413


@pytest.mark.parametrize(
    "headers",
    [{"Host": "ward.example"}, {"X-Forwarded-For": "192.0.2.1"}, {"Origin": "https://a.example"}],
)
def test_without_keys_nobody_from_elsewhere_is_answered(local, headers):
    assert local.get("/cds-services", headers=headers).status_code == 403
    assert local.post(ROUTE, json=call(), headers=headers).status_code == 403


def test_off_the_loopback_address_a_local_host_name_is_not_enough():
    trust = Trust("http://localhost:8000", listens_locally=False)
    assert trust.refusal(Headers({"host": "localhost:8000"}), ROUTE).status_code == 403


@pytest.mark.parametrize(("kid", "algorithm"), [("ec", "ES384"), ("rsa", "RS384")])
def test_a_signed_token_is_answered(proxied, kid, algorithm):
    listing = proxied.get(
        "/cds-services", headers=bearer([f"{PUBLIC}/cds-services"], kid, algorithm)
    )
    assert [each["hook"] for each in listing.json()["services"]] == ["patient-view", "order-select"]
    assert proxied.post(ROUTE, json=call(), headers=bearer(AUDIENCE, kid, algorithm)).json()[
        "cards"
    ]


@pytest.mark.parametrize(
    ("headers", "words"),
    [
        ({}, "Send a signed token"),
        ({"Host": "localhost"}, "Send a signed token"),
        ({"Authorization": "Bearer a.b.c"}, "not a JWT"),
        (bearer(f"https://other.example{ROUTE}"), f"must be {AUDIENCE}"),
        (bearer(f"{PUBLIC}/cds-services"), f"must be {AUDIENCE}"),
        (bearer(f"http://localhost{ROUTE}") | {"Host": "localhost"}, f"must be {AUDIENCE}"),
        (bearer(AUDIENCE, exp=int(time.time()) - 120), "expired"),
        (bearer(AUDIENCE, exp=None), "has no exp"),
        (bearer(AUDIENCE, algorithm="none", key=None), "not a JWT that was signed"),
        (bearer(AUDIENCE, algorithm="HS384", key="s" * 48), "not a JWT that was signed"),
        (bearer(AUDIENCE, key=private_key("stranger")), "not a JWT that was signed"),
        (bearer(AUDIENCE, kid="stranger"), "not one of the trusted keys"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_any_other_token_is_refused(proxied, headers, words):
    answer = proxied.post(ROUTE, json=call(), headers=headers)
    assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")
    assert words in answer.json()["detail"]


def test_a_file_of_keys_must_be_public_and_whole(tmp_path):
    public = key_set()["keys"][0]
    private = jwt.algorithms.ECAlgorithm.to_jwk(private_key("ec"), as_dict=True) | {"kid": "ec"}
    for keys, words in [
        ([], "at least one"),
        ([public, public], "different 'kid'"),
        ([private], "private key"),
        ([{"kty": "oct", "kid": "a", "k": "c2VjcmV0"}], "not an EC or RSA"),
        ([public | {"x": "AA"}], "damaged"),
        ("keys", "not a JSON Web Key Set"),
    ]:
        (path := tmp_path / "keys.json").write_text(json.dumps({"keys": keys}))
        with pytest.raises(InputError, match=words):
            read_keys(path)


def test_a_service_that_is_off_says_why(serving, model):
    with serving(model, hooks=HookOptions()) as address, client_of(address) as client:
        for answer in (client.get("/cds-services"), client.post(ROUTE, json=call())):
            assert (answer.status_code, "has no code" in answer.text) == (404, True)
