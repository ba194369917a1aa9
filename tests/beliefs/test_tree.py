import numpy as np
import pandas as pd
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


def test_a_rare_branch_gets_its_expensive_test():
    """The guideline itself spends 3 + 0.73 * 8 + 0.27 * (90 + 0.9 * 12) = 36."""
    rng, n = np.random.default_rng(5), 2700
    X = pd.DataFrame(rng.random((n, 5)), columns=["creatinine", "acr", "hba1c", "sodium", "scan"])
    failing = np.where(X.scan > 0.9, "blocked", np.where(X.hba1c > 0.7, "diabetic", "other"))
    y = np.where(X.creatinine > 0.73, failing, np.where(X.acr > 0.87, "leaking", "normal"))
    menu = dict(zip(X, (3, 8, 12, 2, 90), strict=True))
    trail = Cascade(menu, error_cost=8000, random_state=0).fit(X[:700], y[:700]).replay(X[700:])
    assert trail["cost"].mean() == pytest.approx(36, abs=4)
    assert (trail["diagnosis"] == y[700:])[y[700:] == "blocked"].mean() > 0.8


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
