"""A belief with a planner, fitted: how it is learned, and how it is turned to a new goal."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from workup._utils import parallel
from workup._utils.arrays import Floats
from workup._utils.checks import one_of
from workup.beliefs.gaussian import Gaussian
from workup.beliefs.pool import pooled
from workup.beliefs.protocol import Belief
from workup.beliefs.registry import FITTERS
from workup.beliefs.sparse import COVARIANCES, partial_correlations
from workup.beliefs.training import BeliefSettings
from workup.data.arguments import TableLike
from workup.diagnosis.calibrator import Calibrator
from workup.errors import InputError, listed, notify
from workup.fitting.calibration import calibrators_by_fold, fit_calibrator
from workup.fitting.carry_over import asking_for_cases, carried_over
from workup.fitting.crossfit import CASES_FOR_ONE_FOLD, cross_fit, fit_members
from workup.fitting.frontiers import Trials, draw_frontiers
from workup.fitting.selector import Aim, budget_to_meet, check_budget_covers_needs, select
from workup.fitting.sweep import Sweep
from workup.fitting.weights import choose_weights
from workup.fitting.within_terms import within_terms
from workup.planners.gain_estimator import GainEstimator
from workup.planners.lookahead import Lookahead
from workup.policy.baseline import Baseline
from workup.policy.certificate import Candidate, Certificate
from workup.policy.development import Development
from workup.policy.fitted import fit_on_part
from workup.policy.frontier import THOROUGH, Frontier, OperatingPoint
from workup.policy.goal import Goal
from workup.policy.planned import CalibratedPolicy, planned_policy
from workup.policy.protocol import Policy
from workup.policy.versions import PLANNER_VERSION
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules
from workup.problem.settings import Changes, Seed, Settings
from workup.problem.side_information import SideInformation
from workup.problem.task import Cases, Task
from workup.unrecorded.completion import for_training


@dataclass(frozen=True, eq=False)
class FittedPlanner:
    """The `FittedPolicy` of a `Cascade`. The fields from `seed` to `graph` serve any goal."""

    estimator: ClassVar[str] = "Cascade"
    libraries: ClassVar[tuple[str, ...]] = ()

    settings: Settings
    goal: Goal
    seed: int
    belief: Belief
    belief_weights: dict[str, float]
    calibrator: Calibrator
    graph: Floats | None
    point: OperatingPoint
    frontiers: tuple[Frontier, ...]
    lookahead_tests: tuple[int, ...] | None  # found once
    certificate: Certificate | None = None
    tuned: Candidate | None = None  # followed in place of the goal's losses and the point
    voided: bool = False
    outdated_certificate: Certificate | None = None  # from a planner that ordered otherwise
    planner_version: int = PLANNER_VERSION  # an older one if the frontiers are out of date
    measured: Development | None = None  # where the stored frontier does not tell
    baseline: Baseline | None = None

    @classmethod
    def fit(
        cls,
        settings: Settings,
        task: Task,
        cases: Cases,
        unlabelled: TableLike | None,
        strict: bool = True,
    ) -> Self:
        """Unless `strict`, a policy that cannot meet its terms comes as close as it can."""
        return cls.fit_with_trials(settings, task, cases, unlabelled, strict)[0]

    @classmethod
    def fit_with_trials(
        cls,
        settings: Settings,
        task: Task,
        cases: Cases,
        unlabelled: TableLike | None = None,
        strict: bool = True,
    ) -> tuple[Self, Trials]:
        """Also the folds' record of every point of the frontiers."""
        belief = one_of(settings.belief, ("auto", *FITTERS), "belief")
        covariance = one_of(settings.covariance, COVARIANCES, "covariance")
        goal, seed = Goal.of(task, settings), settings.draw_seed()
        side_information = SideInformation.of(task, unlabelled, settings.prior, seed)
        if belief not in ("auto", "gaussian") and (side_information or covariance != "full"):
            raise InputError(
                "covariance, prior and unlabelled apply only to the Gaussian belief, not to "
                f"{belief!r}."
            )
        how, n_jobs = BeliefSettings(seed, covariance, side_information), settings.n_jobs
        with parallel.one_thread():
            cases, names = for_training(task, cases, seed), [belief]
            if belief == "auto":
                many = len(cases) >= CASES_FOR_ONE_FOLD
                names = [name for name in FITTERS if many or name != "compact"]
            folds = cross_fit(task, cases, names, how, n_jobs)
            weights, sparse = choose_weights(task, folds, n_jobs), covariance == "sparse"
            job = task, cases, sorted({*weights, *["gaussian"] * sparse}), how
            ((training, members),) = parallel.run(fit_members, [job], 1, "Fitting on all cases")
            graph = None
            if sparse and isinstance(gaussian := members["gaussian"], Gaussian):
                graph = partial_correlations(np.linalg.inv(gaussian.covariance))
            final = pooled(members, weights)
            sweep = Sweep(final, weights, folds, cases, n_jobs)
            # Like the weights, the calibrator depends on the menu alone.
            replays = sweep.replays(Goal.of(task, Settings()), THOROUGH).held_out
            calibrator, by_fold = fit_calibrator(training, folds, replays, n_jobs)
            frontiers = draw_frontiers(trials := Trials(sweep, by_fold, goal))
        point, learned = select(goal, frontiers), (seed, final, weights, calibrator, graph)
        kept = settings.kept(task.menu)
        fitted = cls(kept, goal, *learned, point, frontiers, _lookahead_tests(final, goal, point))
        return fitted.settled(trials, strict), trials

    def refit(
        self, cases: Cases, unlabelled: TableLike | None, random_state: Seed | None, spend: float
    ) -> Self:
        """A certified policy's refit follows the same class weights and threshold."""
        settings, rules = (
            replace(self.settings, random_state=random_state, n_jobs=1),
            self.goal.rules,
        )
        if self.goal.terms:
            budget = max(spend, rules.bill(rules.required_rounds).price)
            settings = replace(settings, mean_cost=budget, spend_budget=True)
        fit = partial(self.fit, strict=False)
        refitted = fit_on_part(fit, settings, self.goal.task, cases, unlabelled)
        if self.tuned and (self.certificate or self.outdated_certificate) is not None:
            return refitted.following(self.tuned)
        return refitted.held_to(spend)

    def retargeted(self, changes: Changes) -> Self:
        """The same belief under these changes to the settings, from what is stored."""
        goal = self._goal_after(changes)
        if goal.terms:
            raise asking_for_cases(
                "To meet requirements on errors, workup needs cases, and a model file holds none."
            )
        return self._aimed(changes, goal, *self._carried_over(goal)).checked_for_use()

    def redrawn(self, changes: Changes, X: Any, y: Any, groups: Any) -> Self:
        """The same belief under these changes, with a new frontier.

        These may be the belief's own training cases, so fresh folds judge them in its place.
        """
        goal, settings = self._goal_after(changes), replace(self.settings, **changes)
        task, cases, n_jobs = goal.task, goal.task.cases(X, y, groups), settings.n_jobs
        if absent := task.labels.absent_from(cases.truth):
            raise InputError(f"No case has the class {listed(absent)}; give the training cases.")
        side_information = SideInformation.of(task, None, settings.prior, self.seed)
        how = BeliefSettings(self.seed, settings.covariance, side_information)
        with parallel.one_thread():
            cases = for_training(task, cases, self.seed)
            folds = cross_fit(task, cases, list(self.belief_weights), how, n_jobs)
            sweep = Sweep(self.belief, self.belief_weights, folds, cases, n_jobs)
            calibrators = calibrators_by_fold(
                self.calibrator, int(task.class_counts.sum()), folds, n_jobs
            )
        return self.aimed_on(Trials(sweep, calibrators, goal), changes).expecting(cases)

    def aimed_on(self, trials: Trials, changes: Changes, strict: bool = True) -> Self:
        """The same belief under these changes, which give the goal of `trials`."""
        with parallel.one_thread():
            goal, frontiers = trials.goal, draw_frontiers(trials)
        return self._aimed(changes, goal, select(goal, frontiers), frontiers).settled(
            trials, strict
        )

    def at_site(self, changes: Changes) -> Self:
        goal = self._goal_after(changes)
        if self.certificate is not None:
            notify(
                "The certificate does not cover another price list or prevalence, so these "
                "figures are for a changed policy that has no certificate. To score the certified "
                "policy, leave out both settings."
            )
        if goal.terms:  # its weights were chosen for them, and only cases could choose others
            notify(
                "The policy was not tuned again for these prices or this prevalence, so it may "
                "not meet its requirements here."
            )
            return replace(self._aimed(changes, goal, self.point, ()), tuned=self.tuned)
        try:
            stored = self._carried_over(goal)
        except InputError:
            # A new frontier would have to be drawn from the very cases that are to be scored.
            notify(
                "The policy keeps its rule for when to stop testing, so its mean spend can differ "
                "at this site."
            )
            stored = self.point, ()
        return self._aimed(changes, goal, *stored)

    def judged(self, development: Development) -> Self:
        return replace(self, measured=development)

    def expecting(self, cases: Cases) -> Self:
        baseline = Baseline.at_fit(self.goal.task, self.policy(), cases, self.settings.n_jobs)
        return replace(self, baseline=baseline)

    def held_to(self, spend: float) -> Self:
        """At the point nearest to this mean spend on its own cases."""
        if self.frontier is None or self.tuned or Aim.of(self.goal) is Aim.USE_CAP:
            return self
        by_budget = budget_to_meet(self.goal, [self.frontier]) is not None
        frontier = self.frontier if by_budget or self.point.cap < np.inf else self.frontier.uncapped
        gaps = np.abs(frontier.own_cost - spend)
        points = frontier.points(gaps <= gaps.min() + 1e-9 * spend)
        if self.point in points:
            return self
        return replace(self, point=points[len(points) // 2], baseline=None)

    def following(self, candidate: Candidate) -> Self:
        return replace(self, tuned=candidate, baseline=None)

    @property
    def as_candidate(self) -> Candidate:
        """The policy as it is."""
        point, weights = self.point, (1.0,) * len(self.losses.matrix)
        stop, refer = (point.threshold, point.cap, point.break_even), self.losses.refer_cost
        return self.tuned or Candidate(weights, refer, point.gain, *stop, weights, refer)

    def certified(self, certificate: Certificate, development: Development) -> Self:
        following = self.following(certificate.policy).judged(development)
        if self.planner_version != PLANNER_VERSION:
            following = replace(following, frontiers=(), planner_version=PLANNER_VERSION)
        return replace(following, certificate=certificate, voided=False, outdated_certificate=None)

    @property
    def development(self) -> Development | None:
        if self.measured or self.tuned or not self.frontier:
            return self.measured
        return self.frontier.development(self.point)

    @cached_property
    def losses(self) -> Losses:
        return self.goal.losses if self.tuned is None else self.tuned.losses(self.goal.losses)

    @property
    def frontier(self) -> Frontier | None:
        """The stored frontier that plans as `point` does."""
        return next((each for each in self.frontiers if each.plans_as(self.point)), None)

    @property
    def frontier_table(self) -> pd.DataFrame | None:
        in_rounds = self.goal.rounds is not None
        return self.frontier and self.frontier.table(self.losses, self._point_in_force, in_rounds)

    def policy(self, rules: OrderingRules | None = None) -> Policy:
        rules, point = rules or self.goal.rules, self._point_in_force
        planning = self.tuned.planning_losses(self.goal.losses) if self.tuned else self.losses
        planned = planned_policy(self.belief, rules, planning, point, self.lookahead_tests)
        return CalibratedPolicy(planned, self.calibrator, self.losses)

    @property
    def _point_in_force(self) -> OperatingPoint:
        return self.point if self.tuned is None else self.tuned.point(self.point)

    def settled(self, trials: Trials, strict: bool) -> Self:
        """Within any terms, and with the folds' figures, even if it is past the frontier's end."""
        if strict:
            check_budget_covers_needs(self.goal, self.frontiers)
        if self.goal.terms:
            with parallel.one_thread():
                candidate, development, refusal = within_terms(trials, self.point)
            if refusal and strict:
                raise refusal
            return self.following(candidate).judged(development).checked_for_use()
        if self.development is not None:
            return self.checked_for_use()
        with parallel.one_thread():
            figures = trials.reach(self.point).at(self.point.threshold)
        return replace(self, measured=figures.development(self.point)).checked_for_use()

    def checked_for_use(self) -> Self:
        """Itself, after a notice if it gives everyone one diagnosis."""
        if figures := self.development:
            figures.point_out_one_diagnosis(self.goal.task.labels)
        return self

    def _goal_after(self, changes: Changes) -> Goal:
        task = self.goal.task
        if "menu" in changes:
            task = task.with_menu(changes["menu"]).well_recorded(self.settings.min_coverage)
        return Goal.of(task, replace(self.settings, **changes))

    def _carried_over(self, goal: Goal) -> tuple[OperatingPoint, tuple[Frontier, ...]]:
        """Another planner's frontier still suggests a threshold, but cannot tell the spend."""
        current = self.planner_version == PLANNER_VERSION
        usable = self.frontiers if current or not goal.budget_can_bind else ()
        point, frontiers = carried_over(goal, self.goal, self.point, usable)
        return point, frontiers if current else ()

    def _aimed(
        self,
        changes: Changes,
        goal: Goal,
        point: OperatingPoint,
        frontiers: tuple[Frontier, ...],
    ) -> Self:
        """At a new point, and without a certificate, which rested on the old one."""
        settings = replace(self.settings, **changes).kept(goal.task.menu)
        learned = self.seed, self.belief, self.belief_weights, self.calibrator, self.graph
        lookahead_tests = _lookahead_tests(self.belief, goal, point)
        voided = self.voided or self.certificate is not None
        return type(self)(
            settings, goal, *learned, point, frontiers, lookahead_tests, voided=voided
        )


def _lookahead_tests(belief: Belief, goal: Goal, point: OperatingPoint) -> tuple[int, ...] | None:
    if point.planner != "lookahead" or goal.rounds is not None:
        return None
    with parallel.one_thread():
        return Lookahead(GainEstimator(belief, goal.rules, goal.losses, point.gain)).lookahead_tests
