"""Replay the folds, as far as the frontier should reach."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from workup._utils import parallel
from workup.beliefs.pool import pooled
from workup.beliefs.protocol import Belief
from workup.data.binning import MANY_COLUMNS, MISSING
from workup.diagnosis.boosting import BoostedTrees
from workup.diagnosis.calibrator import Calibrator, ClassEvidence
from workup.fitting.crossfit import Fold, held_out_samples
from workup.fitting.selector import Aim
from workup.planners.ranking import STOP
from workup.policy.frontier import OperatingPoint
from workup.policy.goal import Goal
from workup.policy.planned import planned_policy
from workup.policy.trajectories import Trajectories, follow
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules
from workup.problem.task import Cases

# Unless the goal calls for more, a frontier ends at this mean number of tests.
FRONTIER_MEAN_TESTS, _FRONTIER_MEAN_TESTS_IF_MANY_COLUMNS = 12, 8
_PILOT_CASES = 40  # enough to find that end roughly
# It runs on past the likely point: to this multiple of a mean budget, or to tests that repay this
# share of their price.
_BUDGET_OVERSHOOT, _MIN_PAYBACK = 1.5, 0.25
# Held-out cases are replayed up to this many steps in all, which bounds the time of a fit.
_MAX_FRONTIER_STEPS, _MIN_FRONTIER_CASES = 17_000, 1200
_CASES_FOR_ROUNDS = 500  # each point of their frontier is a replay of its own
# On so many of its own cases, the final belief's spend is checked against that of the folds.
_OWN_CASES, _OWN_CASES_IF_MANY_COLUMNS = 450, 150


@dataclass(frozen=True)
class HeldOutReplay:
    """Some cases under one belief, whose own probabilities are what was watched."""

    cases: Cases
    trajectories: Trajectories
    belief: Belief
    rules: OrderingRules

    @cached_property
    def evidence(self) -> Callable[[BoostedTrees | None], ClassEvidence]:
        """With or without trees: a row for each step in `trajectories.reached`."""
        return cache(self._gather)

    def _gather(self, trees: BoostedTrees | None) -> ClassEvidence:
        rounds, binning = self.trajectories.rounds, self.belief.binning
        revealed_at = np.where(self.rules.start().tried, 0, np.full((len(rounds), 1), np.inf))
        for number in range(rounds.shape[1], 0, -1):
            for slot in range(rounds.shape[2]):
                test = rounds[:, number - 1, slot]
                shown = self.rules.reveals[test] & (test != STOP)[:, None] & (revealed_at > 0)
                revealed_at[shown] = number
        case, step = np.nonzero(self.trajectories.reached)
        levels = binning.table_levels(self.cases.values)[case]
        levels[revealed_at.astype(np.float32)[case] > step[:, None]] = MISSING
        return ClassEvidence.of(self.trajectories.watched[case, step], levels, binning, trees)

    def reported(self, calibrator: Calibrator, losses: Losses) -> Trajectories:
        """The trajectories with the probabilities that a user would see."""
        probs = losses.in_use(calibrator.probs(self.evidence(calibrator.trees)))
        reached = self.trajectories.reached
        return replace(
            self.trajectories, watched=probs[np.cumsum(reached).reshape(reached.shape) - 1]
        )


@dataclass(frozen=True)
class FoldReplays:
    """One operating point, replayed on every fold."""

    goal: Goal
    point: OperatingPoint
    own: Trajectories  # of the final belief on its own cases: they tell its spend, not its accuracy
    held_out: list[HeldOutReplay]


class Sweep:
    def __init__(
        self,
        belief: Belief,
        weights: Mapping[str, float],
        folds: list[Fold],
        cases: Cases,
        n_jobs: int | None,
    ) -> None:
        self.beliefs = [belief, *(pooled(fold.members, weights) for fold in folds)]
        self.folds, self.n_jobs = folds, n_jobs
        self._seed = folds[0].training.settings.seed
        wide = len(belief.binning) > MANY_COLUMNS
        n_own = _OWN_CASES_IF_MANY_COLUMNS if wide else _OWN_CASES
        self._own_cases = cases.sample(n_own, self._seed)
        self._mean_tests = _FRONTIER_MEAN_TESTS_IF_MANY_COLUMNS if wide else FRONTIER_MEAN_TESTS
        self._done: list[FoldReplays] = []

    def replays(self, goal: Goal, point: OperatingPoint) -> FoldReplays:
        for done in self._done:
            if goal.frontier_rate(done.goal) == 1 and replace(done.point, threshold=0) == point:
                spend = np.mean(
                    [replay.trajectories.spent[:, -1].mean() for replay in done.held_out]
                )
                end = done.point.threshold
                if end == 0 or is_far_enough(goal, end, float(spend)):
                    return done
        point, mean_tests = self._reach(goal, point)
        n_cases = max(_MIN_FRONTIER_CASES, int(_MAX_FRONTIER_STEPS / (1 + mean_tests)))
        if point.cap < np.inf and self._done:  # on the same cases as the thresholds that it rivals
            n_cases = sum(len(replay.cases) for replay in self._done[-1].held_out)
        self._done.append(self._replayed(goal, point, self._own_cases, n_cases))
        return self._done[-1]

    def replays_as_is(self, goal: Goal, point: OperatingPoint) -> FoldReplays:
        """At this one point, on fewer cases: in rounds, each threshold needs replays of its own."""
        n_own = _OWN_CASES if goal.mean_cost is not None else _PILOT_CASES
        own = self._own_cases.sample(n_own, self._seed)
        return self._replayed(goal, point, own, _CASES_FOR_ROUNDS)

    def pilot(self, goal: Goal, point: OperatingPoint, max_tests: int) -> Trajectories:
        """A few held-out cases."""
        cases = self.folds[0].held_out.sample(_PILOT_CASES, self._seed)
        return _follow(goal, point, self.beliefs[1], cases, max_tests)

    def _replayed(self, goal: Goal, point: OperatingPoint, own: Cases, n_cases: int) -> FoldReplays:
        samples = [own, *held_out_samples(self.folds, n_cases)]
        jobs = [(goal, point, *pair) for pair in zip(self.beliefs, samples, strict=True)]
        trajectories = parallel.run(_follow, jobs, self.n_jobs, "Trying each level of spend")
        held_out = [
            HeldOutReplay(cases, path, belief, goal.rules)
            for cases, path, belief in zip(samples, trajectories, self.beliefs, strict=True)
        ]
        return FoldReplays(goal, point, trajectories[0], held_out[1:])

    def _reach(self, goal: Goal, point: OperatingPoint) -> tuple[OperatingPoint, float]:
        """The lowest threshold worth replaying, and its mean number of tests, from a few cases."""
        prices = goal.rules.tariff.cost[~goal.rules.intake]
        n_tests = min(len(prices), point.cap / prices.min(initial=1e300).clip(1e-9))
        if n_tests <= self._mean_tests:
            return point, n_tests
        budget = goal.spend_limit if Aim.of(goal) is Aim.USE_BUDGET else 0
        most = 4 * max(self._mean_tests, budget / max(prices.min(), 1e-9))
        pilot = self.pilot(goal, point, int(most))
        taken = pilot.tests != STOP
        order = np.argsort(-pilot.rate[:, :-1][taken], kind="stable")
        rates = pilot.rate[:, :-1][taken][order]
        spends = np.cumsum(np.diff(pilot.spent)[taken][order]) / len(pilot)
        for count in range(self._mean_tests * len(pilot), len(rates)):
            if rates[count] < np.inf and is_far_enough(goal, rates[count], spends[count]):
                return replace(point, threshold=float(rates[count])), count / len(pilot)
        return point, len(rates) / len(pilot)


def is_far_enough(goal: Goal, threshold: float, spend: float) -> bool:
    """Whether a frontier that ends at this threshold and mean spend is past the goal's point."""
    if Aim.of(goal) is Aim.LEAST_TOTAL:
        return threshold * goal.losses.scale < _MIN_PAYBACK
    return Aim.of(goal) is not Aim.USE_BUDGET or spend >= _BUDGET_OVERSHOOT * goal.spend_limit


def _follow(
    goal: Goal, point: OperatingPoint, belief: Belief, cases: Cases, most: int | None = None
) -> Trajectories:
    policy = planned_policy(belief, goal.rules, goal.losses, point)
    return follow(policy, cases, belief.class_probs, most)
