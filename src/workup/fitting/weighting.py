"""Search for the weights of errors, and the threshold, at which a policy best meets its terms.

A policy plans by one set of weights and diagnoses by another. Any diagnosing weights can then be
tried on one replay, and the next plan is made for the weights that won.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from workup._utils.arrays import Array, Floats, Ints, distinct_rows
from workup.policy.certificate import Candidate, weighable
from workup.policy.objective import Objective
from workup.policy.trajectories import Trajectories
from workup.problem.losses import verdicts

# Each pass tries so many factors on each weight, up to these logarithms.
_TRIES, _SPANS = 17, (6.0, 2.0, 0.4, 0.08)
_MAX_LOG_WEIGHT = 16
_FIRST_WEIGHT = 5  # of an error in referrals, where it has no price
_LOG_STEP = 0.02  # cases whose probabilities differ by less are diagnosed as one
_THRESHOLDS_AT_ONCE, _ROUND_THRESHOLDS = 5, 17


@dataclass(frozen=True)
class Stops:
    """Where some cases stop. `mass` is (cases, classes), sums to 1, and says who they may be."""

    probs: Floats
    needs: Ints
    mass: Floats
    spend: float  # that a budget must cover
    cost: float  # mean spend, and the price of waiting

    def merged(self) -> "Stops":
        levels = (np.log(self.probs.clip(1e-12)) / _LOG_STEP).round()
        group = distinct_rows(np.column_stack([levels, self.needs]))
        firsts = np.unique(group, return_index=True)[1]
        mass: Array = np.column_stack([np.bincount(group, each) for each in self.mass.T])
        return Stops(self.probs[firsts], self.needs[firsts], mass, self.spend, self.cost)


class Ladder(NamedTuple):
    """One plan at falling thresholds."""

    thresholds: Sequence[float]
    stops: Callable[[float], Stops]


Forecast: TypeAlias = Callable[[Floats], Floats]  # (..., terms) failure rates, from tallies


class Prospect(NamedTuple):
    plan: Candidate
    log_weights: Floats  # (classes,), by which it diagnoses. A referral weighs 1.
    margin: float  # the least of its terms'
    spend: float
    total: float
    demerit: tuple[float, float, float]  # spend past the budget, shortfall on the terms, total


class Weighting:
    """`seen` collects the prospects that lie on the way, if it is a list."""

    def __init__(
        self, objective: Objective, forecast: Forecast, seen: list[Prospect] | None = None
    ) -> None:
        self.objective, self.forecast, self._seen = objective, forecast, seen
        self._stated = stated = objective.goal.losses
        self._regrets = weighable(stated) / stated.scale
        self._refers, n = stated.refer_cost is not None, len(stated.matrix)
        named = sorted({term.position for term in objective.terms} - {-1})
        each = np.eye(n) if n == 2 or not named else np.eye(n)[named]
        self._moves = [*each, np.ones(n)] if self._refers else [*each[: 1 if n == 2 else n]]

    @property
    def start(self) -> Floats:
        stated = self._stated
        weight = stated.scale / stated.refer_cost if stated.priced and stated.refer_cost else None
        return np.full(len(stated.matrix), np.log(weight or _FIRST_WEIGHT))

    def plan(self, log_weights: Floats) -> Candidate:
        """One that orders to the end."""
        weights, refer_cost = self._prices(log_weights)
        return Candidate(weights, refer_cost, "share", 0.0, np.inf, 0.0, weights, refer_cost)

    def candidate(self, prospect: Prospect) -> Candidate:
        weights, refer_cost = self._prices(prospect.log_weights)
        return replace(prospect.plan, class_weights=weights, refer_cost=refer_cost)

    def _prices(self, log_weights: Floats) -> tuple[tuple[float, ...], float | None]:
        weights, n = np.exp(log_weights), len(log_weights)
        in_referrals = (weights @ self._regrets).sum() / (n * (n - 1))
        refer_cost = float(self._stated.scale / in_referrals) if self._refers else None
        return tuple((weights / weights.min()).tolist()), refer_cost

    def best(self, plan: Candidate, ladder: Ladder, start: Floats, margin: float) -> Prospect:
        """The least total with this margin on every term, or else what comes closest."""
        found: dict[int, Prospect] = {}
        low, high = 0, len(ladder.thresholds) - 1
        while True:
            places = np.unique(np.linspace(low, high, _THRESHOLDS_AT_ONCE).round().astype(int))
            for place in sorted({*places.tolist()} - found.keys()):
                at = replace(plan, threshold=float(ladder.thresholds[place]))
                found[place] = self.best_at(at, ladder.stops(at.threshold), start, margin)
            best = min(sorted(found), key=lambda place: found[place].demerit)
            if high - low < _THRESHOLDS_AT_ONCE:
                return found[best]
            low = max((place for place in found if place < best), default=best)
            high = min((place for place in found if place > best), default=best)

    def best_at(self, plan: Candidate, stops: Stops, start: Floats, margin: float) -> Prospect:
        """The diagnosing weights for these stops, by a search along each weight in turn."""
        objective, stops, logs = self.objective, stops.merged(), start
        over = max(stops.spend - objective.goal.spend_limit * (1 + 1e-9), 0)
        # Nearest first, so that a tie leaves the weights where they are.
        steps = np.array(sorted(np.linspace(-1, 1, _TRIES), key=abs))[:, None]
        for span in _SPANS:
            for move in self._moves:
                tried = (logs + span * steps * move).clip(-_MAX_LOG_WEIGHT, _MAX_LOG_WEIGHT)
                tally = self.tally(stops, tried)
                margins = objective.margins(tally, self.forecast(tally))
                short = (margin - margins).clip(0)
                short = (short.max(axis=1) + 0.01 * short.sum(axis=1)).round(9)
                total = stops.cost + (tally * objective.prices).sum(axis=(1, 2))
                least, place = margins.min(axis=1), int(np.lexsort((total, short))[0])
                prospects = [
                    Prospect(
                        plan, tried[i], least[i], stops.spend, total[i], (over, short[i], total[i])
                    )
                    for i in ([place] if self._seen is None else [place, *range(_TRIES)])
                ]
                best, logs = prospects[0], tried[place]
                if self._seen is not None:
                    self._seen += prospects[1:]
        return best

    def tally(self, stops: Stops, log_weights: Floats) -> Floats:
        """(tries, truth, verdict) shares, for (tries, classes) weights."""
        # With the diagnoses on the outer axis in memory, the least is found far sooner.
        weighted = self._regrets.T[:, None, :] * np.exp(log_weights)
        risks = np.moveaxis(weighted @ stops.probs.T, 0, -1)
        diagnosis, referred = verdicts(risks, 1.0 if self._refers else None, stops.needs)
        verdict, n = np.where(referred, len(weighted), diagnosis), len(weighted)
        return np.stack([(verdict == each) @ stops.mass for each in range(n + 1)], axis=-1)


def thresholds_of(trajectories: Trajectories, n_points: int = _ROUND_THRESHOLDS) -> list[float]:
    """From above every rate seen down to the lowest, in even steps of the logarithm of tests."""
    rates = -np.sort(-trajectories.rate[np.isfinite(trajectories.rate)])
    if not len(rates := rates[rates > 0]):
        return [0.0]
    places = np.geomspace(min(len(trajectories) / 20, len(rates)), len(rates), n_points - 1)
    levels = rates[places.round().astype(int).clip(1) - 1] * (1 - 1e-3)  # clear of rounding
    # All cases may start alike, and then the count of tests jumps over a wide range of rates.
    even = np.geomspace(levels[0], levels[len(levels) * 7 // 8], n_points // 2)
    return [2 * float(rates[0]), *np.unique([*levels, *even])[::-1].tolist()]
