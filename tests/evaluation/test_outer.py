import warnings

import numpy as np
import pandas as pd
import pytest

from workup import Cascade, Notice
from workup.evaluation import outer
from workup.evaluation.outer import evaluate


def cases(n, shifts, seed=0):
    rng = np.random.default_rng(seed)
    y = pd.Series(rng.integers(2, size=n))
    values = rng.normal(size=(n, len(shifts))) + y.to_numpy()[:, None] * shifts
    return pd.DataFrame(values).add_prefix("c"), y


def fitted(X, y, groups=None, **settings):
    return Cascade(**{"belief": "gaussian", "random_state": 0} | settings).fit(X, y, groups=groups)


def test_labels_without_signal_show_no_skill():
    X, y = cases(120, [0] * 20)
    result = evaluate(fitted(X, y, max_cost=4), X, y, fixed_panels=True)
    for score in (result.policy, result.all_tests.score, result.panels.matched.score):
        assert score.accuracy.low < 0.5


def test_figures_match_the_known_truth_and_the_cap():
    X, y = cases(500, [2, 0, 0])
    result = evaluate(fitted(X, y, max_cost=1), X, y, fixed_panels=True)
    assert len(result.orders) == 500
    assert result.policy.accuracy.low < 0.841 < result.policy.accuracy.high  # Φ(1)
    assert (result.policy.mean_cost, result.all_tests.score.mean_cost) == (1, 3)
    assert {panel.tests for panel in result.panels.choices} == {("c0",)}
    assert result.panels.matched.policy_gain.low < 0 < result.panels.matched.policy_gain.high


def test_no_patient_is_in_a_fit_that_scores_them(monkeypatch):
    X, y = cases(120, [1, 1])
    patients = pd.Series(np.arange(120) % 40).map("p{}".format)
    model, fits, real_fit = fitted(X, y, patients), [], Cascade.fit

    def spy(self, X, y, groups=None):
        fits.append((X.index, groups))
        return real_fit(self, X, y, groups=groups)

    monkeypatch.setattr(Cascade, "fit", spy)
    evaluate(model, X, y, patients)
    assert len(fits) == 5
    for rows, inner_groups in fits:
        assert not set(patients[rows]) & set(patients.drop(rows))
        assert len(set(inner_groups)) == patients[rows].nunique()


def test_a_large_table_has_one_hold_out(monkeypatch):
    monkeypatch.setattr(outer, "MOST_CASES_FOR_FOLDS", 99)
    X, y = cases(100, [1, 1])
    result = evaluate(fitted(X, y), X, y)
    assert (result.n_folds, len(result.orders), result.n_cases) == (1, 20, 100)


def test_figures_follow_the_stated_prevalence():
    X, y = cases(100, [0, 0])
    result = evaluate(fitted(X, y, prevalence={0: 0.95, 1: 0.05}, max_cost=0), X, y)
    assert result.policy.accuracy.value == pytest.approx(0.95)


def test_threads_change_nothing_and_folds_repeat_no_notice():
    X, y = cases(80, [1, 1, 0])
    with pytest.warns(Notice):
        one, two = (fitted(X, y, menu={"c0": 1, "c1": 2}, n_jobs=n) for n in (1, 2))
    with warnings.catch_warnings(action="error"):
        first, second = (evaluate(model, X, y, fixed_panels=True) for model in (one, two))
    assert (first.policy, first.panels) == (second.policy, second.panels)


@pytest.mark.parametrize(("n_rare", "n_scored"), [(1, 59), (2, 60)])
def test_a_tiny_class_with_its_own_error_cost(n_rare, n_scored, recwarn):
    X, y = cases(60, [2, 1])
    y[:n_rare] = 2
    model = fitted(X, y, error_cost={0: 50, 1: 50, 2: 90})
    assert len(evaluate(model, X, y, fixed_panels=True).orders) == n_scored
    assert any("leave out 1 of" in str(w.message) for w in recwarn) == (n_scored == 59)
