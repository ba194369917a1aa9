"""Draw the frontiers that a goal needs, and keep lookahead only where it wins out of fold."""

import numpy as np

from workup.beliefs.protocol import Belief
from workup.cascade.correction import Correction
from workup.cascade.frontier import Curve
from workup.cascade.goal import Goal
from workup.cascade.policy import Plan
from workup.cascade.sweep import Sweep
from workup.cascade.tracks import Tracks
from workup.planners.gains import Gain
from workup.planners.lookahead import Lookahead
from workup.planners.outlook import Outlook


def draw_curves(sweep: Sweep, corrections: list[Correction], goal: Goal) -> tuple[Curve, ...]:
    """The first curve is the one for a budget; any others are rivals at a price for errors."""

    def draw(planner: str, gain: Gain) -> Curve:
        walks = sweep.walks(goal, Plan(planner, gain, 0.0, goal.break_even(planner, gain)))
        pairs = zip(walks.held_out, corrections, strict=True)
        held_out = Tracks.join(
            [walk.reported(correction, goal.losses) for walk, correction in pairs]
        )
        return Curve.draw(walks.plan, goal.losses, held_out, walks.own)

    gains: tuple[Gain, ...] = ("entropy", "risk") if goal.minimises_total else ("entropy",)
    curves = tuple(
        draw("greedy" if goal.planner == "auto" else goal.planner, gain) for gain in gains
    )
    if goal.planner != "auto" or not undervalues_tests(sweep.beliefs[0], goal):
        return curves
    ahead = draw("lookahead", "entropy")
    if _is_better(ahead, curves[0], goal):
        return ahead, *curves
    return (*curves, ahead) if goal.minimises_total else curves


def undervalues_tests(belief: Belief, goal: Goal) -> bool:
    """Whether the belief itself expects anything of lookahead."""
    return bool(Lookahead(Outlook(belief, goal.catalogue, goal.losses, "entropy")).unlockers)


def _is_better(curve: Curve, rival: Curve, goal: Goal) -> bool:
    """Whether it loses less, by half a standard error, over the spends that matter."""
    end = min(curve.mean_cost[-1], rival.mean_cost[-1])
    spends = np.linspace(0, end, 50)[1:]
    if goal.orders_freely:
        return bool(curve.loss[-1] + curve.loss_se[-1] / 2 < rival.loss[-1])
    ours, theirs = (np.interp(spends, c.mean_cost, c.loss).mean() for c in (curve, rival))
    return bool(ours + np.interp(spends, curve.mean_cost, curve.loss_se).mean() / 2 < theirs)
