"""Line up the candidates, safest first, without a look at the certifying cases.

A poor order costs power and money. It cannot make a certificate false.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import ndtr, ndtri

from workup._utils.arrays import Floats, Ints
from workup._utils.progress import track
from workup.certification.exact_tests import ExactTests, faultless_tally
from workup.certification.sequence import Line
from workup.certification.simulated import simulate
from workup.fitting.fitted_planner import FittedPlanner
from workup.fitting.weighting import Ladder, Prospect, Stops, Weighting, thresholds_of
from workup.policy.certificate import Candidate
from workup.policy.objective import Objective
from workup.policy.trajectories import Trajectories, follow
from workup.problem.rounds import price_of_waiting
from workup.problem.task import Cases

MAX_CANDIDATES = 40
_SIMULATED_CASES = 600
# The search is made at each of these margins on the terms. The last is out of reach.
_MARGINS = (0.0, 0.06, 0.12, 0.25, 1.0)
_THRESHOLDS, _ROUND_THRESHOLDS, _MAX_TESTS = 24, 4, 24
# Simulated spend is only a guide to real spend, so candidates are kept on both sides of a budget.
_BUDGET_FACTORS = (0.6, 0.8, 1.0, 1.25)
# A belief is too sure of the cases that it imagines, so odds beyond these count by their root.
_TRUSTED_ODDS = 20
_LEAST_MARGIN = -0.15  # a forecast is seldom further out than this
_CUT_OFFS, _CUT_OFF_SPAN = 81, 2.0  # to either side of the likeliest, in log-odds
_MORE_POWER = 0.02  # for which it is worth giving up the cheaper candidates


def line_up(fitted: FittedPlanner, tests: ExactTests, class_counts: Ints) -> Line:
    """Candidates that no other beats on both safety and total, and the fitted policy.

    Of the certifying cases it knows the number, and for two floors the number in each class.
    """
    goal, n_classes = fitted.goal, len(fitted.goal.task.labels)
    objective, n_cases = tests.objective, class_counts.sum()
    cases = simulate(fitted.belief, goal.task, max(_SIMULATED_CASES // n_classes, 4), fitted.seed)
    # A policy must not look safe by leaving too few cases to count for a term.
    extra = np.array([1e-9 if term.is_of_one_class else 1 / n_cases for term in objective.terms])
    seen: list[Prospect] = []
    search = Weighting(objective, partial(objective.rates, failed=extra, among=extra), seen)
    planning = diagnosing = search.start
    for margin in track((0.0, *_MARGINS), "Preparing policies to certify", 1 + len(_MARGINS)):
        plan = search.plan(planning)
        ladder = _ladder(fitted, objective, plan, cases)
        diagnosing = search.best(plan, ladder, diagnosing, margin).log_weights
        planning = (planning + diagnosing) / 2

    budgets = np.multiply(_BUDGET_FACTORS, goal.spend_limit)
    kept = {id(each): each for budget in set(budgets) for each in _unbeaten(seen, budget)}
    ranked = sorted(kept.values(), key=lambda each: -each.margin) or seen[:1]
    if _is_tight(tests, ranked[0], class_counts):
        # From the safest for the first term to the safest for the second.
        moves = np.linspace(_CUT_OFF_SPAN, -_CUT_OFF_SPAN, _CUT_OFFS)[:, None]
        tried = ranked[0].log_weights + moves * (np.arange(2) == tests.terms[0].position)
        return Line([search.candidate(ranked[0]._replace(log_weights=w)) for w in tried], True)
    line = {search.candidate(each): each.margin for each in _spread(ranked)}
    line[fitted.as_candidate] = _own_margin(fitted, search, cases)
    return Line(sorted(line, key=lambda candidate: -line[candidate]), False)


def _spread(ranked: list[Prospect]) -> list[Prospect]:
    """In even steps of safety and total together, since either can change without the other."""
    ranked = [each for each in ranked if each.margin >= _LEAST_MARGIN] or ranked[:1]
    steps = np.abs(np.diff([(each.margin, each.total) for each in [ranked[0], *ranked]], axis=0))
    way = np.cumsum(steps / steps.sum(axis=0).clip(1e-300), axis=0).sum(axis=1)
    places = np.searchsorted(way[:-1], np.linspace(0, way[-1], MAX_CANDIDATES - 1))
    return [ranked[place] for place in np.unique(places)]


def _is_tight(tests: ExactTests, safest: Prospect, class_counts: Ints) -> bool:
    """Whether two floors that pull one cut-off apart are likelier to pass from both ends.

    Each then has half of the risk, but good luck in one class can make up for bad in the other.
    """
    goal, positions = tests.goal, [term.position for term in tests.terms if term.is_of_one_class]
    if len(class_counts) > 2 or len(tests.terms) != 2 or sorted(positions) != [0, 1]:
        return False
    if goal.losses.refer_cost is not None or goal.budget_can_bind:
        return False
    room, errors = tests.objective.room(safest.margin), class_counts.clip(1) ** -0.5
    whole, half = ndtri([tests.confidence, (1 + tests.confidence) / 2])
    together = ndtr(room / errors - whole).prod()
    apart = ndtr((room - half * errors).sum() / np.linalg.norm(errors))
    return bool(apart > together + _MORE_POWER) and all(
        each.hold(faultless_tally(class_counts)) for each in tests.apart
    )


def _ladder(fitted: FittedPlanner, objective: Objective, plan: Candidate, cases: Cases) -> Ladder:
    """One replay serves every threshold. Rounds need one each, so they get fewer."""
    goal, tuned = fitted.goal, fitted.following(plan)
    most = _reach(fitted)
    whole = follow(tuned.policy(goal.task.rules(goal.max_cost)), cases, max_tests=most)
    thresholds = thresholds_of(whole, _THRESHOLDS if goal.rounds is None else _ROUND_THRESHOLDS)
    if whole.rate.shape[1] > most:  # lower down, most cases would run off their ends
        lowest = np.median(whole.rate[:, -2])
        thresholds = [each for each in thresholds if each >= lowest] or thresholds[:1]

    @cache
    def stops(threshold: float) -> Stops:
        if goal.rounds is None:
            return _stops(objective, whole, threshold)
        at = fitted.following(replace(plan, threshold=threshold))
        return _stops(objective, follow(at.policy(), cases), threshold)

    return Ladder(thresholds, stops)


def _reach(fitted: FittedPlanner) -> int:
    """Far enough to pass the fitted policy, however many tests that orders."""
    frontier, own = fitted.frontier, 0.0
    if frontier is not None:
        within = (frontier.threshold >= fitted.point.threshold) & (frontier.cap <= fitted.point.cap)
        own = frontier.mean_tests[within].max(initial=0)
    return max(_MAX_TESTS, int(2 * own)) + len(fitted.goal.rules.required)


def _stops(objective: Objective, paths: Trajectories, threshold: float) -> Stops:
    goal, mix, ends = objective.goal, objective.goal.shares_in_use, paths.stops(threshold)
    probs = paths.at(paths.watched, ends)
    odds = probs / mix / (probs / mix).max(axis=1, keepdims=True)
    weights = _given_class(odds) @ mix
    spend = float(paths.at(paths.spent, ends) @ weights)
    wait = goal.rules.waits(paths.rounds).sum(axis=1) @ weights
    mass = mix * _given_class(np.maximum(odds, np.sqrt(odds / _TRUSTED_ODDS)))
    cost = spend + price_of_waiting(goal.rounds, wait)
    return Stops(probs, paths.at(paths.needs, ends), mass, spend, float(cost))


def _own_margin(fitted: FittedPlanner, search: Weighting, cases: Cases) -> float:
    own, objective = fitted.as_candidate, search.objective
    stops = _stops(objective, follow(fitted.following(own).policy(), cases), own.threshold)
    diagnosis, referred = fitted.losses.diagnose(stops.probs, stops.needs)
    tally = (
        stops.mass.T
        @ np.eye(len(objective.goal.shares_in_use) + 1)[np.where(referred, -1, diagnosis)]
    )
    return float(objective.margins(tally, search.forecast(tally)).min())


def _given_class(likelihoods: Floats) -> Floats:
    """(cases, classes): each case's share of each class.

    Counting a case by its likelihoods is far smoother than by its label: a candidate that missed
    no simulated case can still be told from a safer one.
    """
    shares = likelihoods / likelihoods.sum(axis=1, keepdims=True) + 1e-12
    return np.asarray(shares / shares.sum(axis=0))


def _unbeaten(prospects: list[Prospect], budget: float) -> list[Prospect]:
    """From the least total upward, each prospect that is safer than those before it."""
    kept: list[Prospect] = []
    for prospect in sorted(prospects, key=lambda each: (each.total, -each.margin)):
        if prospect.spend <= budget and (not kept or prospect.margin > kept[-1].margin + 1e-6):
            kept.append(prospect)
    return kept
