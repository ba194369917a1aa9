"""Set up the search for a certificate: a fitted policy, the terms, and cases that it never saw."""

import numpy as np

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup.certification.candidates import line_up
from workup.certification.sequence import FixedSequence
from workup.certification.terms import Terms
from workup.errors import InputError
from workup.fitting.budgets import budget_of
from workup.fitting.fitted_planner import FittedPlanner
from workup.policy.certificate import Candidate
from workup.policy.trail import Outcomes, outcomes_of
from workup.problem.overlap import are_training_cases
from workup.problem.task import Cases


def sequence_for(
    fitted: FittedPlanner, terms: Terms, cases: Cases, n_jobs: int | None
) -> tuple[FixedSequence, Ints]:
    """The sequence of tests on one case of each patient, and the rows of those cases."""
    if are_training_cases(fitted.goal.task, cases):
        raise InputError(
            "These are the cases that the model was fitted on, so they can certify nothing. "
            "Set some cases aside before the fit, and certify on those."
        )
    rows = _one_for_each_patient(cases, fitted.seed)
    unit = "cases" if len(rows) == len(cases) else "patients"
    cases = cases.take(rows)
    terms.check_enough(np.bincount(cases.truth, minlength=len(fitted.goal.task.labels)), unit)

    def run(candidate: Candidate) -> Outcomes:
        return outcomes_of(fitted.following(candidate).policy(), cases.values, n_jobs)

    with parallel.one_thread():
        line = line_up(fitted, terms)
    worth_of_loss = budget_of(fitted.goal).worth_of_loss(fitted.point)
    return FixedSequence(terms, line, cases.truth, run, worth_of_loss), rows


def _one_for_each_patient(cases: Cases, seed: int) -> Ints:
    """Rows that are independent, as a binomial test needs."""
    if cases.groups is None:
        return np.arange(len(cases))
    shuffled = np.random.default_rng(seed).permutation(len(cases))
    return np.sort(shuffled[np.unique(cases.groups[shuffled], return_index=True)[1]])
