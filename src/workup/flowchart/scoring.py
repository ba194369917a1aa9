"""Distil a chart, and score it beside its policy on cases that shaped neither."""

from dataclasses import dataclass

import numpy as np

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup.errors import InputError, listed
from workup.evaluation.claims import observed
from workup.evaluation.metrics import Estimate, Sample, Score
from workup.evaluation.outer import completed, outer_folds
from workup.evaluation.runs import columns_read
from workup.evaluation.sections.shortages import shortages
from workup.evaluation.spending import mean_spend
from workup.evaluation.versions import Versions
from workup.fitting.folds import split
from workup.flowchart.distilling import distil
from workup.policy.chart import Flowchart, boxes
from workup.policy.fitted import FittedPolicy, terms_in_force
from workup.policy.trail import Outcomes, named_rounds, outcomes_of, replay_in_jobs
from workup.problem.overlap import includes_training_cases
from workup.problem.task import Cases, Task
from workup.problem.terms import Term
from workup.unrecorded.support import paid_columns, unknown_columns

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
    unrecorded: float  # the share of the results that the chart or the policy uses
    too_few: list[str]  # tests with too few results on record to estimate the others
    terms: list[tuple[Term, Estimate | None]]  # the policy's, each with the chart's rate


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
    rows: Ints
    n_folds, shaping, table = None, cases, cases
    refit = score_on is None and (refit or includes_training_cases(task, cases))
    if score_on is not None:
        table, rows = score_on, np.arange(len(score_on))
        _check_apart(task, cases, table)
    elif not refit and len(cases) >= MIN_CASES_TO_HALVE:
        half, rows = split(cases.truth, cases.groups, 2, seed)[0]
        shaping = cases.take(half)
    else:
        folds = outer_folds(cases.truth, cases.patients, seed)
        n_folds, rows = len(folds), np.concatenate([test for _, test in folds])
    versions, shaping = Versions.of(task, table, rows, seed, n_jobs), completed(fitted, shaping)
    with parallel.one_thread():
        chart = distil(fitted, shaping, max_boxes, seed)
    paths = replay_in_jobs(policy := fitted.policy(), versions.cases.values)
    ours, theirs = chart.outcomes(versions.cases.values), Outcomes.of(policy, paths)
    if n_folds is not None:
        spend = mean_spend(fitted, shaping, seed) if refit else None
        places = [versions.of_rows(test) for _, test in folds]
        jobs = [
            (fitted, cases.take(train), versions.cases.take(at), max_boxes, spend, seed)
            for (train, _), at in zip(folds, places, strict=True)
        ]
        parts = parallel.run(_run_fold, jobs, n_jobs, "Checking on unseen cases")
        order = np.argsort(np.concatenate(places))
        # A bill needs no label, so it can be this very chart's and policy's.
        ours, theirs = (
            Outcomes.joined(side).take(order).billed(own.bills)
            for side, own in zip(zip(*parts, strict=True), (ours, theirs), strict=True)
        )
    orders = named_rounds(policy.rules, paths.rounds)
    read = columns_read(fitted.goal.rules, orders)
    asked = np.isin(np.arange(read.shape[1]), [box.question.column for box in boxes(chart.root)])
    both = {"chart": np.broadcast_to(asked, read.shape), "policy": read}
    mix = versions.mix(fitted.goal.losses, both)
    ours, theirs = ours.take(mix.picks["chart"]), theirs.take(mix.picks["policy"])
    sample = mix.sample
    too_few = shortages(fitted.goal, versions, orders, unknown_columns(task))
    used = (read | asked)[: len(versions.gaps)] & paid_columns(task)
    return ScoredFlowchart(
        chart,
        len(shaping),
        len(rows),
        n_folds,
        refit,
        sample.score(ours),
        sample.score(theirs),
        sample.accuracy_gain(ours, theirs),
        {
            label: (_found(ours, sample, label), _found(theirs, sample, label))
            for label in np.unique(sample.truth).tolist()
        },
        fitted.goal.losses.prevalence is not None,
        fitted.certificate is not None,
        fitted.voided,
        float(versions.gaps[used].mean()) if used.any() else 0.0,
        list(dict.fromkeys(test for each in too_few for test in each.tests)),
        [(t, observed(t, sample, ours, len(task.labels))) for t in terms_in_force(fitted)],
    )


def _check_apart(task: Task, shaping: Cases, scored: Cases) -> None:
    ours, theirs = (np.sort(cases.values, axis=0) for cases in (shaping, scored))
    if np.array_equal(ours, theirs, equal_nan=True):
        raise InputError(
            "The flowchart cannot be scored on the cases that it is made from. Give other cases."
        )
    if includes_training_cases(task, scored):
        raise InputError(
            "The cases to score on include the model's training cases. Give cases that it has "
            "not seen."
        )


def _run_fold(
    fitted: FittedPolicy,
    shaping: Cases,
    scored: Cases,
    max_boxes: int,
    refit_at_spend: float | None,
    seed: int,
) -> tuple[Outcomes, Outcomes]:
    if refit_at_spend is not None:
        fitted = _refitted(fitted, shaping, seed, refit_at_spend)
    # Each refit has its own list of categories, so the cases are encoded anew.
    task = fitted.goal.task
    chart = distil(fitted, completed(fitted, task.recoded(shaping)), max_boxes, seed)
    values = task.values_of(scored)
    return chart.outcomes(values), outcomes_of(fitted.policy(), values)


def _refitted(fitted: FittedPolicy, cases: Cases, seed: int, spend: float) -> FittedPolicy:
    """The model's own settings, classes and kinds of column, fitted on these cases."""
    if absent := fitted.goal.task.labels.absent_from(cases.truth):
        raise InputError(
            f"No case has the class {listed(absent)}, so the flowchart cannot be "
            "cross-validated. Give cases of every class."
        )
    own_seed = fitted.settings.random_state
    return fitted.refit(cases, None, seed if own_seed is None else own_seed, spend)


def _found(outcomes: Outcomes, sample: Sample, label: int) -> float:
    has = sample.truth == label
    return sample.take(has).share(((outcomes.diagnosis == label) & ~outcomes.referred)[has]).value
