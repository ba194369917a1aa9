import numpy as np
import pandas as pd
import pytest

from workup import Cascade, InputError, load
from workup.problem.side_information import SideInformation
from workup.problem.task import Task

SIZE = 12
COVARIANCE = 0.5 * np.eye(SIZE) + 0.5
MEANS = np.outer([-1, 1], np.resize([0.45, -0.45], SIZE))


def gaussians(n, seed):
    truth = np.arange(n) % 2
    noise = np.random.default_rng(seed).multivariate_normal(np.zeros(SIZE), COVARIANCE, n)
    return MEANS[truth] + noise, truth


def accuracy(seed, prior=None, unlabelled=None):
    model = Cascade(max_cost=SIZE, belief="gaussian", prior=prior, random_state=0)
    return model.fit(*gaussians(12, seed), unlabelled=unlabelled).score(*gaussians(300, 99))


@pytest.fixture(scope="module")
def alone():
    return np.mean([accuracy(seed) for seed in range(3)])


def test_unlabelled_cases_help_on_two_gaussians(alone):
    assert np.mean([accuracy(s, unlabelled=gaussians(600, 50)[0]) for s in range(3)]) > alone + 0.03


def test_a_right_prior_helps(alone):
    prior = {k: {"mean": MEANS[k], "covariance": COVARIANCE, "worth": 100} for k in (0, 1)}
    assert np.mean([accuracy(seed, prior=prior) for seed in range(3)]) > max(0.95, alone + 0.03)


def test_imagined_cases_have_exactly_the_stated_moments(tmp_path):
    X, y = gaussians(20, 0)
    stated = pd.DataFrame([[4, 1], [1, 9]], index=["x1", "x4"], columns=["x1", "x4"])
    prior = {1: {"mean": {"x4": 7, "x1": -2}, "covariance": stated, "worth": 12}}
    outside = SideInformation.of(Task.learn(X, y, None), None, prior, seed=0)
    np.testing.assert_allclose(outside.values[:, [1, 4]].mean(axis=0), [-2, 7])
    np.testing.assert_allclose(np.cov(outside.values[:, [1, 4]].T, bias=True), stated)
    assert outside.weight.sum() == pytest.approx(12)
    Cascade(prior=prior, belief="gaussian", max_cost=1).fit(X, y).save(tmp_path / "m")
    pd.testing.assert_frame_equal(load(tmp_path / "m").prior[1]["covariance"], stated)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"mean": {"x0": 1}}, 'one of "sd" and "covariance"'),
        ({"mean": {"x0": 1}, "sd": {"x0": 0}}, "sd above 0"),
        ({"mean": {"y0": 1}, "sd": {"y0": 1}}, "Unknown column 'y0'"),
        ({"mean": {"x0": 1, "x1": 1}, "covariance": [[1, 2], [2, 1]]}, "positive definite"),
        ({"mean": {"x0": 1}, "sd": {"x0": 1}, "wroth": 3}, "Did you mean 'worth'"),
    ],
)
def test_a_bad_prior_is_explained(stated, message):
    with pytest.raises(InputError, match=message):
        Cascade(prior={0: stated}).fit(*gaussians(20, 0))


def test_the_graph_of_a_chain_is_recovered():
    rng = np.random.default_rng(0)
    truth, X = np.arange(800) % 2, rng.normal(size=(800, 6))
    for column in range(1, 6):
        X[:, column] += 0.5 * X[:, column - 1]
    model = Cascade(covariance="sparse", belief="gaussian", random_state=0)
    graph = model.fit(X + truth[:, None] / 2, truth).partial_correlations_.to_numpy()
    assert np.diag(graph, 1).min() > 0.2
    assert np.abs(np.triu(graph, 2)).max() < 0.08
    assert np.count_nonzero(np.triu(graph, 2)) <= 4
