"""Fit on some cases, certify on the rest, and describe the certified policy on those."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Ints
from workup.certification.certify import certified_by, refuse_repeats, sequence_for
from workup.certification.exact_tests import ExactTests
from workup.errors import InputError, listed
from workup.evaluation.fixed_panel.models import SimpleRules
from workup.evaluation.fixed_panel.rival import FixedPanels
from workup.evaluation.outer import completed
from workup.evaluation.rivals import rivals_for
from workup.evaluation.runs import Evaluation, run_strategies
from workup.evaluation.spending import mean_spend
from workup.evaluation.strategies import Training, inner_loss_with_all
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
    """The certified policy and its figures, for these arguments of `Cascade.certify`."""
    seed = settings.stated_seed
    refuse_repeats(everyone)
    train, aside = set_aside(everyone, share, seed)
    if absent := task.labels.absent_from(everyone.truth[train]):
        raise InputError(f"Setting cases aside leaves no case of {listed(absent)} to learn from.")
    settings = replace(for_a_certificate(settings, terms), menu=task.menu)
    ExactTests.of(Goal.of(task, settings), terms)  # so that bad terms do not cost a fit

    fit = partial(FittedPlanner.fit, strict=False)
    fitted = fit_on_part(fit, settings, task, everyone.take(train), unlabelled)
    cases, checked = fitted.goal.task.recoded(everyone), ExactTests.of(fitted.goal, terms)
    try:
        sequence, used = sequence_for(fitted, checked, cases.take(aside), settings.n_jobs)
        certified = certified_by(fitted, sequence, cases.take(aside[used]))
    except InputError as error:
        raise InputError(
            f"{error} {len(aside):,} of the {len(cases):,} cases were set aside for the "
            "certificate. You can change that share (--certify-share)."
        ) from None
    part = completed(fitted, cases.take(train))
    panels, simple = (
        FixedPanels(fitted.goal, part, seed, checked.pass_marks(certified.certificate)),
        None,
    )
    if full:
        spend = mean_spend(certified, part, seed)
        simple = SimpleRules.fit(panels, settings, cases.take(train), spend)
    training = Training(certified, part, panels, simple, inner_loss_with_all(fitted))
    versions = Versions.of(fitted.goal.task, cases, aside, seed, settings.n_jobs)
    run = run_strategies(training, versions.cases, np.arange(len(versions.rows)), rivals_for(full))
    evaluation = Evaluation.of("set_aside", certified, cases, versions, run)
    return certified, replace(evaluation, simple=simple)


def for_a_certificate(settings: Settings, terms: Any) -> Settings:
    """Without a price for errors, only the terms say when to refer, so they are the goal too."""
    needs_them = settings.refer_cost is not None and settings.error_cost is None
    return replace(settings, terms=terms) if needs_them else settings


def set_aside(cases: Cases, share: float, seed: int) -> tuple[Ints, Ints]:
    """(train, aside) rows, with this share of each class's patients aside."""
    piles = [pile for _, pile in split(cases.truth, cases.groups, _PILES, seed)]
    taken = np.diff(np.floor(np.arange(len(piles) + 1) * share + 0.5)) > 0
    if taken.all() or not taken.any():
        raise InputError(f"There are too few cases to set {share:.0%} of them aside.")
    aside = np.sort(np.concatenate([piles[index] for index in np.flatnonzero(taken)]))
    return np.setdiff1d(np.arange(len(cases)), aside), aside
