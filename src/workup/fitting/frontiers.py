"""Draw the frontiers that a goal needs, and keep lookahead only where it wins out of fold."""

import numpy as np

from workup.diagnosis.calibrator import Calibrator
from workup.fitting.sweep import Sweep
from workup.planners.gain_estimator import GainEstimator
from workup.planners.lookahead import KEY_ADVANTAGE, Lookahead
from workup.planners.uncertainty import Gain
from workup.policy.frontier import Frontier
from workup.policy.goal import Goal
from workup.policy.protocol import OperatingPoint
from workup.policy.trajectories import Trajectories

# A plan that beats every single test by this factor is one that greedy ordering cannot see.
_BLIND = 10


def draw_frontiers(sweep: Sweep, corrections: list[Calibrator], goal: Goal) -> tuple[Frontier, ...]:
    """The first curve is the one for a budget; any others are rivals at a price for errors."""

    def draw(planner: str, gain: Gain) -> Frontier:
        walks = sweep.walks(
            goal, OperatingPoint(planner, gain, 0.0, goal.break_even(planner, gain))
        )
        pairs = zip(walks.held_out, corrections, strict=True)
        held_out = Trajectories.join(
            [walk.reported(correction, goal.losses) for walk, correction in pairs]
        )
        return Frontier.draw(walks.plan, goal.losses, held_out, walks.own)

    gains: tuple[Gain, ...] = ("entropy", "risk") if goal.minimises_total else ("entropy",)
    curves = tuple(
        draw("greedy" if goal.planner == "auto" else goal.planner, gain) for gain in gains
    )
    if goal.planner != "auto":
        return curves
    gain_estimator = GainEstimator(sweep.beliefs[0], goal.rules, goal.losses, "entropy")
    if (advantage := Lookahead(gain_estimator).advantages.max()) <= KEY_ADVANTAGE:
        return curves
    ahead = draw("lookahead", "entropy")
    # Where greedy ordering is blind, its folds can only have kept up by luck.
    margin = -0.5 if advantage > _BLIND else 0.5
    if _is_better(ahead, curves[0], goal, margin):
        return (ahead,) if advantage > _BLIND else (ahead, *curves)
    return curves


def _is_better(curve: Frontier, rival: Frontier, goal: Goal, margin: float) -> bool:
    """Whether it loses less, by `margin` standard errors, over the spends that matter."""
    if goal.orders_freely:
        return bool(curve.loss[-1] + margin * curve.loss_se[-1] <= rival.loss[-1] + 1e-12)
    spends = np.linspace(0, max(curve.mean_cost[-1], rival.mean_cost[-1]), 50)[1:]
    ours, theirs = (np.interp(spends, c.mean_cost, c.loss).mean() for c in (curve, rival))
    error = np.interp(spends, curve.mean_cost, curve.loss_se).mean()
    return bool(ours + margin * error <= theirs + 1e-12)
