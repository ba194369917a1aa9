"""Ordering sets of tests, a few times at most."""

import numpy as np
import pandas as pd
import pytest
from samples import CLINIC_ROWS, clinic

from benchmarks.rounds import excess_over_optimum
from workup import Cascade, InputError, Menu, Notice, load, validate
from workup.cascade.base import fitted_policy
from workup.flowchart.distilling import distil
from workup.planners.exact_rounds import is_small
from workup.planners.gain_estimator import GainEstimator
from workup.policy.chart import Box, boxes

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
MINUTES = {"Na+ [mmol/L]": 60, "marker": 240, "urine": 5, "renal panel": 90, "scan": 30}
ROWS = [row | {"turnaround": MINUTES.get(row["test"])} for row in CLINIC_ROWS]
X, Y = clinic(300)
NEW, NEW_Y = clinic(400, seed=1)


@pytest.fixture(scope="module")
def base():
    return Cascade(ROWS, error_cost=400, max_rounds=2, random_state=0).fit(X, Y)


@pytest.fixture(
    scope="module",
    params=[
        {},
        {"max_rounds": 1},
        {"max_rounds": 3, "max_cost": 35, "refer_cost": 150},
        {"max_rounds": None, "wait_cost": 2},
        {"error_cost": None, "max_cost": 40},
        {"menu": [row | {"required": row["test"] == "scan"} for row in ROWS], "max_cost": 45},
    ],
    ids=str,
)
def model(base, request):
    return base.retarget(X, Y, **request.param) if request.param else base


def test_every_path_keeps_the_rules_and_is_billed_by_them(model):
    trail, tests = model.replay(NEW), {test.name: test for test in model.menu_.tests}
    assert trail["tests"].map(len).max() > 1
    for row in trail.itertuples():
        assert row.tests == sum(row.rounds, ())
        assert len(row.rounds) <= (model.max_rounds or 5)
        assert row.cost == sum(map(model.menu_.price, row.rounds)) <= (model.max_cost or np.inf)
        assert row.wait == sum(max(MINUTES[name] for name in each) for each in row.rounds)
        assert {name for name, test in tests.items() if test.required} <= set(row.tests)
        for number, each in enumerate(row.rounds):
            assert {a for name in each for a in tests[name].after} <= {
                *sum(row.rounds[:number], ())
            }


@pytest.mark.parametrize("tell_order", [True, False])
def test_advice_follows_the_replay_and_sees_only_what_was_ordered(model, tell_order):
    tests = {test.name: test for test in model.menu_.tests}
    for (_, case), row in zip(NEW[:8].iterrows(), model.replay(NEW[:8]).itertuples(), strict=True):
        results, rounds = {"age<50": case["age<50"]}, []
        while (advice := model.advise(results, ordered=rounds if tell_order else None)).tests:
            assert advice.test == advice.tests[0]
            assert advice.tests not in rounds
            rounds.append(advice.tests)
            results |= {name: case[name] for test in advice.tests for name in tests[test].reveals}
        assert (advice.spent, advice.diagnosis) == (row.cost, row.diagnosis)
        # The results cannot show a prerequisite that adds no column, so it is taken as bought.
        unseen = set() if tell_order else {("urine",)}
        assert [r for r in rounds if r not in unseen] == [r for r in row.rounds if r not in unseen]


def test_a_last_round_holds_several_tests(base):
    assert len(base.retarget(max_rounds=1).advise({}).tests) > 1


def test_it_waits_for_the_whole_round_and_sees_none_of_it_till_then(base):
    both = ["marker", "urine"]
    waiting = base.advise({"marker": 50}, ordered=both)
    assert (waiting.action, waiting.test, waiting.tests, waiting.spent) == ("wait", None, (), 11)
    assert "urine" in waiting.reason
    assert waiting.probabilities == base.advise({}).probabilities
    assert base.advise({"marker": 50, "urine": None}, ordered=both).action != "wait"


