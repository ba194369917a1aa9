import dataclasses
import json

import numpy as np
import pytest
from samples import clinic, walk

from workup import InputError, Notice


def test_advice_is_frozen_and_ranks_its_options(model):
    advice = model.advise({"age<50": "no"})
    assert (advice.action, advice.spent) == ("order", 0)
    assert advice.options[0].test == advice.test
    assert sum(advice.probabilities.values()) == pytest.approx(1)
    assert json.loads(json.dumps(advice.to_dict(), allow_nan=False))["test"] == advice.test
    with pytest.raises(dataclasses.FrozenInstanceError):
        advice.test = "scan"


@pytest.mark.parametrize("failure", [None, np.nan, ""])
def test_a_failed_test_is_paid_for_tells_nothing_and_is_not_repeated(model, failure):
    advice = model.advise({"marker": failure})
    assert advice.spent == 9
    assert advice.probabilities == model.advise({}).probabilities
    assert "marker" not in [option.test for option in advice.options]


def test_an_unavailable_test_blocks_those_that_need_it(model, new_cases):
    assert any("scan" in walk(model, case)[0] for _, case in new_cases[:8].iterrows())
    for _, case in new_cases[:8].iterrows():
        assert not {"urine", "scan"} & set(walk(model, case, unavailable=["urine"])[0])


def test_results_are_charged_as_ordered_or_else_at_the_cheapest(model):
    results = {"Na+ [mmol/L]": 138, "urine": "trace"}
    assert model.advise(results).spent == 7
    assert model.advise(results, ordered=["urine", "Na+ [mmol/L]"]).spent == 8


def test_results_beyond_the_cap_are_used_and_nothing_more_is_ordered(model):
    advice = model.retarget(max_cost=5).advise({"scan": 6.0})
    assert (advice.action, advice.diagnosis, advice.spent) == ("diagnose", "tumour", 30)
    assert "cap of 5" in advice.reason


def test_referral_is_an_action_and_never_a_label(model):
    advice = model.retarget(*clinic(), refer_cost=0.5).advise({})
    assert (advice.action, advice.test, advice.diagnosis) == ("refer", None, "well")


@pytest.mark.filterwarnings("ignore::workup.Notice")
def test_each_patient_has_the_notices_of_their_own_results(model):
    for _ in range(2):
        far, absent = model.advise({"marker": 9999}).notices
        assert ("9999 for 'marker'" in far, "'age<50'" in absent) == (True, True)
    assert model.advise({"age<50": "no", "marker": 2}).notices == ()


def test_an_unseen_category_is_named_and_unknown(model, new_cases):
    with pytest.warns(Notice, match="'urine'.*'green'"):
        unseen = model.advise({"urine": "green"})
    failed = model.advise({"urine": None})
    assert dataclasses.replace(unseen, notices=unseen.notices[1:]) == failed
    with pytest.warns(Notice, match="'urine'.*'green'"):
        odd = model.predict_proba(new_cases.assign(urine="green"))
    np.testing.assert_array_equal(odd, model.predict_proba(new_cases.assign(urine=None)))


@pytest.mark.parametrize(
    ("results", "keywords", "message"),
    [
        ({"markr": 1}, {}, "Did you mean 'marker'"),
        ({"marker": "high"}, {}, "needs a number"),
        ({"marker": np.inf}, {}, "infinite"),
        ({"marker": 1, "MARKER": 2}, {}, "twice"),
        ({}, {"unavailable": ["scam"]}, "Did you mean 'scan'"),
        ({}, {"ordered": ["noise"]}, "Unknown test"),
    ],
)
def test_bad_results_are_explained(model, results, keywords, message):
    with pytest.raises(InputError, match=message):
        model.advise(results, **keywords)
