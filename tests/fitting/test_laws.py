"""The policy is never foolish: the laws of `benchmarks.laws`, and the cases behind them."""

import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from benchmarks import laws
from workup import Cascade, InputError, Menu, Notice

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
clinic = cache(laws.Clinic)


@pytest.mark.parametrize("law", laws.LAWS, ids=lambda law: law.__name__)
@pytest.mark.parametrize("seed", [25, *(pytest.param(s, marks=pytest.mark.slow) for s in (3, 22))])
def test_a_law_holds_on_a_random_menu(law, seed):
    assert law(clinic(seed)) <= laws.LAWS[law]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1002, 1021, 1028])
@pytest.mark.parametrize(
    "law",
    [laws.a_capped_model_at_a_new_error_cost, laws.a_test_that_cannot_pay, laws.a_small_change],
    ids=lambda law: law.__name__,
)
def test_the_laws_hold_where_a_weak_test_pays_and_a_decisive_one_cannot(law, seed):
    assert law(clinic(seed)) <= laws.LAWS[law]


def test_tiny_problems_are_solved_nearly_exactly():
    gaps = np.array([laws.above_the_optimum(seed) for seed in (*range(40), 140, 179)])
    assert -1e-4 < gaps.min() <= gaps.mean() < 1
    assert gaps.max() < 5
    assert laws.fitted_above_the_optimum(29, 5000) < 5


def markers(n_cases, seed=0, **shifts):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_cases)
    return pd.DataFrame({name: rng.normal(size=n_cases) + d * y for name, d in shifts.items()}), y


@pytest.mark.parametrize(
    ("settings", "test", "accuracy"),
    [
        ({}, "biopsy", 0.994),
        ({"planner": "lookahead"}, "biopsy", 0.994),
        ({"error_cost": 1000}, "biopsy", 0.994),
        ({"error_cost": 100}, "history", 0.599),
        ({"mean_cost": 5}, "history", 0.599),
    ],
)
def test_a_weak_test_does_not_shut_out_a_decisive_one(settings, test, accuracy):
    model = Cascade({"history": 1, "biopsy": 100}, max_cost=100, random_state=0, **settings)
    model.fit(*markers(1000, history=0.5, biopsy=5))
    X, y = markers(3000, 1, history=0.5, biopsy=5)
    assert set(model.replay(X)["tests"]) == {(test,)}
    assert model.score(X, y) == pytest.approx(accuracy, abs=0.02)


def test_many_cheap_tests_win_where_together_they_tell_more():
    shifts = {f"cheap{n}": 1 for n in range(8)} | {"dear": 1.5}
    model = Cascade(dict.fromkeys(shifts, 1) | {"dear": 8}, max_cost=8, random_state=0)
    trail = model.fit(*markers(1000, **shifts)).replay(markers(200, 1, **shifts)[0])
    assert not any("dear" in tests for tests in trail["tests"])


def test_room_is_kept_for_a_prerequisite_too():
    rows = [{"test": "history", "cost": 1}, {"test": "consent", "cost": 2}]
    menu = Menu([*rows, {"test": "biopsy", "cost": 100, "after": "consent"}])
    X, y = markers(1000, history=0.7, consent=0, biopsy=5)
    trail = Cascade(menu, max_cost=102, random_state=0).fit(X, y).replay(X[:50])
    assert set(trail["tests"]) == {("consent", "biopsy")}


def test_a_decisive_test_is_not_taken_for_less_than_it_is():
    """Alone it errs in Φ(-1.5) = 6.7% of cases, and the three cheap ones together in 14%."""
    X, y = markers(1000, a=1, b=1.2, c=1.5, d=3)
    menu = {"a": 2, "b": 5, "c": 15, "d": 80}
    model = Cascade(menu, error_cost=3000, max_cost=80, random_state=0).fit(X, y)
    assert model.advise({}).test == "d"


def test_a_required_test_survives_a_change_to_rounds():
    X, y = markers(600, a=1, b=1, c=1, biopsy=3)
    rows = [
        *({"test": name, "cost": 1} for name in "abc"),
        {"test": "biopsy", "cost": 300, "required": True},
    ]
    model = Cascade(rows, error_cost=500, random_state=0).fit(X, y).retarget(max_rounds=2)
    assert all("biopsy" in tests for tests in model.replay(X)["tests"])


@pytest.mark.slow
@pytest.mark.parametrize("rounds", [None, 2])
def test_a_budget_is_a_ceiling_unless_it_is_to_be_used_up(rounds):
    X, y = markers(800, a=1, b=1.5, c=3)
    settings = {
        "menu": {"a": 2, "b": 5, "c": 300},
        "error_cost": 100,
        "max_rounds": rounds,
        "random_state": 0,
    }
    model = Cascade(**settings).fit(X, y)
    for budget in (1000, 100):
        for capped in (
            model.retarget(mean_cost=budget),
            Cascade(**settings, mean_cost=budget).fit(X, y),
        ):
            assert capped.replay(X).equals(model.replay(X))
    assert model.retarget(X, y, mean_cost=3).replay(X)["cost"].mean() <= 3
    assert model.retarget(X, y, mean_cost=100, spend_budget=True).replay(X)["cost"].mean() > 30
    with pytest.raises(InputError, match=r"No test is worth its price.*spend_budget"):
        model.retarget(X, y, error_cost={0: 1, 1: 3}, mean_cost=100)


