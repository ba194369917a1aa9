"""The cards of the CDS Hooks service, for what a patient's record may hold."""

import html
import json
import os
import re
import runpy
from datetime import date, datetime, timedelta
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from web.hospital import (
    LOCAL,
    TESTS,
    ago,
    bundle,
    call,
    call_with,
    fitted,
    observation,
    order,
    patients,
)

from workup import InputError
from workup._utils.numerals import probability
from workup.cascade.base import fitted_policy
from workup.web.cds.calls import NotSentError
from workup.web.cds.cards import Card
from workup.web.cds.service import UNLIKELY, Service
from workup.web.cds.times import Span

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
INTAKE = {"age": 50, "sex": "Female", "pulse": 80}
CLEAR = INTAKE | {"wbc": 4.5, "hb": 16, "crp": 10, "urine": "clear"}
FAILED = {"dataAbsentReason": {"coding": [{"code": "error"}]}}
TODAY = date.today().isoformat()


def service_of(model, windows=("2d", "egfr=30d")):
    return Service(fitted_policy(model), "abdomen", windows)


@pytest.fixture(scope="module")
def service(coded_model):
    return service_of(coded_model)


def cards(service, body):
    return service.answer(json.dumps(body).encode(), body["hook"])["cards"]


def text_of(card):
    return html.unescape(re.sub("<[^>]*>", "", MarkdownIt().render(card["detail"])))


def suggested(card):
    actions = [action for each in card.get("suggestions", ()) for action in each["actions"]]
    return tuple(a["resource"]["code"]["coding"][0]["code"].removeprefix("order ") for a in actions)


def assert_says(card, advice):
    lead = {"order": "order", "diagnose": f"diagnosis: {advice.diagnosis}", "refer": "Refer"}
    assert (lead[advice.action] in card["summary"], suggested(card)) == (True, advice.tests)
    chances = [f"{label}: {probability(p)}" for label, p in advice.probabilities.items()]
    reason = advice.reason.partition(" If not, say")[0]
    assert [part for part in (reason, *chances, *advice.notices) if part not in text_of(card)] == []
    assert "say what was ordered" not in card["detail"]


@pytest.mark.parametrize("goal", [{"refer_cost": 60}, {"max_rounds": 2}])
def test_the_advice_equals_advise_at_every_step(coded_model, goal):
    model = coded_model.retarget(*patients(), **goal)
    service, seen = service_of(model), set()
    for case in patients(25, seed=1)[0].to_dict("records"):
        results = {name: case[name] for name in INTAKE}
        while True:
            advice, (card,) = model.advise(results), cards(service, call_with(results))
            assert_says(card, advice)
            seen.add((advice.action, min(len(advice.tests), 2)))
            if not advice.tests:
                break
            for test in advice.tests:
                results |= {c: case[c] for c in TESTS[test].get("reveals", test).split("|")}
    assert seen >= {("diagnose", 0), ("refer", 0) if "refer_cost" in goal else ("order", 2)}


def quantity(**fields):
    return {"valueQuantity": {"value": 31, "code": "mg/L"} | fields}


def crp(value=31, **others):
    return observation("crp", value, **others)


def in_a_panel():
    part = {key: crp()[key] for key in ("code", "valueQuantity")}
    return crp(None, code={"text": "panel"}, component=[part])


