"""What a study advises, with the reasons in words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workup._utils.arrays import Floats
from workup.errors import counted
from workup.study.sampling.rules import ClassScores
from workup.study.settings import Choices

WHY_AT_RANDOM = (
    "The prevalence is uncertain, and only specimens taken at random tell you more about it. In "
    "simulation, they lower the error more than specimens of a class that you choose."
)
_TOO_FEW = 0.2  # of an even share
_ENOUGH_TO_JUDGE = 4  # specimens for each class


@dataclass(frozen=True)
class Recommendation:
    """Which class to collect next. `label` is None if it is time to stop."""

    label: Any
    stop: bool
    tied: tuple[Any, ...]  # the classes that `label` was drawn from; empty without a tie
    rule: str
    gains: dict[Any, float]  # the expected fall in error...
    ahead: dict[Any, int]  # ...from this many specimens of the class
    reason: str
    flat_choice: tuple[Any, ...]  # the best classes under a flat prior
    survives_flat: bool
    balanced_choice: tuple[Any, ...]
    warnings: tuple[str, ...]
    at_random: bool = False  # take whoever comes next; `label` is then only the second best


@dataclass(frozen=True)
class Plan:
    """How many of each class to collect in one batch, and the error to expect afterwards."""

    counts: dict[Any, int]
    tied: tuple[dict[Any, int], ...]  # every split as good as `counts`; empty without a tie
    cost: float
    error: float
    balanced_error: float  # for the same outlay, evening out the classes
    proportional_error: float  # for the same outlay, in proportion to the prevalence
    flat_counts: dict[Any, int]  # the best split under a flat prior
    survives_flat: bool
    warnings: tuple[str, ...]
    at_random: bool = False  # take whoever comes next; `counts` is then only the second best


def explain(rule: str, verdict: ClassScores, label: int, classes: Choices, priced: bool) -> str:
    best, gains, ahead, short = (field[:, 0] for field in verdict)
    name = repr(classes.texts[label])
    if short[label]:
        return f"{name} has less than its minimum share of the specimens, so it comes first."
    if (ahead > 0).sum() == 1:
        return f"The budget can pay only for {name}."
    if rule == "random":
        return f"{name} was picked at random, in proportion to the prevalence."
    if best.sum() > 1:
        tie = " and ".join(repr(classes.texts[index]) for index in np.flatnonzero(best))
        if rule == "balanced":
            why = "they have equally few specimens"
        elif gains[label]:
            why = "they should lower the error equally for their price"
        else:
            why = "within the specimens that this rule looks ahead, none would change a diagnosis"
        return f"There is a tie between {tie}: {why}. If you have no preference, take {name}."
    if rule == "balanced":
        return f"{name} has the fewest specimens."
    claim = f"{counted(ahead[label], 'more specimen')} of {name} should lower the error"
    if rule == "horizon":
        return f"{claim} more than spending the budget on any other class."
    return (
        f"{claim} more than any other class would, {'for the money' if priced else 'per specimen'}."
    )


def either(labels: Iterable[Any]) -> str:
    return " or ".join(repr(str(label)) for label in labels)


def mix(counts: Mapping[Any, int]) -> str:
    parts = [f"{count:,} of {str(label)!r}" for label, count in counts.items() if count]
    return ", ".join(parts) or "no specimens"


def undersampled(sizes: Floats, classes: Choices, lead: str) -> list[str]:
    """A warning for each class that has hardly any of the (classes,) `sizes`."""
    total = int(sizes.sum())
    if total < _ENOUGH_TO_JUDGE * len(sizes):
        return []
    return [
        f"{lead} only {size:.0f} of its {total} specimens from {name!r}, so a wrong prior for that "
        "class could go unnoticed. Collect more of it, or give each class a minimum share (floor)."
        for name, size in zip(classes.texts, sizes, strict=True)
        if size < _TOO_FEW * total / len(sizes)
    ]
