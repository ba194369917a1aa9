"""Outer folds: the whole fit is repeated without some cases, and then scored on those."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup.errors import InputError, notify, without_notices
from workup.evaluation.fixed_panel.models import SimpleRules
from workup.evaluation.fixed_panel.rival import FixedPanels
from workup.evaluation.rivals import FixedPanel, Reflex, rivals_for
from workup.evaluation.runs import Evaluation, StrategyRuns, run_strategies
from workup.evaluation.spending import mean_spend
from workup.evaluation.strategies import Training, inner_loss_with_all
from workup.evaluation.versions import Versions
from workup.fitting.folds import split
from workup.policy.development import Development, Source
from workup.policy.fitted import FittedPolicy
from workup.policy.trail import Outcomes
from workup.problem.task import Cases
from workup.unrecorded.completion import for_training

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

    The orders are its own. The diagnoses are those of refits, each held to its mean spend.
    """
    seed = fitted.settings.stated_seed
    folds = outer_folds(cases.truth, cases.patients, seed)
    scored = np.concatenate([test for _, test in folds])
    versions = Versions.of(fitted.goal.task, cases, scored, seed, n_jobs)
    spend, simple = mean_spend(fitted, whole := completed(fitted, cases), seed), None
    if full:
        job = (
            FixedPanels(fitted.goal, whole, seed, fitted.goal.terms),
            fitted.settings,
            cases,
            spend,
        )
        (simple,) = parallel.run(SimpleRules.fit, [job], 1, "Choosing simpler rules")
    jobs = [(fitted, spend, unlabelled, cases, versions, *fold, simple) for fold in folds]
    run = StrategyRuns.joined(parallel.run(_run_fold, jobs, n_jobs, "Checking on unseen cases"))
    real = Training(fitted, simple=simple, n_jobs=n_jobs)
    saved = run_strategies(real, versions.cases, run.rows, (FixedPanel, Reflex))
    evaluation = Evaluation.of("refits", fitted, cases, versions, run, len(folds), saved)
    return replace(evaluation, simple=simple)


def completed(fitted: FittedPolicy, cases: Cases) -> Cases:
    """As a fit sees them, and without repeating its notices."""
    with without_notices(), parallel.one_thread():
        return for_training(fitted.goal.task, cases, fitted.settings.stated_seed)


def development_of(fitted: FittedPolicy, evaluation: Evaluation, done: Outcomes) -> Development:
    """The figures of one strategy, for its model to keep."""
    sample = evaluation.sample
    right, sensitivity, patients = done.diagnosis == sample.truth, [], []
    for label in range(len(fitted.goal.task.labels)):
        own, found = sample.take(has := sample.truth == label), (right & ~done.referred)[has]
        sensitivity.append(own.share(found).value if has.any() else 0.0)
        estimated = (own.portions < 0).any()  # so its patients are worth fewer
        count = len(np.unique(own.patients))
        patients.append(min(count, math.ceil(own.worth(found))) if estimated else count)
    source: Source = "outer folds" if evaluation.design == "refits" else "cases set aside"
    return Development(source, sample.share(right).value, (*sensitivity,), (*patients,))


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
        raise InputError("There are too few cases to cross-validate. Each class needs two or more.")
    if n_kept:
        notify(
            f"The figures leave out {n_kept} of the cases. Their class is so rare that "
            "cross-validation needs them to learn from, and cannot also test on them."
        )
    return folds


def _run_fold(
    fitted: FittedPolicy,
    spend: float,
    unlabelled: pd.DataFrame | None,
    cases: Cases,
    versions: Versions,
    train: Ints,
    test: Ints,
    saved: SimpleRules | None,
) -> StrategyRuns:
    part, settings = cases.take(train), fitted.settings
    refit = fitted.refit(part, unlabelled, settings.random_state, spend)
    whole, places = completed(fitted, part), versions.of_rows(test)
    panels = FixedPanels(fitted.goal, whole, settings.stated_seed, fitted.goal.terms)
    simple = saved and SimpleRules.fit(panels, settings, part, spend, saved)
    training = Training(refit, whole, panels, simple, inner_loss_with_all(refit))
    return run_strategies(training, versions.cases.take(places), places, rivals_for(bool(saved)))
