"""The points of a frontier that a user can choose from, and the fixed panels beside them.

All figures come from the same cases of the folds that drew the frontier, so they guide a choice and
are no evidence for it.
"""

from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from itertools import count
from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup._utils.numerals import money
from workup._utils.progress import track
from workup.evaluation.fixed_panel.rival import FixedPanels, panel_curve
from workup.evaluation.metrics import Sample
from workup.evaluation.outer import completed
from workup.evaluation.sections.usage import Route, commonest_routes
from workup.evaluation.spending import sample_of
from workup.fitting.crossfit import Fold, held_out_samples
from workup.fitting.fitted_planner import FittedPlanner
from workup.fitting.frontiers import Trials
from workup.fitting.selector import select
from workup.policy.frontier import OperatingPoint
from workup.policy.replay import Paths
from workup.policy.trail import Outcomes, named_rounds
from workup.problem.task import Cases

MAX_CHOICES, MAX_ROUTES = 30, 5
_ROUNDED_UP = Context(prec=4, rounding=ROUND_CEILING)


class ClassCounts(NamedTuple):
    label: str
    cases: int
    missed: int  # given another diagnosis
    referred: int


@dataclass(frozen=True)
class Choice:
    budget: float | None  # the `mean_cost` that picks it, if used up; None for the goal's own point
    mean_cost: float
    mean_tests: float
    accuracy: float
    referred: float
    classes: list[ClassCounts]
    routes: list[Route]


@dataclass(frozen=True)
class Choices:
    points: list[Choice]  # by rising spend
    panels: list[dict[str, float]]
    n_scored: int  # the cases that both curves rest on
    n_cases: int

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
    # A budget that cannot bind would order on, past the frontier's end.
    held = [point for point in budgets if any(b.holds(point) for b in trials.scoreboards)]
    paths = _on_the_same_cases(trials, held)
    shares = np.bincount(cases.truth, sample_of(fitted, cases).weights) / len(cases)
    points: dict[str, Choice] = {}  # one for each spend that a user can tell apart
    for point in held:
        choice = _choice(fitted, budgets[point], shares, *paths[point])
        points.setdefault(money(choice.mean_cost), choice)
    own, *_ = kept = list(points.values())
    kept.sort(key=lambda point: point.mean_cost)
    n_scored = len(paths[fitted.point][0])
    panels = _panels(fitted, trials.sweep.folds, n_scored, shares, own.mean_cost)
    return Choices(kept, panels, n_scored, len(cases))


def _on_the_same_cases(
    trials: Trials, points: list[OperatingPoint]
) -> dict[OperatingPoint, tuple[Ints, Paths]]:
    """The fit may have replayed its candidates on samples of different sizes."""
    points = sorted(points, key=lambda point: point.threshold)  # the first replay holds later ones
    paths = {point: trials.reach(point).paths_at(point.threshold) for point in points}
    if len({len(truth) for truth, _ in paths.values()}) == 1:
        return paths
    afresh = trials.for_goal(trials.goal)
    return {point: afresh.reach(point).paths_at(point.threshold) for point in points}


def _class_weights(shares: Floats, truth: Ints) -> Floats:
    """The cases may be a sample, whose chance mix of classes would shift the whole curve."""
    return np.asarray(shares[truth] / np.bincount(truth)[truth])


def _choice(
    fitted: FittedPlanner, budget: float | None, shares: Floats, truth: Ints, paths: Paths
) -> Choice:
    done, sample = Outcomes.of(fitted.policy(), paths), sample_of(fitted, Cases(paths.probs, truth))
    right, orders = done.diagnosis == truth, named_rounds(fitted.goal.rules, paths.rounds)
    labels = fitted.goal.task.labels.plain
    counts = (
        np.bincount(some, minlength=len(labels)).tolist()
        for some in (truth, truth[~right & ~done.referred], truth[done.referred])
    )
    classes = [ClassCounts(*row) for row in zip(map(str, labels), *counts, strict=True)]
    spend, n_tests, referred = map(sample.mean, (done.cost, done.n_tests, done.referred))
    accuracy = float(np.average(right, weights=_class_weights(shares, truth)))
    routes = commonest_routes(orders, done, sample, MAX_ROUTES)
    return Choice(budget, spend, n_tests, accuracy, referred, classes, routes)


def _panels(
    fitted: FittedPlanner,
    folds: list[Fold],
    n_scored: int,
    shares: Floats,
    spend: float,
) -> list[dict[str, float]]:
    """Chosen on each fold's training cases, and scored on the cases that scored the frontier."""
    sizes = np.array([len(fold.held_out) for fold in folds])
    each = next(n for n in count(n_scored // len(folds)) if sizes.clip(max=n).sum() == n_scored)
    scored, runs = held_out_samples(folds, each * len(folds)), []
    pairs = zip((fold.trained_on for fold in folds), scored, strict=True)
    for train, test in track(pairs, "Finding the best fixed panels", len(folds)):
        panels = FixedPanels(fitted.goal, completed(fitted, train), fitted.settings.stated_seed)
        runs.append([panels.outcomes(p, test.values, fitted.losses) for p in panels.chosen(spend)])
    truth = np.concatenate([test.truth for test in scored])
    sample = Sample(truth, _class_weights(shares, truth), np.arange(len(truth)))
    return panel_curve((Outcomes.joined(parts) for parts in zip(*runs, strict=True)), sample)
