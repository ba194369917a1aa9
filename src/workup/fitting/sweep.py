"""Replay the folds, as far as the frontier should reach."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from workup._utils import parallel
from workup.beliefs.pool import pooled
from workup.beliefs.protocol import Belief
from workup.data.binning import GAP, Binning
from workup.diagnosis.boosting import BoostedTrees
from workup.diagnosis.calibrator import Calibrator, ClassEvidence
from workup.fitting.crossfit import Fold, held_out_samples
from workup.planners.ranking import STOP
from workup.policy.goal import Goal
from workup.policy.protocol import OperatingPoint, PlannedPolicy
from workup.policy.trajectories import Trajectories, follow
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules
from workup.problem.task import Cases

# Unless the goal calls for more, the frontier ends where the average case has had this many tests.
_MEAN_TESTS = 12
_PILOT_CASES = 40
_MAX_STEPS_IN_ALL = 17_000
_MIN_CASES = 1200
_OWN_CASES = 200


@dataclass(frozen=True)
class HeldOutReplay:
    """Some cases under one belief, whose own probabilities are what the tracks watched."""

    cases: Cases
    tracks: Trajectories
    grid: Binning
    rules: OrderingRules
    _evidence: dict[BoostedTrees | None, ClassEvidence] = field(default_factory=dict)

    def evidence(self, trees: BoostedTrees | None) -> ClassEvidence:
        """A row for each step in `tracks.reached`."""
        if trees not in self._evidence:
            self._evidence[trees] = self._gather(trees)
        return self._evidence[trees]

    def _gather(self, trees: BoostedTrees | None) -> ClassEvidence:
        tests = self.tracks.tests
        revealed_at = np.where(self.rules.start().tried, 0, np.full((len(tests), 1), np.inf))
        for step, test in reversed(list(enumerate(tests.T, start=1))):
            shown = self.rules.reveals[test] & (test != STOP)[:, None] & (revealed_at > 0)
            revealed_at[shown] = step
        case, step = np.nonzero(self.tracks.reached)
        levels = self.grid.table_levels(self.cases.values)[case]
        levels[revealed_at.astype(np.float32)[case] > step[:, None]] = GAP
        return ClassEvidence.of(self.tracks.watched[case, step], levels, self.grid, trees)

    def reported(self, correction: Calibrator, losses: Losses) -> Trajectories:
        """The tracks with the probabilities that a user would see."""
        probs = losses.in_use(correction.probs(self.evidence(correction.trees)))
        reached = self.tracks.reached
        return replace(self.tracks, watched=probs[np.cumsum(reached).reshape(reached.shape) - 1])


@dataclass(frozen=True)
class FoldReplays:
    """One plan, replayed on every fold."""

    goal: Goal
    plan: OperatingPoint
    own: (
        Trajectories  # the final belief on its own cases, which tell its spend but not its accuracy
    )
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
        self._seed = folds[0].training.recipe.seed
        self._own_cases = cases.sample(_OWN_CASES, self._seed)
        self._done: list[FoldReplays] = []

    def walks(self, goal: Goal, plan: OperatingPoint) -> FoldReplays:
        for done in self._done:
            if goal.shares_frontier_with(done.goal) and replace(done.plan, threshold=0) == plan:
                spend = np.mean([walk.tracks.spent[:, -1].mean() for walk in done.held_out])
                if _far_enough(goal, done.plan.threshold, float(spend)):
                    return done
        plan, mean_tests = self._reach(goal, plan)
        n_cases = max(_MIN_CASES, int(_MAX_STEPS_IN_ALL / (1 + mean_tests)))
        samples = [self._own_cases, *held_out_samples(self.folds, n_cases)]
        jobs = [(goal, plan, *pair) for pair in zip(self.beliefs, samples, strict=True)]
        tracks = parallel.run(_follow, jobs, self.n_jobs, "Drawing the frontier")
        held_out = [
            HeldOutReplay(cases, path, belief.grid, goal.rules)
            for cases, path, belief in zip(samples, tracks, self.beliefs, strict=True)
        ]
        self._done.append(FoldReplays(goal, plan, tracks[0], held_out[1:]))
        return self._done[-1]

    def _reach(self, goal: Goal, plan: OperatingPoint) -> tuple[OperatingPoint, float]:
        """The lowest threshold worth replaying, and its mean number of tests, from a few cases."""
        prices = goal.rules.tariff.cost[~goal.rules.intake]
        if len(prices) <= _MEAN_TESTS:
            return plan, len(prices)
        most = 4 * max(_MEAN_TESTS, (goal.mean_cost or 0) / max(prices.min(), 1e-9))
        cases = self.folds[0].held_out.sample(_PILOT_CASES, self._seed)
        pilot = _follow(goal, plan, self.beliefs[1], cases, int(most))
        taken = pilot.tests != STOP
        order = np.argsort(-pilot.rate[:, :-1][taken], kind="stable")
        rates = pilot.rate[:, :-1][taken][order]
        spends = np.cumsum(np.diff(pilot.spent)[taken][order]) / len(cases)
        for count in range(_MEAN_TESTS * len(cases), len(rates)):
            if rates[count] < np.inf and _far_enough(goal, rates[count], spends[count]):
                return replace(plan, threshold=float(rates[count])), count / len(cases)
        return plan, len(rates) / len(cases)


def _follow(
    goal: Goal, plan: OperatingPoint, belief: Belief, cases: Cases, most: int | None = None
) -> Trajectories:
    policy = PlannedPolicy(belief, goal.rules, goal.losses, plan)
    return follow(policy, cases, belief.class_probs, most)


def _far_enough(goal: Goal, threshold: float, spend: float) -> bool:
    """Whether a frontier that ends here is sure to hold the goal's point."""
    if threshold == 0 or goal.orders_freely:
        return True
    if goal.minimises_total:
        return threshold * goal.losses.scale < 0.25  # far from paying for itself
    return spend >= 1.5 * (goal.mean_cost or 0)
