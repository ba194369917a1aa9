"""Choose the operating point. Every point of every frontier is a candidate, with one score.

Budgets only say which candidates are allowed.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.errors import InputError
from workup.policy.frontier import Frontier, OperatingPoint
from workup.policy.goal import Goal
from workup.problem.rounds import price_of_waiting

# The loss that a policy expects is far less noisy than the one it incurs, so it counts for more.
_EXPECTED_SHARE = 0.75
_AS_GOOD = 1.02  # a ratio of scores


class Aim(Enum):
    LEAST_TOTAL = auto()  # of spend + errors, within any `mean_cost`
    USE_BUDGET = auto()  # the least loss that a `mean_cost` buys
    USE_CAP = auto()  # order while a test tells anything
    GOOD_ENOUGH = auto()  # the cheapest point within one standard error of the best

    @classmethod
    def of(cls, goal: Goal) -> "Aim":
        if goal.trades_spend_for_errors:
            return cls.LEAST_TOTAL
        if goal.budget_can_bind:
            return cls.USE_BUDGET
        return cls.GOOD_ENOUGH if goal.max_cost is None and goal.mean_cost is None else cls.USE_CAP


def select(goal: Goal, frontiers: Sequence[Frontier]) -> OperatingPoint:
    """The first frontier is the one that serves any goal."""
    aim, first = Aim.of(goal), frontiers[0].uncapped
    if aim is Aim.USE_CAP:
        return to_the_end(goal, first.point(0))
    if aim is Aim.GOOD_ENOUGH:
        good = first.loss <= (first.loss + first.loss_se)[first.loss.argmin()]
        return first.point(int(good.argmax()))
    if aim is Aim.USE_BUDGET:
        return _for_a_budget(goal, frontiers)
    if budget_to_meet(goal, frontiers) is None:
        return _least_total(goal, frontiers)
    allowed = [within_budget(goal, each) & ~allows_waste(goal, each) for each in frontiers]
    return _best(goal, frontiers, allowed)


def to_the_end(goal: Goal, like: OperatingPoint) -> OperatingPoint:
    keeps_room = goal.rules.is_knapsack and goal.rounds is None
    return OperatingPoint(like.planner, like.gain, 0.0, keeps_room=keeps_room)


def budget_to_meet(goal: Goal, frontiers: Sequence[Frontier]) -> float | None:
    """The `mean_cost`, unless the point that is best without it spends less."""
    if Aim.of(goal) is not Aim.LEAST_TOTAL or not goal.budget_can_bind:
        return goal.mean_cost if goal.budget_can_bind else None
    free = _least_total(goal, frontiers)
    met = any(free in each.points(within_budget(goal, each)) for each in frontiers)
    return None if met else goal.mean_cost


def smoothed_loss(frontier: Frontier) -> Floats:
    """(points,), in average errors."""
    return (1 - _EXPECTED_SHARE) * frontier.loss + _EXPECTED_SHARE * frontier.expected_loss


def score(goal: Goal, frontier: Frontier) -> Floats:
    """(points,): spend + errors + waiting, or the errors alone where they have no price."""
    if not goal.trades_spend_for_errors:
        return smoothed_loss(frontier)
    waiting = price_of_waiting(goal.rounds, frontier.mean_wait)
    return np.asarray(frontier.mean_cost + goal.losses.scale * smoothed_loss(frontier) + waiting)


def within_budget(goal: Goal, frontier: Frontier) -> Bools:
    return frontier.spend <= goal.spend_limit * (1 + 1e-9)


def check_budget_covers_needs(goal: Goal, frontiers: Sequence[Frontier]) -> None:
    """Where every verdict needs a test, the least spend is known only from the folds."""
    if goal.task.conditions.needed and not any(within_budget(goal, f).any() for f in frontiers):
        raise InputError(
            f"The tests that the diagnoses need cost about {frontiers[0].spend.min():.3g} per "
            f"case, which is more than the budget of {goal.mean_cost:g}. Raise mean_cost "
            "(--mean-cost), or allow referrals with refer_cost (--refer-cost)."
        )


def allows_waste(goal: Goal, frontier: Frontier) -> Bools:
    """(points,): where a test could be ordered that costs more than any case can lose."""
    losses, prices = goal.losses, goal.rules.optional_prices
    on_offer = ~losses.never_pay(prices, frontier.break_even)
    cheapest = prices[on_offer & losses.never_pay(prices, 1 / losses.scale)].min(initial=np.inf)
    low = frontier.threshold * losses.scale < losses.worst_risk / cheapest
    return np.asarray(low & (frontier.cap >= cheapest))


def _least_total(goal: Goal, frontiers: Sequence[Frontier]) -> OperatingPoint:
    """Budget aside."""
    return _best(goal, frontiers, [~allows_waste(goal, each) for each in frontiers], steady=True)


def _for_a_budget(goal: Goal, frontiers: Sequence[Frontier]) -> OperatingPoint:
    """Of each frontier, try the threshold and the cap that spend most within the budget."""
    allowed = []
    for frontier in frontiers:
        within, places = within_budget(goal, frontier), np.arange(len(frontier.cap))
        kinds = (within & (np.isinf(frontier.cap) == kind) for kind in (True, False))
        most_expensive = np.isin(places, [places[each].max(initial=-1) for each in kinds])
        allowed.append(most_expensive & (not frontier.break_even))
    point, first = _best(goal, frontiers, allowed), frontiers[0]
    rules = goal.rules.capped(goal.spend_limit)
    affordable = rules.orderable(rules.buy_all(rules.start(), rules.required)).any()
    if point == first.point(0) and first.spend[0] < first.spend[-1] and affordable:
        # The budget lies inside the frontier's first step, where only a cap can use it.
        return replace(point, threshold=0.0, cap=goal.spend_limit)
    return point


def _best(
    goal: Goal, frontiers: Sequence[Frontier], allowed: Sequence[Bools], *, steady: bool = False
) -> OperatingPoint:
    scores = np.concatenate([score(goal, each) for each in frontiers])
    points = [point for each in frontiers for point in each.points()]
    scores = np.where(np.concatenate(allowed), scores, np.inf)
    if not steady:
        return points[int(scores.argmin())]
    # The best scores lie on a plateau. Where a test just repays its price, noise has least say.
    paybacks = np.array([point.threshold * goal.losses.scale for point in points]).clip(1e-9, 1e9)
    tied = scores <= _AS_GOOD * scores.min()
    return points[int(np.lexsort((scores, np.abs(np.log(paybacks)).round(9), ~tied))[0])]
