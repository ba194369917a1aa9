"""The figures of every operating point that can be read from one replay of the folds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workup._utils.arrays import Array, Floats, Ints
from workup.fitting.selector import smoothed_loss
from workup.planners.ranking import STOP
from workup.policy.development import shares_by_class
from workup.policy.frontier import Frontier, OperatingPoint
from workup.policy.goal import Goal
from workup.policy.replay import Paths
from workup.policy.trajectories import Trajectories
from workup.problem.pricing import MONEY_DECIMALS

# Neighbouring points differ by this factor in spend, so little budget is unused. The first may
# spend this share of the lowest price.
SPEND_STEP, _MIN_SPEND_SHARE = 1.025, 0.02
_TOP_OF_A_GAP = 0.7  # of the rate above it, for a threshold in a wide gap between rates
_MAX_DISAGREEMENT = 0.35  # between the folds' spend and the final model's, as a share of the higher


class Scoreboard:
    """The trajectories were made at `last`, and every earlier stop is read from them."""

    def __init__(
        self,
        last: OperatingPoint,
        goal: Goal,
        held_out: Trajectories,
        own: Trajectories,
        patients: Ints,
    ) -> None:
        """`patients` is (classes,): how many the held-out cases belong to."""
        self.patients = patients
        self._last, self._held_out, self._own = last, held_out, own
        self._in_rounds = goal.rounds is not None
        truth, losses = held_out.truth[:, None], goal.losses
        by_round = (held_out.rounds != STOP).sum(axis=2), goal.rules.waits(held_out.rounds)
        self._n_tests, self._wait = (np.pad(a.cumsum(axis=1), ((0, 0), (1, 0))) for a in by_round)
        diagnosis, self._referred = losses.diagnose(held_out.watched, held_out.needs)
        self._right = diagnosis == truth
        self._found = self._right & ~self._referred
        self._loss = losses.incurred(truth, diagnosis, self._referred) / losses.scale
        own_risk = np.take_along_axis(losses.risks(held_out.watched), diagnosis[..., None], -1)
        expected = np.where(self._referred, losses.refer_cost or 0.0, own_risk[..., 0])
        self._expected = expected / losses.scale
        self._weights, self._own_weights = (losses.case_weights(t.truth) for t in (held_out, own))

    def by_threshold(self) -> Frontier:
        thresholds = _thresholds(self._held_out, self._last.threshold)
        every = self._frontier(thresholds)
        # Near a threshold at which the first order changes, the folds do not speak for the model.
        alike = np.abs(every.mean_cost - every.own_cost) <= _MAX_DISAGREEMENT * every.spend
        alike[[0, -1]] = True
        return every.take(np.flatnonzero(alike).tolist())

    def at_the_end(self) -> Frontier:
        return self.at(self._last.threshold)

    def at(self, threshold: float) -> Frontier:
        return self._frontier([threshold])

    def holds(self, point: OperatingPoint) -> bool:
        """Whether that point can be read from these trajectories."""
        earlier = point.threshold > self._last.threshold and not self._in_rounds
        return self._last == (replace(point, threshold=self._last.threshold) if earlier else point)

    def paths_at(self, threshold: float) -> tuple[Ints, Paths]:
        """The held-out cases' classes, and what was done to them."""
        held_out, stops = self._held_out, self._held_out.stops(threshold)
        taken = np.arange(held_out.rounds.shape[1])[:, None] < stops[:, None, None]
        by_step = held_out.spent, held_out.watched, held_out.needs
        spent, probs, needs = (held_out.at(steps, stops) for steps in by_step)
        rounds = np.where(taken, held_out.rounds, STOP)
        return held_out.truth, Paths(rounds, spent, probs, needs, [])

    def _frontier(self, thresholds: Iterable[float]) -> Frontier:
        last = self._last
        rows = [(threshold, last.cap, *self._figures(threshold)) for threshold in thresholds]
        columns: list[Any] = [np.array(column) for column in zip(*rows, strict=True)]
        return Frontier(last.planner, last.gain, last.break_even, last.keeps_room, *columns)

    def _figures(self, threshold: float) -> tuple[Any, ...]:
        held_out, own, weights = self._held_out, self._own, self._weights
        stops = held_out.stops(threshold)

        def mean_and_se(steps: Array) -> tuple[float, float]:
            values = held_out.at(steps, stops)
            mean = float(np.mean(weights * values))
            return mean, float(np.linalg.norm(weights * (values - mean)) / len(values))

        return (
            np.mean(weights * held_out.at(held_out.spent, stops)),
            np.mean(weights * held_out.at(self._n_tests, stops)),
            *mean_and_se(self._right),
            np.mean(weights * held_out.at(self._referred, stops)),
            *mean_and_se(self._loss),
            np.mean(weights * held_out.at(self._expected, stops)),
            np.mean(self._own_weights * own.at(own.spent, own.stops(threshold))),
            np.mean(weights * stops),
            np.mean(weights * held_out.at(self._wait, stops)),
            shares_by_class(held_out.at(self._found, stops), held_out.truth, len(self.patients)),
            self.patients,
        )


def with_better_caps(by_threshold: Frontier, capped: Sequence[Frontier]) -> Frontier:
    """The frontier, with each capped point that beats the last point which spends no more."""
    every = Frontier.joined([by_threshold, *capped])
    has_cap, loss = np.arange(len(every.cap)) >= len(by_threshold.cap), smoothed_loss(every)
    kept: list[int] = []
    for index in np.lexsort((loss, has_cap, every.spend.round(MONEY_DECIMALS))).tolist():
        if not has_cap[index] or (kept and loss[index] < loss[kept[-1]]):
            kept.append(index)
    return every.take(sorted(kept, key=lambda index: (every.mean_cost[index], index)))


def _thresholds(trajectories: Trajectories, lowest: float) -> Floats:
    """From ordering nothing down to `lowest`, in even steps of the spend's logarithm."""
    taken = np.isfinite(trajectories.rate[:, :-1])
    if not taken.any():
        return np.array([lowest])
    prices = np.diff(trajectories.spent)[taken]
    rates, step = np.unique(-trajectories.rate[:, :-1][taken], return_inverse=True)
    spend = np.cumsum(np.bincount(step, prices))
    least = _MIN_SPEND_SHARE * len(trajectories) * prices[prices > 0].min(initial=np.inf)
    n_points = np.log(max(spend[-1] / least, 1)) / np.log(SPEND_STEP)
    targets = spend[-1] / SPEND_STEP ** np.arange(n_points)
    last = np.unique(np.searchsorted(spend[:-1], targets, side="right")) - 1
    gaps = np.flatnonzero(rates[1:] / rates[:-1] < _TOP_OF_A_GAP**2)
    last = np.unique([*last[last >= 0], *gaps, len(rates) - 1])
    above, below = -rates[last], np.append(-rates[1:], lowest)[last]
    # Midway between two rates, a threshold is safe from rounding on either side. Across a wide gap
    # there is also one near the top, which keeps out the poor tests below.
    middle, top = np.sqrt(above * below), _TOP_OF_A_GAP * above
    return np.unique([np.inf, *middle[:-1], *top[top > middle], lowest])[::-1]
