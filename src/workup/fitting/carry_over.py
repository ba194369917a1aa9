"""What a stored model can say about a new goal without its training cases."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workup.errors import InputError
from workup.fitting import selector
from workup.fitting.selector import Aim
from workup.fitting.sweep import is_far_enough
from workup.policy.frontier import THOROUGH, Frontier, OperatingPoint
from workup.policy.goal import Goal

_SMALL_CHANGE = 1.5  # a factor on the losses, within which a stopping rule is carried over
_NEARLY_AS_GOOD = 1.03  # a ratio of spend + errors
_BUDGET_USED = 0.9


def carried_over(
    goal: Goal, old: Goal, point: OperatingPoint, frontiers: Sequence[Frontier]
) -> tuple[OperatingPoint, tuple[Frontier, ...]]:
    """The point for `goal`, and the frontiers that still hold, from those for the `old` goal."""
    frontiers = [each for each in frontiers if goal.planner in ("auto", each.planner)]
    if not frontiers or (rate := goal.frontier_rate(old)) is None:
        planner = point.planner if goal.planner == "auto" else goal.planner
        return _without_a_frontier(goal, old, replace(point, planner=planner)), ()
    frontiers = tuple(each.converted(rate) for each in frontiers)
    selector.check_budget_covers_needs(goal, frontiers)
    point, budget = selector.select(goal, frontiers), selector.budget_to_meet(goal, frontiers)
    if budget is not None:
        _check_budget_is_used(goal, frontiers[0], math.isclose(budget, rate * old.spend_limit))
    elif Aim.of(goal) is Aim.LEAST_TOTAL:
        _check_total_is_least(goal, frontiers)
    elif goal.rounds and Aim.of(goal) is Aim.GOOD_ENOUGH and Aim.of(old) is not Aim.GOOD_ENOUGH:
        raise _ends_too_soon(frontiers[0])  # it was drawn only as far as the old goal needed
    return point, frontiers


def _without_a_frontier(goal: Goal, old: Goal, point: OperatingPoint) -> OperatingPoint:
    aim, same_rounds = Aim.of(goal), goal.rounds == old.rounds
    if aim is Aim.USE_CAP:
        return selector.to_the_end(goal, replace(point, gain=THOROUGH.gain))
    if aim is Aim.of(old) is Aim.GOOD_ENOUGH and same_rounds and goal.task.menu == old.task.menu:
        return point
    is_near = aim is Aim.of(old) is Aim.LEAST_TOTAL and goal.is_near(old, _SMALL_CHANGE)
    if not is_near or goal.budget_can_bind:
        raise asking_for_cases(
            "The model's saved trade-off curve between spend and accuracy does not apply to these "
            "settings."
        )
    rate = 1 / goal.losses.scale
    if not same_rounds or old.mean_cost is not None:
        # Its threshold served other rounds, or a budget. Now a test must just repay its price.
        return OperatingPoint(point.planner, THOROUGH.gain, rate, rate, keeps_room=True)
    point = point.converted(goal.losses.scale / old.losses.scale)  # the same payback as before
    same_cap = goal.rules.max_cost == old.rules.max_cost
    return point if same_cap else replace(point, break_even=rate, keeps_room=True)


def _check_budget_is_used(goal: Goal, frontier: Frontier, drawn_for_it: bool) -> None:
    """Some may be left because a test is bought whole, but not for want of a point."""
    within = selector.within_budget(goal, frontier)
    if frontier.spend[within].max(initial=0) >= _BUDGET_USED * goal.spend_limit:
        return
    if within.all() and frontier.uncapped.threshold[-1] > 0:
        raise _ends_too_soon(frontier)
    if not within.all() and goal.rounds is not None and not drawn_for_it:
        raise asking_for_cases(
            "A model that orders in rounds is prepared for only a few budgets, and none of them is "
            f"near {goal.spend_limit:g} a case."
        )


def _check_total_is_least(goal: Goal, frontiers: Sequence[Frontier]) -> None:
    first = frontiers[0].uncapped
    end = first.point(-1)
    paybacks = (first.threshold * goal.losses.scale).round(9)
    if (
        goal.rounds
        and not ((paybacks >= 1 / _SMALL_CHANGE) & (paybacks <= 2 * _SMALL_CHANGE)).any()
    ):
        raise asking_for_cases(
            "The model's saved trade-off curve between spend and accuracy has no point near this "
            "error cost."
        )
    far_enough = paybacks[-1] <= 1 if goal.rounds else is_far_enough(goal, end.threshold, 0)
    if not far_enough and selector.select(goal, [first]) == end:
        raise _ends_too_soon(first)
    barred, every = (
        [selector.allows_waste(goal, each) for each in frontiers],
        Frontier.joined(frontiers),
    )
    scores = selector.score(goal, every)
    allowed = scores[~np.concatenate(barred)].min(initial=np.inf)
    if all(map(np.any, barred)) and allowed > _NEARLY_AS_GOOD * scores.min():
        raise asking_for_cases(
            "The model's saved trade-off curve uses tests that are not worth their price at this "
            "error cost."
        )


def _ends_too_soon(frontier: Frontier) -> InputError:
    return asking_for_cases(
        f"The model's saved trade-off curve ends at a mean spend of {frontier.mean_cost[-1]:.4g}, "
        "and these settings may call for more."
    )


def asking_for_cases(cause: str) -> InputError:
    return InputError(
        f"{cause} Give retarget the training cases (CASES and --target on the command line), so "
        "that it can choose again when to stop testing."
    )
