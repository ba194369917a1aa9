import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from workup import Cascade, load
from workup.diagnosis.calibrator import Calibrator, ClassEvidence

EVEN = np.array([0.5, 0.5])


@pytest.mark.parametrize("overconfidence", [1, 3])
def test_the_true_probabilities_are_recovered(overconfidence):
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 1.3, 20_000)
    truth = (rng.random(20_000) < expit(log_odds)).astype(int)
    claimed = expit(np.outer(overconfidence * log_odds, [-1, 1]))
    evidence = ClassEvidence(claimed, 0 * claimed, rng.integers(1, 10, 20_000))
    probs = Calibrator.fit(EVEN, evidence, truth)[0].probs(evidence)
    assert np.abs(probs[:, 1] - expit(log_odds)).mean() < 0.012


def test_a_belief_that_counts_copies_of_one_result_is_calibrated_where_it_stops():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=3800)
    X = rng.normal(truth, 1)[:, None] + rng.normal(0, 0.05, (3800, 5))
    model = Cascade(max_cost=5, belief="subgroups", random_state=0).fit(X[:800], truth[:800])
    exact = expit(X[800:].mean(axis=1) - 0.5)
    five_times = expit(5 * (X[800:].mean(axis=1) - 0.5))
    error = np.abs(model.predict_proba(X[800:])[:, 1] - exact).mean()
    assert error < np.abs(five_times - exact).mean() / 4


@pytest.fixture(scope="module")
def rings():
    """No Gaussian with a shared covariance can learn this; gaps in x3 give the label away."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 4))).add_prefix("x")
    y = (X["x0"] ** 2 + X["x1"] ** 2 + 0.3 * X["x2"] > 1.4).astype(int)
    X.loc[rng.random(2000) < 0.8 * y, "x3"] = np.nan
    model = Cascade(max_cost=4, belief="gaussian", random_state=0).fit(X[:1500], y[:1500])
    return model, X[1500:], y[1500:]


def test_boosted_trees_lift_the_ceiling_and_survive_a_file(rings, tmp_path):
    model, X, y = rings
    assert model.score(X, y) > 0.9
    model.save(tmp_path / "m")
    np.testing.assert_array_equal(load(tmp_path / "m").predict_proba(X), model.predict_proba(X))
    case = X.iloc[0]
    assert model.advise(case).probabilities[1] == pytest.approx(model.predict_proba(X)[0, 1])


def test_a_gap_is_no_evidence_to_the_trees_either(rings):
    model, X, _ = rings
    complete = X.assign(x3=np.random.default_rng(1).normal(size=len(X)))
    shift = model.predict_proba(complete.assign(x3=np.nan)) - model.predict_proba(complete)
    assert abs(shift[:, 1].mean()) < 0.02
    case = dict(X.iloc[0][:3])
    assert model.advise(case | {"x3": None}).probabilities == model.advise(case).probabilities
