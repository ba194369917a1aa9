import numpy as np
import pandas as pd
from samples import training
from sklearn.metrics import adjusted_rand_score

from benchmarks.synthetic import cube_nm
from workup.beliefs.partition import find_subgroups


def test_the_contexts_of_cube_nm_are_found():
    X, y, _ = cube_nm(700, seed=2)
    subgroup, columns = find_subgroups(training(X, y))
    assert adjusted_rand_score(X.to_numpy()[:, :5].argmax(axis=1), subgroup) > 0.99
    assert set(columns) <= set(range(5))


def test_a_category_that_says_which_column_matters_is_found():
    rng = np.random.default_rng(0)
    truth, ward = rng.integers(2, size=450), rng.integers(3, size=450)
    X = pd.DataFrame(rng.normal(2.5 * np.eye(3)[ward] * (2 * truth[:, None] - 1)))
    subgroup, _ = find_subgroups(training(X.assign(ward=np.array(list("abc"))[ward]), truth))
    assert adjusted_rand_score(ward, subgroup) > 0.95


def test_none_are_found_where_there_are_none():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=600)
    for effect in (0, 1):
        X = rng.normal(effect * truth[:, None], size=(600, 12))
        assert not find_subgroups(training(X, truth))[0].any()
