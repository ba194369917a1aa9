"""Outer folds: the whole fit is repeated without some cases, and then scored on those."""

import numpy as np
import pandas as pd

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup.errors import InputError, notify
from workup.evaluation.fixed_panel.rival import FixedPanels, inner_loss_with_all, mean_spend
from workup.evaluation.strategies import Evaluation, StrategyRuns, run_policy, sample_of, saved_run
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
    saved = saved_run(fitted, scored.values, n_jobs)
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
    refit = fitted.refit(cases.take(train), unlabelled, fitted.settings.random_state).held_to(spend)
    run = run_policy(refit, refit.goal.task.recoded(cases.take(test)).values, test, full)
    panels = FixedPanels(fitted, cases, train, test, fitted.settings.stated_seed)
    return with_rivals(run, panels, inner_loss_with_all(refit), fitted, spend if full else None)


def with_rivals(
    run: StrategyRuns,
    panels: FixedPanels,
    our_loss: float,
    fitted: FittedPolicy,
    spend: float | None,
) -> StrategyRuns:
    """With the better reading of all tests and, given the policy's `spend`, the fixed panels."""
    probs = panels.better_reading(run.rows, run.rivals["all_tests"].probs, our_loss)
    run = run.reading_all_with(probs, fitted.losses)
    if spend is None:
        return run
    panel, outcomes = panels.run(run.rows, spend, fitted.losses)
    return run.with_panels([panel], outcomes)
