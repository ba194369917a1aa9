"""What a certificate states, and the policy that it states it for."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from workup.planners.uncertainty import Gain
from workup.policy.frontier import OperatingPoint
from workup.problem.losses import Losses

Kind: TypeAlias = Literal["sensitivity", "error", "referral"]
# An error that costs nothing could not be weighed up.
_MIN_REGRET = 1e-3


@dataclass(frozen=True)
class Candidate:
    """A way to use a belief: a weight for each class's errors, and where to stop and refer.

    `refer_cost` is on the scale of the weighted errors. It steers the policy and is not money.
    """

    class_weights: tuple[float, ...]
    refer_cost: float | None
    gain: Gain
    threshold: float
    cap: float = np.inf

    def losses(self, stated: Losses) -> Losses:
        """The stated losses, weighted, at the same price for an average error."""
        weights = np.array(self.class_weights)
        if (weights == 1).all():
            return replace(stated, refer_cost=self.refer_cost)
        least = _MIN_REGRET * stated.scale * (1 - np.eye(len(weights)))
        weighted = replace(stated, matrix=weights[:, None] * np.maximum(stated.regrets, least))
        matrix = weighted.matrix * stated.scale / weighted.scale
        return replace(stated, matrix=matrix, refer_cost=self.refer_cost)

    def point(self, fitted: OperatingPoint) -> OperatingPoint:
        return replace(fitted, gain=self.gain, threshold=self.threshold, cap=self.cap)


@dataclass(frozen=True)
class Claim:
    """A floor on the sensitivity for `label`, or a ceiling on errors or referrals.

    `count` of `cases` certifying cases were found, misdiagnosed or referred. These cases also
    chose the policy, so the guarantee is the `limit`, not their ratio.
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
        verb = {"sensitivity": "found", "error": "wrong", "referral": "referred"}[self.kind]
        return f"{self.count:,} of {self.cases:,} {verb}"


@dataclass(frozen=True)
class Certificate:
    """With this `confidence`, all `claims` hold at once for cases like the certifying ones.

    Attributes
    ----------
    confidence : float
    claims : tuple of Claim
        Each has `kind`, `label`, `limit`, `count` and `cases`.
    n_cases : int
        The independent cases that it rests on: one for each patient.
    policy : Candidate
        The `class_weights` and the stopping `threshold` that were certified.
    needs_renewal : bool
        True if an earlier workup gave it, and the model may now order differently. It is then
        only a record, which guarantees nothing and counts as false in an ``if``.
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


def wording(kind: Kind, label: Any, limit: float) -> str:
    if kind == "sensitivity":
        return f"sensitivity for {str(label)!r} of at least {percent(limit)}"
    what = "errors among diagnosed cases" if kind == "error" else "referrals"
    return f"{what} of at most {percent(limit)}"


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"
