import numpy as np
import pytest

from benchmarks import baselines, guidelines
from benchmarks.protocol import Split
from workup import Cascade
from workup.data.cuts import tree_cuts


def test_a_cut_off_that_matters_in_one_branch_is_found():
    values = np.random.default_rng(0).random((2000, 3))
    truth = ((values[:, 0] > 0.9) & (values[:, 1] > 0.37)).astype(int)
    first, second, unused = tree_cuts(values, truth)
    assert (first[0], second[0]) == pytest.approx((0.9, 0.37), abs=0.02)
    assert not len(unused)


def test_a_guideline_is_followed_as_well_as_by_a_decision_tree():
    X, y = guidelines.liver(4000, seed=7)
    model = Cascade(error_cost=100, random_state=0).fit(X[:1500], y[:1500])
    trail = model.replay(X[1500:])
    rival = baselines.tree(Split(0, X[:1500], y[:1500], X[1500:], y[1500:]), np.ones(8), 100)
    ours, theirs = (
        baselines.total(result, y[1500:], 100)
        for result in ((trail["cost"], trail["diagnosis"]), rival)
    )
    assert model.belief_weights_["tree"] > 0.5
    assert ours <= 1.05 * theirs
