import numpy as np
import pytest
from scipy.stats import entropy

from benchmarks.exact import Truth
from workup import Menu
from workup.planners.uncertainty import measure
from workup.policy.course import Course
from workup.policy.frontier import OperatingPoint
from workup.problem.cover import charge

ERRORS = {0: {1: 1, 2: 2}, 1: {0: 6, 2: 1}, 2: {0: 3, 1: 5}}
MATRIX = np.array([[0, 1, 2], [6, 0, 1], [3, 5, 0]])


def ranking(policy, known):
    values = np.full(policy.rules.reveals.shape[1], np.nan)
    values[list(known)] = list(known.values())
    course, orders = Course(policy, values), charge(policy.rules, values >= 0, None)
    course.take_in(np.flatnonzero(orders.ordered[0]))
    return policy.rank(course.state, orders)


def brute_gain(truth, known, columns, uncertainty, shift=1):
    now = truth.weights(known) * shift
    later = sum(uncertainty(truth.weights(more) * shift) for more in truth.outcomes(known, columns))
    return (uncertainty(now) - later) / now.sum()


@pytest.mark.parametrize("seed", range(5))
def test_entropy_gain_is_the_mutual_information(seed):
    truth = Truth.random(np.random.default_rng(seed), [2, 3, 4, 2], n_classes=3)
    gains = ranking(truth.policy(OperatingPoint("greedy", "entropy", 0)), {1: 2}).gain[0]
    expected = [brute_gain(truth, {1: 2}, [c], lambda w: w.sum() * entropy(w)) for c in range(4)]
    np.testing.assert_allclose(gains, expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_risk_gain_under_a_loss_matrix_referral_and_another_prevalence(seed):
    truth = Truth.random(np.random.default_rng(seed), [2, 3, 4, 2], n_classes=3)
    shares = np.array([0.6, 0.1, 0.3])
    policy = truth.policy(
        OperatingPoint("greedy", "risk", 0),
        error_cost=ERRORS,
        refer_cost=0.9,
        prevalence=dict(enumerate(shares)),
    )

    def risk(weights):
        return min(*(weights @ MATRIX), 0.9 * weights.sum())

    shift = shares / truth.joint.sum(axis=0)
    expected = [brute_gain(truth, {0: 1}, [c], risk, shift) for c in range(4)]
    gains = ranking(policy, {0: 1}).gain[0] * policy.losses.scale
    np.testing.assert_allclose(gains, expected, atol=1e-6)


@pytest.mark.parametrize(("sizes", "tolerance"), [([2, 2, 2, 3, 2], 1e-5), ([4, 5, 4, 4, 2], 0.1)])
def test_a_panel_gains_what_its_unknown_columns_tell_together(sizes, tolerance):
    """Exact while the outcomes are few, and close on draws."""
    menu = Menu(
        [{"test": "panel", "cost": 2, "reveals": "x0|x1|x2|x3|x4"}, {"test": "x4", "cost": 1}]
    )
    ratios = []
    for seed in range(10):
        truth = Truth.random(np.random.default_rng(seed), sizes)
        gain = ranking(truth.policy(OperatingPoint("greedy", "entropy", 0), menu), {4: 0}).gain[
            0, 0
        ]
        ratios.append(gain / brute_gain(truth, {4: 0}, range(5), lambda w: w.sum() * entropy(w)))
    assert np.abs(np.array(ratios) - 1).mean() < tolerance


def test_weighted_entropy_peaks_where_the_diagnosis_flips():
    truth = Truth.random(np.random.default_rng(0), [2])
    losses = truth.policy(OperatingPoint("greedy", "entropy", 0), error_cost={0: 1, 1: 9}).losses
    ill = np.linspace(0.01, 0.99, 99)
    joint = np.stack([1 - ill, ill])
    per_weight = measure("entropy", losses)(joint) / (np.array([1, 9]) @ joint)
    assert ill[per_weight.argmax()] == pytest.approx(0.1)


def test_a_useless_prerequisite_is_ordered_for_what_it_leads_to_if_both_fit():
    useless, weak, decisive = (
        [[0.5, 0.5]] * 2,
        [[0.6, 0.4], [0.4, 0.6]],
        [[0.99, 0.01], [0.01, 0.99]],
    )
    truth = Truth([0.5, 0.5], [0, 1], [np.array(table) for table in (useless, weak, decisive)])
    menu = Menu(
        [
            {"test": "x0", "cost": 1},
            {"test": "x1", "cost": 1},
            {"test": "x2", "cost": 3, "after": "x0"},
        ]
    )
    plan = OperatingPoint("greedy", "entropy", 0)
    free = ranking(truth.policy(plan, menu), {})
    assert (free.best[0], free.unlocks[0, 0]) == (0, 2)
    assert free.rate[0, 0] == pytest.approx((np.log(2) - entropy([0.99, 0.01])) / 4)
    assert ranking(truth.policy(plan, menu, max_cost=3.5), {}).best[0] == 1


def test_with_one_test_the_risk_gain_is_optimal():
    for seed in range(20):
        truth = Truth.random(np.random.default_rng(seed), [4])
        menu = Menu({"x0": 8})
        policy = truth.policy(
            OperatingPoint("greedy", "risk", 1 / 100), menu, error_cost=100, refer_cost=25
        )
        assert truth.total_cost(policy) == pytest.approx(truth.optimum(menu, 100, refer_cost=25))
