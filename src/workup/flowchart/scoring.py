"""Distil a chart, and score it beside its policy on cases that shaped neither."""

from dataclasses import dataclass

import numpy as np

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup.errors import InputError, listed
from workup.evaluation.metrics import Estimate, Score
from workup.evaluation.outer import outer_folds
from workup.evaluation.strategies import mean_spend, sample_of
from workup.fitting.folds import split
from workup.flowchart.chart import Flowchart
from workup.flowchart.distilling import distil
from workup.policy.fitted import FittedPolicy
from workup.policy.trail import Outcomes, outcomes_of
from workup.problem.overlap import includes_training_cases
from workup.problem.task import Cases, Task

MIN_CASES = 20
# With fewer, half of the cases would neither shape a chart well nor score it well.
MIN_CASES_TO_HALVE = 300


@dataclass(frozen=True)
class ScoredFlowchart:
    """With `n_folds` of None the figures are this very chart's.

    Otherwise all but the spend are those of charts made the same way without the cases being
    scored, and if `refitted`, from models fitted without them. `found` holds each class's share
    that the chart and the policy diagnose rightly, without referral.
    """

    chart: Flowchart
    n_shaping: int
    n_scored: int
    n_folds: int | None
    refitted: bool
    score: Score
    policy: Score
    accuracy_gain: Estimate
    found: dict[int, tuple[float, float]]
    weighted: bool  # to a stated prevalence
    of_certified_policy: bool
    certificate_is_void: bool


def scored_flowchart(
    fitted: FittedPolicy,
    cases: Cases,
    max_boxes: int,
    *,
    score_on: Cases | None = None,
    refit: bool = False,
    seed: int = 0,
    n_jobs: int | None = 1,
) -> ScoredFlowchart:
    """`refit` says that some of `cases` trained the model. If all of them did, that is noticed."""
    task = fitted.goal.task
    if len(cases) < MIN_CASES:
        raise InputError(f"A flowchart needs {MIN_CASES} cases or more, not {len(cases)}.")
    n_folds, shaping = None, cases
    refit = score_on is None and (refit or includes_training_cases(task, cases))
    if score_on is not None:
        scored = score_on
        _check_apart(task, cases, scored)
    elif not refit and len(cases) >= MIN_CASES_TO_HALVE:
        shaping, scored = map(cases.take, split(cases.truth, cases.groups, 2, seed)[0])
    else:
        folds = outer_folds(cases.truth, cases.patients, seed)
        n_folds, scored = len(folds), cases.take(np.concatenate([test for _, test in folds]))
    with parallel.one_thread():
        chart = distil(fitted, shaping, max_boxes, seed)
    if n_folds is None:
        parts = [_both_outcomes(fitted, chart, scored)]
    else:
        spend = mean_spend(fitted, cases, seed) if refit else None
        jobs = [(fitted, cases, train, test, max_boxes, spend, seed) for train, test in folds]
        parts = parallel.run(_run_fold, jobs, n_jobs, "Checking on unseen cases")
    ours, theirs = (Outcomes.joined(side) for side in zip(*parts, strict=True))
    if n_folds is not None:  # a bill needs no label, so it can be this very chart's and policy's
        ours = ours.billed(chart.outcomes(scored.values).bills)
        theirs = theirs.billed(outcomes_of(fitted.policy(), scored.values).bills)
    sample = sample_of(fitted, scored)
    return ScoredFlowchart(
        chart,
        len(shaping),
        len(scored),
        n_folds,
        refit,
        sample.score(ours),
        sample.score(theirs),
        sample.accuracy_gain(ours, theirs),
        {
            label: (_found(ours, scored.truth, label), _found(theirs, scored.truth, label))
            for label in np.unique(scored.truth).tolist()
        },
        fitted.goal.losses.prevalence is not None,
        fitted.certificate is not None,
        fitted.voided,
    )


def _check_apart(task: Task, shaping: Cases, scored: Cases) -> None:
    ours, theirs = (np.sort(cases.values, axis=0) for cases in (shaping, scored))
    if np.array_equal(ours, theirs, equal_nan=True):
        raise InputError("The cases to score on are those that shape the flowchart. Give others.")
    if includes_training_cases(task, scored):
        raise InputError(
            "The cases to score on include the model's training cases. Give cases it has not seen."
        )


def _run_fold(
    fitted: FittedPolicy,
    cases: Cases,
    train: Ints,
    test: Ints,
    max_boxes: int,
    refit_at_spend: float | None,
    seed: int,
) -> tuple[Outcomes, Outcomes]:
    if refit_at_spend is not None:
        fitted = _refitted(fitted, cases.take(train), seed).held_to(refit_at_spend)
    # Each refit has its own list of categories, so the cases are encoded anew.
    shaping, scored = (fitted.goal.task.recoded(cases.take(rows)) for rows in (train, test))
    return _both_outcomes(fitted, distil(fitted, shaping, max_boxes, seed), scored)


def _refitted(fitted: FittedPolicy, cases: Cases, seed: int) -> FittedPolicy:
    """The model's own settings, classes and kinds of column, fitted on these cases."""
    if absent := fitted.goal.task.labels.absent_from(cases.truth):
        raise InputError(f"No case has the class {listed(absent)}, so no refit is possible.")
    own_seed = fitted.settings.random_state
    return fitted.refit(cases, None, seed if own_seed is None else own_seed)


def _both_outcomes(
    fitted: FittedPolicy, chart: Flowchart, cases: Cases
) -> tuple[Outcomes, Outcomes]:
    return chart.outcomes(cases.values), outcomes_of(fitted.policy(), cases.values)


def _found(outcomes: Outcomes, truth: Ints, label: int) -> float:
    return float(((outcomes.diagnosis == label) & ~outcomes.referred)[truth == label].mean())