def test_a_fee_is_paid_in_each_round(base):
    results, blood = {"marker": 1, "Na+ [mmol/L]": 138}, ["marker", "Na+ [mmol/L]"]
    assert base.advise(results, ordered=blood).spent == 13
    twice = base.advise(results, ordered=[blood[:1], blood[1:]])
    assert (twice.spent, twice.action) == (15, "diagnose")
    assert (
        base.retarget(max_rounds=None).advise(results, ordered=[blood[:1], blood[1:]]).spent == 13
    )


def test_without_rounds_the_trail_and_frontier_are_as_they_were(base):
    single = base.retarget(X, Y, max_rounds=None)
    assert {*base.replay(NEW)} - {*single.replay(NEW)} == {"rounds", "wait"}
    assert {*base.frontier_} - {*single.frontier_} == {"mean_rounds", "mean_wait"}


def test_dearer_waiting_is_shorter(base):
    waits = [
        base.retarget(max_rounds=None, wait_cost=w).replay(NEW)["wait"].mean() for w in (0, 10, 1e4)
    ]
    assert waits[0] > waits[1] > waits[2] == 0


def test_a_mean_budget_is_met_and_mostly_used(base):
    spend = base.retarget(X, Y, mean_cost=14).replay(NEW)["cost"].mean()
    assert 8 < spend < 14 * 1.15


@pytest.mark.parametrize("seed", range(8))
def test_a_small_problem_is_planned_exactly(seed):
    assert excess_over_optimum(seed, "lookahead") == pytest.approx(0, abs=1e-4)


def test_a_cheap_test_does_not_shut_out_the_decisive_one():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    cases = pd.DataFrame(rng.normal(size=(400, 2)) + np.outer(y, [0.5, 5]), columns=["a", "b"])
    fitted = Cascade({"a": 1, "b": 100}, max_cost=100, max_rounds=2, planner="greedy").fit(cases, y)
    assert fitted.advise({}).tests == ("b",)


@pytest.mark.parametrize("goal", [{"error_cost": 3000}, {"mean_cost": 60}], ids=str)
def test_the_decisive_test_waits_for_the_cheap_ones(goal):
    """With the true distribution, that reflex rule spends 58 and errs in 3.6% of cases."""
    rng = np.random.default_rng(0)
    y = rng.random(5000) < 0.4
    cases = pd.DataFrame(rng.normal(size=(5000, 5)) + np.outer(y, [1, 1.2, 1.5, 3, 0.5]))
    menu = dict(zip(cases := cases.add_prefix("x"), (2, 5, 15, 80, 1), strict=True))
    fitted = Cascade(menu, max_rounds=2, belief="gaussian", random_state=0, **goal)
    trail = fitted.fit(cases[:1000], y[:1000]).replay(cases[1000:])
    assert "x3" not in fitted.advise({}).tests
    assert 50 < trail["cost"].mean() < 72
    assert (trail["diagnosis"] != y[1000:]).mean() < 0.05


def test_intake_does_not_count_against_the_exact_solver():
    rng = np.random.default_rng(0)
    cases = pd.DataFrame(rng.normal(size=(300, 4)), columns=["age", "pulse", "a", "b"])
    menu = {"age": 0, "pulse": 0, "a": 1, "b": 2}
    model = Cascade(menu, max_rounds=2, error_cost=50, belief="gaussian", random_state=0)
    fitted = fitted_policy(model.fit(cases, cases.sum(axis=1) > 0))
    assert fitted.point.planner == "lookahead"
    assert is_small(GainEstimator(fitted.belief, fitted.goal.rules, fitted.losses, "share"))


