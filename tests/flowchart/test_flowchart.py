import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import CLINIC_ROWS, clinic

from workup import Cascade, InputError, Menu
from workup.cascade.base import fitted_policy
from workup.data.frames import LabelledTable
from workup.data.round_numbers import cut_points
from workup.fitting.fitted_planner import FittedPlanner
from workup.flowchart import distilling, scoring, search, targets
from workup.flowchart.distilling import distil
from workup.flowchart.scoring import scored_flowchart
from workup.flowchart.table import rule_table
from workup.policy.chart import Flowchart, Leaf, boxes
from workup.problem.overlap import includes_training_cases

QUICK = {"belief": "gaussian", "planner": "greedy", "random_state": 0}


@pytest.fixture(autouse=True)
def _a_short_search(monkeypatch):
    monkeypatch.setattr(targets, "_MIN_CASES", 500)
    monkeypatch.setattr(search, "_MAX_GROUPS_PARTED", 50)


@pytest.fixture(scope="module")
def model():
    return Cascade(Menu(CLINIC_ROWS), error_cost=600, **QUICK).fit(*clinic())


def lab_system(table, case):
    """Follow the rule table as its documentation says; give the tests and the last step."""

    def parts(cell):
        return [re.sub(r"\\(.)", r"\1", part) for part in re.findall(r"(?:\\.|[^|])+", cell)]

    steps, number, tests = {row["step"]: row for row in table.to_dict("records")}, "1", []
    while (step := steps[number])["action"] in ("order", "ask"):
        tests += parts(step["tests"])
        result = case.get(step["column"])
        if pd.isna(result):
            number = step["if_missing"]
        elif step["operator"] == "in":
            number = step["if_yes" if result in parts(step["value"]) else "if_no"]
        else:
            number = step["if_yes" if result <= float(step["value"]) else "if_no"]
        yield tests, step
    yield tests, step


@pytest.mark.parametrize(
    ("goal", "required"),
    [
        ({}, None),
        ({"max_cost": 16}, "marker"),
        ({"refer_cost": 100, "prevalence": {"well": 0.7, "renal": 0.2}}, "urine"),
    ],
)
def test_the_table_gives_the_rule_and_keeps_the_menu(model, goal, required):
    menu = Menu([row | {"required": row["test"] == required} for row in CLINIC_ROWS])
    model, tests = (
        model.retarget(*clinic(), menu=menu, **goal),
        {test.name: test for test in menu.tests},
    )
    cases = fitted_policy(model).goal.task.cases(*clinic())
    rule = distil(fitted_policy(model), cases, 8)
    assert 2 <= len(list(boxes(rule.root))) <= 8
    weights = fitted_policy(model).losses.case_weights(cases.truth)
    spend = weights @ rule.outcomes(cases.values).cost
    assert spend <= 1.04 * weights @ model.replay(clinic()[0])["cost"]

    X, _ = clinic(150, seed=5, gaps=0.2)
    outcomes, table = rule.outcomes(fitted_policy(model).goal.task.encode(X)), rule_table(rule)
    assert outcomes.referred.any() == ("refer_cost" in goal)
    for row, case in enumerate(X.to_dict("records")):
        for ordered, step in lab_system(table, case):
            known = {"age<50", "", *(name for test in ordered for name in tests[test].reveals)}
            assert step["column"] in known
        assert len(set(ordered)) == len(ordered) == outcomes.n_tests[row]
        assert all(set(tests[test].after) <= set(ordered[:n]) for n, test in enumerate(ordered))
        assert required is None or ordered[0] == required
        assert menu.price(ordered) == pytest.approx(outcomes.cost[row])
        assert outcomes.cost[row] <= goal.get("max_cost", np.inf)
        said = "" if outcomes.referred[row] else model.classes_[outcomes.diagnosis[row]]
        assert (step["action"] == "refer", step["diagnosis"]) == (outcomes.referred[row], said)


