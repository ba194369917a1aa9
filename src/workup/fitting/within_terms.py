"""Meet a goal's terms on the held-out folds.

Candidates are compared by the errors that they expect, so that chance in the labels cannot pick
the winner. The labels only scale each term's rate to what was observed near the choice.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup._utils.progress import track
from workup.errors import InputError
from workup.fitting.frontiers import Trials
from workup.fitting.points import Scoreboard
from workup.fitting.sweep import FRONTIER_MEAN_TESTS
from workup.fitting.weighting import Ladder, Prospect, Stops, Weighting, thresholds_of
from workup.policy.certificate import Candidate
from workup.policy.development import Development
from workup.policy.frontier import OperatingPoint
from workup.policy.objective import Objective
from workup.problem.rounds import price_of_waiting
from workup.problem.task import Cases
from workup.problem.terms import FLOORS

_PLANS, _PLANS_IN_ROUNDS, _CORRECTIONS = 4, 2, 4
_CLOSE_ENOUGH = 0.02  # a shortfall, on the scale of margins, that the steps of the labels explain


class Choice(NamedTuple):
    candidate: Candidate
    development: Development
    refusal: InputError | None  # if it only comes closest


class _Folds(NamedTuple):
    ladder: Ladder
    board: Callable[[float], Scoreboard]


class _Forecast:
    """Failure rates from expected tallies, with one more failure than is expected.

    That case makes up for choosing on a sample, as in conformal prediction.
    """

    def __init__(self, objective: Objective, truth: Ints) -> None:
        self._objective, n = objective, len(objective.goal.shares_in_use)
        counts, self.factors = np.bincount(truth, minlength=n), np.ones(len(objective.terms))
        extra = []
        for term in objective.terms:
            at_risk = term.cells(n, n + 1)[0].any(axis=1)
            share = objective.goal.shares_in_use[at_risk].sum()
            # With too few cases for that, the term must rest on what is expected.
            extra.append(share * min(1 / max(counts[at_risk].sum(), 1), term.allowed / 2))
        self._extra = np.array(extra)

    def plain(self, tally: Floats) -> Floats:
        return self._objective.rates(tally, self._extra, self._extra)

    def __call__(self, tally: Floats) -> Floats:
        return self.factors * self.plain(tally)


def within_terms(trials: Trials, point: OperatingPoint) -> Choice:
    """`point` says how to plan, but for the weights and the threshold."""
    goal = trials.goal
    objective = Objective(goal, goal.terms)
    truth = np.concatenate([fold.held_out.truth for fold in trials.sweep.folds])
    search = Weighting(objective, forecast := _Forecast(objective, truth))
    tried: list[tuple[Prospect, _Folds]] = []

    def observed(prospect: Prospect, folds: _Folds) -> tuple[Floats, Floats]:
        """The tally that it expects, and the one that the labels give."""
        threshold = prospect.plan.threshold
        stops, (truth, _) = (
            folds.ladder.stops(threshold),
            folds.board(threshold).paths_at(threshold),
        )
        weights = goal.losses.case_weights(truth)[:, None] / len(truth)
        labelled = replace(stops, mass=weights * np.eye(len(objective.goal.shares_in_use))[truth])
        expected, found = (search.tally(s, prospect.log_weights[None]) for s in (stops, labelled))
        return expected[0], found[0]

    def corrected(prospect: Prospect, folds: _Folds, step: float) -> Prospect:
        expected, found = map(forecast.plain, observed(prospect, folds))
        forecast.factors *= (found / expected / forecast.factors) ** step
        return search.best(prospect.plan, folds.ladder, prospect.log_weights, 0.0)

    planning = diagnosing = search.start
    n_plans = _PLANS if goal.rounds is None else _PLANS_IN_ROUNDS
    for number in track(range(n_plans), "Meeting the requirements", n_plans):
        folds = _replayed(trials, plan := search.plan(planning), point)
        prospect = search.best(plan, folds.ladder, diagnosing, 0.0)
        tried.append((prospect if number else corrected(prospect, folds, 1), folds))
        diagnosing = tried[-1][0].log_weights
        planning = (planning + diagnosing) / 2
    prospect, folds = min(tried, key=lambda pair: pair[0].demerit)
    for number in range(_CORRECTIONS):
        prospect = corrected(prospect, folds, 1 / (1 + number / 2))

    candidate, board = search.candidate(prospect), folds.board(prospect.plan.threshold)
    truth, paths = board.paths_at(candidate.threshold)
    verdicts = paths.verdicts(candidate.losses(goal.losses))
    figures = Development.of("frontier", Cases(paths.probs, truth), *verdicts, goal.losses)
    refusal = None
    if prospect.margin < -_CLOSE_ENOUGH:
        refusal = _refusal(objective, observed(prospect, folds)[1])
    return Choice(candidate, replace(figures, patients=tuple(board.patients.tolist())), refusal)


def _replayed(trials: Trials, plan: Candidate, like: OperatingPoint) -> _Folds:
    goal, point = trials.goal, plan.point(like)
    # Unpriced, so that the replay goes as far as for any goal.
    planning = replace(goal, losses=replace(plan.planning_losses(goal.losses), priced=False))
    own = trials.for_goal(planning)
    if goal.rounds is None:
        whole = own.scored(point)
        thresholds = whole.by_threshold().threshold.tolist()
    else:
        most = 2 * FRONTIER_MEAN_TESTS + len(goal.rules.required)
        thresholds = thresholds_of(trials.sweep.pilot(replace(planning, rounds=None), point, most))

    @cache
    def board(threshold: float) -> Scoreboard:
        return whole if goal.rounds is None else own.scored(replace(point, threshold=threshold))

    @cache
    def stops(threshold: float) -> Stops:
        (truth, paths), figures = (
            board(threshold).paths_at(threshold),
            board(threshold).at(threshold),
        )
        mass = goal.losses.case_weights(truth)[:, None] * paths.probs / len(truth)
        cost = figures.mean_cost + price_of_waiting(goal.rounds, figures.mean_wait)
        return Stops(paths.probs, paths.needs, mass, float(figures.spend[0]), float(cost[0]))

    return _Folds(Ladder(thresholds, stops), board)


def _refusal(objective: Objective, tally: Floats) -> InputError:
    goal, rates = objective.goal, objective.rates(tally, 0.0, 1e-12)
    figures = "; ".join(
        f"{1 - rate if term.kind in FLOORS else rate:.1%} where you ask for {term}"
        for term, rate in zip(objective.terms, rates, strict=True)
    )
    ways = ["Relax the requirements"]
    ways += ["raise the budget"] * (goal.mean_cost is not None or goal.max_cost is not None)
    ways += ["allow referrals with refer_cost (--refer-cost)"] * (goal.losses.refer_cost is None)
    return InputError(
        f"No policy meets these requirements in cross-validation. The closest has {figures}. "
        f"{', '.join(ways)}, or allow better tests."
    )
