"""A policy's terms, certified or not, set against what some strategy did to other cases."""

from collections.abc import Iterator

import numpy as np

from workup.data.arguments import Label
from workup.evaluation.metrics import Estimate, Sample
from workup.evaluation.phrases import requirement, with_interval
from workup.evaluation.runs import Evaluation
from workup.evaluation.subject import Subject, terms_of
from workup.policy.trail import Outcomes
from workup.problem.terms import FLOORS, Term

_STATES = {
    True: "is met here",
    False: "is not met here",
    None: "may or may not be met here",
}


def observed(term: Term, sample: Sample, outcomes: Outcomes, n_classes: int) -> Estimate | None:
    """The rate that the term limits."""
    cells = sample.truth, np.where(outcomes.referred, n_classes, outcomes.diagnosis)
    failed, counted = (each[cells] for each in term.cells(n_classes, n_classes + 1))
    if term.kind == "predictive_value":
        return sample.share_of_class(term.position, counted)
    return sample.share_among(~failed if term.kind in FLOORS else failed, counted)


def holds(term: Term, here: Estimate | None) -> bool | None:
    """None unless the whole interval is on one side of the limit."""
    if here is None or term.meets(here.low) != term.meets(here.high):
        return None
    return term.meets(here.value)


def of_the_policy(
    fitted: Subject, evaluation: Evaluation
) -> Iterator[tuple[Term, Estimate | None]]:
    sample, n_classes = evaluation.sample, len(fitted.goal.task.labels)
    for term in terms_of(fitted):
        yield term, observed(term, sample, evaluation.run.policy, n_classes)


def named(term: Term, healthy: Label | None) -> str:
    return requirement(term.kind, term.label, term.limit, healthy)


def stated(fitted: Subject, evaluation: Evaluation, healthy: Label | None) -> Iterator[str]:
    """A sentence on how each term stands on cases that did not choose the policy."""
    for term, here in of_the_policy(fitted, evaluation):
        name = named(term, healthy)
        what = "The certificate's claim" if fitted.certificate else "The requirement"
        if here is None:
            yield f"{what} of {name} cannot be checked on these cases."
        elif evaluation.design == "refits":
            yield (
                f"The policy aims at {name}, but has no certificate. Cross-validation gives "
                f"{with_interval(here)}."
            )
        else:
            yield f"{what} of {name} {_STATES[holds(term, here)]}: {with_interval(here)}."
