"""Replay the folds far enough to draw the frontier."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workup import parallel
from workup.beliefs.pool import pooled
from workup.beliefs.protocol import Belief
from workup.cascade.crossfit import Fold, held_out_samples
from workup.cascade.frontier import Curve
from workup.cascade.goal import Goal
from workup.cascade.policy import Plan, PlannedPolicy
from workup.cascade.tracks import Tracks, follow
from workup.planners.gains import Gain
from workup.problem.task import Cases

# Unless the goal calls for more, the frontier ends where the average case has had this many tests.
_MEAN_TESTS = 16
_PILOT_CASES = 48
_MAX_STEPS_IN_ALL = 30_000
_LEAST_CASES = 1500
_OWN_CASES = 300


class Sweep:
    def __init__(
        self,
        belief: Belief,
        weights: Mapping[str, float],
        folds: list[Fold],
        cases: Cases,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        self.beliefs = [belief, *(pooled(fold.members, weights) for fold in folds)]
        self.folds, self.seed, self.n_jobs = folds, seed, n_jobs
        self.own_cases = cases.sample(_OWN_CASES, seed)

    def curves(self, goal: Goal) -> tuple[Curve, ...]:
        gains: tuple[Gain, ...] = ("entropy", "risk") if goal.minimises_total else ("entropy",)
        return tuple(self.curve(goal, Plan("greedy", gain, 0.0)) for gain in gains)

    def curve(self, goal: Goal, plan: Plan) -> Curve:
        plan, mean_tests = self._reach(goal, plan)
        n_cases = max(_LEAST_CASES, int(_MAX_STEPS_IN_ALL / (1 + mean_tests)))
        samples = [self.own_cases, *held_out_samples(self.folds, n_cases, self.seed)]
        jobs = [
            (PlannedPolicy(belief, goal.catalogue, goal.losses, plan), cases)
            for belief, cases in zip(self.beliefs, samples, strict=True)
        ]
        own, *held_out = parallel.run(follow, jobs, self.n_jobs, "Drawing the frontier")
        return Curve.draw(plan, goal.losses, Tracks.join(held_out), own)

    def _reach(self, goal: Goal, plan: Plan) -> tuple[Plan, float]:
        """The lowest threshold worth replaying, and its mean number of tests, from a few cases."""
        n_tests = int((~goal.catalogue.intake).sum())
        if n_tests <= _MEAN_TESTS:
            return plan, n_tests
        cheapest = max(goal.catalogue.cost[~goal.catalogue.intake].min(), 1e-9)
        budget = 1.5 * (goal.mean_cost or 0)
        policy = PlannedPolicy(self.beliefs[1], goal.catalogue, goal.losses, plan)
        cases = self.folds[0].held_out.sample(_PILOT_CASES, self.seed)
        pilot = follow(policy, cases, max_tests=int(4 * max(_MEAN_TESTS, budget / cheapest)))
        taken = pilot.rate[:, :-1] > -np.inf
        order = np.argsort(-pilot.rate[:, :-1][taken], kind="stable")
        rates = pilot.rate[:, :-1][taken][order]
        enough = np.arange(len(rates)) >= _MEAN_TESTS * len(cases)
        enough &= np.cumsum(np.diff(pilot.spent)[taken][order]) >= budget * len(cases)
        enough &= np.isfinite(rates)
        if goal.minimises_total:
            enough &= rates * goal.losses.scale < 0.25  # far from paying for itself
        if not enough.any():
            return plan, len(rates) / len(cases)
        return replace(plan, threshold=float(rates[enough.argmax()])), enough.argmax() / len(cases)
