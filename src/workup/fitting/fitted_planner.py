"""A fitted cascade as plain data: how it is fitted, and how it is turned to a new goal."""

from dataclasses import dataclass, replace

import numpy as np

from workup._utils import parallel
from workup._utils.arrays import Floats
from workup.beliefs.gaussian import Gaussian
from workup.beliefs.pool import pooled
from workup.beliefs.protocol import Belief
from workup.beliefs.registry import FITTERS
from workup.beliefs.sparse import partial_correlations
from workup.beliefs.training import BeliefSettings
from workup.diagnosis.calibrator import Calibrator
from workup.errors import InputError, notify
from workup.fitting.calibration import calibrators_by_fold, fit_calibrator
from workup.fitting.crossfit import cross_fit, fit_members
from workup.fitting.frontiers import draw_frontiers
from workup.fitting.sweep import Sweep
from workup.fitting.weights import choose_weights
from workup.planners.gain_estimator import GainEstimator
from workup.planners.lookahead import Lookahead
from workup.policy.certificate import Certificate
from workup.policy.frontier import Frontier, choose
from workup.policy.goal import Goal
from workup.policy.protocol import CalibratedPolicy, OperatingPoint, PlannedPolicy, Policy
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules
from workup.problem.side_information import SideInformation
from workup.problem.task import Cases


@dataclass(frozen=True, eq=False)
class FittedPlanner:
    goal: Goal
    belief: Belief
    weights: dict[str, float]
    correction: Calibrator
    plan: OperatingPoint
    curves: tuple[Frontier, ...]
    seed: int
    covariance: str
    graph: Floats | None  # partial correlations, if the covariance is sparse
    keys: tuple[int, ...] | None = None  # of the lookahead planner, found once
    certificate: Certificate | None = None

    @classmethod
    def fit(
        cls, goal: Goal, cases: Cases, belief: str, recipe: BeliefSettings, n_jobs: int | None
    ) -> "FittedPlanner":
        names = list(FITTERS) if belief == "auto" else [belief]
        folds = cross_fit(goal.task, cases, names, recipe, n_jobs)
        weights = choose_weights(goal.task, folds, n_jobs)
        sparse = recipe.covariance == "sparse"
        job = goal.task, cases, sorted({*weights, *["gaussian"] * sparse}), recipe
        ((training, members),) = parallel.run(fit_members, [job], 1, "Fitting on all cases")
        graph = None
        if sparse and isinstance(gaussian := members["gaussian"], Gaussian):
            graph = partial_correlations(np.linalg.inv(gaussian.covariance))
        final = pooled(members, weights)
        sweep = Sweep(final, weights, folds, cases, n_jobs)
        # Like the weights, the correction depends on the menu alone.
        paths = sweep.walks(
            Goal.of(goal.task, {}), OperatingPoint("greedy", "entropy", 0.0)
        ).held_out
        correction, by_fold = fit_calibrator(training, folds, paths, n_jobs)
        curves = draw_frontiers(sweep, by_fold, goal)
        plan = choose(curves, goal)
        model = cls(
            goal, final, weights, correction, plan, (), recipe.seed, recipe.covariance, graph
        )
        return model._aimed(goal, plan, curves)

    def redrawn(
        self, goal: Goal, cases: Cases, outside: SideInformation | None, n_jobs: int | None
    ) -> "FittedPlanner":
        """The same belief, with a frontier for the new goal.

        These may be the belief's own training cases, so fresh folds judge them in its place.
        """
        recipe = BeliefSettings(self.seed, self.covariance, outside)
        folds = cross_fit(goal.task, cases, list(self.weights), recipe, n_jobs)
        sweep = Sweep(self.belief, self.weights, folds, cases, n_jobs)
        curves = draw_frontiers(sweep, calibrators_by_fold(self.correction, folds, n_jobs), goal)
        return self._aimed(goal, choose(curves, goal), curves)

    def retargeted(self, goal: Goal) -> "FittedPlanner":
        """The same belief under a new goal, from what is stored."""
        planner = self.plan.planner if goal.planner == "auto" else goal.planner
        curves = tuple(curve for curve in self.curves if goal.planner in ("auto", curve.planner))
        if curves and goal.shares_frontier_with(self.goal):
            if not goal.orders_freely and curves[0].threshold[-1] > 0 and _beyond(curves[0], goal):
                notify(
                    f"The stored frontier ends at a mean spend of {curves[0].mean_cost[-1]:.4g}. "
                    "Give the training cases to retarget to go further."
                )
            return self._aimed(goal, choose(curves, goal), curves)
        return self._aimed(goal, self._plan_without_frontier(goal, planner), ())

    def _aimed(
        self, goal: Goal, plan: OperatingPoint, curves: tuple[Frontier, ...]
    ) -> "FittedPlanner":
        keys = None
        if plan.planner == "lookahead":
            with parallel.one_thread():
                keys = Lookahead(
                    GainEstimator(self.belief, goal.rules, goal.losses, plan.gain)
                ).keys
        return replace(self, goal=goal, plan=plan, curves=curves, keys=keys, certificate=None)

    def _plan_without_frontier(self, goal: Goal, planner: str) -> OperatingPoint:
        old = self.goal
        if goal.orders_freely:
            return OperatingPoint(planner, "entropy", 0.0)
        if goal.minimises_total:
            same_trade = old.minimises_total and old.losses.scale == goal.losses.scale
            if same_trade and old.losses.proportional_to(goal.losses):
                return replace(self.plan, planner=planner)
            return OperatingPoint(
                planner, "risk", 1 / goal.losses.scale, goal.break_even(planner, "risk")
            )
        unbudgeted = goal.mean_cost is None and old.mean_cost is None and not old.losses.priced
        if unbudgeted and not old.orders_freely and goal.task.menu == old.task.menu:
            return replace(self.plan, planner=planner)
        need = "mean_cost" if goal.mean_cost is not None else "Choosing where to stop"
        raise InputError(
            f"{need} needs a frontier for these settings, and none is stored. Give the training "
            "cases to retarget, or state an error_cost or a max_cost without a mean_cost."
        )

    def policy(self, rules: OrderingRules, losses: Losses, plan: OperatingPoint) -> Policy:
        planned = PlannedPolicy(self.belief, rules, losses, plan, self.keys)
        return CalibratedPolicy(planned, self.correction)

    @property
    def curve(self) -> Frontier | None:
        """The frontier that the plan lies on."""
        same = (
            c for c in self.curves if (c.planner, c.gain) == (self.plan.planner, self.plan.gain)
        )
        return next(same, None)


def _beyond(curve: Frontier, goal: Goal) -> bool:
    return choose((curve,), goal) == curve.plan(-1)
