"""The error after more specimens, and how many it takes to reach a goal."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import bdtrc

from workup._utils.arrays import Floats, Ints
from workup._utils.checks import amount
from workup._utils.limits import MAX_AHEAD, at_most
from workup.certification.terms import upper_bound
from workup.errors import InputError
from workup.study.sampling.advising import StudyState
from workup.study.settings import whole

_STAGES = (0, 16, 64, 256, MAX_AHEAD)  # few, since each may be a simulation
_BAND = (0.1, 0.9)
_CONFIDENCE, _POWER = 0.95, 0.8  # of a certificate


@dataclass(frozen=True)
class ErrorForecast:
    """The error to expect after more specimens, split as `counts`, and its 80% interval."""

    error: float
    low: float
    high: float
    counts: dict[Any, int]


@dataclass(frozen=True)
class SampleSize:
    """The further specimens that a goal needs. If it is out of reach, the first three are None."""

    specimens: int | None
    counts: dict[Any, int] | None
    cost: float | None
    chance: float  # that they really reach it; out of reach, that endless specimens would
    ceiling: float  # the accuracy to expect after endless specimens
    to_certify: dict[
        Any, int
    ]  # for each floor, the new cases of its class that a certificate needs
    reason: str


def forecast_after(state: StudyState[Any], count: object) -> ErrorForecast:
    at_most(
        MAX_AHEAD, count := whole(count, "The number of specimens"), "specimens", "Ask for fewer."
    )
    split, error = state.best_split(count)
    losses = state.prospects(split).losses(state.design.loss)
    losses = losses - losses.mean() + error
    low, high = np.quantile(losses.clip(0, state.design.loss.max()), _BAND).tolist()
    return ErrorForecast(
        error, min(low, error), max(high, error), state.design.classes.keyed(split)
    )


class Target:
    """A floor on accuracy, on the sensitivity for some classes, or on both."""

    def __init__(self, state: StudyState[Any], accuracy: Any, sensitivity: Any) -> None:
        self._state, classes = state, state.design.classes
        floors = {} if sensitivity is None else classes.given(sensitivity, "sensitivity")
        # By position among the sensitivities, followed by the accuracy.
        floors |= {} if accuracy is None else {len(classes): accuracy}
        if not floors:
            raise InputError("State a goal: an accuracy, or a floor on a class's sensitivity.")
        names = [*(f"sensitivity for {text!r}" for text in classes.texts), "accuracy"]
        self._places, self._names = list(floors), [names[place] for place in floors]
        self._floors = np.array([amount(floors[p], f"The {names[p]}") for p in floors])
        if len(wrong := self._floors[(self._floors <= 0) | (self._floors >= 1)]):
            raise InputError(f"A goal is a share between 0 and 1, such as 0.8, not {wrong[0]:g}.")
        self._after = cache(self._rates_after)

    def needed(self) -> SampleSize:
        design = self._state.design
        endless = self._rates(None)
        ceiling, to_certify = float(endless[:, -1].mean()), self._to_certify()
        if (count := self._fewest()) is None:
            chance = self._chance(endless)
            reason = self._why_not(endless, chance)
            return SampleSize(None, None, None, chance, ceiling, to_certify, reason)
        split, rates = self._after(count)
        chance, cost = self._chance(rates), float(design.costs @ split)
        lead = f"After {count:,} more," if count else "Already,"
        reason = (
            f"{lead} expect {self._described(rates)}. The chance that the goal is really met is "
            f"{chance:.0%}. With endless specimens, expect {self._described(endless)}."
        )
        reason = " ".join([reason, *self._about_certificates(to_certify)])
        return SampleSize(
            count, design.classes.keyed(split), cost, chance, ceiling, to_certify, reason
        )

    def _fewest(self) -> int | None:
        last = -1
        for count in _STAGES:
            if self._is_reached(count):
                return bisect_left(range(count), True, lo=last + 1, key=self._is_reached)
            last = count
        return None

    def _is_reached(self, count: int) -> bool:
        if self._places == [len(self._state.sizes)] and self._state.design.counts_errors:
            return bool(1 - self._state.best_split(count)[1] >= self._floors[0])  # needs no draws
        return bool((self._after(count)[1][:, self._places].mean(axis=0) >= self._floors).all())

    def _rates_after(self, count: int) -> tuple[Ints, Floats]:
        split, error = self._state.best_split(count)
        rates = self._rates(split)
        if self._state.design.counts_errors:
            rates[:, -1] += 1 - error - rates[:, -1].mean()
        return split, rates

    def _rates(self, split: Ints | None) -> Floats:
        """(truths, classes + 1): each sensitivity, and then the accuracy."""
        confusion, prevalence = self._state.prospects(split)
        found = confusion.diagonal(axis1=1, axis2=2)
        return np.column_stack([found, (found * prevalence).sum(axis=1)])

    def _chance(self, rates: Floats) -> float:
        return float((rates[:, self._places] >= self._floors).all(axis=1).mean())

    def _described(self, rates: Floats) -> str:
        means, (lows, highs) = rates.mean(axis=0), np.quantile(rates, _BAND, axis=0).clip(0, 1)
        return " and ".join(
            f"{means[place]:.1%} {name} (80% interval {lows[place]:.0%} to {highs[place]:.0%})"
            for name, place in zip(self._names, self._places, strict=True)
        )

    def _why_not(self, endless: Floats, chance: float) -> str:
        slow = chance >= 0.5 or (endless[:, self._places].mean(axis=0) >= self._floors).all()
        has_floor, is_weighted = (
            min(self._places) < len(self._state.sizes),
            not self._state.design.counts_errors,
        )
        under = " under its present losses" * (has_floor or is_weighted)
        sentences = [
            f"The goal would take over {MAX_AHEAD:,} more specimens."
            if slow
            else f"What this study measures is unlikely ever to reach the goal{under}.",
            f"The likely ceiling is {self._described(endless)}, and the chance that endless "
            f"specimens would meet the goal is {chance:.0%}.",
        ]
        if has_floor:
            sentences.append(
                "A higher loss for missing a class buys sensitivity with false alarms."
            )
        elif is_weighted:
            sentences.append("Unequal losses cost accuracy: equal ones would give more.")
        return " ".join([*sentences, *self._about_certificates(self._to_certify())])

    def _to_certify(self) -> dict[Any, int]:
        labels, floors = (
            self._state.design.classes.values,
            zip(self._places, self._floors, strict=True),
        )
        return {labels[p]: certifying_cases(floor) for p, floor in floors if p < len(labels)}

    def _about_certificates(self, to_certify: dict[Any, int]) -> Iterator[str]:
        for label, count in to_certify.items():
            yield (
                f"A certificate of the floor for {str(label)!r} needs about {count:,} other cases "
                "of that class, if the policy misses half as many as the floor allows."
            )


def certifying_cases(floor: float) -> int:
    """The fewest with which a policy that misses half of what the floor allows likely passes."""
    allowed, misses = 1 - floor, 0

    def passes(cases: int) -> bool:
        return bool(upper_bound(np.array(misses), np.array(cases), 1 - _CONFIDENCE) <= allowed)

    # For a given number of misses, the fewest cases that pass give the best chance.
    while (
        bdtrc(misses, fewest := bisect_left(range(2**60), True, key=passes), allowed / 2)
        > 1 - _POWER
    ):
        misses += 1
    return fewest
