"""Outer folds: the whole fit is repeated without some cases, and then scored on those."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone

from workup import parallel
from workup.arrays import Ints
from workup.cascade.estimator import Cascade
from workup.cascade.folds import split
from workup.errors import InputError, Notice, notify
from workup.evaluation.metrics import Estimate, Outcomes, Sample, Score
from workup.evaluation.panels import Panel, PanelSearch

N_FOLDS = 5
MOST_CASES_FOR_FOLDS = 5000  # above this, the first fold alone is a large enough hold-out
BUDGET_SHARES = (0.01, 0.06, 0.2, 0.5)  # of the price of all tests


@dataclass(frozen=True)
class Rival:
    """Another strategy on the same cases, and how much more accurate the policy was."""

    score: Score
    policy_gain: Estimate


@dataclass(frozen=True)
class FixedPanels:
    """The fixed panel at the policy's spend, each fold's choice of it, and panels at others."""

    matched: Rival
    choices: list[Panel]
    curve: list[Score]


@dataclass(frozen=True)
class Evaluation:
    """What happened to the held-out cases. `outcomes`, `orders` and `gaps` are the policy's."""

    n_cases: int
    n_folds: int
    by_patient: bool
    sample: Sample
    outcomes: Outcomes
    orders: list[tuple[str, ...]]
    gaps: list[tuple[str, ...]]
    policy: Score
    all_tests: Rival
    panels: FixedPanels | None


@dataclass(frozen=True)
class _Fold:
    trail: pd.DataFrame
    all_tests: Outcomes
    panels: list[tuple[Panel, Outcomes]]  # the matched panel, then one for each budget


def evaluate(
    model: Cascade,
    X: pd.DataFrame,
    y: pd.Series,
    groups: pd.Series | None = None,
    *,
    fixed_panels: bool = False,
) -> Evaluation:
    """Score the recipe that gave the fitted `model`, which must have been fitted on these cases."""
    truth = model._task.labels.encode(y)
    patients = np.arange(len(X)) if groups is None else pd.factorize(groups)[0]
    seed = model.random_state if isinstance(model.random_state, int) else 0
    folds = _folds(truth, patients, seed)
    budgets = _budgets(model) if fixed_panels else None
    jobs = [(model, X, y, patients, train, test, budgets, seed) for train, test in folds]
    with warnings.catch_warnings():  # here too, since threads share their filters
        warnings.simplefilter("ignore", Notice)
        done: list[_Fold] = parallel.run(_run_fold, jobs, model.n_jobs, "Checking on unseen cases")

    held = np.concatenate([test for _, test in folds])
    losses = model._losses
    sample = Sample(truth[held], losses.case_weights(truth[held]), patients[held])
    trail = pd.concat([fold.trail for fold in done])
    outcomes = _outcomes(model, trail)

    def rival(parts: Sequence[Outcomes]) -> Rival:
        theirs = Outcomes.joined(parts)
        score = sample.score(theirs, losses)
        return Rival(score, sample.accuracy_gain(outcomes, theirs))

    panels = None
    if fixed_panels:
        by_budget = zip(*(fold.panels for fold in done), strict=True)
        matched, *others = (rival([result for _, result in pairs]) for pairs in by_budget)
        curve = sorted((r.score for r in (matched, *others)), key=lambda score: score.mean_cost)
        panels = FixedPanels(matched, [fold.panels[0][0] for fold in done], curve)
    return Evaluation(
        n_cases=len(X),
        n_folds=len(folds),
        by_patient=groups is not None,
        sample=sample,
        outcomes=outcomes,
        orders=list(trail["tests"]),
        gaps=list(trail["gaps"]),
        policy=sample.score(outcomes, losses),
        all_tests=rival([fold.all_tests for fold in done]),
        panels=panels,
    )


