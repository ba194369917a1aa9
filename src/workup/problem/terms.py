"""The floors and ceilings that a policy is to meet.

A tally has cases by truth (rows) and diagnosis (columns); a last column has the referrals.
Before that may stand one for the cases that met an unrecorded result, which count at their worst.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias, TypedDict, cast

import numpy as np

from workup._utils.arrays import Array, Bools
from workup._utils.checks import amount, one_of
from workup.errors import InputError
from workup.problem.labels import Labels

Kind: TypeAlias = Literal["sensitivity", "missed", "predictive_value", "error", "referral"]
FLOORS = ("sensitivity", "predictive_value")
_BY_CLASS: dict[str, Kind] = {
    "min_sensitivity": "sensitivity",
    "max_missed": "missed",
    "min_predictive_value": "predictive_value",
}
_OVERALL: dict[str, Kind] = {"max_error": "error", "max_referral": "referral"}


class TermArguments(TypedDict, total=False):
    """The keyword arguments of `Cascade.certify`."""

    min_sensitivity: Mapping[Any, float] | None
    max_missed: Mapping[Any, float] | None
    min_predictive_value: Mapping[Any, float] | None
    max_error: float | None
    max_referral: float | None
    confidence: float


@dataclass(frozen=True)
class Term:
    kind: Kind
    limit: float
    position: int = -1  # of its class, if it has one
    label: Any = None

    def __str__(self) -> str:
        return wording(self.kind, self.label, self.limit)

    @property
    def allowed(self) -> float:
        """The highest rate of failures."""
        return 1 - self.limit if self.kind in FLOORS else self.limit

    @property
    def is_of_one_class(self) -> bool:
        """Whether its rate is among the cases of a class, and so the same at any prevalence."""
        return self.kind in ("sensitivity", "missed")

    @lru_cache(maxsize=256)  # noqa: B019
    def cells(self, n_classes: int, width: int) -> tuple[Bools, Bools]:
        """The cells of a tally that fail this term, and those that count for it."""
        truth, said = np.indices((n_classes, width))
        own, wrong, referred = truth == self.position, truth != said, said == width - 1
        unknown = (said >= n_classes) & ~referred
        if self.is_of_one_class:
            return own & wrong & ~(referred & (self.kind == "missed")), own
        if self.kind == "predictive_value":
            counted = (said == self.position) | (unknown & ~own)
            return counted & ~own, counted
        if self.kind == "error":
            return wrong & ~referred, ~referred
        return referred | unknown, np.ones_like(own)

    def failures(self, tally: Array) -> tuple[Array, Array]:
        """For each class, the cases that fail this term and the cases that count for it."""
        fail, counted = self.cells(*tally.shape[-2:])
        return (tally * fail).sum(axis=-1), (tally * counted).sum(axis=-1)

    def meets(self, rate: float) -> bool:
        return rate >= self.limit if self.kind in FLOORS else rate <= self.limit


def read_terms(labels: Labels, arguments: Mapping[str, Any]) -> tuple[Term, ...]:
    """From `TermArguments`. There may be none."""
    if not isinstance(arguments, Mapping):
        raise InputError(
            f'terms must be like {{"max_missed": {{"ill": 0.02}}}}, not {arguments!r}.'
        )
    for name in arguments:
        one_of(name, tuple(TermArguments.__annotations__), "term")
    terms = []
    for name, kind in _BY_CLASS.items():
        if (limits := arguments.get(name)) is None:
            continue
        limit = "floor" if kind in FLOORS else "ceiling"
        if not isinstance(limits, Mapping):
            raise InputError(f"{name} must be {{label: {limit}}}, not {limits!r}.")
        for k, value in sorted(labels.by_class(limits, name).items()):
            terms.append(Term(kind, share(value, f"A {limit} in {name}"), k, labels.plain[k]))
    for name, kind in _OVERALL.items():
        if (value := arguments.get(name)) is not None:
            terms.append(Term(kind, share(value, name)))
    if [term.kind for term in terms] == ["referral"]:
        raise InputError(
            "max_referral (--max-referral) is not enough by itself, because any policy could meet "
            "it by referring nobody. Add a requirement on errors, such as max_missed "
            "(--max-missed)."
        )
    return tuple(terms)


def arguments_of(terms: Iterable[Term]) -> TermArguments:
    """The reverse of `read_terms`."""
    names, arguments = {kind: n for n, kind in (_BY_CLASS | _OVERALL).items()}, dict[str, Any]()
    for term in terms:
        name = names[term.kind]
        by_class = arguments.get(name, {}) | {term.label: term.limit} if name in _BY_CLASS else None
        arguments[name] = by_class or term.limit
    return cast(TermArguments, arguments)


def wording(kind: Kind, label: Any, limit: float) -> str:
    what = {
        "sensitivity": f"sensitivity for {str(label)!r}",
        "missed": f"misses of {str(label)!r}",
        "predictive_value": f"predictive value for {str(label)!r}",
        "error": "an error rate among diagnosed cases",
        "referral": "a referral rate",
    }
    return f"{what[kind]} of at {'least' if kind in FLOORS else 'most'} {percent(limit)}"


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def share(value: object, what: str) -> float:
    if not 0 < (number := amount(value, what)) < 1:
        raise InputError(
            f"{what} must be above 0 and below 1, not {number:g}: write 90% as 0.9. "
            "No number of cases can prove 0% or 100%."
        )
    return number
