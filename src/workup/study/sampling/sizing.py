"""The error after more specimens, and how many it takes to reach a goal."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc

from workup._utils.arrays import Floats, Ints
from workup._utils.checks import amount
from workup._utils.limits import MAX_AHEAD, at_most
from workup._utils.numerals import money
from workup.certification.exact_tests import upper_bound
from workup.errors import InputError, counted
from workup.study.sampling.advice import mix
from workup.study.sampling.advising import StudyState
from workup.study.sampling.cheapest import cheapest
from workup.study.sampling.evidence import shown_sensitivities
from workup.study.sampling.splits import proportional
from workup.study.settings import whole

GoalStatus = Literal["met", "within_budget", "over_budget", "out_of_reach", "unknown"]

USUAL_CHANCE = 0.8
CANNOT_TELL = (
    "The specimens do not show that the classes differ in what is measured, so this pilot cannot "
    "tell what more of them would achieve. There may be no difference, or too few specimens to "
    "see it."
)
_NEEDS_PILOT = "Only a larger pilot can show whether the goal can be reached."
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
    """The further specimens that a goal needs. If none can be promised, the first three are None.

    If the pilot cannot tell the classes apart, so are `chance` and `ceiling`.
    """

    specimens: int | None
    counts: dict[Any, int] | None
    cost: float | None
    chance: float | None  # that they reach it; without a size, that unlimited specimens would
    ceiling: float | None  # the accuracy to expect after unlimited specimens
    to_certify: dict[Any, int]  # for each floor, the new cases that a certificate needs
    reason: str


class Sizing(NamedTuple):
    """Where a goal stands against a budget."""

    status: GoalStatus
    size: SampleSize
    summary: str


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
    """A floor on accuracy, on some sensitivities, or on both, to be reached with some chance."""

    def __init__(
        self, state: StudyState[Any], accuracy: Any, sensitivity: Any, chance: Any
    ) -> None:
        self._state, classes = state, state.design.classes
        floors = {} if sensitivity is None else classes.given(sensitivity, "sensitivity")
        # By position among the sensitivities, followed by the accuracy.
        floors |= {} if accuracy is None else {len(classes): accuracy}
        if not floors:
            raise InputError("State a goal: an accuracy, or a minimum sensitivity for a class.")
        names = [*(f"sensitivity for {text!r}" for text in classes.texts), "accuracy"]
        self._places, self._names = list(floors), [names[place] for place in floors]
        self._floors = np.array([amount(floors[p], f"The {names[p]}") for p in floors])
        if len(wrong := self._floors[(self._floors <= 0) | (self._floors >= 1)]):
            raise InputError(f"A goal is a share between 0 and 1, such as 0.8, not {wrong[0]:g}.")
        self._wanted = amount(chance, "The chance")
        if not 0 < self._wanted < 1:
            raise InputError(f"The chance is a share between 0 and 1, such as 0.8, not {chance:g}.")
        self._splits = state.splits(state.density, np.full(len(classes), MAX_AHEAD))

    def __str__(self) -> str:
        goals = zip(self._floors, self._names, strict=True)
        figures = " and ".join(f"{100 * floor:g}% {name}" for floor, name in goals)
        return f"at least {figures}, with a chance of {100 * self._wanted:g}% or more"

    def within(self, budget: float | None) -> Sizing:
        state, design = self._state, self._state.design
        if not state.tells_classes_apart:
            size = SampleSize(None, None, None, None, None, self._to_certify, CANNOT_TELL)
            return Sizing("unknown", size, _NEEDS_PILOT)
        split = cheapest(self._suffices, design.costs, state.sizes, design.floor)
        if split is None:
            return self._without_size()
        if not split.any():
            return Sizing("met", self._size(split), "The specimens so far show that it is met.")
        cost = float(design.costs @ split)
        if budget is not None and cost > budget * (1 + 1e-9):
            part = proportional(split.clip(1e-9), budget, design.costs, 0 * state.sizes)
            if not self._suffices(part):  # it can, since the search tries only some mixes
                return Sizing("over_budget", self._size(split), self._short(split, part, budget))
            split = part
        fits = "" if budget is None else f", and the budget of {money(budget)} covers them"
        summary = f"These are the cheapest specimens found that reach it{fits}."
        return Sizing("within_budget", self._size(split), summary)

    def _short(self, split: Ints, part: Ints, budget: float) -> str:
        design = self._state.design
        cost = float(design.costs @ split)
        return (
            f"It needs {counted(split.sum(), 'more specimen')} ({mix(design.classes.keyed(split))}"
            f") at a cost of {money(cost)}, but the budget is {money(budget)}. "
            f"With that budget, {self._chance_in_words(part)}."
        )

    def _size(self, split: Ints) -> SampleSize:
        design, count, chance = self._state.design, int(split.sum()), self._chance_after(split)
        when = f"After {counted(count, 'more specimen')}" if count else "With the specimens so far"
        sentences = [
            f"{when}, expect {self._described(self._after(split)[0])}.",
            f"With them, {self._chance_in_words(split)}.",
        ]
        if count and self._chance(self._after(0 * split)[0]) >= self._wanted:
            sentences.append(
                "The classifier may be good enough now, but too few specimens show it."
            )
        sentences.append(f"With unlimited specimens, expect {self._described(self._unlimited)}.")
        reason = " ".join([*sentences, *self._about_certificates()])
        counts, cost = design.classes.keyed(split), float(design.costs @ split)
        return SampleSize(count, counts, cost, chance, self._ceiling, self._to_certify, reason)

    def _without_size(self) -> Sizing:
        chance, has_floor = (
            self._chance(self._unlimited),
            min(self._places) < len(self._state.sizes),
        )
        is_weighted = not self._state.design.counts_errors
        status: GoalStatus = "out_of_reach"
        summary = f"Even {MAX_AHEAD:,} more specimens would not give that chance."
        if chance >= self._wanted:
            why = f"The goal would need over {MAX_AHEAD:,} more specimens."
        elif chance >= 0.5:
            status, summary = "unknown", _NEEDS_PILOT
            why = "The specimens so far leave too much doubt to promise a size. More may settle it."
        else:
            under = " with the losses that you set" * (has_floor or is_weighted)
            why = f"These measurements are unlikely ever to reach the goal{under}."
        sentences = [
            f"Even with unlimited specimens, expect {self._described(self._unlimited)}.",
            f"The chance that this meets the goal is {_percent(chance)}.",
        ]
        if has_floor:
            sentences.append(
                "A higher loss for missing a class raises its sensitivity, but gives more false "
                "alarms."
            )
        elif is_weighted:
            sentences.append("Equal losses for all errors would give a higher accuracy.")
        reason = " ".join([why, *sentences, *self._about_certificates()])
        size = SampleSize(None, None, None, chance, self._ceiling, self._to_certify, reason)
        return Sizing(status, size, summary)

    @cached_property
    def _unlimited(self) -> Floats:
        limit = self._state.prospects(None)
        return _rates(limit.sensitivities, limit.prevalence)

    @property
    def _ceiling(self) -> float:
        return float(self._unlimited[:, -1].mean())

    def _chance_in_words(self, split: Ints) -> str:
        chance = _percent(self._chance_after(split))
        return f"the chance that the study meets the goal and can show it is {chance}"

    def _chance_after(self, split: Ints) -> float:
        return min(map(self._chance, self._after(split)))

    def _suffices(self, split: Ints) -> bool:
        return self._chance_after(split) >= self._wanted

    def _after(self, split: Ints) -> tuple[Floats, Floats]:
        """The rates as the model has them, and as cross-validation on all the specimens would.

        The second holds at every size, or a model that is too sure would ask for one specimen.
        """
        state = self._state
        ahead = state.prospects(split)
        modelled = _rates(ahead.sensitivities, ahead.prevalence)
        if state.design.counts_errors:  # the gains are far less noisy than a simulation's mean
            error = state.density.error.item() - self._splits.gain(split)
            modelled[:, -1] += 1 - error - modelled[:, -1].mean()
        hits = state.hits + split * ahead.sensitivities.mean(axis=0)
        found = shown_sensitivities(hits, state.sizes + split)
        return modelled, _rates(found, np.resize(ahead.prevalence, found.shape))

    def _chance(self, rates: Floats) -> float:
        return float((rates[:, self._places] >= self._floors).all(axis=1).mean())

    def _described(self, rates: Floats) -> str:
        means, (lows, highs) = rates.mean(axis=0), np.quantile(rates, _BAND, axis=0).clip(0, 1)
        return " and ".join(
            f"{means[place]:.1%} {name} (80% interval {lows[place]:.0%} to {highs[place]:.0%})"
            for name, place in zip(self._names, self._places, strict=True)
        )

    @cached_property
    def _to_certify(self) -> dict[Any, int]:
        labels, floors = (
            self._state.design.classes.values,
            zip(self._places, self._floors, strict=True),
        )
        return {labels[p]: certifying_cases(floor) for p, floor in floors if p < len(labels)}

    def _about_certificates(self) -> Iterator[str]:
        for label, count in self._to_certify.items():
            yield (
                f"To certify the sensitivity for {str(label)!r} later, you need about {count:,} "
                "other cases of that class, if the policy misses half as many as the goal allows."
            )


def _percent(chance: float) -> str:
    """A few hundred simulated truths can show neither 0% nor 100%."""
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _rates(sensitivities: Floats, prevalence: Floats) -> Floats:
    """(truths, classes + 1): each sensitivity, and then the accuracy."""
    return np.column_stack([sensitivities, (sensitivities * prevalence).sum(axis=1)])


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
