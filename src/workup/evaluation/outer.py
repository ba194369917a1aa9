"""Outer folds: the whole fit is repeated without some cases, and then scored on those."""

import numpy as np
import pandas as pd

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup.errors import InputError, notify
from workup.evaluation.fixed_panel.rival import FixedPanels
from workup.evaluation.runs import (
    Evaluation,
    StrategyRuns,
    run_strategies,
    saved_run,
)
from workup.evaluation.strategies import Training, inner_loss_with_all, mean_spend, sample_of
from workup.fitting.folds import split
from workup.policy.development import Development
from workup.policy.fitted import FittedPolicy
from workup.problem.task import Cases

N_FOLDS = 5
MAX_CASES_FOR_FOLDS = 5000  # above this, the first fold alone is a large enough hold-out


def evaluate(
    fitted: FittedPolicy,
    cases: Cases,
    *,
    unlabelled: pd.DataFrame | None = None,
    full: bool = False,
    n_jobs: int | None = None,
) -> Evaluation:
    """Score the settings that gave `fitted`, which must have been fitted on these cases.

    Each refit is held to the mean spend of `fitted`. Unless `full`, the only rival is all tests.
    """
    folds = outer_folds(cases.truth, cases.patients, fitted.settings.stated_seed)
    spend = mean_spend(fitted, cases, fitted.settings.stated_seed)
    jobs = [(fitted, spend, unlabelled, cases, *fold, full) for fold in folds]
    run = StrategyRuns.joined(parallel.run(_run_fold, jobs, n_jobs, "Checking on unseen cases"))
    scored = cases.take(run.rows)
    saved = saved_run(fitted, scored, n_jobs)
    return Evaluation("refits", cases, len(folds), run, sample_of(fitted, scored), *saved)


def development_of(fitted: FittedPolicy, evaluation: Evaluation) -> Development:
    """The figures of the outer folds, for the model to keep."""
    scored, done = evaluation.cases.take(evaluation.run.rows), evaluation.run.policy
    return Development.of("outer folds", scored, done.diagnosis, done.referred, fitted.goal.losses)


def outer_folds(truth: Ints, patients: Ints, seed: int) -> list[tuple[Ints, Ints]]:
    """(train, test) rows. Each training part has every class, since settings may name each."""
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
    fitted: FittedPolicy,
    spend: float,
    unlabelled: pd.DataFrame | None,
    cases: Cases,
    train: Ints,
    test: Ints,
    full: bool,
) -> StrategyRuns:
    part, settings = cases.take(train), fitted.settings
    refit = fitted.refit(part, unlabelled, settings.random_state).held_to(spend)
    panels = FixedPanels(fitted.goal, part, settings.stated_seed)
    training = Training(refit, part, panels, spend, inner_loss_with_all(refit))
    return run_strategies(training, cases.take(test), test, full)
