"""Fit on some cases, certify on the rest, and score the result without flattering it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Ints
from workup._utils.progress import track
from workup.certification.certify import certified_by, refuse_repeats, sequence_for
from workup.certification.terms import Terms
from workup.errors import InputError, listed
from workup.evaluation.fixed_panel.rival import FixedPanels
from workup.evaluation.outer import N_FOLDS, completed
from workup.evaluation.rivals import rivals_for
from workup.evaluation.runs import Evaluation, StrategyRuns, run_strategies
from workup.evaluation.strategies import Training, inner_loss_with_all, mean_spend
from workup.evaluation.versions import Versions
from workup.fitting.fitted_planner import FittedPlanner
from workup.fitting.folds import split
from workup.policy.fitted import fit_on_part
from workup.policy.goal import Goal
from workup.problem.settings import Settings
from workup.problem.task import Cases, Task

_PILES = 100


def fit_and_certify(
    settings: Settings,
    task: Task,
    everyone: Cases,
    terms: Mapping[str, Any],
    share: float,
    *,
    unlabelled: pd.DataFrame | None = None,
    full: bool = False,
) -> tuple[FittedPlanner, Evaluation]:
    """The certified policy and its figures, for these arguments of `Cascade.certify`.

    The cases that were set aside choose the certified candidate, so they cannot score it. Each
    fifth of them scores the candidate that the other four fifths would have led to.
    """
    seed = settings.stated_seed
    refuse_repeats(everyone)
    train, aside = set_aside(everyone, share, seed)
    if absent := task.labels.absent_from(everyone.truth[train]):
        raise InputError(f"Setting cases aside leaves no case of {listed(absent)} to learn from.")
    Terms.of(Goal.of(task, settings), **terms)  # so that bad terms do not cost a fit

    settings = replace(settings, menu=task.menu)
    fitted = fit_on_part(FittedPlanner.fit, settings, task, everyone.take(train), unlabelled)
    cases, checked = fitted.goal.task.recoded(everyone), Terms.of(fitted.goal, **terms)
    try:
        sequence, used = sequence_for(fitted, checked, cases.take(aside), settings.n_jobs)
        certified = certified_by(fitted, sequence, cases.take(aside[used]))
    except InputError as error:
        raise InputError(
            f"{error} {len(aside):,} of the {len(cases):,} cases were set aside to certify; "
            "--certify-share changes that."
        ) from None
    part = completed(fitted, cases.take(train))
    panels = FixedPanels(fitted.goal, part, seed)
    runs, folds = [], split(cases.truth[aside], cases.take(aside).groups, N_FOLDS, seed)
    scored = np.concatenate([aside[fold] for _, fold in folds])
    versions = Versions.of(fitted.goal.task, cases, scored, seed, settings.n_jobs)
    for others, fold in track(folds, "Checking on unseen cases", len(folds)):
        frozen = fitted.following(sequence.likely_choice(np.flatnonzero(np.isin(used, others))))
        spend = mean_spend(frozen, part, seed) if full else None
        training = Training(frozen, part, panels, spend, inner_loss_with_all(fitted))
        places = versions.of_rows(aside[fold])
        runs.append(run_strategies(training, versions.cases.take(places), places, rivals_for(full)))
    run = StrategyRuns.joined(runs)
    return certified, Evaluation.of(
        "set_aside", certified, cases, versions, run, len(folds), settings.n_jobs
    )


def set_aside(cases: Cases, share: float, seed: int) -> tuple[Ints, Ints]:
    """(train, aside) rows, with this share of each class's patients aside."""
    piles = [pile for _, pile in split(cases.truth, cases.groups, _PILES, seed)]
    taken = np.diff(np.floor(np.arange(len(piles) + 1) * share + 0.5)) > 0
    if taken.all() or not taken.any():
        raise InputError(f"There are too few cases to set {share:.0%} of them aside.")
    aside = np.sort(np.concatenate([piles[index] for index in np.flatnonzero(taken)]))
    return np.setdiff1d(np.arange(len(cases)), aside), aside
