"""Rank the tests by expected gain per unit of price."""

from dataclasses import fields

import numpy as np

from workup.arrays import Bools, Floats
from workup.beliefs.protocol import State, take
from workup.planners.outlook import LEAST_GAIN, Outlook
from workup.planners.ranking import Ranking, rates
from workup.problem.catalogue import Ledger

# Single precision moves a gain by less than this share of the doubt.
_SINGLE_PRECISION_ERROR = 2e-5


class Greedy:
    def __init__(self, outlook: Outlook) -> None:
        self.outlook = outlook

    def rank(self, state: State, ledger: Ledger, threshold: float | None = None) -> Ranking:
        """Given a `threshold`, only the choice at that threshold is sure to be precise."""
        ranking = self.rank_in(state, ledger, precise=threshold is None)
        if threshold is None:
            return ranking
        # Single precision rounds differently in a batch, so it must not settle a close call.
        rows = np.flatnonzero(self._close_calls(state, ranking, threshold))
        if len(rows):
            settled = self.rank_in(take(state, rows), ledger.take(rows), precise=True)
            for field in fields(Ranking):
                getattr(ranking, field.name)[rows] = getattr(settled, field.name)
        return ranking

    def rank_in(self, state: State, ledger: Ledger, *, precise: bool) -> Ranking:
        catalogue = self.outlook.catalogue
        price = catalogue.prices(ledger)
        orderable = catalogue.orderable(ledger, price)
        wanted = orderable.copy()
        locked = list(catalogue.prerequisites)
        wanted[:, locked] = ~ledger.ordered[:, locked]
        gain = self.outlook.gains(state, ledger, wanted, precise)
        rate = np.where(orderable, rates(gain, price), -np.inf)
        unlocks = np.full(rate.shape, -1)
        for test in locked:
            # A prerequisite is worth what it leads to, at the price of the whole chain.
            chain = catalogue.in_buying_order([test])
            first = np.array(chain)[ledger.ordered[:, chain].argmin(axis=1)]
            chain_rate = self._chain_rate(ledger, chain, gain)
            rows = np.flatnonzero(
                (chain_rate > rate[np.arange(len(ledger)), first]) & (first != test)
            )
            rate[rows, first[rows]] = chain_rate[rows]
            unlocks[rows, first[rows]] = test
        return Ranking(gain, price, rate, rate, unlocks)

    def _chain_rate(self, ledger: Ledger, chain: list[int], gain: Floats) -> Floats:
        catalogue = self.outlook.catalogue
        total = catalogue.remaining_price(ledger, chain)
        possible = (ledger.ordered[:, chain] | catalogue.available[chain]).all(axis=1)
        possible &= ~ledger.ordered[:, chain[-1]] & catalogue.fits(ledger.spent + total)
        return np.where(possible, rates(gain[:, chain[-1]], total), -np.inf)

    def _close_calls(self, state: State, ranking: Ranking, threshold: float) -> Bools:
        blur = _SINGLE_PRECISION_ERROR * self.outlook.doubt(state) + LEAST_GAIN
        error = rates(blur[:, None], ranking.price)
        at_least = (ranking.rate - error).max(axis=1, keepdims=True)
        contenders = (ranking.rate + error > np.maximum(at_least, threshold)).sum(axis=1)
        return np.asarray(contenders > (at_least[:, 0] > threshold))
