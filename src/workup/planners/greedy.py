"""Rank the tests by expected gain per unit of price."""

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.beliefs.protocol import State, take
from workup.planners.gain_estimator import MIN_GAIN, GainEstimator
from workup.planners.ranking import Ranking, rates
from workup.problem.ordering import Orders

# Single precision moves a gain by less than this share of the uncertainty.
_SINGLE_PRECISION_ERROR = 2e-5
_PANELS_PER_STEP = 5


class Greedy:
    """rate(test) = gain(test) / price(test)."""

    def __init__(self, gain_estimator: GainEstimator) -> None:
        self.gain_estimator = gain_estimator

    def rank(self, state: State, orders: Orders, threshold: Floats | None = None) -> Ranking:
        """Given each history's `threshold`, only the choice there is sure to be precise."""
        n_panels = np.count_nonzero(self.gain_estimator.rules.widths > 1)
        # Which panels are worth a closer look is a choice too, so it is made precisely.
        if threshold is None or n_panels > _PANELS_PER_STEP:
            return self.rank_in(state, orders, precise=True)
        ranking = self.rank_in(state, orders, precise=False)
        # Single precision rounds differently in a batch, so it must not settle a close call.
        if len(rows := np.flatnonzero(self._close_calls(state, ranking, threshold))):
            settled = self.rank_in(take(state, rows), orders.take(rows), precise=True)
            ranking.replace_rows(rows, settled)
        return ranking

    def rank_in(
        self, state: State, orders: Orders, *, precise: bool, with_panels: bool = True
    ) -> Ranking:
        """Unless `with_panels`, a panel counts only as much as its best column."""
        rules = self.gain_estimator.rules
        price = rules.prices(orders)
        orderable = rules.orderable(orders)
        wanted = orderable.copy()
        locked = list(rules.prerequisites)
        wanted[:, locked] = ~orders.ordered[:, locked]
        by_column = self.gain_estimator.column_gains(state, orders, precise)
        # (histories, tests, columns of the test)
        parts = by_column[:, rules.columns] * (rules.columns >= 0) * wanted[:, :, None]
        gain = parts.max(axis=2)
        if with_panels and rules.widths.max() > 1:
            rows, tests = self._promising_panels(state, orders, wanted, parts.sum(axis=2), price)
            columns = rules.reveals[tests] & ~orders.tried[rows]
            together, _ = self.gain_estimator.panel_gains(state, rows, columns)
            gain[rows, tests] = np.maximum(gain[rows, tests], together)
        rate = np.where(orderable, rates(gain, price), -np.inf)
        unlocks = np.full(rate.shape, -1)
        whole = rules.chain_prices(orders) if locked else price
        for test in locked:
            # A prerequisite is worth what it leads to, at the price of the whole chain.
            first = rules.first_step(orders, test)
            chain_rate = np.where(
                whole[:, test] < np.inf, rates(gain[:, test], whole[:, test]), -np.inf
            )
            rows = np.flatnonzero(
                (chain_rate > rate[np.arange(len(orders)), first]) & (first != test)
            )
            rate[rows, first[rows]] = chain_rate[rows]
            unlocks[rows, first[rows]] = test
        return Ranking(gain, price, rate, rate.copy(), unlocks)

    def _promising_panels(
        self, state: State, orders: Orders, wanted: Bools, summed: Floats, price: Floats
    ) -> tuple[Ints, Ints]:
        """The panels to value on draws: all at the first step, and later the few whose columns,
        each taken alone, promise the most."""
        rules = self.gain_estimator.rules
        panels = np.flatnonzero(rules.widths > 1)
        open_ = wanted[:, panels] & (~orders.tried @ rules.reveals[panels].T.astype(int) > 1)
        at_most = self.gain_estimator.uncertainty(state)[:, None]
        promise = rates(np.minimum(summed, at_most), price)[:, panels]
        # In single precision, so that rounding in the last digits cannot reorder equals.
        order = np.argsort(np.where(open_, -promise, 1).astype(np.float32), axis=1, kind="stable")
        few = np.argsort(order, axis=1) < _PANELS_PER_STEP
        rows, which = np.nonzero(open_ & (few | (orders.spent == 0)[:, None]))
        return rows, panels[which]

    def _close_calls(self, state: State, ranking: Ranking, threshold: Floats) -> Bools:
        blur = _SINGLE_PRECISION_ERROR * self.gain_estimator.uncertainty(state) + MIN_GAIN
        error = rates(blur[:, None], ranking.price)
        at_least = (ranking.rate - error).max(axis=1, keepdims=True)
        contenders = (ranking.rate + error > np.maximum(at_least, threshold[:, None])).sum(axis=1)
        return np.asarray(contenders > (at_least[:, 0] > threshold))
