"""Set up the search for a certificate: a fitted policy, the terms, and cases that it never saw."""

from functools import cache

import numpy as np

from workup._utils import parallel
from workup._utils.arrays import Array, Ints
from workup.certification.candidates import line_up
from workup.certification.exact_tests import ExactTests
from workup.certification.sequence import FixedSequence
from workup.errors import InputError, counted, notify, without_notices
from workup.fitting.fitted_planner import FittedPlanner
from workup.policy.certificate import Candidate
from workup.policy.development import Development
from workup.policy.replay import Paths
from workup.policy.trail import Outcomes, named_tests, outcomes_of, replay_in_jobs, with_gaps
from workup.problem.overlap import includes_training_cases, seen_in_training
from workup.problem.task import Cases, Task
from workup.unrecorded.completion import for_training
from workup.unrecorded.support import unrecorded

_MAX_SHARE_DROPPED = 0.05


def sequence_for(
    fitted: FittedPlanner, terms: ExactTests, cases: Cases, n_jobs: int | None
) -> tuple[FixedSequence, Ints]:
    """The sequence of tests on one case of each patient, and the rows of those cases."""
    rows = _independent_rows(fitted.goal.task, cases, fitted.seed)
    unit = "patients" if cases.grouped else "cases"
    cases = cases.take(rows)
    class_counts = np.bincount(cases.truth, minlength=len(fitted.goal.task.labels))
    terms.check_enough(class_counts, unit)

    rules, unknown = fitted.goal.rules, unrecorded(fitted.goal.task, cases)

    @cache
    def replayed(candidate: Candidate) -> Paths:
        return replay_in_jobs(fitted.following(candidate).policy(), cases.values, n_jobs)

    def paths(candidate: Candidate) -> Paths:
        """How a candidate diagnoses changes its orders only where a diagnosis needs a test."""
        return replayed(candidate if rules.conditions.needed else candidate.as_planned)

    def run(candidate: Candidate) -> Outcomes:
        return Outcomes.of(fitted.following(candidate).policy(), paths(candidate))

    def missing(candidate: Candidate) -> Array:
        return named_tests(rules, with_gaps(rules, unknown, paths(candidate).tests))

    with parallel.one_thread():
        line = line_up(fitted, terms, class_counts)
    return FixedSequence(terms, line, cases.truth, run, missing), rows


def certified_by(fitted: FittedPlanner, sequence: FixedSequence, cases: Cases) -> FittedPlanner:
    """`cases` are those that the sequence is run on."""
    certificate = sequence.certificate()
    with without_notices(), parallel.one_thread():
        drawn = for_training(fitted.goal.task, cases, fitted.seed).values
    values = np.where(np.isnan(cases.values), drawn, cases.values)
    done = outcomes_of(fitted.following(certificate.policy).policy(), values)
    verdicts = done.diagnosis, done.referred
    figures = Development.of("cases set aside", cases, *verdicts, fitted.goal.losses)
    return fitted.certified(certificate, figures).expecting(cases)


def refuse_repeats(cases: Cases) -> None:
    """A few repeated rows count once. Many mean that the table is not a row per patient."""
    _, firsts, patient = np.unique(cases.patients, return_index=True, return_inverse=True)
    later = np.flatnonzero(firsts[patient] != np.arange(len(cases)))
    if not cases.grouped and len(later) > _MAX_SHARE_DROPPED * len(cases):
        pairs = ", ".join(f"{row + 1} repeats {firsts[patient[row]] + 1}" for row in later[:3])
        raise InputError(
            f"{len(later):,} of the {len(cases):,} cases are repeated rows (counting cases from "
            f"1: {pairs}), and a certificate must not count the same patient twice. Remove the "
            "repeats, or name each case's patient with groups (--group)."
        )


def _independent_rows(task: Task, cases: Cases, seed: int) -> Ints:
    seen = seen_in_training(task, cases)
    if includes_training_cases(task, cases):
        raise InputError(
            "These cases include those that the model was fitted on, or their patients, so they "
            "cannot be used for a certificate. Set some patients aside before the fit, and "
            "certify on those."
        )
    refuse_repeats(cases)
    if task.digests is None:
        notify(
            "A certificate is valid only if none of these cases was used to fit the model. Please "
            "check that yourself: a saved model holds no cases, so workup cannot notice an "
            "overlap of just a few."
        )
    if seen.any():
        notify(f"Left out {counted(seen.sum(), 'case')} that the training table also has.")
    rows = one_for_each_patient(cases, seed)
    return rows[~seen[rows]]


def one_for_each_patient(cases: Cases, seed: int) -> Ints:
    """Rows that are independent, as a binomial test needs."""
    if cases.groups is None:
        return np.arange(len(cases))
    shuffled = np.random.default_rng(seed).permutation(len(cases))
    return np.sort(shuffled[np.unique(cases.groups[shuffled], return_index=True)[1]])
