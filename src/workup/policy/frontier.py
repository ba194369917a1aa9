"""Accuracy against mean spend on unseen cases, and one point of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats
from workup.planners.uncertainty import Gain
from workup.problem.losses import Losses


@dataclass(frozen=True)
class OperatingPoint:
    """How a belief is put to use: order while a test within `cap` has a rate above `threshold`.

    A rate is gain, in average errors, for each unit of price.
    """

    planner: str
    gain: Gain
    threshold: float
    break_even: float | None = None  # the rate at which a test just pays for itself
    cap: float = np.inf  # on a case's spend, besides the user's own


# Orders every test that tells anything, so its paths serve any goal.
THOROUGH = OperatingPoint("greedy", "entropy", 0.0)


@dataclass(frozen=True, eq=False)
class Frontier:
    """One planner and gain at falling thresholds. Each array is (points,).

    Losses are in units of an average error, and `expected_loss` is what the policy itself expects
    to lose. `own_cost` is a lower estimate of the final model's spend, which can jump where that
    of the folds, averaged, does not.
    """

    planner: str
    gain: Gain
    break_even: float | None
    threshold: Floats
    mean_cost: Floats
    mean_tests: Floats
    accuracy: Floats
    accuracy_se: Floats
    referred: Floats
    loss: Floats
    loss_se: Floats
    expected_loss: Floats
    own_cost: Floats

    def point(self, index: int) -> OperatingPoint:
        threshold = float(self.threshold[index])
        return OperatingPoint(self.planner, self.gain, threshold, self.break_even)

    def table(self, losses: Losses, chosen: OperatingPoint) -> pd.DataFrame:
        shown = ("threshold", "mean_cost", "mean_tests", "accuracy", "accuracy_se", "referred")
        table = pd.DataFrame({name: getattr(self, name) for name in shown})
        table["mean_loss"] = self.loss * losses.scale
        table["chosen"] = (self.threshold == chosen.threshold) & (chosen.cap == np.inf)
        return table
