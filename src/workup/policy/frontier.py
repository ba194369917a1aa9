"""Accuracy against mean spend on unseen cases, and one point of it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Floats, Ints
from workup.planners.uncertainty import Gain
from workup.policy.development import Development
from workup.problem.losses import Losses
from workup.problem.pricing import MONEY_DECIMALS


@dataclass(frozen=True)
class OperatingPoint:
    """How a belief is put to use: order while a test within `cap` has a rate above `threshold`.

    A rate is gain, in average errors, for each unit of price. A point that `keeps_room` passes
    over a cheap test that would shut a better one out of the user's cap. That may leave nothing
    above a high threshold, so other points simply order by rate.
    """

    planner: str  # in rounds, "lookahead" solves a small menu exactly
    gain: Gain
    threshold: float
    # The rate at which a test just pays, or 0. Those that never can are then off the menu.
    break_even: float = 0.0
    cap: float = np.inf  # on a case's spend, besides the user's own. Room is always kept under it.
    keeps_room: bool = False

    def converted(self, rate: float) -> "OperatingPoint":
        """In a currency in which every price is `rate` times as high."""
        threshold, cap = self.threshold / rate, round(self.cap * rate, MONEY_DECIMALS)
        return replace(self, threshold=threshold, break_even=self.break_even / rate, cap=cap)


# Orders every test that tells anything, so its paths serve any goal.
THOROUGH = OperatingPoint("greedy", "share", 0.0)


@dataclass(frozen=True, eq=False)
class Frontier:
    """One planner and gain at rising spends. Each array is (points,).

    Most points differ by their `threshold`. Some have a `cap` instead, where that does better.

    Losses are in units of an average error, and `expected_loss` is what the policy itself expects
    to lose. `own_cost` is the final model's spend on its own cases, which can jump where that of
    the folds, averaged, does not.
    """

    planner: str
    gain: Gain
    break_even: float
    keeps_room: bool
    threshold: Floats
    cap: Floats
    mean_cost: Floats
    mean_tests: Floats
    accuracy: Floats
    accuracy_se: Floats
    referred: Floats
    loss: Floats
    loss_se: Floats
    expected_loss: Floats
    own_cost: Floats
    mean_rounds: Floats
    mean_wait: Floats  # minutes
    sensitivity: Floats  # (points, classes)
    patients: Ints  # (points, classes): those that each sensitivity rests on

    @classmethod
    def joined(cls, parts: Sequence["Frontier"]) -> "Frontier":
        columns: dict[str, Any] = {
            name: np.concatenate([vars(p)[name] for p in parts]) for name in _ARRAYS
        }
        return replace(parts[0], **columns)

    def take(self, points: Sequence[int]) -> "Frontier":
        return replace(self, **{name: vars(self)[name][list(points)] for name in _ARRAYS})

    def point(self, index: int) -> OperatingPoint:
        threshold, cap = float(self.threshold[index]), float(self.cap[index])
        return OperatingPoint(
            self.planner, self.gain, threshold, self.break_even, cap, self.keeps_room
        )

    def points(self, chosen: Bools | None = None) -> list[OperatingPoint]:
        places = range(len(self.cap)) if chosen is None else np.flatnonzero(chosen).tolist()
        return [self.point(index) for index in places]

    def plans_as(self, point: OperatingPoint) -> bool:
        return replace(self.point(0), threshold=point.threshold, cap=point.cap) == point

    def development(self, point: OperatingPoint) -> Development | None:
        """The figures of that point, if it is one of these."""
        if point not in (points := self.points()):
            return None
        index = points.index(point)
        by_class = (tuple(a[index].tolist()) for a in (self.sensitivity, self.patients))
        return Development("frontier", float(self.accuracy[index]), *by_class)

    @property
    def uncapped(self) -> "Frontier":
        return self.take(np.flatnonzero(self.cap == np.inf).tolist())

    @property
    def spend(self) -> Floats:
        """What a mean budget must cover."""
        return np.maximum(self.mean_cost, self.own_cost)

    def converted(self, rate: float) -> "Frontier":
        """In a currency in which every price is `rate` times as high."""
        money = {name: getattr(self, name) * rate for name in ("cap", "mean_cost", "own_cost")}
        money["cap"] = money["cap"].round(MONEY_DECIMALS)
        rates: dict[str, Any] = {n: getattr(self, n) / rate for n in ("threshold", "break_even")}
        return replace(self, **rates, **money)

    def table(self, losses: Losses, chosen: OperatingPoint, in_rounds: bool) -> pd.DataFrame:
        shown = ("threshold", "mean_cost", "mean_tests", "accuracy", "accuracy_se", "referred")
        table = pd.DataFrame({name: getattr(self, name) for name in shown})
        table["mean_loss"] = self.loss * losses.scale
        table["chosen"] = (self.threshold == chosen.threshold) & (self.cap == chosen.cap)
        table["cap"] = self.cap
        if in_rounds:
            table["mean_rounds"], table["mean_wait"] = self.mean_rounds, self.mean_wait
        return table


_ARRAYS = [field.name for field in fields(Frontier)[4:]]