def test_a_budget_past_the_frontier_of_rounds_asks_for_the_cases():
    X, y = markers(800, a=1, b=1.5, c=3)
    model = Cascade({"a": 2, "b": 15, "c": 80}, mean_cost=5, max_rounds=2, random_state=0).fit(X, y)
    with pytest.raises(InputError, match="training cases"):
        model.retarget(mean_cost=60)
    with pytest.raises(InputError, match="training cases"):
        model.retarget(mean_cost=None)
    assert 15 < model.retarget(X, y, mean_cost=60).replay(X)["cost"].mean() <= 60


def test_a_policy_that_finds_no_one_says_so():
    rng = np.random.default_rng(0)
    y = (rng.random(3000) < 0.01).astype(int)
    X = rng.normal(size=(3000, 1)) + 2 * y[:, None]
    with pytest.warns(Notice, match="price on a missed case"):
        Cascade(random_state=0).fit(X, y)
    with warnings.catch_warnings(action="error"):
        Cascade(error_cost={0: 100, 1: 5000}, random_state=0).fit(X, y)


def test_a_large_change_without_cases_asks_for_them():
    model = clinic(22).model
    with pytest.raises(InputError, match="training cases"):
        model.retarget(error_cost={0: 10, 1: 500})


def test_a_test_that_can_no_longer_pay_is_dropped_and_the_other_kept():
    """History saves 50 * (Φ(0.5) - 0.5) = 9.6 for 7. The biopsy can save at most 25, for 30."""
    X, y = markers(2000, history=1, biopsy=6)
    model = Cascade({"history": 7, "biopsy": 30}, error_cost=1000, random_state=0).fit(X, y)
    redrawn = model.retarget(X, y, error_cost=50)
    for each in (model.retarget(error_cost=50), redrawn):
        assert set(each.replay(X)["tests"]) == {("history",)}
    with warnings.catch_warnings(action="error"):
        model.retarget(error_cost=500)
        redrawn.retarget(error_cost=52)


@pytest.fixture
def real(data_folder):
    def read(name):
        X = pd.read_csv(data_folder / name / "data.csv")
        prices = data_folder / name / "costs.csv"
        return Menu.read(prices) if prices.exists() else None, X, X.pop("target")

    return read


def test_pima_gets_its_glucose_and_keeps_its_budget(real):
    menu, X, y = real("pima")
    model = Cascade(menu, mean_cost=12, random_state=0).fit(X, y)
    assert 11 < model.replay(X)["cost"].mean() < 12.4
    assert model.retarget(mean_cost=None, max_cost=18).advise({}).test == "glucose"


@pytest.mark.slow
def test_heart_keeps_its_policy_through_small_changes_and_seeds(real):
    menu, X, y = real("heart")
    model = Cascade(menu, error_cost=3000, random_state=0).fit(X, y)
    trail, nudged = model.replay(X), model.retarget(error_cost={0: 3000, 1: 3300}).replay(X)
    assert nudged["cost"].mean() == pytest.approx(trail["cost"].mean(), rel=0.15)
    cents = [
        replace(t, cost=t.cost * 100, discounted_cost=t.discounted_cost * 100) for t in menu.tests
    ]
    assert model.retarget(menu=cents, error_cost=300_000).replay(X)["tests"].equals(trail["tests"])
    fits = (Cascade(menu, error_cost=1000, random_state=seed).fit(X, y) for seed in range(3))
    spends = [fit.replay(X)["cost"].mean() for fit in fits]
    assert np.ptp(spends) < 10  # the next test costs about 100


@pytest.mark.slow
def test_on_arrhythmia_every_result_is_no_worse_than_three(real):
    _, X, y = real("arrhythmia")
    gains = []
    for new in (np.arange(len(X)) % 3 == fold for fold in range(3)):
        model = Cascade(max_cost=3, random_state=0).fit(X[~new], y[~new])
        everything = model.retarget(menu=dict.fromkeys(X, 0))
        gains.append(everything.score(X[new], y[new]) - model.score(X[new], y[new]))
    assert np.mean(gains) > 0


def test_a_dear_test_that_fills_the_cap_leaves_a_small_budget_alone():
    shifts, menu = {"a": 1.5, "b": 1.2, "g": 5}, {"a": 1, "b": 1, "g": 50}
    capped = Cascade(menu, max_cost=50, random_state=0).fit(*markers(1000, **shifts))
    X, y = markers(3000, 1, **shifts)
    assert set(capped.replay(X)["tests"]) == {("g",)}
    for goal in ({"error_cost": 20}, {"error_cost": 200}, {"mean_cost": 1.9}):
        trail = capped.retarget(**goal).replay(X)
        assert trail["cost"].max() == 2
        assert (trail["diagnosis"] == y).mean() > 0.8
