import json
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import clinic

from workup import Cascade, InputError
from workup._utils.limits import MAX_REQUEST_BYTES
from workup.cascade.base import fitted_policy
from workup.web.bedside import Bedside
from workup.web.guard import Hosts
from workup.web.messages import Case, read_case


def ask(client, **case):
    response = client.post("/api/advise", json=case)
    assert response.status_code == 200, response.text
    return response.json()


def test_clients_at_once_each_get_the_advice_for_their_own_case(client, clinic_model):
    X, _ = clinic(20, seed=1)
    rows = json.loads(X[["age<50", "marker", "urine"]].to_json(orient="records"))
    cases = [
        {"results": row, "ordered": ["marker", "urine"], "unavailable": ["scan"] * (n % 2)}
        for n, row in enumerate(rows)
    ]
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda case: ask(client, **case), cases))
    for case, answer in zip(cases, answers, strict=True):
        expected = clinic_model.advise(**case).to_dict()
        assert {field: answer[field] for field in expected} == expected
    assert ask(client)["spent"] == 0


def test_the_model_is_described(client):
    facts = client.get("/api/model").json()
    assert facts["classes"] == ["renal", "tumour", "well"]
    columns = {column["name"]: column for column in facts["columns"]}
    assert "bed" not in columns
    assert columns["urine"]["categories"] == ["None", "heavy", "trace"]
    assert columns["scan"]["high"] == clinic()[0]["scan"].max()
    tests = {test["name"]: test for test in facts["tests"]}
    assert [name for name, test in tests.items() if test["intake"]] == ["age<50"]
    assert tests["renal panel"]["reveals"] == ["Na+ [mmol/L]", "urine", "noise"]
    assert set(client.get("/openapi.json").json()["paths"]) == {"/api/model", "/api/advise"}
    assert [client.get(route).status_code for route in ("/docs", "/redoc")] == [404, 404]


@pytest.mark.parametrize(
    "case",
    [
        {"results": {}},
        {"results": {"age<50": "no", "urine": "trace"}},
        {"results": {"age<50": "yes"}, "unavailable": ["urine", "marker", "Na+ [mmol/L]"]},
    ],
)
def test_each_outcome_is_what_advise_says_after_that_result(client, clinic_model, case):
    answer = ask(client, **case)
    test = next(test for test in clinic_model.menu_.tests if test.name == answer["test"])
    assert {o["column"] for o in answer["outcomes"]} == set(test.reveals) - set(case["results"])
    everything = [test.name for test in clinic_model.menu_.tests]

    def verdict(results):
        advice = clinic_model.advise(results, unavailable=everything)
        return "refer" if advice.action == "refer" else advice.diagnosis, advice.probabilities

    now, _ = verdict(case["results"])
    for outcome in answer["outcomes"]:
        ends = [end for end in (outcome["low"], outcome["high"]) if end is not None]
        for result in outcome["categories"] or ends:
            then, probabilities = verdict(case["results"] | {outcome["column"]: result})
            assert then == ("refer" if outcome["referred"] else outcome["diagnosis"])
            assert outcome["changes"] == (then != now)
            chance = probabilities[outcome["diagnosis"]]
            assert outcome["probability_low"] - 1e-6 < chance < outcome["probability_high"] + 1e-6


def test_the_turning_point_is_found_in_a_long_tail_and_labels_are_text():
    level = np.exp(np.random.default_rng(0).normal(0, 1.5, 2000)).round(1)
    model = Cascade(max_cost=1, belief="forest", planner="greedy", random_state=0)
    model.fit(pd.DataFrame({"tsh": level}), level > 12)
    answer = Bedside(fitted_policy(model), "tail").answer(Case())
    below, above = answer.outcomes
    assert (answer.diagnosis, below.changes, above.diagnosis) == ("False", False, "True")
    assert 9 < below.high < above.low < 16
    assert (below.low, above.high) == (None, None)


def test_only_a_result_outside_the_training_range_is_queried(client):
    X, _ = clinic()
    low, high = X["Na+ [mmol/L]"].agg(["min", "max"])
    answer = ask(client, results={"na+ [mmol/l] ": "14,1", "marker": 1})
    (query,) = answer["queries"]
    assert f"from {low} to {high}" in query.pop("message")
    assert query == {
        "test": None,
        "column": "Na+ [mmol/L]",
        "value": 14.1,
        "low": low,
        "high": high,
    }
    for result in (low, high, f"<{low}", None):
        assert ask(client, results={"Na+ [mmol/L]": result})["queries"] == []
    assert len(ask(client, results={"scan": 1e308, "marker": -1e308})["queries"]) == 2