@pytest.mark.parametrize(
    ("sent", "used"),
    [
        ([crp(12, hours=5), crp(), crp(14, hours=9)], {"crp": 31}),
        ([crp(12, hours=5, unit="mg/dL"), crp(status="corrected")], {"crp": 31}),
        ([crp(12, status=s, hours=0) for s in ("preliminary", "cancelled")] + [crp()], {"crp": 31}),
        ([crp(None, hours=0, **FAILED), crp()], {"crp": 31}),
        ([crp(), crp(effectiveDateTime=TODAY)], {"crp": 31}),
        ([crp(12, hours=3), crp(effectiveDateTime=None, issued=ago(2))], {"crp": 31}),
        ([crp(subject={"reference": "https://ehr.example/fhir/Patient/p7"})], {"crp": 31}),
        ([in_a_panel()], {"crp": 31}),
        ([crp(**quantity(code="mg/l", unit="milligrams per litre"))], {"crp": 31}),
        ([crp(**quantity(comparator=">"))], {"crp": ">31"}),
        ([crp(None, valueString="31 mg/L")], {"crp": 31}),
        ([crp(3100)], {"crp": 3100}),
        ([crp(None, **FAILED)], {"crp": None}),
        ([observation("urine", "HEAVY")], {"urine": "heavy"}),
        ([observation("ct", 3, unit="{score}")], {"ct": 3}),
        ([observation("egfr", 20, hours=100)], {"egfr": 20}),
        ([crp(hours=49)], {}),
        ([crp(status=status) for status in ("cancelled", "entered-in-error", "unknown")], {}),
        ([crp(subject={"reference": who}) for who in ("Patient/p77", "Group/p7")], {}),
        ([crp(code={"coding": [{"system": LOCAL, "code": "1988-5"}]})], {}),
    ],
)
def test_the_latest_valid_result_is_used(coded_model, service, sent, used):
    (card,) = cards(service, call([observation("pulse", 80), *sent]))
    assert_says(card, coded_model.advise(INTAKE | used))


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ([crp(3.1, unit="mg/dL"), crp(hours=5)], "is in mg/dL, but the model needs mg/L"),
        ([crp(unit="")], "has no unit, but the model needs mg/L"),
        ([crp(None, valueString="31")], "has no unit"),
        ([crp(None, valueString="3.1 mg/dL")], "cannot read the result '3.1 mg/dL'"),
        ([observation("ct", 3, unit="mm")], "does not record which unit"),
        ([observation("urine", "cloudy")], "cannot read the result 'cloudy'"),
        ([crp("haemolysed")], "cannot read"),
        ([crp(v, effectiveDateTime=t) for t in [ago(1)] for v in (31, 12)], "differ"),
        ([crp(hours=0), crp(12, effectiveDateTime=TODAY)], "differ"),
        ([crp(effectiveDateTime=None)], "no exact time"),
        ([crp(effectiveDateTime=str(date.today() - timedelta(2)))], "no exact time"),
        ([crp(hours=-5)], "in the future"),
        ([crp(subject=None)], "which patient"),
    ],
)
def test_a_result_that_cannot_be_used_stops_the_advice(service, sent, words):
    known = {name: value for name, value in CLEAR.items() if name not in ("crp", "urine")}
    body = call_with(known)
    body["prefetch"]["observations"]["entry"] += bundle(sent)["entry"]
    (card,) = cards(service, body)
    assert (card["summary"][:10], card["indicator"], suggested(card)) == (
        "No advice:",
        "warning",
        (),
    )
    assert words in text_of(card)
    assert "%" not in card["detail"]


@pytest.mark.parametrize(
    ("sent", "orders", "waits"),
    [
        ([crp(status="preliminary")], [], True),
        ([], [order("crp")], True),
        ([observation("wbc", 9)], [order("blood count", hours=2)], True),
        ([crp(None, hours=3, **FAILED)], [order("crp")], True),
        ([crp(None, **FAILED)], [order("crp", hours=3)], False),
        ([crp()], [order("crp", hours=3)], False),
        ([], [order("crp", hours=60)], False),
        ([], [order("crp", status="revoked"), order("crp", intent="proposal")], False),
        ([], [order("crp", subject={"reference": "Patient/other"})], False),
    ],
)
def test_nothing_is_advised_while_a_test_is_under_way(service, sent, orders, waits):
    (card,) = cards(service, call(sent, orders))
    assert card["summary"].count("Wait for the result") == waits
    assert not (waits and suggested(card))


