"""A certificate's claims, set against what some strategy did to other cases."""

from workup.evaluation.metrics import Estimate, Sample
from workup.policy.certificate import Claim
from workup.policy.trail import Outcomes
from workup.problem.labels import Labels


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