def test_a_column_without_a_price_is_reported_to_its_own_request_and_not_warned_of(clinic_model):
    bedside = Bedside(fitted_policy(clinic_model), "clinic")
    with warnings.catch_warnings(action="error"):
        assert bedside.answer(Case(results={"bed": 7.0, "marker": 1.0})).unused == ["bed"]
        assert bedside.answer(Case(results={"marker": 1.0})).unused == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b"\xff\xfe\x00", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "must be a JSON object"),
        (b'{"result": {}}', "Did you mean 'results'?"),
        (b'{"results": []}', "results: Input should be a valid dictionary"),
        (b'{"ordered": "scan"}', "ordered: Input should be a valid list"),
        (b'{"ordered": ["scam"]}', "Did you mean 'scan'?"),
        (b'{"choice": {"test": "scan"}}', "choice needs ordered"),
        (b'{"ordered": ["scan"], "by_test": {"scan": {"scan": "3o"}}}', "needs a number"),
        (b'{"unavailable": [1]}', "unavailable.0"),
        (b'{"results": {"markr": 1}}', "Did you mean 'marker'?"),
        (b'{"results": {"marker": "high"}}', "needs a number, not 'high'"),
        (b'{"results": {"marker": "1,234"}}', "could be 1234 or 1.234"),
        (b'{"results": {"marker": true}}', "needs a number, not true"),
        (b'{"results": {"marker": NaN}}', "results.marker: give a finite number"),
        (b'{"results": {"marker": 1' + b"0" * 5000 + b"}}", "give a finite number"),
        (b'{"results": {"marker": [1]}}', "give a finite number"),
        (b'{"results": {"marker": 1, "marker": 2}}', "'marker' twice"),
        (b'{"results": {"marker": 1, "Marker": 2}}', "given twice"),
        (b'{"results": {"urine": "trce"}}', "Did you mean 'trace'?"),
        (b'{"results": {"\\ud800": 1}}', "results"),
    ],
    ids=lambda part: str(part[:30]),
)
def test_a_malformed_request_gets_its_cause(client, body, cause):
    response = client.post("/api/advise", content=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


NAMES = st.sampled_from(["marker", "urine", "scan", "renal panel", "age<50", "trace", "<1", ""])
VALUES = st.none() | st.booleans() | st.floats() | st.integers() | NAMES | st.text(max_size=3)
PARTS = st.lists(NAMES, max_size=3) | st.dictionaries(NAMES, VALUES, max_size=3) | VALUES


@pytest.fixture(scope="module")
def bedside(clinic_model):
    return Bedside(fitted_policy(clinic_model), "clinic")


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.dictionaries(st.sampled_from(list(Case.model_fields)), PARTS))
def test_any_request_gets_an_answer_or_an_input_error(bedside, content):
    try:
        answer = bedside.answer(read_case(json.dumps(content).encode()))
    except InputError:
        return
    assert sum(answer.probabilities.values()) == pytest.approx(1)


def test_the_size_limit_holds_with_or_without_a_stated_length(client):
    largest = b"{}".ljust(MAX_REQUEST_BYTES)
    assert client.post("/api/advise", content=largest).status_code == 200
    for body in (largest + b" ", iter([largest, b" "])):
        response = client.post("/api/advise", content=body)
        assert (response.status_code, "262,144 bytes" in response.text) == (413, True)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("Ward.Example", 200),
        ("other.example", 400),
        ("localhost.other.example", 400),
        ("127.0.0.1.other.example", 400),
        ("192.0.2.1", 400),
    ],
)
def test_the_host_header_is_checked(client, host, status):
    for route in ("/", "/api/model"):
        response = client.get(route, headers={"Host": host})
        assert response.status_code == status
        assert response.headers["cache-control"] == "no-store"


def test_a_server_open_to_others_answers_to_addresses_but_not_to_strange_names():
    allowed = list(map(Hosts(any_address=True).allow, ["192.0.2.1:8000", "other.example", ""]))
    assert allowed == [True, False, False]


def test_a_failure_is_logged_without_the_case(client, monkeypatch, capfd, caplog):
    def fail(self, case):
        raise RuntimeError(case.results)

    monkeypatch.setattr(Bedside, "answer", fail)
    assert client.post("/api/advise", json={"results": {"scan": 4.321}}).status_code == 500
    client.get("/api/model")  # the log is complete once the next request is answered
    log = "".join(capfd.readouterr()) + caplog.text
    assert "RuntimeError" in log
    assert "4.321" not in log
