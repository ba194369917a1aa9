"""What a wrong diagnosis and a referral cost, and how common each class is where it is used."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Floats, Ints
from workup._utils.checks import amount, optional_amount
from workup.errors import InputError
from workup.problem.labels import Labels

# The keys are labels. A mapping's type must match its keys' exactly, so they are `Any`.
ByLabel: TypeAlias = Mapping[Any, float] | pd.Series
# One price, {truth: price} or {truth: {diagnosis: price}}.
ErrorCost: TypeAlias = float | Mapping[Any, float | ByLabel] | pd.Series


class Need(IntEnum):
    """How a case stands with the tests that one diagnosis needs."""

    MET = 0
    OPEN = 1  # they can still be done, so the diagnosis is not given
    IMPOSSIBLE = 2  # the case is referred in its place, if the model refers


@dataclass(frozen=True, eq=False)
class Losses:
    """`matrix[truth, diagnosis]` is in money if `priced`, and otherwise counts errors.

    `shift` is each class's prevalence in use divided by its share in training.
    """

    matrix: Floats
    priced: bool
    refer_cost: float | None
    shift: Floats
    prevalence: Floats | None = None

    @classmethod
    def from_settings(
        cls,
        labels: Labels,
        training_shares: Floats,
        error_cost: ErrorCost | None = None,
        refer_cost: float | None = None,
        prevalence: ByLabel | None = None,
    ) -> "Losses":
        shares = None if prevalence is None else _shares(labels, prevalence)
        return cls(
            _matrix(labels, 1.0 if error_cost is None else error_cost),
            priced=error_cost is not None,
            refer_cost=optional_amount(refer_cost, "refer_cost"),
            shift=np.ones(len(labels)) if shares is None else shares / training_shares,
            prevalence=shares,
        )

    @cached_property
    def scale(self) -> float:
        """The price of an average error. Gains and thresholds are in this unit."""
        n_classes = len(self.matrix)
        return float(self.regrets.sum() / (n_classes * (n_classes - 1))) or 1.0

    @cached_property
    def regrets(self) -> Floats:
        """(truth, diagnosis): the loss beyond that of the best diagnosis for that truth."""
        return np.asarray(self.matrix - self.matrix.min(axis=1, keepdims=True))

    @cached_property
    def worst_risk(self) -> float:
        """No case can expect to lose more: it could guess, keep to one diagnosis, or refer."""
        guessing, keeping = self.matrix.mean(axis=1).max(), self.matrix.max(axis=0).min()
        return float(min(guessing, keeping, np.inf if self.refer_cost is None else self.refer_cost))

    def never_pay(self, prices: Floats, break_even: float) -> Bools:
        """Which prices are above any possible saving, at this many average errors for a unit."""
        return np.asarray(prices * break_even * self.scale >= self.worst_risk * (1 - 1e-9)) & (
            prices > 0
        )

    def in_use(self, training_probs: Floats) -> Floats:
        """Move (cases, classes) probabilities from the training prevalence to the stated one."""
        shifted = training_probs * self.shift
        return np.asarray(shifted / shifted.sum(axis=-1, keepdims=True))

    def case_weights(self, truth: Ints) -> Floats:
        """Weights of mean 1 that give these cases the stated prevalence."""
        if self.prevalence is None:
            return np.ones(len(truth))
        weights = self.prevalence[truth] / np.bincount(truth)[truth]
        return np.asarray(weights / weights.mean())

    def risks(self, probs: Floats) -> Floats:
        """(..., diagnoses) from (..., classes): Σ_k P(k) matrix[k, diagnosis]."""
        return np.asarray(np.einsum("...k,kd->...d", probs, self.matrix))

    def diagnose(self, probs: Floats, needs: Ints | None = None) -> tuple[Ints, Bools]:
        """The diagnosis of least loss, and whether to refer the case in its place.

        `needs` has a `Need` for each of `probs`, or is empty.
        """
        return verdicts(self.risks(probs), self.refer_cost, needs)

    def incurred(self, truth: Ints, diagnosis: Ints, referred: Bools) -> Floats:
        """Entry by entry: the price of the referral, or matrix[truth, diagnosis]."""
        return np.where(referred, self.refer_cost or 0.0, self.matrix[truth, diagnosis])

    def expected(self, probs: Floats, needs: Ints | None = None) -> Floats:
        """The expected loss of stopping with these probabilities."""
        least: Floats = _allowed(self.risks(probs), needs).min(axis=-1)
        return least if self.refer_cost is None else np.minimum(least, self.refer_cost)

    def proportional_to(self, other: "Losses", within: float = 1 + 1e-5) -> bool:
        """Whether the two lead to the same decisions from the same results, up to this factor."""
        mine, theirs = (
            np.r_[np.append(each.matrix, each.refer_cost or 0) / each.scale, each.shift]
            for each in (self, other)
        )
        alike = (mine <= within * theirs) & (theirs <= within * mine)
        return bool(alike.all()) and (self.refer_cost is None) == (other.refer_cost is None)


def verdicts(risks: Floats, refer_cost: float | None, needs: Ints | None) -> tuple[Ints, Bools]:
    """`Losses.diagnose`, from the (..., diagnoses) expected losses."""
    risks = _allowed(risks, needs)
    least = risks.min(axis=-1)
    # A tie goes to the first class, whatever the last digits say.
    diagnosis, tied = np.zeros(least.shape, np.intp), least * (1 + 1e-10)
    for label in reversed(range(risks.shape[-1])):
        diagnosis[risks[..., label] <= tied] = label
    referred = least > (np.inf if refer_cost is None else refer_cost) * (1 + 1e-10)
    if refer_cost is not None and needs is not None and needs.size:
        own = np.take_along_axis(np.broadcast_to(needs, risks.shape), diagnosis[..., None], -1)
        referred |= own[..., 0] == Need.IMPOSSIBLE
    return diagnosis, referred


def _allowed(risks: Floats, needs: Ints | None) -> Floats:
    return risks if needs is None or not needs.size else np.where(needs == Need.OPEN, np.inf, risks)


def _matrix(labels: Labels, error_cost: ErrorCost) -> Floats:
    wrong = 1 - np.eye(len(labels))
    if not isinstance(error_cost, Mapping | pd.Series):
        return wrong * amount(error_cost, "error_cost")
    matrix = np.zeros_like(wrong)
    for truth, row in enumerate(labels.for_every_class(error_cost, "error_cost")):
        what = f"error_cost for {str(labels.plain[truth])!r}"
        if isinstance(row, Mapping | pd.Series):
            prices = labels.for_every_class({labels.plain[truth]: 0.0, **row}, what)
            matrix[truth] = [amount(price, what) for price in prices]
        else:
            matrix[truth] = wrong[truth] * amount(row, what)
    return matrix


def _shares(labels: Labels, prevalence: ByLabel) -> Floats:
    if not isinstance(prevalence, Mapping | pd.Series):
        raise InputError(f"prevalence must be {{label: share}}, not {prevalence!r}.")
    given = {
        index: amount(share, "A prevalence")
        for index, share in labels.by_class(prevalence, "prevalence").items()
    }
    if len(given) < len(labels) - 1:
        labels.for_every_class(prevalence, "prevalence")
    rest = 1 - sum(given.values())  # the share of the one class that may go unstated
    shares = np.array([given.get(index, rest) for index in range(len(labels))])
    if shares.min() <= 0 or abs(shares.sum() - 1) > 1e-3:
        raise InputError(
            f"The shares in prevalence must each be above 0 and sum to 1; got {dict(prevalence)}."
        )
    return np.asarray(shares / shares.sum())
