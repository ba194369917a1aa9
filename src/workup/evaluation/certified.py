"""Fit on some cases, certify on the rest, and score the result without flattering it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Ints
from workup._utils.progress import track
from workup.cascade.estimator import Cascade
from workup.certification.terms import Terms
from workup.errors import InputError, listed
from workup.evaluation.fixed_panel.rival import FixedPanels, mean_spend
from workup.evaluation.outer import N_FOLDS, seed_of, without_notices
from workup.evaluation.strategies import (
    Evaluation,
    StrategyRuns,
    outcomes_of,
    run_policy,
    sample_of,
)
from workup.fitting.folds import split
from workup.policy.goal import Goal
from workup.problem.task import Cases, Task

_PILES = 100


def fit_and_certify(
    model: Cascade,
    X: pd.DataFrame,
    y: pd.Series,
    groups: pd.Series | None,
    *,
    wanted: Mapping[str, Any],
    share: float,
    unlabelled: pd.DataFrame | None = None,
    full: bool = False,
) -> tuple[Cascade, Evaluation]:
    """The certified model and its figures. `wanted` holds every keyword of `certify`.

    The cases that were set aside choose the certified candidate, so they cannot score it. Each
    fifth of them scores the candidate that the other four fifths would have led to.
    """
    task = Task.learn(X, y, model.menu)
    everyone = task.cases(X, y, groups)
    train, aside = set_aside(everyone, share, int(model.random_state or 0))
    if absent := [
        name for k, name in enumerate(task.labels.plain) if k not in everyone.truth[train]
    ]:
        raise InputError(f"Setting cases aside leaves no case of {listed(absent)} to learn from.")
    # Before the fit, so that bad terms are refused at once.
    Terms.of(Goal.of(task, model.get_params(deep=False)), **wanted)

    with without_notices():
        model.fit(X.iloc[train], y.iloc[train], everyone.take(train).groups, unlabelled)
        cases, seed = model._task.cases(X, y, groups), seed_of(model)
        try:
            search, used = model._search(Terms.of(model._goal, **wanted), cases.take(aside))
            certified = model._certified(search.certificate())
        except InputError as error:
            raise InputError(
                f"{error} {len(aside):,} of the {len(cases):,} cases were set aside to certify; "
                "--certify-share changes that."
            ) from None

        panels = FixedPanels(model, cases, train, aside, seed) if full else None
        runs, folds = [], split(cases.truth[aside], cases.take(aside).groups, N_FOLDS, seed)
        for others, fold in track(folds, "Checking on unseen cases", len(folds)):
            frozen = model._following(search.likely_choice(np.flatnonzero(np.isin(used, others))))
            run = run_policy(frozen, X, aside[fold], full)
            if panels is not None:
                spend = mean_spend(frozen, cases.take(train), seed)
                panel, outcomes = panels.run(run.rows, spend, frozen._losses)
                run = run.with_panels([panel], outcomes)
            runs.append(run)
        run = StrategyRuns.joined(runs)
        saved = outcomes_of(certified, certified.replay(X.iloc[run.rows]))
    sample = sample_of(model, cases.take(run.rows))
    return certified, Evaluation("set_aside", cases, len(folds), run, sample, saved)


def set_aside(cases: Cases, share: float, seed: int) -> tuple[Ints, Ints]:
    """(train, aside) rows, with this share of each class's patients aside."""
    piles = [pile for _, pile in split(cases.truth, cases.groups, _PILES, seed)]
    taken = np.diff(np.floor(np.arange(len(piles) + 1) * share + 0.5)) > 0
    if taken.all() or not taken.any():
        raise InputError(f"There are too few cases to set {share:.0%} of them aside.")
    aside = np.sort(np.concatenate([piles[index] for index in np.flatnonzero(taken)]))
    return np.setdiff1d(np.arange(len(cases)), aside), aside
