"""Outer folds: the whole fit is repeated without some cases, and then scored on those."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
from sklearn.base import clone

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup.cascade.base import BaseCascade
from workup.errors import InputError, Notice, notify
from workup.evaluation.fixed_panel.rival import FixedPanels, mean_spend
from workup.evaluation.strategies import (
    Evaluation,
    StrategyRuns,
    outcomes_of,
    patients_of,
    run_policy,
    sample_of,
)
from workup.fitting.folds import split
from workup.problem.task import Cases

N_FOLDS = 5
MAX_CASES_FOR_FOLDS = 5000  # above this, the first fold alone is a large enough hold-out


def evaluate(
    model: BaseCascade,
    X: pd.DataFrame,
    y: pd.Series,
    groups: pd.Series | None = None,
    *,
    unlabelled: pd.DataFrame | None = None,
    full: bool = False,
    n_jobs: int | None = None,
) -> Evaluation:
    """Score the recipe that gave the fitted `model`, which must have been fitted on these cases.

    Unless `full`, the only rival is all tests.
    """
    with without_notices():
        cases = model._task.cases(X, y, groups)
    folds = outer_folds(cases.truth, patients_of(cases), seed_of(model))
    jobs = [(model, X, y, unlabelled, cases, train, test, full) for train, test in folds]
    with without_notices():  # here too, since threads share their filters
        run = StrategyRuns.joined(parallel.run(_run_fold, jobs, n_jobs, "Checking on unseen cases"))
        saved = outcomes_of(model, model.replay(X.iloc[run.rows]))
    return Evaluation(
        "refits", cases, len(folds), run, sample_of(model, cases.take(run.rows)), saved
    )


def seed_of(model: BaseCascade) -> int:
    return int(model._settings["random_state"] or 0)


@contextmanager
def without_notices() -> Iterator[None]:
    """For work on cases whose notices have been given."""
    with warnings.catch_warnings(action="ignore", category=Notice):
        yield


def outer_folds(truth: Ints, patients: Ints, seed: int) -> list[tuple[Ints, Ints]]:
    """Folds whose training part has every class, since the settings may name each of them."""
    folds, n_kept = [], 0
    n_folds = 1 if len(truth) > MAX_CASES_FOR_FOLDS else N_FOLDS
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
    model: BaseCascade,
    X: pd.DataFrame,
    y: pd.Series,
    unlabelled: pd.DataFrame | None,
    cases: Cases,
    train: Ints,
    test: Ints,
    full: bool,
) -> StrategyRuns:
    refit, training, seed = clone(model), cases.take(train), seed_of(model)
    if hasattr(refit, "n_jobs"):
        refit.set_params(n_jobs=1)
    with without_notices():
        refit.fit(X.iloc[train], y.iloc[train], groups=training.groups, unlabelled=unlabelled)
        run = run_policy(refit, X, test, full)
        if not full:
            return run
        frontier = getattr(refit, "frontier_", None)
        if frontier is not None and frontier["chosen"].any():
            spend = float(frontier.loc[frontier["chosen"], "mean_cost"].iloc[0])
        else:
            spend = mean_spend(refit, refit._task.cases(X.iloc[train], y.iloc[train]), seed)
        panels = FixedPanels(model, cases, train, test, seed)
        panel, outcomes = panels.run(test, spend, model._losses)
        return run.with_panels([panel], outcomes)
