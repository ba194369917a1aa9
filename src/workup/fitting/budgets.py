"""The kinds of budget. Each knows how far a frontier must reach, and which point of it to use."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from workup.errors import InputError
from workup.fitting import defaults
from workup.planners.uncertainty import Gain
from workup.policy.frontier import Frontier, OperatingPoint
from workup.policy.goal import Goal

_NO_FRONTIER = (
    "needs a frontier for these settings, and none is stored. Give the training cases to retarget, "
    "or state an error_cost or a max_cost without a mean_cost."
)


class Budget(ABC):
    gains: tuple[Gain, ...] = ("entropy",)  # each gets a frontier; the first serves any budget
    trades_spend_for_errors = False

    def __init__(self, goal: Goal) -> None:
        self.goal = goal

    @abstractmethod
    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint: ...

    @abstractmethod
    def pick_without_frontier(self, old: "Budget", point: OperatingPoint) -> OperatingPoint:
        """For the same belief and planner, which met the `old` budget at `point`."""

    def is_passed(self, threshold: float, spend: float) -> bool:
        """Whether a frontier that ends at this threshold and mean spend holds the point to pick."""
        return True

    def break_even(self, planner: str, gain: Gain) -> float | None:
        """The rate at which a test just pays for itself, where the planner can use that."""
        return None

    def prefers(self, ours: Frontier, rival: Frontier, margin: float) -> bool:
        """Whether `ours` loses less, by `margin` standard errors, over the spends that matter."""
        spends = np.linspace(0, max(ours.mean_cost[-1], rival.mean_cost[-1]), 50)[1:]
        loss, theirs = (np.interp(spends, f.mean_cost, f.loss).mean() for f in (ours, rival))
        error = np.interp(spends, ours.mean_cost, ours.loss_se).mean()
        return bool(loss + margin * error <= theirs + 1e-12)

    def worth_of_loss(self, point: OperatingPoint) -> float:
        """The money that one unit of the goal's losses is worth.

        Where errors are not traded at a stated price, it is the rate at which `point` itself buys
        certainty, kept between 1 and 100 times the price of all tests for an error.
        """
        everything = float(self.goal.rules.tariff.cost.sum()) or 1.0
        price = 1 / max(point.threshold, 1e-300)
        return min(max(price, everything), 100 * everything) / self.goal.losses.scale


class TotalCost(Budget):
    """An `error_cost` with no `mean_cost`: the least spend + errors."""

    gains = ("entropy", "risk")
    trades_spend_for_errors = True

    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint:
        """Each frontier's best point; a rival to the first must beat it by a margin."""
        scale, weight = self.goal.losses.scale, defaults.EXPECTED_LOSS_WEIGHT
        totals, points = [], []
        for rank, frontier in enumerate(frontiers):
            loss = scale * (frontier.loss + weight * frontier.expected_loss) / (1 + weight)
            best = int((frontier.mean_cost + loss).argmin())
            margin = frontier.loss_se[best] * defaults.RIVAL_MARGIN * (rank > 0)
            totals.append(frontier.mean_cost[best] + scale * (frontier.loss[best] + margin))
            points.append(frontier.point(best))
        return points[int(np.argmin(totals))]

    def pick_without_frontier(self, old: Budget, point: OperatingPoint) -> OperatingPoint:
        losses, before = self.goal.losses, old.goal.losses
        same_trade = old.trades_spend_for_errors and before.scale == losses.scale
        if same_trade and before.proportional_to(losses):
            return point
        break_even = self.break_even(point.planner, "risk")
        return OperatingPoint(point.planner, "risk", 1 / losses.scale, break_even)

    def is_passed(self, threshold: float, spend: float) -> bool:
        return threshold * self.goal.losses.scale < defaults.MIN_PAYBACK

    def break_even(self, planner: str, gain: Gain) -> float | None:
        return 1 / self.goal.losses.scale if (planner, gain) == ("lookahead", "risk") else None

    def worth_of_loss(self, point: OperatingPoint) -> float:
        return 1.0


class MeanSpend(Budget):
    """A `mean_cost` that binds: the dearest point within it."""

    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint:
        frontier, limit = frontiers[0], self.goal.spend_limit
        within = np.maximum(frontier.mean_cost, frontier.own_cost) <= limit * (1 + 1e-9)
        last, spend = int(np.flatnonzero(within).max(initial=0)), frontier.own_cost
        # All cases start alike, so the least threshold that orders at all may already overspend.
        rules = self.goal.rules.capped(limit)
        buys_more = rules.orderable(rules.buy_all(rules.start(), rules.required)).any()
        if spend[last] <= spend[0] < spend[-1] and buys_more:
            return OperatingPoint(frontier.planner, frontier.gain, 0.0, cap=limit)
        return frontier.point(last)

    def pick_without_frontier(self, old: Budget, point: OperatingPoint) -> OperatingPoint:
        raise InputError(f"mean_cost {_NO_FRONTIER}")

    def is_passed(self, threshold: float, spend: float) -> bool:
        return spend >= defaults.BUDGET_OVERSHOOT * self.goal.spend_limit


class CapOnly(Budget):
    """A `max_cost` alone, or a `mean_cost` that cannot bind: order while a test tells anything."""

    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint:
        return OperatingPoint(frontiers[0].planner, frontiers[0].gain, 0.0)

    def pick_without_frontier(self, old: Budget, point: OperatingPoint) -> OperatingPoint:
        return OperatingPoint(point.planner, "entropy", 0.0)

    def prefers(self, ours: Frontier, rival: Frontier, margin: float) -> bool:
        return bool(ours.loss[-1] + margin * ours.loss_se[-1] <= rival.loss[-1] + 1e-12)


class NoBudget(Budget):
    """Nothing stated: the cheapest point within one standard error of the best."""

    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint:
        loss, best = frontiers[0].loss, frontiers[0].loss.argmin()
        return frontiers[0].point(int((loss <= loss[best] + frontiers[0].loss_se[best]).argmax()))

    def pick_without_frontier(self, old: Budget, point: OperatingPoint) -> OperatingPoint:
        if isinstance(old, NoBudget) and old.goal.task.menu == self.goal.task.menu:
            return point
        raise InputError(f"Choosing where to stop {_NO_FRONTIER}")


def budget_of(goal: Goal) -> Budget:
    if goal.mean_cost is not None:
        binds = goal.mean_cost < min(goal.rules.tariff.cost.sum(), goal.rules.max_cost)
        return MeanSpend(goal) if binds else CapOnly(goal)
    if goal.losses.priced:
        return TotalCost(goal)
    return NoBudget(goal) if goal.max_cost is None else CapOnly(goal)
