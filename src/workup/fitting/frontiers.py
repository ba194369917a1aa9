"""Draw the frontiers that a budget needs, and keep lookahead only where it wins out of fold."""

import numpy as np

from workup._utils.arrays import Floats
from workup.diagnosis.calibrator import Calibrator
from workup.fitting import defaults
from workup.fitting.budgets import budget_of
from workup.fitting.sweep import Sweep
from workup.planners.gain_estimator import GainEstimator
from workup.planners.lookahead import KEY_ADVANTAGE, Lookahead
from workup.planners.uncertainty import Gain
from workup.policy.frontier import Frontier, OperatingPoint
from workup.policy.goal import Goal
from workup.policy.trajectories import Trajectories
from workup.problem.losses import Losses


def draw_frontiers(sweep: Sweep, calibrators: list[Calibrator], goal: Goal) -> tuple[Frontier, ...]:
    """The first is the one for any budget; the others are rivals at a price for errors."""
    budget = budget_of(goal)

    def draw(planner: str, gain: Gain) -> Frontier:
        thorough = OperatingPoint(planner, gain, 0.0, budget.break_even(planner, gain))
        replays = sweep.replays(goal, thorough)
        pairs = zip(replays.held_out, calibrators, strict=True)
        reported = [replay.reported(calibrator, goal.losses) for replay, calibrator in pairs]
        return _frontier(replays.point, goal.losses, Trajectories.joined(reported), replays.own)

    if goal.planner != "auto":
        return tuple(draw(goal.planner, gain) for gain in budget.gains)
    greedy = tuple(draw("greedy", gain) for gain in budget.gains)
    gain_estimator = GainEstimator(sweep.beliefs[0], goal.rules, goal.losses, "entropy")
    if (advantage := Lookahead(gain_estimator).advantages.max()) <= KEY_ADVANTAGE:
        return greedy
    ahead = draw("lookahead", "entropy")
    # Where greedy ordering is blind, its folds can only have kept up by luck.
    blind = advantage > defaults.BLIND_ADVANTAGE
    if budget.prefers(ahead, greedy[0], (-1 if blind else 1) * defaults.RIVAL_MARGIN):
        return (ahead,) if blind else (ahead, *greedy)
    return greedy


def _frontier(
    last: OperatingPoint, losses: Losses, held_out: Trajectories, own: Trajectories
) -> Frontier:
    """The trajectories were made at `last`, and every earlier stop is read from them."""
    truth, weights = held_out.truth, losses.case_weights(held_out.truth)
    diagnosis, referred = losses.diagnose(held_out.watched)
    right = diagnosis == truth[:, None]
    loss = losses.incurred(truth[:, None], diagnosis, referred) / losses.scale
    expected = losses.expected(held_out.watched) / losses.scale
    own_weights = losses.case_weights(own.truth)
    points = []
    for threshold in _thresholds(held_out, last.threshold):
        stops = held_out.stops(threshold)
        own_cost, own_se = _mean_and_se(own.at(own.spent, own.stops(threshold)), own_weights)
        points.append(
            (
                threshold,
                np.mean(weights * held_out.at(held_out.spent, stops)),
                np.mean(weights * stops),
                *_mean_and_se(held_out.at(right, stops), weights),
                np.mean(weights * held_out.at(referred, stops)),
                *_mean_and_se(held_out.at(loss, stops), weights),
                np.mean(weights * held_out.at(expected, stops)),
                own_cost - own_se,
            )
        )
    return Frontier(last.planner, last.gain, last.break_even, *np.array(points).T.copy())


def _mean_and_se(values: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(np.mean(weights * values))
    return mean, float(np.sqrt(np.sum((weights * (values - mean)) ** 2)) / len(values))


def _thresholds(trajectories: Trajectories, lowest: float) -> Floats:
    """From ordering nothing down to `lowest`, in even steps of the spend's logarithm."""
    taken = np.isfinite(trajectories.rate[:, :-1])
    if not taken.any():
        return np.array([lowest])
    rates, step = np.unique(-trajectories.rate[:, :-1][taken], return_inverse=True)
    spend = np.cumsum(np.bincount(step, np.diff(trajectories.spent)[taken]))
    n_points = np.log(defaults.SPEND_RANGE) / np.log(defaults.SPEND_STEP)
    targets = spend[-1] / defaults.SPEND_STEP ** np.arange(n_points)
    last = np.unique(np.searchsorted(spend[:-1], targets, side="right")) - 1
    last = last[last >= 0]
    # Midway between two rates, a threshold is safe from rounding on either side.
    return np.array([np.inf, *np.sqrt(rates[last] * rates[last + 1]), lowest])
