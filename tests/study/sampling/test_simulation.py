from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from workup import Study
from workup.study import zipf
from workup.study.sampling.simulation import World, steps

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")

STATE = ((2, 4), (1, 4))


def test_forecasts_match_exact_expectations(oracle):
    study = Study(dict(enumerate(STATE)), [1 / 3, 2 / 3], guard=False)
    forecast = study.simulate(3, rules=["horizon", "one-step"], repetitions=40_000)
    assert forecast.spend.tolist() == [0, 1, 2, 3]
    assert forecast.errors["horizon"][[0, -1]] == pytest.approx([1 / 3, 20 / 63], abs=1e-3)
    gap, noise = forecast.differences["one-step"]
    assert gap == pytest.approx(101 / 315 - 20 / 63, abs=4 * noise)
    assert gap > 4 * noise


def test_with_prices_each_run_follows_the_advice_and_keeps_to_its_budget(oracle):
    def make(state):
        return Study(dict(enumerate(state)), [0.5, 0.5], costs=[2, 1], guard=False)

    state = ((4, 2, 1), (1, 2, 3))
    start = make(state)._state
    rng = np.random.default_rng(0)
    world = World.draw(start.posterior.draw(12, rng), 9, rng)
    path = list(steps(start.posterior, start.rule("horizon"), world, 9))
    assert (np.array([2, 1]) @ path[-1].bought == 9).all()
    for run in range(12):
        study, left = make(state), 9
        for before, after in pairwise(path):
            if left:
                label = (after.bought - before.bought)[:, run].argmax()
                advice = study.recommend(budget=left)
                assert label in (advice.label, *advice.tied)
                study.add(label, world.streams[label, before.bought[label, run], run])
                left -= (2, 1)[label]
        assert study.error == pytest.approx(path[-1].density.error[run])
    exact = oracle([Fraction(1, 2)] * 2).after_split(state, (2, 2))
    balanced = make(state).simulate(6, rules="balanced", repetitions=8000)
    assert balanced.errors["balanced"][-1] == pytest.approx(float(exact), abs=2e-3)


def test_random_sampling_follows_and_learns_the_prevalence():
    study = Study({0: [1e6] * 2, 1: [1e6] * 2}, [0.7, 0.3], prevalence_worth=1, guard=False)
    forecast = study.simulate(10, rules=["balanced", "random"], repetitions=2000)
    assert forecast.bought["random"] == pytest.approx([7, 3], abs=0.3)
    assert forecast.errors["balanced"][-1] == pytest.approx(0.3)
    assert forecast.errors["random"][-1] < 0.2


def test_a_flat_truth_shows_the_price_of_a_wrong_prior():
    study = Study({0: [900, 100], 1: [100, 900]}, [0.5, 0.5], guard=False)
    assert study.simulate(4).errors["horizon"][-1] == pytest.approx(0.1, abs=0.001)
    assert study.simulate(4, truth="flat").errors["horizon"][-1] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("bins", "worth", "share", "size", "first", "error"),
    [
        (8, (8, 8), 0.5, 30, 15, 0.18228),
        (8, (8, 8), 0.1, 30, 4, 0.07849),
        (16, (16, 16), 0.2, 60, 16, 0.10589),
        (16, (200, 8), 0.5, 30, 0, 0.14418),
        (16, (8, 200), 0.2, 30, 30, 0.11835),
    ],
)
def test_the_best_fixed_splits_of_the_zipf_model(bins, worth, share, size, first, error):
    prior = {0: worth[0] * zipf(bins), 1: worth[1] * zipf(bins)[::-1]}
    plan = Study(prior, {0: share}, guard=False).plan(size)
    assert (plan.counts[0], round(plan.error, 5)) == (first, error)