def test_skipping_old_observations_changes_no_card(service):
    """Those with an `effectiveInstant` are all read."""
    rng, times = np.random.default_rng(0), [ago(hours) for hours in (-3, 1, 2, 60, 70)] + [TODAY]
    kinds = [{}, {}, {"unit": "g"}, {"status": "preliminary"}, {"status": "cancelled"}, FAILED]
    for _ in range(60):
        sent = [
            crp(int(rng.choice([12, 31])), effectiveDateTime=rng.choice(times), **rng.choice(kinds))
            for _ in range(4)
        ]
        twins = [
            o | {"effectiveDateTime": "", "effectiveInstant": o["effectiveDateTime"]} for o in sent
        ]
        twins.sort(key=lambda each: -Span.read(each["effectiveInstant"]).latest)
        assert cards(service, call(sent)) == cards(service, call(twins))


def test_what_is_left_out_is_said(coded_model, service):
    sent = [observation("wbc", 9), crp(hours=60), crp(subject={"reference": "Patient/other"})]
    (card,) = cards(service, call(sent, sex="unknown"))
    assert_says(card, coded_model.advise({"age": 50, "wbc": 9}))
    assert (card["indicator"], card["summary"][:17]) == ("warning", "Read the warnings")
    for words in ("'sex', 'pulse'", "another patient", "more than 2d old", "recent result for hb"):
        assert words in text_of(card)


def test_an_order_not_to_perform_a_test_is_followed(coded_model, service):
    first = coded_model.advise(INTAKE).test
    (card,) = cards(service, call_with(INTAKE, orders=[order(first, doNotPerform=True)]))
    assert_says(card, coded_model.advise(INTAKE, unavailable=[first]))


@pytest.mark.parametrize(
    ("unit", "scale", "born", "age"),
    [
        ("years", 1, "1980-06-15", "40 years"),
        ("years", 1, "1980-06-16", "39 years"),
        ("mo", 1, "2018-01-16", "28 mo"),
        ("days", 1, "2020-05-01", "45 days"),
        ("a", 0.13, "2019-12-15", "0.501 a"),
    ],
)
def test_the_age_is_counted_as_in_training(monkeypatch, unit, scale, born, age):
    X = patients()[0][["age", "wbc", "hb"]]
    model = fitted(X.assign(age=X["age"] * scale), columns={"age": {"unit": unit}})
    body = call()
    body["prefetch"]["patient"]["birthDate"] = born
    noon = datetime(2020, 6, 15, 12).timestamp()
    monkeypatch.setattr("workup.web.cds.service.time.time", lambda: noon)
    assert f"age: {age}." in text_of(cards(service_of(model, ["1d"]), body)[0])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"columns": {"age": {"unit": ""}}}, "years, months, weeks or days"),
        ({"columns": {"hb": {"code": ""}}}, "column 'hb' has no code"),
        ({"columns": {"hb": {"code": "6690-2"}}}, "'wbc', 'hb' have the same code"),
        ({"tests": {"blood count": {"code": ""}}}, "test 'blood count' has no code"),
        ({}, "a 'recode' such as"),
    ],
)
def test_a_model_that_would_need_a_guess_is_refused(changes, words):
    X = patients()[0][["age", "sex", "wbc", "hb"]]
    with pytest.raises(InputError, match=words):
        service_of(fitted(X.assign(sex=X["sex"].str[0]), **changes), ["1d"])


@pytest.mark.parametrize("words", [(1, 0), ("M", "F")])
def test_the_dictionary_says_the_models_words_for_sex(words):
    X = patients()[0][["sex", "wbc", "hb"]]
    recode = {"sex": {"recode": "male={}|female={}".format(*words)}}
    model = fitted(X.assign(sex=np.where(X["sex"] == "Male", *words)), columns=recode)
    for gender, word in zip(("male", "female"), words, strict=True):
        (card,) = cards(service_of(model, ["1d"]), call(sex=gender))
        assert_says(card, model.advise({"sex": word}))


