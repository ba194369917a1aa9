"""A certificate's claims, set against what some strategy did to other cases."""

from collections.abc import Iterator

from workup.evaluation.metrics import Estimate, Sample
from workup.evaluation.phrases import with_interval
from workup.evaluation.runs import Evaluation
from workup.policy.certificate import Claim, wording
from workup.policy.fitted import FittedPolicy
from workup.policy.trail import Outcomes
from workup.problem.labels import Labels

_STATES = {
    True: "holds here",
    False: "does not hold here",
    None: "is neither confirmed nor refuted here",
}


def observed(claim: Claim, sample: Sample, outcomes: Outcomes, labels: Labels) -> Estimate | None:
    """The rate that the claim limits."""
    right, diagnosed = outcomes.diagnosis == sample.truth, ~outcomes.referred
    if claim.kind == "sensitivity":
        return sample.share_among(right & diagnosed, sample.truth == labels.index(claim.label))
    if claim.kind == "error":
        return sample.share_among(~right, diagnosed)
    return sample.share(outcomes.referred)


def meets(claim: Claim, rate: float) -> bool:
    return rate >= claim.limit if claim.kind == "sensitivity" else rate <= claim.limit


def holds(claim: Claim, here: Estimate | None) -> bool | None:
    """None unless the whole interval is on one side of the limit."""
    if here is None or meets(claim, here.low) != meets(claim, here.high):
        return None
    return meets(claim, here.value)


def stated(fitted: FittedPolicy, evaluation: Evaluation) -> Iterator[str]:
    """A sentence on how each certified claim stands on new cases."""
    for claim in fitted.certificate.claims if fitted.certificate else ():
        here = observed(claim, evaluation.sample, evaluation.run.policy, fitted.goal.task.labels)
        what = f"The certificate's claim of {wording(claim.kind, claim.label, claim.limit)}"
        if here is None:
            yield f"{what} cannot be checked on these cases."
        else:
            yield f"{what} {_STATES[holds(claim, here)]}: {with_interval(here)}."
