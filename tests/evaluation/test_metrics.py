import numpy as np
import pytest
from scipy.stats import binomtest

from workup.evaluation.metrics import Sample
from workup.evaluation.sections.usage import commonest_routes, order_rates
from workup.policy.trail import Outcomes
from workup.problem.losses import Losses


def sample_of(truth, weights=None, patients=None):
    n = len(truth)
    return Sample(
        np.array(truth),
        np.ones(n) if weights is None else np.array(weights, float),
        np.arange(n) if patients is None else np.array(patients),
    )


def outcomes_of(diagnosis, referred=None, cost=None):
    n = len(diagnosis)
    cost = np.zeros(n) if cost is None else np.array(cost, float)
    return Outcomes(
        np.array(diagnosis),
        np.array(referred or [0] * n, bool),
        cost,
        np.ones(n),
        np.empty((n, 0)),
        *np.zeros((2, n)),
    )


@pytest.mark.parametrize(("hits", "n"), [(0, 7), (1, 2), (81, 100), (59, 59)])
def test_a_share_of_independent_cases_has_wilsons_interval(hits, n):
    estimate = sample_of([0] * n).share(np.arange(n) < hits)
    expected = binomtest(hits, n).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("hits", [30, 40])
def test_copies_of_a_patient_add_no_certainty(hits):
    right = np.arange(40) < hits
    once = sample_of([0] * 40).share(right)
    copied = sample_of([0] * 200, patients=np.repeat(np.arange(40), 5)).share(np.repeat(right, 5))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_the_paired_interval_covers_the_true_difference():
    rng = np.random.default_rng(0)
    sample, covered = sample_of([1] * 150), 0
    for _ in range(1000):
        luck = rng.random(150)
        ours, theirs = (luck < 0.85).astype(int), ((luck > 0.02) & (luck < 0.82)).astype(int)
        gain = sample.accuracy_gain(outcomes_of(ours), outcomes_of(theirs))
        covered += gain.low <= 0.05 <= gain.high
    assert 930 <= covered <= 985


def test_three_disagreements_prove_nothing():
    gain = sample_of([1] * 99).accuracy_gain(outcomes_of([1] * 99), outcomes_of([0] * 3 + [1] * 96))
    assert gain.low < 0 < gain.value


def test_weights_and_referrals_in_a_score():
    sample = sample_of([0, 0, 1, 1], weights=[1.5, 1.5, 0.5, 0.5])
    outcomes = outcomes_of([0, 1, 0, 1], referred=[0, 1, 0, 0], cost=[10, 20, 30, 40])
    score = sample.score(outcomes)
    assert score.accuracy.value == pytest.approx(2 / 4)
    assert score.accuracy_diagnosed.value == pytest.approx(2 / 2.5)
    assert score.referred == pytest.approx(1.5 / 4)
    assert score.mean_cost == pytest.approx((15 + 30 + 15 + 20) / 4)
    losses = Losses(np.array([[0, 100], [400, 0]]), True, 8.0, np.ones(2))
    incurred = losses.incurred(sample.truth, outcomes.diagnosis, outcomes.referred)
    assert sample.mean(incurred) == pytest.approx((1.5 * 8 + 0.5 * 400) / 4)
    assert outcomes.confusion(sample.truth, 2).tolist() == [[1, 0, 1], [1, 1, 0]]


def test_order_rates_and_routes():
    sample = sample_of([0, 0, 1, 1], weights=[0.5, 0.5, 0.5, 2.5])
    ordered = [("a",), ("a",), (), ("a", "b")]
    outcomes = outcomes_of([0, 1, 1, 1], cost=[2, 2, 0, 5])
    assert order_rates(ordered, sample) == pytest.approx({"a": 3.5 / 4, "b": 2.5 / 4})
    first, second = commonest_routes(ordered, outcomes, sample, 2)
    assert (first.tests, first.cases, first.cost) == (("a", "b"), 1, 5)
    assert (second.tests, second.share, second.accuracy) == (("a",), 0.25, 0.5)
