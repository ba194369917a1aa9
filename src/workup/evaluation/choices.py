"""The points of a frontier that a user can choose from, and the fixed panels beside them.

The points' figures come from the folds that drew the frontier, so they guide a choice and are no
evidence for it.
"""

from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup._utils.numerals import money
from workup._utils.progress import track
from workup.evaluation.fixed_panel.rival import FixedPanels, panel_curve
from workup.evaluation.outer import completed, outer_folds
from workup.evaluation.sections.usage import Route, commonest_routes
from workup.evaluation.spending import sample_of
from workup.evaluation.versions import Versions
from workup.fitting.fitted_planner import FittedPlanner
from workup.fitting.frontiers import Trials
from workup.fitting.selector import select
from workup.policy.frontier import OperatingPoint
from workup.policy.replay import Paths
from workup.policy.trail import Outcomes, named_rounds
from workup.problem.task import Cases

MAX_CHOICES, MAX_ROUTES = 30, 5
_ROUNDED_UP = Context(prec=4, rounding=ROUND_CEILING)


@dataclass(frozen=True)
class Choice:
    budget: float | None  # the `mean_cost` that picks it, if used up; None for the goal's own point
    mean_cost: float
    mean_tests: float
    accuracy: float
    referred: float
    misses: dict[str, tuple[int, int]]  # by class: its cases that were missed, and all of them
    routes: list[Route]


@dataclass(frozen=True)
class Choices:
    points: list[Choice]  # by rising spend
    panels: list[dict[str, float]]

    @property
    def own(self) -> int:
        """The place of the point that the goal picked."""
        return [point.budget for point in self.points].index(None)


def choices_of(fitted: FittedPlanner, trials: Trials, cases: Cases) -> Choices:
    spends = np.unique(np.concatenate([frontier.spend for frontier in fitted.frontiers]))
    # In even steps of the plot's square-root scale.
    steps = np.linspace(0, 1, MAX_CHOICES) ** 2 * spends[-1]
    budgets: dict[OperatingPoint, float | None] = {fitted.point: None}
    trials.reach(fitted.point)
    for spend in spends[np.searchsorted(spends[:-1], steps)].tolist():
        budget = float(_ROUNDED_UP.create_decimal(f"{spend:.12g}"))
        goal = replace(fitted.goal, mean_cost=budget, spend_budget=True)
        budgets.setdefault(select(goal, fitted.frontiers), budget)
    shares = np.bincount(cases.truth, sample_of(fitted, cases).weights) / len(cases)
    points: dict[str, Choice] = {}  # one for each spend that a user can tell apart
    for point, limit in budgets.items():
        # A budget that cannot bind would order on, past the frontier's end.
        if board := next((board for board in trials.scoreboards if board.holds(point)), None):
            choice = _choice(fitted, limit, shares, *board.paths_at(point.threshold))
            points.setdefault(money(choice.mean_cost), choice)
    own, *_ = kept = list(points.values())
    kept.sort(key=lambda point: point.mean_cost)
    return Choices(kept, _panels(fitted, cases, own.mean_cost))


def _choice(
    fitted: FittedPlanner, budget: float | None, shares: Floats, truth: Ints, paths: Paths
) -> Choice:
    done, sample = Outcomes.of(fitted.policy(), paths), sample_of(fitted, Cases(paths.probs, truth))
    right, orders = done.diagnosis == truth, named_rounds(fitted.goal.rules, paths.rounds)
    misses = {
        str(label): (int((~right[truth == k]).sum()), int((truth == k).sum()))
        for k, label in enumerate(fitted.goal.task.labels.plain)
    }
    spend, n_tests, referred = map(sample.mean, (done.cost, done.n_tests, done.referred))
    # These may be a sample of the cases, whose chance mix of classes would shift the whole curve.
    accuracy = float(np.average(right, weights=shares[truth] / np.bincount(truth)[truth]))
    routes = commonest_routes(orders, done, sample, MAX_ROUTES)
    return Choice(budget, spend, n_tests, accuracy, referred, misses, routes)


def _panels(fitted: FittedPlanner, cases: Cases, spend: float) -> list[dict[str, float]]:
    seed = fitted.settings.stated_seed
    folds = outer_folds(cases.truth, cases.patients, seed)
    scored = np.concatenate([test for _, test in folds])
    versions = Versions.of(fitted.goal.task, cases, scored, seed, fitted.settings.n_jobs)
    runs, places = [], []
    for train, test in track(folds, "Finding the best fixed panels", len(folds)):
        places.append(versions.of_rows(test))
        panels = FixedPanels(fitted.goal, completed(fitted, cases.take(train)), seed)
        values = versions.cases.values[places[-1]]
        runs.append([panels.outcomes(each, values, fitted.losses) for each in panels.chosen(spend)])
    # Like the frontier beside them, they are scored on completed cases with no correction.
    order, sample = np.argsort(np.concatenate(places)), versions.mix(fitted.goal.losses, {}).sample
    by_budget = (Outcomes.joined(parts) for parts in zip(*runs, strict=True))
    return panel_curve((each.take(order[: len(sample.truth)]) for each in by_budget), sample)