def test_the_queries_name_every_code(service):
    queries = service.discovery()["services"][0]["prefetch"]
    assert "http://loinc.org|718-7," in queries["observations"]
    assert f"{LOCAL}|U%5C%2C1," in queries["observations"]
    assert "30525-0" not in queries["observations"]
    assert queries["orders"].count(LOCAL) == 6


OUTCOME = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "timeout"}]}


@pytest.mark.parametrize(
    ("key", "sent"),
    [
        *((key, sent) for key in ("patient", "observations", "orders") for sent in (..., OUTCOME)),
        ("patient", {"resourceType": "Patient", "id": "other"}),
        ("observations", {}),
        ("observations", bundle([crp()]) | {"total": 2}),
        ("observations", bundle([crp()]) | {"link": [{"relation": "next", "url": "page2"}]}),
        ("observations", bundle([crp(), OUTCOME]) | {"total": 1}),
    ],
)
def test_data_that_was_not_all_sent_is_refused(service, key, sent):
    body = call()
    body["prefetch"] = {k: v for k, v in (body["prefetch"] | {key: sent}).items() if v is not ...}
    with pytest.raises(NotSentError, match=key):
        cards(service, body)


def test_null_means_that_there_are_no_such_data(coded_model, service):
    body = call() | {"prefetch": dict.fromkeys(["patient", "observations", "orders"])}
    assert_says(*cards(service, body), coded_model.advise({}))


JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text("a0-:T/ "),
    lambda parts: st.lists(parts, max_size=2) | st.dictionaries(st.just("code"), parts),
    max_leaves=3,
)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.data(), JUNK)
def test_any_damage_gets_cards_or_an_error_that_quotes_no_data(service, data, junk):
    part = body = call([crp(31.25)], [order("egfr")], drafts=["ct"])
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if not isinstance(part[key], dict | list) or data.draw(st.integers(0, 7)) == 7:
            break
        part = part[key]
    part[key] = junk
    try:
        said = json.dumps(service.answer(json.dumps(body).encode(), "order-select"))[:10]
    except InputError as error:
        said = str(error)
    assert not re.search(r"31\.25|p7", said)


@pytest.mark.parametrize(
    ("results", "orders", "test", "summary"),
    [
        (CLEAR, [], "noise", "noise is unlikely to change the diagnosis. It costs 25.00."),
        (CLEAR, [], "crp", "crp already has a recent result. It costs 8.00."),
        (INTAKE, [order("crp")], "crp", "crp is already under way. It costs 8.00."),
        (CLEAR | {"egfr": 20}, [], "ct", "ct must not be ordered, because egfr < 30."),
        (CLEAR | {"egfr": 20, "ct": 0}, [], "ct", "ct must not be ordered, because egfr < 30."),
        (CLEAR, [], "ct", "ct must not be ordered without a result for egfr, in case egfr < 30."),
        (CLEAR, [], "egfr", "egfr is not the advised next step. It costs 4.00."),
        (INTAKE | {"egfr": 60}, [], "ct", "ct is not the advised next step. It costs 60.00."),
    ],
)
def test_a_drafted_test_is_judged(service, results, orders, test, summary):
    assert cards(service, call_with(results, orders=orders, drafts=[test]))[0]["summary"] == summary


def test_no_order_is_suggested_twice_and_other_orders_get_no_card(coded_model, service):
    first = coded_model.advise(INTAKE).test
    (card,) = cards(service, call_with(INTAKE, drafts=[first]))
    assert (first in card["summary"], suggested(card)) == (True, ())
    assert cards(service, call_with(INTAKE, drafts=["aspirin"])) == []
    body = call_with(INTAKE, drafts=["noise"])
    body["context"]["selections"] = ["MedicationRequest/noise"]
    assert cards(service, body) == []


