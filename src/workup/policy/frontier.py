"""Accuracy against mean spend, out of fold, and the choice of a point on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats
from workup.planners.uncertainty import Gain
from workup.policy.goal import Goal
from workup.policy.protocol import OperatingPoint
from workup.policy.trajectories import Trajectories
from workup.problem.losses import Losses

# Neighbouring points differ by this factor in spend.
_SPEND_STEP = 1.025
_SPEND_RANGE = 1000


@dataclass(frozen=True, eq=False)
class Frontier:
    """One planner and gain at falling thresholds. Losses are in units of an average error.

    `expected_loss` is what the policy itself expects to lose. `own_cost` is a lower estimate of
    the final model's spend, which can jump where that of the folds, averaged, does not.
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

    @classmethod
    def draw(
        cls, plan: OperatingPoint, losses: Losses, held_out: Trajectories, own: Trajectories
    ) -> "Frontier":
        """`plan` made the tracks, and its threshold is the curve's last."""
        truth, weights = held_out.truth, losses.case_weights(held_out.truth)
        diagnosis, referred = losses.decide(held_out.watched)
        right = diagnosis == truth[:, None]
        loss = losses.incurred(truth[:, None], diagnosis, referred) / losses.scale
        expected = losses.expected(held_out.watched) / losses.scale
        own_weights = losses.case_weights(own.truth)
        points = []
        for threshold in _thresholds(held_out, plan.threshold):
            stops = held_out.stops(threshold)
            own_cost, own_se = mean_and_se(own.at(own.spent, own.stops(threshold)), own_weights)
            points.append(
                (
                    threshold,
                    np.mean(weights * held_out.at(held_out.spent, stops)),
                    np.mean(weights * stops),
                    *mean_and_se(held_out.at(right, stops), weights),
                    np.mean(weights * held_out.at(referred, stops)),
                    *mean_and_se(held_out.at(loss, stops), weights),
                    np.mean(weights * held_out.at(expected, stops)),
                    own_cost - own_se,
                )
            )
        return cls(plan.planner, plan.gain, plan.break_even, *np.array(points).T.copy())

    def plan(self, point: int) -> OperatingPoint:
        return OperatingPoint(
            self.planner, self.gain, float(self.threshold[point]), self.break_even
        )

    def totals(self, losses: Losses) -> Floats:
        """Spend + errors, mostly as the policy expects them, which is far less noisy."""
        return self.mean_cost + losses.scale * (self.loss + 3 * self.expected_loss) / 4

    def frame(self, losses: Losses, chosen: OperatingPoint) -> pd.DataFrame:
        shown = ("threshold", "mean_cost", "mean_tests", "accuracy", "accuracy_se", "referred")
        frame = pd.DataFrame({name: getattr(self, name) for name in shown})
        frame["mean_loss"] = self.loss * losses.scale
        frame["chosen"] = (self.threshold == chosen.threshold) & (chosen.allowance is None)
        return frame


def choose(curves: tuple[Frontier, ...], goal: Goal) -> OperatingPoint:
    """The plan that serves the goal. The first curve is the one for a budget."""
    if goal.minimises_total:
        return _cheapest_in_total(curves, goal.losses)
    curve = curves[0]
    if goal.orders_freely:
        return OperatingPoint(curve.planner, curve.gain, 0.0)
    if goal.mean_cost is not None:
        within = np.maximum(curve.mean_cost, curve.own_cost) <= goal.mean_cost * (1 + 1e-9)
        point = int(np.flatnonzero(within).max(initial=0))
        # All cases start alike, so the least threshold that orders at all may already overspend.
        if curve.own_cost[point] <= curve.own_cost[0] < curve.own_cost[-1] and goal.can_buy_more:
            return OperatingPoint(curve.planner, curve.gain, 0.0, allowance=goal.mean_cost)
        return curve.plan(point)
    best = curve.loss.argmin()
    return curve.plan(int((curve.loss <= curve.loss[best] + curve.loss_se[best]).argmax()))


def _cheapest_in_total(curves: tuple[Frontier, ...], losses: Losses) -> OperatingPoint:
    """Each curve's best point; a rival to the first must beat it by half a standard error."""
    points = [(curve, int(curve.totals(losses).argmin())) for curve in curves]
    totals = [
        curve.mean_cost[point]
        + losses.scale * (curve.loss[point] + curve.loss_se[point] / 2 * (index > 0))
        for index, (curve, point) in enumerate(points)
    ]
    curve, point = points[int(np.argmin(totals))]
    return curve.plan(point)


def mean_and_se(values: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(np.mean(weights * values))
    return mean, float(np.sqrt(np.sum((weights * (values - mean)) ** 2)) / len(values))


def _thresholds(tracks: Trajectories, lowest: float) -> Floats:
    """From ordering nothing down to `lowest`, in even steps of the spend's logarithm."""
    taken = np.isfinite(tracks.rate[:, :-1])
    if not taken.any():
        return np.array([lowest])
    rates, step = np.unique(-tracks.rate[:, :-1][taken], return_inverse=True)
    spend = np.cumsum(np.bincount(step, np.diff(tracks.spent)[taken]))
    targets = spend[-1] / _SPEND_STEP ** np.arange(np.log(_SPEND_RANGE) / np.log(_SPEND_STEP))
    last = np.unique(np.searchsorted(spend[:-1], targets, side="right")) - 1
    last = last[last >= 0]
    # Midway between two rates, a threshold is safe from rounding on either side.
    return np.array([np.inf, *np.sqrt(rates[last] * rates[last + 1]), lowest])
