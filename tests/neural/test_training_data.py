import numpy as np
import pandas as pd
import pytest

from workup import InputError
from workup.neural.architecture import Architecture
from workup.neural.gaussians import Gaussians
from workup.neural.maths import NUMPY
from workup.neural.training_data import TrainingData
from workup.problem.side_information import SideInformation
from workup.problem.task import Task


def data(X, y, covariance="diagonal", unlabelled=None, prior=None):
    task, architecture = Task.learn(X, y, None), Architecture("shared", covariance, "conditioned")
    return TrainingData.of(
        architecture, task, task.cases(X, y), SideInformation.of(task, unlabelled, prior, 0)
    )


def moments(start):
    """The Gaussians in the columns' own units."""
    _, means, covariances = Gaussians.of(NUMPY, start.theta, start.fixed)
    scale = start.features.scale
    unit = scale**2 if covariances.ndim == 2 else np.outer(scale, scale)
    return means * scale + start.features.centre, covariances * unit


@pytest.mark.parametrize("covariance", ["diagonal", "full", "sparse"])
def test_unlabelled_cases_find_two_gaussians_from_a_few_labels(covariance):
    y = np.arange(1000) % 2
    X = np.random.default_rng(0).normal(size=(1000, 10)) + y[:, None]
    alone, helped = (
        np.abs(moments(data(X[:12], y[:12], covariance, more))[0] - [[0], [1]]).mean()
        for more in (None, X[12:])
    )
    assert helped < alone / 2


def test_gaps_that_depend_on_another_column_are_integrated_out():
    y, truth = np.arange(4000) % 2, [[1, 0.8], [0.8, 1]]
    X = np.random.default_rng(0).multivariate_normal([0, 0], truth, 4000)
    X[X[:, 0] > 0.5, 1] = np.nan  # the recorded values alone have a mean of -0.4
    means, covariances = moments(data(X, y, "full"))
    np.testing.assert_allclose(means, 0, atol=0.08)
    np.testing.assert_allclose(covariances, [truth, truth], atol=0.12)


def test_a_prior_sets_its_class_but_not_the_class_shares():
    X, y = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2
    start = data(X, y, prior={1: {"mean": {"x0": 3}, "sd": {"x0": 2}, "worth": 1e4}})
    means, variances = moments(start)
    assert (means[1, 0], variances[1, 0]) == pytest.approx((3, 4), rel=0.03)
    assert abs(means[0, 0]) < 0.6
    assert start.chance[start.truth == 1].sum() == pytest.approx(0.5)


def test_the_sparse_covariance_finds_a_chain():
    rng, y = np.random.default_rng(0), np.arange(3000) % 2
    X = rng.normal(size=(3000, 5))
    for column in range(1, 5):
        X[:, column] += 0.4 * X[:, column - 1]
    precision = np.linalg.inv(moments(data(X + y[:, None], y, "sparse"))[1][0])
    apart = np.abs(np.subtract.outer(range(5), range(5)))
    assert precision[apart == 1].max() < -0.2
    assert np.abs(precision[apart > 1]).max() < 0.05
    assert (np.abs(precision[apart > 1]) < 1e-6).mean() >= 1 / 3


def test_columns_that_never_vary_say_nothing_whatever_comes_later():
    X = pd.DataFrame({"same": 0.1, "empty": np.nan, "word": "a", "colour": list("rgbrgb")})
    features = data(X, np.arange(6) % 2, "full").features
    (x,) = features.encode(np.array([[7.0, 1.0, 0.0, 2.0]]))
    assert np.isnan(x[:3]).all()
    assert (x[3:] > 0).tolist() == [False, False, True]


def test_too_many_correlated_columns_are_refused():
    with pytest.raises(InputError, match=r"65 columns.*limit.*64"):
        data(np.eye(65), np.arange(65) % 2, "full")
