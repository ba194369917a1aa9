"""The frontier of rounds. A round depends on the threshold, so each point has its own replay."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from workup.fitting import defaults
from workup.fitting.budgets import budget_of
from workup.fitting.points import with_better_caps
from workup.fitting.sweep import Sweep
from workup.planners.exact_rounds import is_small
from workup.planners.gain_estimator import GainEstimator
from workup.policy.frontier import THOROUGH, Frontier, OperatingPoint
from workup.policy.goal import Goal


def frontier_of_rounds(
    sweep: Sweep, goal: Goal, scored: Callable[[OperatingPoint], Frontier]
) -> Frontier:
    """`scored` gives the figures of one point."""
    planner, budget = goal.planner, budget_of(goal)
    if planner == "auto":
        small = is_small(GainEstimator(sweep.beliefs[0], goal.rules, goal.losses, THOROUGH.gain))
        planner = "lookahead" if small else "greedy"
    point = replace(THOROUGH, planner=planner)
    points: dict[float, Frontier] = {}

    def add(threshold: float) -> float:
        points[threshold] = scored(replace(point, threshold=threshold))
        return float(points[threshold].spend[0])

    landmarks = budget.landmarks()
    for threshold in [np.inf, *_thresholds(sweep, goal, max(landmarks, default=0)), *landmarks]:
        if add(threshold) > goal.spend_limit:
            break
    caps = []
    if goal.mean_cost is not None and not landmarks:
        caps.append(scored(replace(point, cap=goal.mean_cost)))
        _close_in(points, add, goal.mean_cost)
    every = Frontier.joined([points[threshold] for threshold in sorted(points, reverse=True)])
    return with_better_caps(every, caps) if caps else every


def _thresholds(sweep: Sweep, goal: Goal, above: float) -> list[float]:
    """Those at which one test at a time would order `ROUND_FRONTIER_TESTS`, on average."""
    singly, counts = replace(goal, rounds=None), defaults.ROUND_FRONTIER_TESTS
    pilot = sweep.pilot(singly, THOROUGH, 2 * int(max(counts)) + len(goal.rules.required))
    rates = -np.sort(-pilot.rate[np.isfinite(pilot.rate)])
    places = (np.multiply(counts, len(pilot))).astype(int).clip(max=len(rates) - 1)
    found = np.unique(0.9 * rates[places]) if len(rates) else rates
    return [float(threshold) for threshold in found[::-1] if threshold > 1.2 * above]


def _close_in(points: dict[float, Frontier], add: Callable[[float], float], budget: float) -> None:
    """Add thresholds, by bisection, until one uses nearly all of a mean budget."""
    for _ in range(defaults.ROUND_BISECTIONS):
        within = min((t for t, each in points.items() if each.spend[0] <= budget), default=np.inf)
        beyond = max((t for t in points if t < within), default=within / 25)
        if beyond == np.inf or points[within].spend[0] * defaults.SPEND_STEP >= budget:
            return
        add(2 * beyond if within == np.inf else float(np.sqrt(within * beyond)))
