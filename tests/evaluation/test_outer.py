import warnings

import numpy as np
import pandas as pd
import pytest

from workup import Cascade, Notice
from workup.cascade.base import fitted_policy, settings_of
from workup.evaluation import outer
from workup.evaluation.certified import fit_and_certify, set_aside
from workup.evaluation.figures import Questions, figures
from workup.evaluation.fixed_panel import search
from workup.evaluation.outer import evaluate
from workup.fitting import crossfit
from workup.fitting.fitted_planner import FittedPlanner
from workup.problem.task import Cases, Task

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
WANTED = {"min_sensitivity": {1: 0.6}, "max_error": None, "max_referral": None, "confidence": 0.95}


@pytest.fixture(autouse=True)
def three_folds(monkeypatch):
    monkeypatch.setattr(outer, "N_FOLDS", 3)


def cases(n, shifts, seed=0):
    rng = np.random.default_rng(seed)
    y = pd.Series(rng.integers(2, size=n))
    values = rng.normal(size=(n, len(shifts))) + y.to_numpy()[:, None] * shifts
    return pd.DataFrame(values).add_prefix("c"), y


def quick(**settings):
    return Cascade(**{"belief": "gaussian", "planner": "greedy", "random_state": 0} | settings)


def scored(X, y, full=False, **settings):
    fitted = fitted_policy(quick(**settings).fit(X, y))
    return figures(
        fitted,
        evaluate(fitted, fitted.goal.task.cases(X, y), full=full),
        Questions(healthy=0),
        full,
    )


def test_shuffled_labels_show_no_skill():
    X, y = cases(120, [1] * 12)
    result = scored(X, pd.Series(np.random.default_rng(1).permutation(y)), True, max_cost=4)
    assert not result["skill"]
    assert "not clearly better than guessing" in result["verdict"][0]
    for strategy in (result["policy"], *result["rivals"].values()):
        assert strategy["balanced_accuracy"]["low"] <= 0.5


def test_figures_match_the_known_truth_and_a_panel_as_good_is_named():
    result = scored(*cases(1500, [2, 0, 0]), True, max_cost=1)
    policy, rivals = result["policy"], result["rivals"]
    assert result["skill"]
    assert policy["accuracy"]["low"] < 0.841 < policy["accuracy"]["high"]  # Φ(1)
    spends = {name: rival["mean_cost"]["value"] for name, rival in rivals.items()}
    assert spends.pop("reflex") <= 1
    assert spends == {"fixed_panel": 1, "recorded_practice": 3, "all_tests": 3, "intake_only": 0}
    assert result["panel_tests"] == [["c0", 3]]
    assert result["panel_as_good"]
    assert "A fixed panel is as good" in " ".join(result["verdict"])


@pytest.mark.parametrize("certifying", [False, True])
def test_no_patient_crosses_any_fold(monkeypatch, certifying):
    X, y = cases(60, [3, 1])
    X, y = (pd.concat([part] * 2, ignore_index=True) for part in (X, y))
    patients, seen = pd.Series(np.arange(120) % 60).map("p{}".format), []

    def whole(rows):
        """A patient's two cases are alike, so a fold that parts them leaves an odd count."""
        seen.append(len(rows))
        assert (np.unique(rows, axis=0, return_counts=True)[1] == 2).all()

    def spy(owner, name, rows_of):
        real = getattr(owner, name)

        def checked(*arguments, **more):
            whole(rows_of(*arguments))
            return real(*arguments, **more)

        monkeypatch.setattr(owner, name, staticmethod(checked) if name == "fit" else checked)

    spy(FittedPlanner, "fit", lambda settings, task, cases, unlabelled: cases.values)
    spy(crossfit, "fit_members", lambda _, cases, *rest: cases.values)
    spy(search.PanelSearch, "__init__", lambda *arguments: arguments[2])
    spy(search.Learners, "quick_logistic", lambda _, train, new: train)
    settings = settings_of(quick())
    task, everyone = Task.with_cases(settings, X, y, patients)
    if certifying:
        fitted, _ = fit_and_certify(settings, task, everyone, WANTED, 0.5, full=True)
        assert fitted.certificate.n_cases == 30
    else:
        evaluate(fitted_policy(quick().fit(X, y, patients)), everyone, full=True)
    assert len(set(seen)) >= 3


def test_a_certified_policy_is_scored_on_cases_set_aside_at_the_users_prices():
    X, y = cases(200, [2, 1])
    settings = settings_of(quick(error_cost=20))
    fitted, evaluation = fit_and_certify(
        settings, *Task.with_cases(settings, X, y, False), WANTED, 0.4
    )
    assert (len(evaluation.run.rows), fitted.goal.task.class_counts.sum()) == (80, 120)
    each = figures(fitted, evaluation, Questions(healthy=0), full=False)["policy"]["per_1000"]
    assert each["loss"]["value"] == pytest.approx(20 * each["errors"]["value"])


def test_setting_aside_keeps_the_class_mix():
    truth = np.repeat([0, 1], [300, 40])
    train, aside = set_aside(Cases(np.zeros((340, 1)), truth), 0.25, 0)
    assert np.bincount(truth[aside]).tolist() == [75, 10]
    assert sorted([*train, *aside]) == list(range(340))


def test_unlabelled_cases_reach_every_fold(monkeypatch):
    X, y = cases(60, [2, 1])
    fitted, given = fitted_policy(quick().fit(X, y)), []

    def fit(self, settings, task, cases, unlabelled, strict):
        given.append(unlabelled)
        return fitted

    monkeypatch.setattr(FittedPlanner, "fit", fit)
    evaluate(fitted, fitted.goal.task.cases(X, y), unlabelled="more")
    assert given == ["more"] * 3


def test_a_large_table_has_one_hold_out_and_follows_the_stated_prevalence(monkeypatch):
    monkeypatch.setattr(outer, "MAX_CASES_FOR_FOLDS", 89)
    result = scored(*cases(90, [0, 0]), prevalence={0: 0.95, 1: 0.05}, max_cost=0)
    assert [result["method"][name] for name in ("folds", "scored", "cases")] == [1, 30, 90]
    assert result["policy"]["accuracy"]["value"] == pytest.approx(0.95)
    assert result["policy"]["per_1000"]["misses"]["value"] == pytest.approx(50)
    assert "gives nearly everyone the diagnosis '0'" in result["warnings"][0]["message"]


def test_threads_change_nothing_and_folds_repeat_no_notice():
    X, y = cases(80, [1, 1, 0])
    with pytest.warns(Notice):
        fitted = fitted_policy(quick(menu={"c0": 1, "c1": 2}).fit(X, y))
    with warnings.catch_warnings(action="error"):
        one, two = (
            evaluate(fitted, fitted.goal.task.cases(X, y), full=True, n_jobs=n) for n in (1, 2)
        )
    assert figures(fitted, one, Questions(healthy=0)) == figures(fitted, two, Questions(healthy=0))


@pytest.mark.parametrize(("n_rare", "n_scored"), [(1, 59), (2, 60)])
def test_a_tiny_class_with_its_own_error_cost(n_rare, n_scored, recwarn):
    X, y = cases(60, [2, 1])
    y[:n_rare] = 2
    assert scored(X, y, True, error_cost={0: 50, 1: 50, 2: 90})["method"]["scored"] == n_scored
    assert any("leave out 1 of" in str(w.message) for w in recwarn) == (n_scored == 59)
