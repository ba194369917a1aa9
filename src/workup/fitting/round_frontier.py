"""The frontier of rounds. A round depends on the threshold, so each point has its own replay."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from workup.fitting.points import SPEND_STEP, with_better_caps
from workup.fitting.selector import Aim, budget_to_meet, select, within_budget
from workup.fitting.sweep import Sweep
from workup.policy.frontier import THOROUGH, Frontier, OperatingPoint
from workup.policy.goal import Goal

_MEAN_TESTS = (0.5, 1.5, 3, 6, 10)  # its points, by what one test at a time would order
# At a price for errors they end with these, by how many times a test must repay its price.
_PAYBACKS = (2.8, 2, 1.4, 1, 0.7)
_BISECTIONS = 5  # further points, beside the one that a mean budget, or no goal, picks


def frontier_of_rounds(
    sweep: Sweep, goal: Goal, scored: Callable[[OperatingPoint], Frontier]
) -> Frontier:
    """`scored` gives the figures of one point."""
    point = replace(THOROUGH, planner="lookahead" if goal.planner == "auto" else goal.planner)
    aim, points = Aim.of(goal), dict[float, Frontier]()

    def with_point(threshold: float) -> Frontier:
        points[threshold] = scored(replace(point, threshold=threshold))
        return Frontier.joined([points[each] for each in sorted(points, reverse=True)])

    last = [0.0] if aim is Aim.USE_CAP else []
    if aim is Aim.LEAST_TOTAL:
        last = [payback / goal.losses.scale for payback in _PAYBACKS]
    for threshold in [np.inf, *_thresholds(sweep, goal, max(last, default=0)), *last]:
        every = with_point(threshold)
        if aim is Aim.USE_BUDGET and every.spend[-1] > goal.spend_limit:
            break
    budget = budget_to_meet(goal, [every])
    for _ in range(_BISECTIONS if budget is not None or not last else 0):
        if (between := _between(goal, every, budget)) is not None:
            every = with_point(between)
    return (
        every if budget is None else with_better_caps(every, [scored(replace(point, cap=budget))])
    )


def _thresholds(sweep: Sweep, goal: Goal, above: float) -> list[float]:
    plain = replace(THOROUGH, planner="reflex") if goal.planner == "reflex" else THOROUGH
    pilot = sweep.pilot(
        replace(goal, rounds=None), plain, 2 * int(max(_MEAN_TESTS)) + len(goal.rules.required)
    )
    rates = -np.sort(-pilot.rate[np.isfinite(pilot.rate)])
    places = (np.multiply(_MEAN_TESTS, len(pilot))).astype(int).clip(max=len(rates) - 1)
    found = np.unique(0.9 * rates[places]) if len(rates) else rates
    return [float(threshold) for threshold in found[::-1] if threshold > 1.2 * above]


def _between(goal: Goal, frontier: Frontier, budget: float | None) -> float | None:
    """A lower threshold if some of the `budget` is left; without one, one that may save money."""
    thresholds = frontier.threshold
    if budget is None:
        place = frontier.points().index(select(goal, [frontier])) - 1
    else:
        place = int(np.flatnonzero(within_budget(goal, frontier)).max(initial=0))
        if frontier.spend[place] * SPEND_STEP >= budget:
            return None
    if place < 0 or len(thresholds) == 1:
        return None
    above, below = np.append(thresholds, thresholds[-1] / 25)[place : place + 2]
    return float(2 * below if above == np.inf else np.sqrt(above * below))
