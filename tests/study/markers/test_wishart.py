"""The Gaussian model against closed forms, SciPy and Monte Carlo."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_t

from benchmarks.markers import from_the_prior
from workup.study.markers.lookahead import MarkerLookahead
from workup.study.markers.scores import completed
from workup.study.markers.wishart import Moments, Posterior, Priors, predictive
from workup.study.posterior import Prevalence

POINTS = np.array([(0, 1), (1, 0), (-1, -1), (2, 1), (1, 3)], float)
WEIGHTS, BOTH = np.eye(2)[[0, 0, 0, 1, 1]], np.arange(2)
PILOT = Moments.of(POINTS, WEIGHTS)


def prior(shared=False):
    return Priors(
        np.array([1.0]), np.array([5.0]), np.array([2.0]), np.array([shared]), np.array([False])
    )


def test_the_worked_example():
    posterior = Posterior.of(PILOT, prior())
    np.testing.assert_allclose(posterior.means[0], [(0, 0), (1, 4 / 3)])
    np.testing.assert_allclose(posterior.scatter[0], [[[4, 1], [1, 4]], [[4, 1], [1, 20 / 3]]])
    assert prior().log_evidence(PILOT).item() == pytest.approx(-9.478899 - 9.671074)
    density = predictive(PILOT, prior(), np.ones((1, 1, 2)), BOTH).ravel()
    assert softmax(density + np.log([0.7, 0.3])) == pytest.approx([0.534154, 0.465846], abs=1e-6)
    ahead = MarkerLookahead(
        PILOT, prior(), Prevalence(np.array([0.7, 0.3]), None), 1 - np.eye(2), 0, 3000
    )
    assert ahead.prospects(0 * BOTH).losses(1 - np.eye(2)).mean() == pytest.approx(
        0.1869, abs=0.006
    )


@pytest.mark.parametrize("shared", [False, True])
def test_the_evidence_is_the_product_of_each_specimens_predictive_density(shared):
    steps = [
        predictive(Moments.of(POINTS[:n], WEIGHTS[:n]), prior(shared), POINTS[None, [n]], BOTH)
        for n in range(len(POINTS))
    ]
    chained = sum(step.ravel() @ weights for step, weights in zip(steps, WEIGHTS, strict=True))
    assert prior(shared).log_evidence(PILOT).item() == pytest.approx(chained)


def test_a_gap_leaves_the_marginal_t():
    density = predictive(PILOT, prior(), np.full((1, 1, 1), 2.0), BOTH[1:])[0, 1, 0]
    assert density == pytest.approx(multivariate_t(4 / 3, 20 / 3 * 4 / (6 * 3), df=6).logpdf(2))


def test_gaps_among_the_specimens_are_drawn_from_what_the_others_show():
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    scores = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 400)
    gappy = np.where((scores[:, :1] > 0.3) & (BOTH == 1), np.nan, scores)
    filled = completed(gappy, truth, np.eye(2)[truth], Priors.grid(2, 2), 0)
    whole = Moments.of(scores, np.eye(2)[truth])
    np.testing.assert_allclose(filled.products.mean(axis=0), whole.products[0], rtol=0.15)


@pytest.mark.slow
def test_under_the_prior_the_forecast_is_calibrated():
    covered, bias = from_the_prior(60, n_markers=2)
    assert 0.67 < covered < 0.93
    assert abs(bias) < 0.015
