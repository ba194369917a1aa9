"""A fitted cascade as plain data: how it is fitted, and how it is turned to a new goal."""

from dataclasses import dataclass, replace

from workup import parallel
from workup.beliefs.pool import pooled
from workup.beliefs.protocol import Belief
from workup.beliefs.registry import FITTERS
from workup.cascade.crossfit import cross_fit, fit_members
from workup.cascade.frontier import Curve, choose
from workup.cascade.goal import Goal
from workup.cascade.policy import Plan
from workup.cascade.sweep import Sweep
from workup.cascade.weights import choose_weights
from workup.errors import InputError, notify
from workup.problem.task import Cases


@dataclass(frozen=True, eq=False)
class Model:
    goal: Goal
    belief: Belief
    weights: dict[str, float]
    plan: Plan
    curves: tuple[Curve, ...]
    seed: int

    @classmethod
    def fit(cls, goal: Goal, cases: Cases, belief: str, seed: int, n_jobs: int | None) -> "Model":
        names = list(FITTERS) if belief == "auto" else [belief]
        folds = cross_fit(goal.task, cases, names, seed, n_jobs)
        weights = choose_weights(goal.task, folds, seed, n_jobs)
        job = goal.task, cases, list(weights), seed
        final = pooled(parallel.run(fit_members, [job], 1, "Fitting on all cases")[0], weights)
        curves = Sweep(final, weights, folds, cases, seed, n_jobs).curves(goal)
        return cls(goal, final, weights, choose(curves, goal), curves, seed)

    def redrawn(self, goal: Goal, cases: Cases, n_jobs: int | None) -> "Model":
        """The same belief, with a frontier for the new goal.

        These may be the belief's own training cases, so fresh folds judge them in its place.
        """
        folds = cross_fit(goal.task, cases, list(self.weights), self.seed, n_jobs)
        curves = Sweep(self.belief, self.weights, folds, cases, self.seed, n_jobs).curves(goal)
        return replace(self, goal=goal, plan=choose(curves, goal), curves=curves)

    def retargeted(self, goal: Goal) -> "Model":
        """The same belief under a new goal, from what is stored."""
        planner = self.plan.planner if goal.planner == "auto" else goal.planner
        curves = tuple(curve for curve in self.curves if goal.planner in ("auto", curve.planner))
        if curves and goal.shares_frontier_with(self.goal):
            if not goal.orders_freely and curves[0].threshold[-1] > 0 and _beyond(curves[0], goal):
                notify(
                    f"The stored frontier ends at a mean spend of {curves[0].mean_cost[-1]:.4g}. "
                    "Give the training cases to retarget to go further."
                )
            return replace(self, goal=goal, plan=choose(curves, goal), curves=curves)
        return replace(self, goal=goal, plan=self._plan_without_frontier(goal, planner), curves=())

    def _plan_without_frontier(self, goal: Goal, planner: str) -> Plan:
        old = self.goal
        if goal.orders_freely:
            return Plan(planner, "entropy", 0.0)
        if goal.minimises_total:
            same_trade = old.minimises_total and old.losses.scale == goal.losses.scale
            if same_trade and old.losses.proportional_to(goal.losses):
                return replace(self.plan, planner=planner)
            return Plan(planner, "risk", 1 / goal.losses.scale)
        unbudgeted = goal.mean_cost is None and old.mean_cost is None and not old.losses.priced
        if unbudgeted and not old.orders_freely and goal.task.menu == old.task.menu:
            return replace(self.plan, planner=planner)
        need = "mean_cost" if goal.mean_cost is not None else "Choosing where to stop"
        raise InputError(
            f"{need} needs a frontier for these settings, and none is stored. Give the training "
            "cases to retarget, or state an error_cost or a max_cost without a mean_cost."
        )

    @property
    def curve(self) -> Curve | None:
        """The frontier that the plan lies on."""
        same = (
            c for c in self.curves if (c.planner, c.gain) == (self.plan.planner, self.plan.gain)
        )
        return next(same, None)


def _beyond(curve: Curve, goal: Goal) -> bool:
    return choose((curve,), goal) == curve.plan(-1)
