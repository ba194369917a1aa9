"""The frontier of rounds. A round depends on the threshold, so each point has its own replay."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from workup.fitting import defaults
from workup.fitting.budgets import Budget, budget_of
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
        if add(threshold) > goal.spend_limit and budget.target() is not None:
            break
    caps: list[Frontier] = []
    if (target := budget.target(_joined(points))) is not None:
        caps = [scored(replace(point, cap=target))]
    if caps or not landmarks:
        for _ in range(defaults.ROUND_BISECTIONS):
            if (between := _between(_joined(points), budget, target)) is not None:
                add(between)
    every = _joined(points)
    return with_better_caps(every, caps) if caps else every


def _thresholds(sweep: Sweep, goal: Goal, above: float) -> list[float]:
    """Those at which one test at a time would order `ROUND_FRONTIER_TESTS`, on average."""
    singly, counts = replace(goal, rounds=None), defaults.ROUND_FRONTIER_TESTS
    pilot = sweep.pilot(singly, THOROUGH, 2 * int(max(counts)) + len(goal.rules.required))
    rates = -np.sort(-pilot.rate[np.isfinite(pilot.rate)])
    places = (np.multiply(counts, len(pilot))).astype(int).clip(max=len(rates) - 1)
    found = np.unique(0.9 * rates[places]) if len(rates) else rates
    return [float(threshold) for threshold in found[::-1] if threshold > 1.2 * above]


def _joined(points: dict[float, Frontier]) -> Frontier:
    return Frontier.joined([points[threshold] for threshold in sorted(points, reverse=True)])


def _between(frontier: Frontier, budget: Budget, target: float | None) -> float | None:
    """A lower threshold if some of the `target` is left; without one, one that may save money."""
    thresholds, spend = frontier.threshold, frontier.spend
    if target is None:
        place = int(np.argmax(thresholds == budget.pick([frontier]).threshold)) - 1
    else:
        place = int(np.flatnonzero(spend <= target * (1 + 1e-9)).max(initial=0))
        if spend[place] * defaults.SPEND_STEP >= target:
            return None
    if place < 0 or len(thresholds) == 1:
        return None
    above, below = np.append(thresholds, thresholds[-1] / 25)[place : place + 2]
    return float(2 * below if above == np.inf else np.sqrt(above * below))