def test_a_mean_budget_holds_on_the_shaping_cases(model):
    cases = fitted_policy(model).goal.task.cases(*clinic())
    for budget in (5, 12):
        rule = distil(fitted_policy(model.retarget(mean_cost=budget)), cases, 15)
        assert 0 < rule.outcomes(cases.values).cost.mean() <= budget


def test_a_crisp_rule_is_recovered_in_the_columns_own_units():
    rng, n = np.random.default_rng(0), 600
    X = pd.DataFrame(
        {"grade": 10 * rng.integers(0, 6, n), "site": rng.choice(["a|b", "c\\", "d", "e", "f"], n)}
    )
    y = np.where((X["grade"] > 20) & X["site"].isin(["a|b", "c\\"]), "ill", "well")
    model = Cascade({"grade": 1, "site": 9}, error_cost=500, **QUICK | {"belief": "forest"})
    table = rule_table(
        distil(fitted_policy(model.fit(X, y)), fitted_policy(model).goal.task.cases(X, y), 15)
    )
    assert table["value"].tolist() == ["25", "a\\|b|c\\\\", "", ""]
    said = [list(lab_system(table, case))[-1][1]["diagnosis"] for case in X.to_dict("records")]
    assert said == list(y)
    assert list(lab_system(table, {}))[-1][1]["diagnosis"] == "well"


def test_a_policy_that_orders_nothing_gives_one_verdict():
    X, y = clinic(100)
    model = Cascade(error_cost=0.01, **QUICK).fit(X, y)
    rule = distil(fitted_policy(model), fitted_policy(model).goal.task.cases(X, y), 15)
    assert rule.root == Leaf(2, referred=False)
    assert rule_table(rule)[["step", "diagnosis"]].to_numpy().tolist() == [["1", "well"]]


def test_the_pick_among_forks_matches_enumeration(model):
    aims = targets.Targets.of(
        fitted_policy(model), fitted_policy(model).goal.task.cases(*clinic()), 0
    )
    root = search.ForkSearch(
        fitted_policy(model).goal.task, fitted_policy(model).goal.rules, aims
    ).grow(0)

    def totals(group, size, rate):
        yield group.losses.min()
        for fork, share in product(group.forks, range(size)):
            sides = totals(fork.yes, share, rate), totals(fork.no, size - 1 - share, rate)
            yield from (a + b + rate * group.spend_weight * fork.price for a, b in product(*sides))

    rates = np.array([0.0001, 0.01])
    table = distilling._Picker(aims, 3, rates, 4, fitted_policy(model).goal.rules).table(root)
    best = [[min(totals(root, size, rate)) for size in range(5)] for rate in rates]
    np.testing.assert_allclose(table.loss + rates[:, None] * table.spend, best)


@pytest.mark.parametrize(
    ("values", "cuts"),
    [
        ([0, 1, 3, np.nan], [0, 2]),
        ([5.9, 6.0, 7.3, 480], [5.9, 7, 200]),
        ([0.0999999, 0.1, 0.2], [0.1]),
        ([1000000.5, 1000001.5], [1000001]),
        ([np.nan], []),
    ],
)
def test_cut_points_are_round(values, cuts):
    assert cut_points(np.array(values, dtype=float)).tolist() == cuts


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.sets(st.integers(-9999, 9999), min_size=1), st.integers(-8, 6))
def test_a_cut_parts_each_pair_of_neighbours(numbers, power):
    values = np.array([float(f"{number}e{power}") for number in sorted(numbers)])
    assert np.searchsorted(cut_points(values), values).tolist() == list(range(len(values)))


