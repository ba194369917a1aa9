"""What a certificate states, and the policy that it states it for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workup._utils.arrays import Floats
from workup.planners.uncertainty import Gain
from workup.policy.frontier import OperatingPoint
from workup.problem.losses import Losses
from workup.problem.terms import Kind, percent, wording

# An error that costs nothing could not be weighed up.
_MIN_REGRET = 1e-3


@dataclass(frozen=True)
class Candidate:
    """A way to use a belief: a weight for each class's errors, and where to stop and refer.

    `refer_cost` is on the scale of the weighted errors. It guides the policy and is not money.
    It diagnoses by those two, and orders by their `planning` counterparts.
    """

    class_weights: tuple[float, ...]
    refer_cost: float | None
    gain: Gain
    threshold: float
    cap: float
    break_even: float
    planning_weights: tuple[float, ...]
    planning_refer_cost: float | None

    @property
    def as_planned(self) -> "Candidate":
        """One with the same orders, which diagnoses as it plans."""
        return replace(
            self, class_weights=self.planning_weights, refer_cost=self.planning_refer_cost
        )

    def losses(self, stated: Losses) -> Losses:
        """The stated losses, weighted, at the same price for an average error."""
        weights = np.array(self.class_weights)
        if (weights == 1).all():
            return replace(stated, refer_cost=self.refer_cost)
        weighted = replace(stated, matrix=weights[:, None] * weighable(stated))
        matrix = weighted.matrix * stated.scale / weighted.scale
        return replace(stated, matrix=matrix, refer_cost=self.refer_cost)

    def planning_losses(self, stated: Losses) -> Losses:
        return self.as_planned.losses(stated)

    def point(self, fitted: OperatingPoint) -> OperatingPoint:
        own: dict[str, Any] = {
            "threshold": self.threshold,
            "cap": self.cap,
            "break_even": self.break_even,
        }
        return replace(fitted, gain=self.gain, **own)


def weighable(stated: Losses) -> Floats:
    """(truth, diagnosis) regrets, with none of an error at 0."""
    return np.maximum(stated.regrets, _MIN_REGRET * stated.scale * (1 - np.eye(len(stated.matrix))))


@dataclass(frozen=True)
class Claim:
    """One requirement that was certified.

    Attributes
    ----------
    kind : {"sensitivity", "missed", "predictive_value", "error", "referral"}
        What is limited.
    label : label or None
        The class, if the requirement is about one.
    limit : float
        The share that is guaranteed.
    count, cases : int
        Of `cases` certifying cases, `count` were found, missed, right, wrong or referred. These
        cases also chose the policy, so quote the `limit` and not this ratio.
    """

    kind: Kind
    label: Any
    limit: float
    count: int
    cases: int

    def __str__(self) -> str:
        return f"{wording(self.kind, self.label, self.limit)} ({self.observed})"

    @property
    def observed(self) -> str:
        verbs = {"sensitivity": "found", "missed": "missed", "predictive_value": "right"}
        verbs |= {"error": "wrong", "referral": "referred"}
        return f"{self.count:,} of {self.cases:,} {verbs[self.kind]}"


@dataclass(frozen=True)
class Certificate:
    """With this `confidence`, all `claims` hold at once for cases like the certifying ones.

    Attributes
    ----------
    confidence : float
        How sure the guarantee is, such as 0.95.
    claims : tuple of Claim
        The requirements that were met. Each has `kind`, `label`, `limit`, `count` and `cases`.
    n_cases : int
        The number of cases that it was tested on, one for each patient.
    policy : Candidate
        The `class_weights` and the stopping `threshold` that were certified.
    needs_renewal : bool
        True if an earlier workup gave it, and the model may now order differently. It is then
        only a record, which guarantees nothing and it counts as false in an ``if``.
    """

    confidence: float
    claims: tuple[Claim, ...]
    n_cases: int
    policy: Candidate
    needs_renewal: bool = False

    def __bool__(self) -> bool:
        return not self.needs_renewal

    def __str__(self) -> str:
        lead = (
            "Needs renewal. An earlier version was certified" if self.needs_renewal else "Certified"
        )
        claims = "; ".join(map(str, self.claims))
        return f"{lead} at {percent(self.confidence)} confidence: {claims}."