def test_a_useful_prerequisite_is_not_left_for_the_last_round():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    cases = pd.DataFrame(
        rng.normal(size=(600, 4)) + np.outer(y, [1.5, 1.4, 0.8, 6]), columns=[*"abcd"]
    )
    rows = [{"test": name, "cost": cost} for name, cost in zip("abcd", (3, 3, 5, 90), strict=True)]
    rows[3]["after"] = "c"
    fitted = Cascade(rows, error_cost=5000, max_rounds=2, random_state=0).fit(cases, y)
    assert "c" in fitted.advise({}).tests
    settled = Cascade([row | {"after": ""} for row in rows], max_rounds=2, random_state=0).fit(
        cases, y
    )
    assert settled.replay(cases)["cost"].mean() < 100


@pytest.mark.slow
def test_a_certified_model_of_rounds_is_saved_and_validated(base, tmp_path):
    base.certify(*clinic(400, 1, gaps=0), min_sensitivity={"tumour": 0.7}).save(tmp_path / "m")
    certified, cases = load(tmp_path / "m"), clinic(200, seed=2, gaps=0)
    result, trail = validate(certified, *cases), certified.replay(cases[0])
    assert certified.certificate_
    assert result["policy"]["mean_wait"]["value"] == pytest.approx(trail["wait"].mean())
    everything = result["rivals"]["all_tests"]  # the scan must follow the urine test
    assert (everything["mean_rounds"]["value"], everything["mean_wait"]["value"]) == (2, 270)


def test_the_flowchart_is_a_protocol_that_keeps_the_rules(model):
    fitted = fitted_policy(model)
    cases = fitted.goal.task.cases(NEW, NEW_Y)
    chart = distil(fitted, cases, 8)
    outcomes, rules = chart.outcomes(cases.values), fitted.goal.rules
    assert isinstance(chart.root, Box)
    assert outcomes.n_rounds.max() <= (model.max_rounds or 5)
    assert outcomes.cost.max() <= rules.max_cost
    for box in boxes(chart.root):
        assert box.price == model.menu_.price(rules.names[test] for test in box.tests)


@pytest.mark.parametrize(
    ("cell", "minutes"),
    [
        (90, 90),
        ("90 min", 90),
        ("1,5 h", 90),
        ("4h", 240),
        ("2 Days", 2880),
        ("1:30:00", 90),
        ("", None),
    ],
)
def test_turnarounds(cell, minutes):
    assert Menu([{"test": "a", "cost": 1, "turnaround": cell}]).tests[0].turnaround == minutes


def test_a_unit_in_the_heading_applies_to_bare_numbers(tmp_path):
    (tmp_path / "costs.csv").write_text("test,cost,Turnaround (h)\na,1,2\nb,1,30 min\n")
    assert [test.turnaround for test in Menu.read(tmp_path / "costs.csv").tests] == [120, 30]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"max_rounds": 0}, "whole number"),
        ({"max_rounds": 1.5}, "whole number"),
        ({"wait_cost": 1, "error_cost": None}, "needs error_cost"),
        ({"menu": [row | {"turnaround": "next day"} for row in ROWS]}, "is 'next day'"),
        ({"menu": [row | {"required": True} for row in ROWS], "max_rounds": 1}, "take 2 rounds"),
    ],
)
def test_bad_settings(base, changes, message):
    with pytest.raises(InputError, match=message):
        base.retarget(**changes)
    if "menu" in changes:
        assert base.retarget(**changes | {"max_rounds": None}).advise({}).tests


def test_a_rarely_recorded_test_is_pointed_out_or_left_out():
    rare = X.assign(marker=X["marker"].where(np.arange(300) < 30))
    with pytest.warns(Notice, match=r"Few training cases.*'marker' \(\d+%\)"):
        Cascade(ROWS, belief="gaussian").fit(rare, Y)
    with pytest.warns(Notice, match="under 50%.*left out.*'marker'"):
        fitted = Cascade(ROWS, error_cost=400, min_coverage=0.5, belief="gaussian").fit(rare, Y)
    for each in (fitted, fitted.retarget(menu=ROWS)):
        assert {row["test"] for row in ROWS} - {test.name for test in each.menu_.tests} == {
            "marker"
        }