def _folds(truth: Ints, patients: Ints, seed: int) -> list[tuple[Ints, Ints]]:
    """Folds whose training part has every class, since the settings may name each of them."""
    folds, n_kept = [], 0
    n_folds = 1 if len(truth) > MOST_CASES_FOR_FOLDS else N_FOLDS
    for train, test in split(truth, patients, N_FOLDS, seed)[:n_folds]:
        needed = np.isin(patients[test], patients[~np.isin(truth, truth[train])])
        n_kept += int(needed.sum())
        if not needed.all():
            folds.append((np.union1d(train, test[needed]), test[~needed]))
    if not folds:
        raise InputError("There are too few cases to hold any out. Each class needs two or more.")
    if n_kept:
        notify(
            f"The figures leave out {n_kept} of the cases: "
            "holding them out would leave a class with no case to learn from."
        )
    return folds


def _run_fold(
    model: Cascade,
    X: pd.DataFrame,
    y: pd.Series,
    patients: Ints,
    train: Ints,
    test: Ints,
    budgets: list[float] | None,
    seed: int,
) -> _Fold:
    groups = patients[train] if len(np.unique(patients)) < len(patients) else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)  # the fit on all cases has given them
        refit = clone(model).set_params(n_jobs=1).fit(X.iloc[train], y.iloc[train], groups=groups)
        trail = refit.replay(X.iloc[test])
        all_tests = _outcomes(model, refit._replay_all(X.iloc[test]))
        panels = []
        if budgets is not None:
            budgets = [_matched_budget(refit), *budgets]
            panels = _fixed_panels(model, X, y, patients, train, test, budgets, seed)
    return _Fold(trail[["diagnosis", "referred", "cost", "tests", "gaps"]], all_tests, panels)


def _fixed_panels(
    model: Cascade,
    X: pd.DataFrame,
    y: pd.Series,
    patients: Ints,
    train: Ints,
    test: Ints,
    budgets: list[float],
    seed: int,
) -> list[tuple[Panel, Outcomes]]:
    """Choose a panel for each budget on `train`, and apply it to `test`."""
    schema, labels, menu = model._task.schema, model._task.labels, model._task.menu
    values, truth = schema.encode(X), labels.encode(y)[train]
    is_category = [column.categories is not None for column in schema.columns]
    sample = Sample(truth, model._losses.case_weights(truth), patients[train])
    results: dict[Panel, Outcomes] = {}
    # Hundreds of tiny fits: scikit-learn's checks would cost more than the work.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        search = PanelSearch(
            menu, schema.names, is_category, values[train], sample, len(labels.classes), seed
        )
        best = {budget: search.best_within(budget) for budget in sorted(budgets)}
        panels = [best[budget] for budget in budgets]
        for panel in dict.fromkeys(panels):
            diagnosis, referred = model._losses.decide(search.class_probs(panel, values[test]))
            cost, n_tests = (
                np.full(len(test), float(figure)) for figure in (panel.price, len(panel.tests))
            )
            results[panel] = Outcomes(diagnosis, referred, cost, n_tests)
    return [(panel, results[panel]) for panel in panels]


def _cheapest_price(model: Cascade) -> float:
    return min((test.cost for test in model._task.menu.tests if test.cost > 0), default=0.0)


def _matched_budget(model: Cascade) -> float:
    """The policy's mean spend in training, rounded up in the panel's favour.

    A panel cannot buy 2.7 tests, so it may pass the spend by just under the cheapest price.
    """
    spend = float(model.frontier_.loc[model.frontier_["chosen"], "mean_cost"].iloc[0])
    budget = spend + 0.999 * _cheapest_price(model)
    return budget if model.max_cost is None else min(budget, model.max_cost)


def _budgets(model: Cascade) -> list[float]:
    """Budgets from nothing to everything, closer together at the cheap end."""
    menu = model._task.menu
    everything, cheapest = menu.price(test.name for test in menu.tests), _cheapest_price(model)
    return [0.0, *(max(share * everything, cheapest) for share in BUDGET_SHARES), np.inf]


def _outcomes(model: Cascade, trail: pd.DataFrame) -> Outcomes:
    return Outcomes(
        diagnosis=model._task.labels.encode(trail["diagnosis"]),
        referred=trail["referred"].to_numpy(bool),
        cost=trail["cost"].to_numpy(float),
        n_tests=trail["tests"].map(len).to_numpy(float),
    )
