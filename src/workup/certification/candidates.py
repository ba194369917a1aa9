"""Line up the candidates, safest first, without a look at the certifying cases.

A poor order costs power and money. It cannot make a certificate false.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.progress import track
from workup.certification.imagined import imagine
from workup.certification.terms import Terms
from workup.fitting.fitted_planner import FittedPlanner
from workup.policy.certificate import Candidate
from workup.policy.trajectories import Trajectories, follow
from workup.problem.task import Cases

MAX_CANDIDATES = 20
_IMAGINED_CASES = 400
_MAX_WEIGHTINGS = 10
_THRESHOLDS = 24
_MAX_TESTS = 24
_ROUND_FACTORS = (4, 1, 1 / 4, 1 / 16)  # on the fitted threshold
_REFERRAL_FACTORS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2)
# Imagined spend is only a guide to real spend, so candidates are kept on both sides of a budget.
_BUDGET_FACTORS = (0.6, 0.8, 1.0, 1.25)
# A belief is too sure of the cases that it imagines. In judging safety, odds beyond these count
# by their square root.
_TRUSTED_ODDS = 20
_MIN_STEP = 0.005


@dataclass(frozen=True)
class _Prospect:
    candidate: Candidate
    floor_margins: Floats
    other_margin: float
    spend: float
    total: float

    @property
    def margin(self) -> float:
        return min(float(self.floor_margins.min()), self.other_margin)


def line_up(fitted: FittedPlanner, terms: Terms) -> list[Candidate]:
    """Candidates that no other beats on both safety and spend + errors, and the fitted policy."""
    goal, n_classes = fitted.goal, len(fitted.goal.task.labels)
    cases = imagine(fitted.belief, goal.task, max(_IMAGINED_CASES // n_classes, 4), fitted.seed)
    refer_cost = goal.losses.refer_cost
    refer_costs: list[float | None] = [None]
    if refer_cost is not None:
        refer_costs += [factor * refer_cost for factor in _REFERRAL_FACTORS]

    point = fitted.point
    plain = Candidate((1.0,) * n_classes, refer_cost, point.gain, point.threshold, point.cap)
    own = _prospect(fitted, terms, plain, follow(fitted.following(plain).policy(), cases))
    prospects, tried = [own], set()
    weights: Floats = np.ones(n_classes)
    for _ in track(range(_MAX_WEIGHTINGS), "Lining up candidates", _MAX_WEIGHTINGS):
        thorough = Candidate(tuple(weights.tolist()), None, "entropy", 0.0)
        if thorough in tried:
            continue
        tried.add(thorough)
        family = [
            _prospect(fitted, terms, replace(thorough, threshold=level, refer_cost=price), paths)
            for level, paths in _paths_by_threshold(fitted, thorough, cases)
            for price in refer_costs
        ]
        prospects += family
        affordable = [f for f in family if f.spend <= goal.spend_limit]
        fullest = max(affordable or family, key=lambda f: (f.spend, f.margin))
        weights = _next_weights(fitted, weights, fullest)

    budgets = np.multiply(_BUDGET_FACTORS, goal.spend_limit)
    kept = {f.candidate: f for budget in budgets for f in _unbeaten(prospects, budget)}
    ranked = sorted(kept.values(), key=lambda f: -f.margin)
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), MAX_CANDIDATES - 1)).round()
    line = sorted([*(ranked[int(place)] for place in places), own], key=lambda f: -f.margin)
    return list(dict.fromkeys(prospect.candidate for prospect in line))


def worth_of_loss(fitted: FittedPlanner) -> float:
    """The money that one unit of the goal's losses is worth.

    Where errors are not traded at a stated price, it is the rate at which the policy itself buys
    certainty, kept between 1 and 100 times the price of all tests for an error.
    """
    if fitted.goal.trades_spend_for_errors:
        return 1.0
    everything = float(fitted.goal.rules.tariff.cost.sum()) or 1.0
    price = 1 / max(fitted.point.threshold, 1e-300)
    return min(max(price, everything), 100 * everything) / fitted.goal.losses.scale


def _paths_by_threshold(
    fitted: FittedPlanner, thorough: Candidate, cases: Cases
) -> Iterator[tuple[float, Trajectories]]:
    """One replay serves every threshold. Rounds need one each, so they get fewer."""
    if fitted.goal.rounds is None:
        trajectories = follow(fitted.following(thorough).policy(), cases, max_tests=_reach(fitted))
        yield from ((level, trajectories) for level in _thresholds(trajectories, _reach(fitted)))
        return
    own = min(fitted.point.threshold, 0.1 / fitted.goal.price_level)
    for level in dict.fromkeys(own * factor for factor in _ROUND_FACTORS):
        yield level, follow(fitted.following(replace(thorough, threshold=level)).policy(), cases)


def _reach(fitted: FittedPlanner) -> int:
    """Far enough to pass the fitted policy, however many tests that orders."""
    frontier, own = fitted.frontier, 0.0
    if frontier is not None:
        within = (frontier.threshold >= fitted.point.threshold) & (frontier.cap <= fitted.point.cap)
        own = frontier.mean_tests[within].max(initial=0)
    return max(_MAX_TESTS, int(2 * own)) + len(fitted.goal.rules.required)


def _next_weights(fitted: FittedPlanner, weights: Floats, fullest: _Prospect) -> Floats:
    """Favour the floors while they are the weak point; otherwise even out the prices of errors."""
    margins = fullest.floor_margins
    if margins.min() < fullest.other_margin:
        factors = np.where(margins == margins.max(), 1, 2)
        if (factors == 2).sum() > 1:
            factors[margins.argmin()] = 4
        weights = factors * weights
    elif np.isinf(margins).all():
        prices = fitted.goal.losses.regrets.sum(axis=1) * weights
        weights = np.where(prices * 1.5 < prices.max(), 2 * weights, weights)
    return np.asarray(weights / weights.min())


def _thresholds(trajectories: Trajectories, max_tests: int) -> list[float]:
    """From above every rate seen down to the lowest, in even steps of the logarithm of tests."""
    rates = -np.sort(-trajectories.rate[np.isfinite(trajectories.rate)])
    if trajectories.rate.shape[1] > max_tests:  # lower down, most cases would run off their ends
        rates = rates[rates >= np.median(trajectories.rate[:, -2])]
    if not len(rates):
        return [0.0]
    places = np.geomspace(min(len(trajectories) / 20, len(rates)), len(rates), _THRESHOLDS)
    levels = rates[places.round().astype(int).clip(1) - 1] * (1 - 1e-3)  # clear of rounding
    return [2 * float(rates[0]), *np.unique(levels).tolist()]


def _prospect(
    fitted: FittedPlanner, terms: Terms, candidate: Candidate, trajectories: Trajectories
) -> _Prospect:
    stated, stops = fitted.goal.losses, trajectories.stops(candidate.threshold)
    probs = trajectories.at(trajectories.watched, stops)
    diagnosis, referred = candidate.losses(stated).diagnose(probs)
    mix = fitted.goal.task.shares if stated.prevalence is None else stated.prevalence
    said = np.eye(len(mix) + 1)[np.where(referred, len(mix), diagnosis)]
    odds = probs / mix / (probs / mix).max(axis=1, keepdims=True)
    weights = mix * _given_class(odds)
    doubting = mix * _given_class(np.maximum(odds, np.sqrt(odds / _TRUSTED_ODDS)))
    shares = weights.T @ said
    spend = float(trajectories.at(trajectories.spent, stops) @ weights.sum(axis=1))
    loss = (shares[:, :-1] * stated.matrix).sum() + shares[:, -1].sum() * (stated.refer_cost or 0)
    margins = terms.margins(doubting.T @ said)
    total = spend + worth_of_loss(fitted) * loss
    return _Prospect(candidate, *margins, spend, total)


def _given_class(likelihoods: Floats) -> Floats:
    """(cases, classes): each case's share of each class.

    Counting a case by its likelihoods is far smoother than by its label: a candidate that missed
    no imagined case can still be told from a safer one.
    """
    shares = likelihoods / likelihoods.sum(axis=1, keepdims=True) + 1e-12
    return np.asarray(shares / shares.sum(axis=0))


def _unbeaten(prospects: list[_Prospect], budget: float) -> list[_Prospect]:
    """From the least total upward, each candidate that is clearly safer than those before it."""
    kept: list[_Prospect] = []
    for prospect in sorted(prospects, key=lambda f: (f.total, -f.margin)):
        safer = prospect.margin > (kept[-1].margin + _MIN_STEP if kept else -np.inf)
        if safer and prospect.spend <= budget:
            kept.append(prospect)
    return kept
