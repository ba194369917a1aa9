"""Why a policy says what it says: the evidence and the reasons, against closed forms."""

import re

import numpy as np
import pandas as pd
import pytest

from workup import Cascade
from workup.policy.planned import CalibratedPolicy

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
RESULTS = {"marker": 9.0, "age<50": "no", "urine": "heavy", "Na+ [mmol/L]": None}


def log_odds(advice, evidence):
    return np.log(advice.probabilities[evidence.leading] / advice.probabilities[evidence.runner_up])


@pytest.mark.parametrize("ordered", [None, ["urine", "Na+ [mmol/L]", "marker"]])
def test_each_step_is_the_change_from_the_advice_before_it(model, ordered):
    results = {name: value for name, value in RESULTS.items() if ordered or value}
    advice = model.advise(results, ordered=ordered)
    evidence, known = advice.evidence, {}
    assert [step.test for step in evidence.steps] == [None, *(ordered or ["marker", "urine"])]
    ranked = sorted(
        advice.probabilities, key=lambda c: (c != advice.diagnosis, -advice.probabilities[c])
    )
    assert [evidence.leading, evidence.runner_up] == ranked[:2]
    total = evidence.prior
    assert total == pytest.approx(log_odds(model.advise({}), evidence))
    for step in evidence.steps:
        column = step.test or "age<50"
        known[column], total = results[column], total + step.weight
        assert total == pytest.approx(log_odds(model.advise(known), evidence))
    assert total == pytest.approx(evidence.log_odds)


def test_a_request_reads_each_result_once(model, monkeypatch):
    observed, observe = [], CalibratedPolicy.observe

    def counting(self, state, rows, columns, readings):
        observed.extend(columns.tolist() * (len(rows) == 1))
        return observe(self, state, rows, columns, readings)

    monkeypatch.setattr(CalibratedPolicy, "observe", counting)
    for each in (model, model.retarget(max_rounds=2)):
        observed.clear()
        each.advise(RESULTS)
        assert len(observed) == len(set(observed)) == 3


@pytest.fixture(scope="module")
def signs():
    """Even classes. `strong` is right in 90% of cases, `weak` in 60%, and `sure` in all."""
    rng, y = np.random.default_rng(0), np.arange(4000) % 2
    rights = {"strong": 0.9, "weak": 0.6, "sure": 1.0}
    X = pd.DataFrame({name: (rng.random(4000) < right) == y for name, right in rights.items()})
    menu = {"strong": 5, "weak": 0.01, "sure": 300}
    model = Cascade(menu, error_cost=200, planner="greedy", random_state=0)
    return model.fit(X, np.where(y, "ill", "well"))


def test_a_weight_is_the_log_likelihood_ratio(signs):
    evidence = signs.advise({"strong": True, "weak": False}).evidence
    assert (evidence.leading, evidence.prior) == ("ill", pytest.approx(0, abs=0.05))
    assert [s.weight for s in evidence.steps] == pytest.approx(np.log([9, 4 / 6]), abs=0.2)


def test_an_order_says_what_the_test_could_settle(signs):
    assert signs.advise({"weak": True}).reason == (
        "strong costs 5.00. The result could change the diagnosis from 'ill' to 'well'."
    )
    reason = signs.advise({"strong": True}).reason
    assert "This result alone will not change the diagnosis" in reason
    span = [float(share) for share in re.findall(r"([\d.]+)%", reason)]
    assert span == pytest.approx([100 * 36 / 42, 100 * 54 / 58], abs=2.5)


@pytest.mark.parametrize("limit", [{}, {"max_cost": 6}, {"max_rounds": 1}])
def test_a_stop_says_what_the_best_test_left_would_cost_and_could_gain(signs, limit):
    advice = signs.retarget(**limit).advise(
        {"strong": True, "weak": True}, ordered=["strong", "weak"]
    )
    saving = re.search(r"sure, costs 300.00.* It could save about ([\d.]+)", advice.reason)
    # It would remove the whole risk, though no belief takes a test to be perfect.
    assert 0.7 < float(saving[1]) / (200 * 4 / 58) < 1.1


def test_a_stop_names_the_cap_that_rules_out_a_test_which_would_pay(signs):
    menu = {"strong": 5, "weak": 4, "sure": 6}
    reason = signs.retarget(menu=menu, max_cost=10).advise({"strong": True}).reason
    assert "No test that fits within the spending cap of 10.00 for one case would help" in reason
    assert "sure, costs 6.00, which would pass the cap." in reason


@pytest.mark.parametrize("n_idle", [12, 40])
def test_a_wide_panel_is_never_said_to_leave_the_diagnosis_alone(n_idle):
    rng, y = np.random.default_rng(0), np.arange(400) % 10 == 0
    X = pd.DataFrame(rng.normal(size=(400, n_idle))).add_prefix("idle")
    X["last"] = rng.normal(size=400) + 5 * y
    menu = [{"test": "panel", "cost": 1, "reveals": "|".join(X)}]
    model = Cascade(menu, error_cost=500, belief="gaussian", random_state=0).fit(X, y)
    said = "could change the diagnosis" if n_idle == 12 else "or speak against it"
    assert said in model.advise({}).reason
