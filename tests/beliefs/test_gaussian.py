import numpy as np
from samples import training
from scipy import stats

from workup.beliefs.gaussian import Gaussian, normal_cdf
from workup.beliefs.moments import estimate


def test_conditioning_equals_the_direct_formula():
    rng = np.random.default_rng(0)
    binning = training(rng.normal(size=(300, 5)), np.arange(300) % 3).binning
    roots = rng.normal(size=(5, 8)) / 2
    prior, means = np.array([0.2, 0.3, 0.5]), rng.normal(size=(3, 5))
    belief = Gaussian(binning, prior, means, roots @ roots.T)
    seen, levels, rest = [3, 0, 4], [5, 30, 17], [1, 2]
    state = belief.start()
    for column, level in zip(seen, levels, strict=True):
        state = belief.observe(state, np.array([0]), np.array([column]), np.array([level]))

    scores, weights = binning.level_scores[seen, levels], []
    for label in range(3):
        covariance = belief.covariance
        inner, cross = covariance[np.ix_(seen, seen)], covariance[np.ix_(rest, seen)]
        slope = cross @ np.linalg.inv(inner)
        mean = means[label, rest] + slope @ (scores - means[label, seen])
        np.testing.assert_allclose(state[1][0, label, rest], mean)
        np.testing.assert_allclose(
            state[2][0, rest], np.diag(covariance[np.ix_(rest, rest)] - slope @ cross.T)
        )
        weights.append(
            prior[label] * stats.multivariate_normal(means[label, seen], inner).pdf(scores)
        )
    np.testing.assert_allclose(belief.class_probs(state)[0], weights / np.sum(weights))


def test_the_fast_cdf_is_as_close_as_it_says():
    z = np.linspace(-9, 9, 1001)
    np.testing.assert_allclose(normal_cdf(z.copy()), stats.norm.cdf(z), atol=2e-4)


def test_em_undoes_the_bias_of_gaps_that_depend_on_another_result():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=8000)
    covariance = np.array([[1, 0.8], [0.8, 1]])
    scores = rng.multivariate_normal([0, 0], covariance, 8000) + truth[:, None]
    scores[(scores[:, 0] > 0.5) & (rng.random(8000) < 0.6), 1] = np.nan
    assert np.nanmean(scores[truth == 1, 1]) < 0.8
    means, estimated = estimate(scores, truth, np.ones(8000), np.array([0.5, 0.5]))
    np.testing.assert_allclose(means, [[0, 0], [1, 1]], atol=0.05)
    np.testing.assert_allclose(estimated, covariance, atol=0.05)
