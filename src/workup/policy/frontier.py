"""Accuracy against mean spend on unseen cases, and one point of it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats, Ints
from workup.planners.uncertainty import Gain
from workup.policy.development import Development
from workup.problem.losses import Losses
from workup.problem.pricing import MONEY_DECIMALS


@dataclass(frozen=True)
class OperatingPoint:
    """How a belief is put to use: order while a test within `cap` has a rate above `threshold`.

    A rate is gain, in average errors, for each unit of price. Given `break_even`, a test that can
    never pay is off the menu, and plans are weighed net of their price. Given that, even as 0, or
    given a `cap`, room is kept for a dear test. That may leave nothing above a high threshold, so
    without either the order is simply by rate.
    """

    planner: str
    gain: Gain
    threshold: float
    break_even: float | None = None  # the rate at which a test just pays for itself
    cap: float = np.inf  # on a case's spend, besides the user's own

    def converted(self, rate: float) -> "OperatingPoint":
        """In a currency in which every price is `rate` times as high."""
        break_even, cap = (
            self.break_even and self.break_even / rate,
            round(self.cap * rate, MONEY_DECIMALS),
        )
        return replace(self, threshold=self.threshold / rate, break_even=break_even, cap=cap)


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
    break_even: float | None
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
        return OperatingPoint(self.planner, self.gain, threshold, self.break_even, cap)

    def development(self, point: OperatingPoint) -> Development | None:
        """The figures of that point, if it is one of these."""
        for index in range(len(self.threshold)):
            if self.point(index) == point:
                by_class = (tuple(a[index].tolist()) for a in (self.sensitivity, self.patients))
                return Development("frontier", float(self.accuracy[index]), *by_class)
        return None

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
        break_even = self.break_even and self.break_even / rate
        return replace(self, threshold=self.threshold / rate, break_even=break_even, **money)

    def table(self, losses: Losses, chosen: OperatingPoint, in_rounds: bool) -> pd.DataFrame:
        shown = ("threshold", "mean_cost", "mean_tests", "accuracy", "accuracy_se", "referred")
        table = pd.DataFrame({name: getattr(self, name) for name in shown})
        table["mean_loss"] = self.loss * losses.scale
        table["chosen"] = (self.threshold == chosen.threshold) & (self.cap == chosen.cap)
        table["cap"] = self.cap
        if in_rounds:
            table["mean_rounds"], table["mean_wait"] = self.mean_rounds, self.mean_wait
        return table


_ARRAYS = [field.name for field in fields(Frontier)[3:]]
