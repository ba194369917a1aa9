import json

import pytest

from workup import load


@pytest.fixture
def advise(workup, clinic):
    return lambda *arguments: workup("next", clinic / "model.workup", *arguments)


def test_json_is_the_librarys_advice(advise, clinic):
    expected = load(clinic / "model.workup").advise({"age>=50": "yes", "Na+ [mmol/L]": 140.5})
    code, out, _ = advise("age>=50=yes", "Na+ [mmol/L]=140.5", "--json")
    assert (code, json.loads(out)) == (0, json.loads(json.dumps(expected.to_dict())))


def test_plain_advice_leads_with_the_action(advise):
    assert advise("Na+ [mmol/L]=140.5")[1].startswith("Order: scan\n")
    assert advise("Na+ [mmol/L]=146", "scan=4")[1].startswith("Diagnose: =ill\n")


def test_failed_and_unavailable_tests(advise):
    advice = json.loads(advise("scan=", "--unavailable", "Na+ [mmol/L]", "--json")[1])
    assert (advice["action"], advice["spent"]) == ("diagnose", 30)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scam=1"], "Did you mean 'scan'"),
        (["scan"], "COL=VALUE"),
        (["scan=1", "scan=2"], "two results"),
        (["--ordered", "scam"], "Did you mean 'scan'"),
    ],
)
def test_bad_results(advise, arguments, message):
    code, out, err = advise(*arguments)
    assert (code, out, message in err) == (2, "", True)


def test_a_test_that_failed_is_paid_for_and_needs_to_have_been_ordered(advise):
    advice = json.loads(advise("--ordered", "scan", "--failed", "scan", "--json")[1])
    assert advice == json.loads(advise("scan=", "--ordered", "scan", "--json")[1])
    assert "List every test that was ordered" in advise("--failed", "scan")[2]
