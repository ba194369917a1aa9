"""Gains, rules, batches and stopping against enumeration, on random small studies."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import betabinom

from workup import Study
from workup.study.sampling.rules import RULES

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
quick = settings(max_examples=30, deadline=None, derandomize=True, database=None)


def small(seed, oracle, n_classes=2, priced=False):
    """A state, its oracle, and a maker of the same study at any state."""
    rng = np.random.default_rng(seed)
    state = tuple(map(tuple, rng.integers(1, 5, (n_classes, rng.integers(2, 4))).tolist()))
    weights = rng.integers(2, 4, n_classes).tolist()
    shares = [Fraction(weight, sum(weights)) for weight in weights]
    loss = (
        rng.integers(2, 4, (n_classes, n_classes)) * (1 - np.eye(n_classes, dtype=int))
    ).tolist()
    loss[0][0] = int(rng.integers(2))
    costs = rng.integers(1, 3, n_classes).tolist() if priced else None

    def make(state):
        prevalence = list(map(float, shares))
        return Study(dict(enumerate(state)), prevalence, loss=loss, costs=costs, guard=False)

    return state, oracle(shares, loss, costs), make


@pytest.mark.parametrize("seed", range(10))
def test_gains_match_enumeration(seed, oracle):
    state, exact, make = small(seed, oracle, 2 + seed % 2)
    for label, m in product(range(len(state)), range(5)):
        gain = exact.risk(state) - exact.after(state, (label,) * m)
        assert make(state).gain(label, m) == pytest.approx(float(gain), rel=1e-10, abs=0)


@pytest.mark.parametrize("seed", range(8))
def test_no_rule_beats_dynamic_programming(seed, oracle):
    state, exact, make = small(seed, oracle, 2 + (seed > 5), priced=seed % 2)

    def ends(rule, budget):
        return exact.following(
            lambda state, left: make(state).recommend(rule, budget=left).label, state, budget
        )

    for rule in RULES:
        assert exact.best(state, 4) <= ends(rule, 4) <= exact.risk(state)
    if not seed % 2:
        assert ends("one-step", 1) == ends("horizon", 1) == exact.best(state, 1)


@quick
@given(st.data(), st.integers(2, 4), st.integers(2, 6), st.booleans())
def test_a_gain_is_never_negative_and_never_falls(data, n_classes, n_bins, guard):
    def table(low, high, width):
        row = st.lists(st.floats(low, high), min_size=width, max_size=width)
        return data.draw(st.lists(row, min_size=n_classes, max_size=n_classes))

    prior = dict(enumerate(table(1e-3, 300, n_bins)))
    study = Study(prior, loss=table(0, 5, n_classes), guard=guard)
    study.add(0, 1, drawn="random")
    gains = np.array([study.gain(1, m) for m in (0, 1, 2, 3, 7, 20, 150)])
    assert gains[0] == 0
    assert (gains >= 0).all()
    assert (np.diff(gains) >= -1e-11).all()
    assert gains[-1] <= study.error + 1e-11


def test_a_long_horizon_does_not_underflow():
    study = Study({0: [9000, 1000], 1: [8999, 1001]}, [0.5, 0.5], guard=False)
    hits = np.arange(1001)
    mine = (9000 + hits) / 11000
    after = np.minimum(mine, 0.8999) + np.minimum(1 - mine, 0.1001)
    expected = study.error - betabinom(1000, 9000, 1000).pmf(hits) @ after / 2
    assert study.gain(0, 1000) == pytest.approx(expected, rel=1e-5)


def affordable_splits(costs, budget):
    splits = product(range(budget + 1), repeat=len(costs))
    return [split for split in splits if np.dot(split, costs) <= budget]


@pytest.mark.parametrize("seed", range(10))
def test_a_batch_of_two_classes_is_the_best_split(seed, oracle):
    state, exact, make = small(seed, oracle, priced=seed % 2)
    plan = make(state).plan(budget=6)
    least = min(exact.after_split(state, split) for split in affordable_splits(exact.costs, 6))
    assert plan.cost <= 6
    assert exact.after_split(state, plan.counts.values()) == least
    assert plan.error == pytest.approx(float(least))
    assert plan.error <= min(plan.balanced_error, plan.proportional_error) + 1e-12


@pytest.mark.parametrize("seed", range(2))
def test_a_batch_of_three_classes_is_close_to_the_best(seed, oracle):
    state, exact, make = small(seed, oracle, 3)
    plan, now = make(state).plan(5), exact.risk(state)
    reached = exact.after_split(state, plan.counts.values())
    least = min(exact.after_split(state, split) for split in affordable_splits([1] * 3, 5))
    assert sum(plan.counts.values()) == 5
    assert plan.error == pytest.approx(float(reached), abs=0.005)
    assert now - reached >= 0.8 * (now - least)


def test_a_large_batch_is_searched_on_a_grid_without_loss(monkeypatch):
    study = Study({0: [30, 20, 9, 5], 1: [3, 3, 2, 2]}, [0.6, 0.4], guard=False)
    monkeypatch.setattr("workup.study.sampling.splits._MAX_ENUMERATED", 10)
    coarse = study.plan(40)
    monkeypatch.undo()
    assert coarse.error == pytest.approx(study.plan(40).error, abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_it_stops_just_when_no_split_pays(seed, oracle):
    state, exact, make = small(seed, oracle, priced=seed % 2)
    rate = max(
        (exact.risk(state) - exact.after_split(state, split)) / int(np.dot(split, exact.costs))
        for split in affordable_splits(exact.costs, 6)[1:]
    )
    even = float(1 / rate) if rate else 1e9
    assert make(state).recommend(budget=6, error_worth=0.99 * even).stop
    assert make(state).recommend(budget=6, error_worth=1.01 * even).stop == (rate == 0)
