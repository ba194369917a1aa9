"""The kinds of budget. Each knows how far a frontier must reach, and which point of it to use."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.errors import InputError
from workup.fitting import defaults
from workup.fitting.points import steady_loss
from workup.planners.uncertainty import Gain
from workup.policy.frontier import THOROUGH, Frontier, OperatingPoint
from workup.policy.goal import Goal
from workup.problem.rounds import price_of_waiting

_NO_FRONTIER = "The stored frontier does not hold for these settings."


def asking_for_cases(cause: str) -> InputError:
    return InputError(
        f"{cause} Give retarget the training cases (CASES and --target on the command line), so "
        "that it can choose where to stop."
    )


class Budget(ABC):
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

    def check_stored(self, frontiers: Sequence[Frontier], old: "Budget") -> None:
        """Refuse frontiers, drawn for the `old` budget, that lack the point for this one."""
        return

    def target(self, frontier: Frontier | None = None) -> float | None:
        """The mean spend to come up to, if there is one, as far as this frontier tells."""
        return None

    def landmarks(self) -> list[float]:
        """The falling thresholds with which a frontier of rounds must end, if they are known."""
        return []

    def rivals(self, planner: str, is_small: bool) -> list[OperatingPoint]:
        """Other ways to plan that deserve a frontier. A small problem can be planned to its end."""
        return []

    def prefers(self, ours: Frontier, rival: Frontier, margin: float) -> bool:
        """Whether `ours` loses less, by `margin` standard errors, over the spends that matter."""
        ours, rival = ours.uncapped, rival.uncapped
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
    """An `error_cost`: the least spend + errors."""

    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint:
        choices = []
        for frontier in (each.uncapped for each in frontiers):
            total = self._totals(frontier)
            if frontier.gain != "entropy":  # which is not on the scale of errors
                if self.goal.rounds is None:  # or else its points are too far apart to blur
                    total = _blurred(total, frontier.threshold)
                total += self.goal.losses.scale * self._handicap(frontier)
                total[self._reckless(frontier)] = np.inf
            choices.append((total.min(), frontier.point(int(total.argmin()))))
        return min(choices, key=lambda choice: choice[0])[1]

    def check_stored(self, frontiers: Sequence[Frontier], old: Budget) -> None:
        frontier, scale = frontiers[0].uncapped, self.goal.losses.scale
        end = frontier.point(-1)
        if self.goal.rounds is not None:
            least, most = min(defaults.ROUND_PAYBACKS), max(defaults.ROUND_PAYBACKS)
            paybacks = (frontier.threshold * scale).round(9)
            if not ((least <= paybacks) & (paybacks <= most)).any():
                raise asking_for_cases("The stored frontier has no point near this error cost.")
        elif not self.is_passed(end.threshold, 0) and self.pick(frontiers[:1]) == end:
            raise _ends_too_soon(frontier)
        if self._bars_the_best(frontiers):
            raise asking_for_cases(
                "The stored frontier was drawn with tests that cannot pay at this error cost."
            )

    def _bars_the_best(self, frontiers: Sequence[Frontier]) -> bool:
        """Whether tests that can never pay keep it from a clearly better point of these."""
        reckless = [self._reckless(each) for each in frontiers]
        if any(each.gain == "entropy" for each in frontiers) or not all(map(np.any, reckless)):
            return False
        every = Frontier.joined(frontiers)
        totals, barred = self._totals(every), np.concatenate(reckless) | (every.cap < np.inf)
        return bool(totals[~barred].min(initial=np.inf) > defaults.CLEARLY_DEARER * totals.min())

    def _totals(self, frontier: Frontier) -> Floats:
        """(points,): spend + errors, and the price of any waiting."""
        errors = self.goal.losses.scale * steady_loss(frontier)
        waiting = price_of_waiting(self.goal.rounds, frontier.mean_wait)
        return np.asarray(frontier.mean_cost + errors + waiting)

    def _handicap(self, frontier: Frontier) -> Floats:
        """(points,), in average errors: more the further from break-even."""
        payback = (frontier.threshold * self.goal.losses.scale).clip(1e-9, 1e9)
        # A point stands for every threshold between those of its neighbours.
        below, above = np.append(payback[1:], 0), np.append(np.inf, payback[:-1])
        usual = 1 if self.goal.rounds is None else defaults.USUAL_ROUND_PAYBACK
        distance = np.log(np.clip(usual, below, above) / usual)
        pull = defaults.PULL_TO_BREAK_EVEN * np.median(frontier.loss_se)
        return np.asarray(pull * np.abs(distance))

    def _reckless(self, frontier: Frontier) -> Bools:
        """(points,): where a test could be ordered that costs more than any case can lose."""
        losses, prices = self.goal.losses, self.goal.rules.optional_prices
        on_offer = ~losses.never_pay(prices, frontier.break_even)
        cheapest = prices[on_offer & losses.never_pay(prices, 1 / losses.scale)].min(initial=np.inf)
        return np.asarray(frontier.threshold * losses.scale < losses.worst_risk / cheapest)

    def pick_without_frontier(self, old: Budget, point: OperatingPoint) -> OperatingPoint:
        """After a small change, a test must repay the same share of its price as before."""
        scale, before = self.goal.losses.scale, old.goal.losses.scale
        if not (isinstance(old, TotalCost) and self.goal.is_near(old.goal, defaults.SMALL_CHANGE)):
            raise asking_for_cases(_NO_FRONTIER)
        if self.goal.rounds != old.goal.rounds or old.goal.mean_cost is not None:
            # Its threshold served other rounds, or a budget. Now a test must just repay its price.
            return OperatingPoint(point.planner, THOROUGH.gain, 1 / scale, 1 / scale)
        point = point.converted(scale / before)
        same_cap = self.goal.rules.max_cost == old.goal.rules.max_cost
        return point if same_cap else replace(point, break_even=1 / scale)

    def is_passed(self, threshold: float, spend: float) -> bool:
        return threshold * self.goal.losses.scale < defaults.MIN_PAYBACK

    def landmarks(self) -> list[float]:
        return [payback / self.goal.losses.scale for payback in defaults.ROUND_PAYBACKS]

    def rivals(self, planner: str, is_small: bool) -> list[OperatingPoint]:
        rate, points = 1 / self.goal.losses.scale, []
        some_never_pay = self.goal.losses.never_pay(self.goal.rules.optional_prices, rate).any()
        if (self.goal.rules.is_knapsack or some_never_pay) and planner != "lookahead":
            points.append(replace(THOROUGH, break_even=rate))
        if planner == "lookahead" or (planner == "auto" and is_small):
            points.append(OperatingPoint("lookahead", "risk", 0.0, rate))
        return points

    def worth_of_loss(self, point: OperatingPoint) -> float:
        return 1.0


class TotalCostWithinMean(TotalCost):
    """An `error_cost` and a `mean_cost`: the least spend + errors that keeps within the budget."""

    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint:
        if not self._binds(frontiers):
            return super().pick(frontiers)
        choices = []
        for frontier in frontiers:
            barred = ~_within(frontier, self.goal) | self._reckless(frontier) & np.isinf(
                frontier.cap
            )
            total = np.where(barred, np.inf, self._totals(frontier))
            choices.append((total.min(), frontier.point(int(total.argmin()))))
        return min(choices, key=lambda choice: choice[0])[1]

    def pick_without_frontier(self, old: Budget, point: OperatingPoint) -> OperatingPoint:
        raise asking_for_cases(_NO_FRONTIER)

    def check_stored(self, frontiers: Sequence[Frontier], old: Budget) -> None:
        if self._binds(frontiers):
            _check_budget_is_used(frontiers[0], self.goal, old.goal)
        else:
            super().check_stored(frontiers, old)

    def target(self, frontier: Frontier | None = None) -> float | None:
        return self.goal.mean_cost if frontier and self._binds([frontier]) else None

    def _binds(self, frontiers: Sequence[Frontier]) -> bool:
        best = super().pick(frontiers)
        return not any(
            frontier.point(index) == best
            for frontier in frontiers
            for index in np.flatnonzero(_within(frontier, self.goal)).tolist()
        )


class MeanSpend(Budget):
    """A `mean_cost` to use up: the dearest point within it, or the dearest cap if better."""

    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint:
        limit, planner = self.goal.spend_limit, frontiers[0].planner
        choices = [
            (frontier, int(places[-1]))
            for frontier in frontiers
            if frontier.planner == planner and not frontier.break_even
            for kind in (frontier.cap == np.inf, frontier.cap < np.inf)
            if len(places := np.flatnonzero(kind & _within(frontier, self.goal)))
        ]
        frontier, last = min(
            choices, key=lambda choice: steady_loss(choice[0])[choice[1]], default=(frontiers[0], 0)
        )
        # A frontier from a version-1 file has no caps inside its first jump.
        spend, rules = frontier.own_cost, self.goal.rules.capped(limit)
        buys_more = rules.orderable(rules.buy_all(rules.start(), rules.required)).any()
        if frontier.gain == "entropy" and spend[last] <= spend[0] < spend[-1] and buys_more:
            return OperatingPoint(frontier.planner, frontier.gain, 0.0, cap=limit)
        return frontier.point(last)

    def pick_without_frontier(self, old: Budget, point: OperatingPoint) -> OperatingPoint:
        raise asking_for_cases(_NO_FRONTIER)

    def check_stored(self, frontiers: Sequence[Frontier], old: Budget) -> None:
        _check_budget_is_used(frontiers[0], self.goal, old.goal)

    def target(self, frontier: Frontier | None = None) -> float | None:
        return self.goal.mean_cost

    def is_passed(self, threshold: float, spend: float) -> bool:
        return spend >= defaults.BUDGET_OVERSHOOT * self.goal.spend_limit


class CapOnly(Budget):
    """A `max_cost` alone, or a `mean_cost` that cannot bind: order while a test tells anything."""

    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint:
        return self._to_the_end(frontiers[0].planner, frontiers[0].gain)

    def pick_without_frontier(self, old: Budget, point: OperatingPoint) -> OperatingPoint:
        return self._to_the_end(point.planner, THOROUGH.gain)

    def _to_the_end(self, planner: str, gain: Gain) -> OperatingPoint:
        keeps_room = self.goal.rules.is_knapsack and self.goal.rounds is None
        return OperatingPoint(planner, gain, 0.0, 0.0 if keeps_room else None)

    def landmarks(self) -> list[float]:
        return [0.0]

    def prefers(self, ours: Frontier, rival: Frontier, margin: float) -> bool:
        ours, rival = ours.uncapped, rival.uncapped
        return bool(ours.loss[-1] + margin * ours.loss_se[-1] <= rival.loss[-1] + 1e-12)


class NoBudget(Budget):
    """Nothing stated: the cheapest point within one standard error of the best."""

    def pick(self, frontiers: Sequence[Frontier]) -> OperatingPoint:
        frontier = frontiers[0].uncapped
        loss, best = frontier.loss, frontier.loss.argmin()
        return frontier.point(int((loss <= loss[best] + frontier.loss_se[best]).argmax()))

    def pick_without_frontier(self, old: Budget, point: OperatingPoint) -> OperatingPoint:
        same = (old.goal.task.menu, old.goal.rounds) == (self.goal.task.menu, self.goal.rounds)
        if isinstance(old, NoBudget) and same:
            return point
        raise asking_for_cases(_NO_FRONTIER)


def _within(frontier: Frontier, goal: Goal) -> Bools:
    return frontier.spend <= goal.spend_limit * (1 + 1e-9)


def _check_budget_is_used(frontier: Frontier, goal: Goal, old: Goal) -> None:
    """Some may be left because a test is bought whole, but not for want of a point."""
    within, same = _within(frontier, goal), goal.frontier_rate(old) or 1
    if frontier.spend[within].max(initial=0) >= defaults.BUDGET_USED * goal.spend_limit:
        return
    if within.all():
        if frontier.uncapped.threshold[-1] > 0:
            raise _ends_too_soon(frontier)
    elif goal.rounds is not None and not np.isclose(goal.spend_limit, same * old.spend_limit):
        raise asking_for_cases(
            "A frontier of rounds has only a few points, and the stored one has none near a mean "
            f"spend of {goal.spend_limit:g}."
        )


def _ends_too_soon(frontier: Frontier) -> InputError:
    return asking_for_cases(
        f"The stored frontier ends at a mean spend of {frontier.mean_cost[-1]:.4g}, and these "
        "settings call for more."
    )


def _blurred(totals: Floats, thresholds: Floats) -> Floats:
    """Each total, averaged over thresholds near its own. The `thresholds` fall."""
    nearby = np.outer(defaults.THRESHOLD_BLUR, thresholds)
    places = np.searchsorted(-thresholds, -nearby, side="right") - 1
    return np.asarray(totals[places.clip(0)].mean(axis=0))


def budget_of(goal: Goal) -> Budget:
    can_bind = goal.spend_limit < min(goal.rules.tariff.cost.sum(), goal.rules.max_cost)
    if goal.trades_spend_for_errors:
        return TotalCostWithinMean(goal) if can_bind else TotalCost(goal)
    if can_bind:
        return MeanSpend(goal)
    return NoBudget(goal) if goal.max_cost is None and goal.mean_cost is None else CapOnly(goal)