@pytest.mark.parametrize(
    ("n_cases", "seed", "refit", "n_folds", "refitted"),
    [(60, 0, False, 5, True), (60, 1, True, 5, True), (60, 1, False, 5, False),
     (300, 1, False, None, False)],
)  # fmt: skip
def test_scored_patients_shape_neither_the_rule_nor_a_model_that_is_known_to_have_seen_them(
    monkeypatch, n_cases, seed, refit, n_folds, refitted
):
    def table(n_cases, seed):
        X, y = clinic(n_cases, seed, gaps=0)
        return LabelledTable(X[["scan", "noise"]], y, pd.Series(np.arange(n_cases) // 2))

    train, given = table(60, 0), table(n_cases, seed)
    model = Cascade(max_cost=1, **QUICK).fit(train.X, train.y)
    patient, shaped, scored = dict(zip(given.X["noise"], given.groups, strict=True)), {}, []
    real_refit, real_outcomes, refits = FittedPlanner.refit, Flowchart.outcomes, []

    def spy_on_refit(fitted, cases, *rest):
        refits.append(cases)
        return real_refit(fitted, cases, *rest)

    def spy_on_distil(model, cases, *rest):
        shaped[rule := distil(model, cases, *rest)] = set(cases.values[:, 1])
        return rule

    def spy_on_scoring(rule, values):
        outcomes = real_outcomes(rule, values)
        if n_folds and len(shaped) == 1:  # the final chart, whose bill needs no label
            return outcomes
        seen = shaped[rule] | (set(refits[-1].values[:, 1]) if refitted else set())
        assert not {patient[v] for v in seen} & {patient[v] for v in values[:, 1]}
        scored.append(
            (rule, model.classes_[outcomes.diagnosis] == [label[v] for v in values[:, 1]])
        )
        return outcomes

    label = dict(zip(given.X["noise"], given.y, strict=True))
    monkeypatch.setattr(FittedPlanner, "refit", spy_on_refit)
    monkeypatch.setattr(scoring, "distil", spy_on_distil)
    monkeypatch.setattr(Flowchart, "outcomes", spy_on_scoring)
    fitted = fitted_policy(model)
    result = scored_flowchart(fitted, fitted.goal.task.cases(*given), 3, refit=refit)
    assert (result.n_folds, result.refitted, len(scored)) == (n_folds, refitted, n_folds or 1)
    assert (scored[0][0] is result.chart) == (n_folds is None)
    right = np.concatenate([hits for _, hits in scored])
    assert (result.score.accuracy.value, result.n_scored) == (right.mean(), len(right))


def test_training_cases_are_recognised_when_shuffled_or_among_others(model):
    (X, y), (new_X, new_y), task = clinic(), clinic(900, seed=1), fitted_policy(model).goal.task
    more = task.cases(pd.concat([new_X, X]), pd.concat([new_y, y]))
    assert includes_training_cases(task, task.cases(X[::-1], y[::-1]))
    assert includes_training_cases(task, more)
    new = task.cases(new_X, new_y)
    assert not includes_training_cases(task, new)
    with pytest.raises(InputError, match="include the model's training cases"):
        scored_flowchart(fitted_policy(model), new, 3, score_on=more)
    with pytest.raises(InputError, match="that it is made from"):
        scored_flowchart(fitted_policy(model), new, 3, score_on=new)


def test_no_result_does_not_lead_to_a_verdict_that_is_wrong_for_most():
    rng = np.random.default_rng(0)
    y = (rng.random(500) < 0.3).astype(int)
    X = pd.DataFrame({"scan": rng.normal(size=500) + 3 * y})
    X["scan"] = X["scan"].mask(lacking := (y == 1) & (np.arange(500) < 100))
    fitted = fitted_policy(Cascade(max_cost=1, **QUICK).fit(X, y))
    cases = fitted.goal.task.cases(X, y)
    assert set(distil(fitted, cases, 3).outcomes(cases.values).diagnosis[lacking]) == {1}


def test_the_spend_is_the_charts_own_even_after_refits(model):
    fitted = fitted_policy(model)
    scored = scored_flowchart(
        fitted, cases := fitted.goal.task.cases(*clinic(gaps=0)), 3, refit=True
    )
    own = scored.chart.outcomes(cases.values).cost.mean()
    assert (scored.refitted, scored.score.mean_cost) == (True, pytest.approx(own))
