import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import entropy

from workup.beliefs.gaussian import Gaussian
from workup.planners.gain_estimator import GainEstimator
from workup.planners.uncertainty import measure
from workup.problem.losses import Losses


def plain_losses(n_classes):
    return Losses(1 - np.eye(n_classes), False, None, np.ones(n_classes))


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_entropy_keeps_its_digits_near_certainty(n_classes, dtype):
    weights = np.exp(np.random.default_rng(0).uniform(-18, 0, (n_classes, 500))).astype(dtype)
    exact = weights.sum(axis=0, dtype=float) * entropy(weights.astype(float))
    np.testing.assert_allclose(measure("entropy", plain_losses(n_classes))(weights), exact, 2e-6)


def test_a_gaussian_panel_saves_what_its_mahalanobis_distance_says():
    covariance, shift = 0.5 * np.eye(40) + 0.5, np.linspace(-0.3, 0.5, 40)
    belief = Gaussian(range(40), np.full(2, 0.5), np.outer([0, 1], shift), covariance)
    gains = GainEstimator(belief, None, plain_losses(2), "risk")
    _, saved = gains.panel_gains(belief.start(), np.zeros(1, int), np.ones((1, 40), bool))
    distance = np.sqrt(shift @ np.linalg.solve(covariance, shift))
    assert saved == pytest.approx(ndtr(distance / 2) - 0.5, abs=0.01)
