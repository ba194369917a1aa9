"""Rank the tests by expected gain per unit of price."""

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.beliefs.protocol import State, take
from workup.planners.gain_estimator import MIN_GAIN, GainEstimator
from workup.planners.ranking import Ranking, rates
from workup.problem.ordering import Orders

# Single precision moves a gain by less than this share of the doubt.
_SINGLE_PRECISION_ERROR = 2e-5
_PANELS_PER_STEP = 3


class Greedy:
    def __init__(self, outlook: GainEstimator) -> None:
        self.outlook = outlook

    def rank(self, state: State, ledger: Orders, threshold: float | None = None) -> Ranking:
        """Given a `threshold`, only the choice at that threshold is sure to be precise."""
        # Which panels are worth a closer look is a choice too, so it is made precisely.
        if threshold is None or self.outlook.catalogue.widths.max() > 1:
            return self.rank_in(state, ledger, precise=True)
        ranking = self.rank_in(state, ledger, precise=False)
        # Single precision rounds differently in a batch, so it must not settle a close call.
        if len(rows := np.flatnonzero(self._close_calls(state, ranking, threshold))):
            settled = self.rank_in(take(state, rows), ledger.take(rows), precise=True)
            ranking.replace_rows(rows, settled)
        return ranking

    def rank_in(
        self, state: State, ledger: Orders, *, precise: bool, with_panels: bool = True
    ) -> Ranking:
        """Unless `with_panels`, a panel counts only as much as its best column."""
        catalogue = self.outlook.catalogue
        price = catalogue.prices(ledger)
        orderable = catalogue.orderable(ledger, price)
        wanted = orderable.copy()
        locked = list(catalogue.prerequisites)
        wanted[:, locked] = ~ledger.ordered[:, locked]
        by_column = self.outlook.column_gains(state, ledger, precise)
        # (histories, tests, columns of the test)
        parts = by_column[:, catalogue.columns] * (catalogue.columns >= 0) * wanted[:, :, None]
        gain = parts.max(axis=2)
        if with_panels and catalogue.widths.max() > 1:
            rows, tests = self._promising_panels(state, ledger, wanted, parts.sum(axis=2), price)
            columns = catalogue.new_columns(ledger.take(rows), tests)
            together = self.outlook.joint_gains(state, rows, columns)
            gain[rows, tests] = np.maximum(gain[rows, tests], together)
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
        return Ranking(gain, price, rate, rate.copy(), unlocks)

    def _promising_panels(
        self, state: State, ledger: Orders, wanted: Bools, summed: Floats, price: Floats
    ) -> tuple[Ints, Ints]:
        """The panels to value on draws: all at the first step, and later the few whose columns,
        each taken alone, promise the most."""
        catalogue = self.outlook.catalogue
        panels = np.flatnonzero(catalogue.widths > 1)
        open_ = wanted[:, panels] & (~ledger.tried @ catalogue.reveals[panels].T.astype(int) > 1)
        promise = rates(np.minimum(summed, self.outlook.doubt(state)[:, None]), price)[:, panels]
        # In single precision, so that rounding in the last digits cannot reorder equals.
        order = np.argsort(np.where(open_, -promise, 1).astype(np.float32), axis=1, kind="stable")
        few = np.argsort(order, axis=1) < _PANELS_PER_STEP
        rows, which = np.nonzero(open_ & (few | (ledger.spent == 0)[:, None]))
        return rows, panels[which]

    def _chain_rate(self, ledger: Orders, chain: list[int], gain: Floats) -> Floats:
        catalogue = self.outlook.catalogue
        total = catalogue.remaining_price(ledger, chain)
        possible = (ledger.ordered[:, chain] | catalogue.available[chain]).all(axis=1)
        possible &= ~ledger.ordered[:, chain[-1]] & catalogue.fits(ledger.spent + total)
        return np.where(possible, rates(gain[:, chain[-1]], total), -np.inf)

    def _close_calls(self, state: State, ranking: Ranking, threshold: float) -> Bools:
        blur = _SINGLE_PRECISION_ERROR * self.outlook.doubt(state) + MIN_GAIN
        error = rates(blur[:, None], ranking.price)
        at_least = (ranking.rate - error).max(axis=1, keepdims=True)
        contenders = (ranking.rate + error > np.maximum(at_least, threshold)).sum(axis=1)
        return np.asarray(contenders > (at_least[:, 0] > threshold))
