"""The error after more specimens, and how many it takes to reach a goal."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import bdtrc

from workup._utils.arrays import Floats, Ints
from workup._utils.checks import amount
from workup._utils.limits import MAX_AHEAD, at_most
from workup.certification.exact_tests import upper_bound
from workup.errors import InputError
from workup.study.sampling.advising import StudyState
from workup.study.sampling.cheapest import cheapest
from workup.study.sampling.evidence import shown_sensitivities
from workup.study.settings import whole

USUAL_CHANCE = 0.8
CANNOT_TELL = (
    "The specimens do not show that the classes differ in what is measured, so this pilot cannot "
    "tell what more of them would achieve. There may be no difference, or too few specimens to "
    "see it. Enlarge the pilot or measure something else, and ask again."
)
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
    chance: float | None  # that they reach it; without a size, that endless specimens would
    ceiling: float | None  # the accuracy to expect after endless specimens
    to_certify: dict[Any, int]  # for each floor, the new cases that a certificate needs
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
    """A floor on accuracy, on some sensitivities, or on both, to be reached with some chance."""

    def __init__(
        self, state: StudyState[Any], accuracy: Any, sensitivity: Any, chance: Any
    ) -> None:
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
        self._wanted = amount(chance, "The chance")
        if not 0 < self._wanted < 1:
            raise InputError(f"The chance is a share between 0 and 1, such as 0.8, not {chance:g}.")
        self._splits = state.splits(state.density, np.full(len(classes), MAX_AHEAD))

    def needed(self) -> SampleSize:
        state, design, to_certify = self._state, self._state.design, self._to_certify()
        if not state.tells_classes_apart:
            return SampleSize(None, None, None, None, None, to_certify, CANNOT_TELL)
        limit = state.prospects(None)
        endless = _rates(limit.sensitivities, limit.prevalence)
        ceiling, certificates = float(endless[:, -1].mean()), self._about_certificates(to_certify)
        split = cheapest(self._suffices, design.costs, state.sizes, design.floor)
        if split is None:
            reason = " ".join([*self._why_not(endless), *certificates])
            return SampleSize(None, None, None, self._chance(endless), ceiling, to_certify, reason)
        count, cost = int(split.sum()), float(design.costs @ split)
        modelled, shown = self._after(split)
        chance = min(self._chance(modelled), self._chance(shown))
        sentences = [
            f"After {count:,} more, expect {self._described(modelled)}."
            if count
            else f"Already, expect {self._described(modelled)}, and cross-validation on the "
            "specimens shows that the goal is met.",
            f"The chance that the goal is really met is {_percent(chance)}.",
        ]
        if count and self._chance(self._after(0 * split)[0]) >= self._wanted:
            sentences.append("It may be met now, but the specimens so far do not show it.")
        sentences.append(f"With endless specimens, expect {self._described(endless)}.")
        reason = " ".join([*sentences, *certificates])
        return SampleSize(
            count, design.classes.keyed(split), cost, chance, ceiling, to_certify, reason
        )

    def _suffices(self, split: Ints) -> bool:
        return min(map(self._chance, self._after(split))) >= self._wanted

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

    def _why_not(self, endless: Floats) -> Iterator[str]:
        has_floor = min(self._places) < len(self._state.sizes)
        is_weighted = not self._state.design.counts_errors
        chance, wanted = self._chance(endless), f"{100 * self._wanted:g}%"
        if chance >= self._wanted:
            yield f"A chance of {wanted} would take over {MAX_AHEAD:,} more specimens."
        elif chance >= 0.5:
            yield (
                f"The specimens so far leave too much doubt for a chance of {wanted}. "
                "Enlarge the pilot and ask again, or set a lower goal."
            )
        else:
            under = " under its present losses" * (has_floor or is_weighted)
            yield f"What this study measures is unlikely ever to reach the goal{under}."
        yield (
            f"The likely ceiling is {self._described(endless)}, and the chance that endless "
            f"specimens would meet the goal is {_percent(chance)}."
        )
        if has_floor:
            yield "A higher loss for missing a class buys sensitivity with false alarms."
        elif is_weighted:
            yield "Unequal losses cost accuracy: equal ones would give more."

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
