"""A compilation takes seconds, so the tests share two shapes of problem."""

import numpy as np
import pandas as pd
import pytest
from samples import CLINIC_ROWS, clinic

from benchmarks.exact import Truth
from workup import Menu
from workup.neural.estimator import NeuralCascade


@pytest.fixture(scope="module")
def jax():
    """JAX, compiling in a hurry: these problems are too small for optimisation to pay."""
    jax = pytest.importorskip("jax")
    pytest.importorskip("optax")
    jax.config.update("jax_disable_most_optimizations", True)
    yield jax
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture(scope="session")
def three_tests():
    """The truth and cases drawn from it. The best policy starts cheap and escalates on doubt."""
    tables = [
        np.array([[0.62, 0.34, 0.04], [0.04, 0.34, 0.62]]),
        np.array([[0.3, 0.4, 0.3], [0.3, 0.4, 0.3]]),
        np.array([[0.9, 0.08, 0.02], [0.02, 0.08, 0.9]]),
    ]
    truth = Truth([0.5, 0.5], [0, 1], tables)
    drawn = np.random.default_rng(0).choice(truth.joint.size, 2000, p=truth.joint.ravel())
    return truth, pd.DataFrame(truth.rows[drawn // 2], columns=truth.names), drawn % 2


@pytest.fixture(scope="module")
def clinic_model(jax):
    """Three classes, words, gaps, a panel, a fee group, a prerequisite, a required test, a cap."""
    menu = Menu([row | {"required": row["test"] == "marker"} for row in CLINIC_ROWS])
    prior = {"tumour": {"mean": {"scan": 5}, "covariance": np.eye(1)}}
    settings = {"covariance": "sparse", "prior": prior, "n_rounds": 300, "random_state": 0}
    model = NeuralCascade(menu, error_cost=400, max_cost=43, **settings)
    return model.fit(*clinic(400), unlabelled=clinic(100, seed=2)[0])