@pytest.mark.parametrize("test", ["blood count", "ct"])
def test_a_test_called_unlikely_to_change_the_diagnosis_seldom_does(coded_model, service, test):
    changed = {True: [], False: []}
    for case in patients(120, seed=2)[0].query("egfr >= 30").to_dict("records"):
        known = {name: case[name] for name in (*INTAKE, "crp", "urine", "egfr")}
        new = {name: case[name] for name in TESTS[test].get("reveals", test).split("|")}
        said = "unlikely" in cards(service, call_with(known, drafts=[test]))[0]["summary"]
        before, after = (coded_model.advise(each).diagnosis for each in (known, known | new))
        changed[said].append(before != after)
    assert len(changed[True]) >= 10
    assert np.mean(changed[True]) < UNLIKELY < np.mean(changed[False])


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*"\\`*_[]()<>&#~|!-+=1. \n", "<b>", "&lt;", "a"]), min_size=1))
def test_any_text_stays_text(parts):
    text = "".join(parts).strip() or "a"
    card = Card("Summary " * 30, [text], {"Results": [text]}).to_dict("model")
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(card["detail"])
    lines = [token.children for token in tokens if token.type == "inline"]
    for line in (lines[1], lines[3]):
        assert [(part.type, part.content) for part in line] == [("text", " ".join(text.split()))]
    assert len(card["summary"]) < 140


def test_the_answers_fit_others_descriptions_of_cds_hooks_and_fhir(service):
    if "WORKUP_SCHEMAS" not in os.environ:
        pytest.skip("the schemas that .ci/run fetches are absent")
    folder = Path(os.environ["WORKUP_SCHEMAS"])
    models = folder / "healthchain" / "models" / "responses"
    discovery = runpy.run_path(models / "cdsdiscovery.py")["CDSServiceInformation"]
    response = runpy.run_path(models / "cdsresponse.py")["CDSResponse"]
    schema = json.loads((folder / "package/dist/fhir/r4/fhir.schema.json").read_bytes())
    fhir = jsonschema.Draft6Validator(
        {"$ref": "#/definitions/ServiceRequest", "definitions": schema["definitions"]}
    )
    bodies = [call(), call([crp(unit="g")]), call_with(CLEAR, drafts=["noise", "ct", "crp"])]
    answer = {"cards": [card for body in bodies for card in cards(service, body)]}
    for model, ours in ((discovery, service.discovery()), (response, answer)):
        # The same again, so no field of ours is unknown to them.
        assert model.model_validate(ours).model_dump(mode="json", exclude_unset=True) == ours
    for card in answer["cards"]:
        assert "not an approved medical device" in card["detail"]
        assert "not an approved medical device" in card["source"]["label"]
    draft = answer["cards"][0]["suggestions"][0]["actions"][0]["resource"]
    fhir.validate(draft)
    assert not fhir.is_valid(draft | {"subject": {"patient": "p7"}})


def test_the_units_code_decides_whatever_is_shown_beside_it(service):
    (card,) = cards(service, call([crp(**quantity(code="mg/dL", unit="mg/L"))]))
    assert ("No advice" in card["summary"], "is in mg/dL" in text_of(card)) == (True, True)


def test_a_later_entry_that_is_no_result_is_mentioned(service):
    (card,) = cards(service, call([crp(hours=9), crp(200, status="unknown")]))
    assert "A later entry is not a valid result" in text_of(card)


@pytest.mark.parametrize(
    ("written", "fields", "waits", "barred"),
    [
        (1, {"occurrenceDateTime": ago(-4000)}, False, False),
        (200, {"occurrencePeriod": {"start": ago(1)}}, True, False),
        (200, {"doNotPerform": True, "occurrencePeriod": {"end": ago(100)}}, False, False),
        (200, {"doNotPerform": True, "occurrencePeriod": {"end": ago(-100)}}, False, True),
    ],
)
def test_an_order_counts_while_it_is_due(service, written, fields, waits, barred):
    (card,) = cards(service, call(orders=[order("crp", written, **fields)]))
    assert ("Wait" in card["summary"], "not to perform" in text_of(card)) == (waits, barred)
