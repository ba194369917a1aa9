import numpy as np
import pandas as pd
import pytest
from samples import walk

from benchmarks.exact import Truth, random_problem
from benchmarks.synthetic import cube_nm
from workup import Cascade, Menu
from workup.cascade.base import fitted_policy
from workup.policy.frontier import OperatingPoint


def plans(error_cost):
    rate = 1 / error_cost
    return OperatingPoint("greedy", "risk", rate), OperatingPoint("lookahead", "risk", rate, rate)


def test_close_to_the_optimum_of_dynamic_programming_and_never_below_it():
    ratios = []
    for seed in range(8):
        truth, menu, error_cost = random_problem(seed)
        costs = [
            truth.total_cost(truth.policy(p, menu, error_cost=error_cost))
            for p in plans(error_cost)
        ]
        ratios.append(np.array(costs) / truth.optimum(menu, error_cost))
    greedy, ahead = np.mean(ratios, axis=0)
    assert np.min(ratios) > 1 - 1e-6
    assert ahead < 1.01 < greedy


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("limits", [{}, {"max_cost": 9}, {"refer_cost": 20}], ids=str)
def test_optimal_when_it_sees_to_the_end(seed, limits):
    truth = Truth.random(np.random.default_rng(seed), [2, 3, 2], n_classes=3)
    menu = Menu(
        [
            {"test": "x0", "cost": 5, "group": "g", "discounted_cost": 1},
            {"test": "x1", "cost": 7, "group": "g", "discounted_cost": 3},
            {"test": "x2", "cost": 2, "after": "x0" if seed % 2 else ""},
        ]
    )
    policy = truth.policy(plans(100)[1], menu, error_cost=100, **limits)
    assert truth.total_cost(policy) == pytest.approx(truth.optimum(menu, 100, **limits), rel=1e-5)


def test_a_dear_fee_is_paid_for_a_bundle_of_weak_tests():
    weak = np.array([[0.65, 0.35], [0.35, 0.65]])
    truth = Truth([0.5, 0.5], [0, 1], [weak] * 8)
    menu = Menu(
        [{"test": n, "cost": 22, "group": "g", "discounted_cost": 0.1} for n in truth.names]
    )
    greedy, ahead = (truth.total_cost(truth.policy(p, menu, error_cost=100)) for p in plans(100))
    assert greedy == pytest.approx(50)  # one test saves 15, and two no more
    assert ahead < 46


@pytest.fixture(scope="module")
def parity_model():
    """Every pattern of eight bits once, so that no single column says anything, even by chance."""
    X = (np.arange(256)[:, None] >> np.arange(8)) & 1
    y = X[:, 3] ^ X[:, 6]
    return Cascade(max_cost=2, random_state=0).fit(X, y), X, y


def test_auto_finds_tests_that_pay_off_only_together(parity_model):
    model, X, y = parity_model
    assert model.score(X, y) == 1
    first = model.advise({})
    second = model.advise({first.test: 1})
    assert "likely to follow" in first.reason
    assert second.test in first.reason
    assert "likely to follow" not in second.reason
    assert model.retarget(planner="greedy").score(X, y) == 0.5


def test_auto_stays_greedy_where_there_is_nothing_to_gain():
    truth = np.arange(200) % 2
    X = np.random.default_rng(0).normal(truth[:, None], size=(200, 4))
    model = Cascade(belief="gaussian", random_state=0).fit(X, truth)
    assert fitted_policy(model).point.planner == "greedy"


@pytest.mark.slow
def test_the_context_comes_first_for_every_case_alike():
    X, y, menu = cube_nm(900, seed=1)
    model = Cascade(menu, max_cost=4, belief="subgroups", random_state=0).fit(X[:700], y[:700])
    trail = model.replay(X[700:])
    assert {tests[0] for tests in trail["tests"]} == {"context"}
    assert (trail["diagnosis"] == y[700:]).mean() > 0.45
    pd.testing.assert_frame_equal(model.replay(X[700:703]), trail[:3], rtol=0, atol=1e-12)
    assert walk(model, X.loc[700])[0] == trail["tests"][700]
