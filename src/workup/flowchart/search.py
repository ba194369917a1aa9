"""Grow the alternatives from which a chart is picked: groups of cases, and ways to part each."""

import heapq
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.data.schema import Schema
from workup.flowchart.chart import Question
from workup.flowchart.questions import Questions
from workup.flowchart.targets import Targets
from workup.problem.ordering import OrderingRules, Orders

_MAX_GROUPS_PARTED = 400
_MAX_DEPTH = 8
# A group waits longer for its turn by this factor for each better way that was passed over.
_PATIENCE = 0.5
_ROUND_SIZES = (1, 2, 3, 5, 8)
_MAX_FORKS = 4


@dataclass(eq=False)
class Group:
    """The cases that reach one place in a chart, and what they have bought by then."""

    rows: Ints
    orders: Orders
    spend_weight: float
    losses: Floats  # of each verdict, for the whole group
    forks: "list[Fork]" = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Fork:
    tests: tuple[int, ...]
    price: float
    question: Question
    yes: Group
    no: Group


class ForkSearch:
    """Parts the group with the most to gain first, each in up to four ways."""

    def __init__(self, schema: Schema, rules: OrderingRules, targets: Targets) -> None:
        self._rules, self._targets = rules, targets
        self._tests = np.unique(targets.rounds[targets.rounds >= 0])
        seen = rules.start().tried[0] | rules.reveals[self._tests].any(axis=0)
        columns = np.flatnonzero(seen)
        self._questions = Questions(
            schema, columns, targets.values, targets.losses, targets.weights
        )
        self._reveals = rules.reveals[self._tests][:, columns]
        self._least = targets.weights * targets.losses.min(axis=1)

    def grow(self, least_regret: float) -> Group:
        """The group of all cases, with its forks and theirs."""
        orders = self._rules.buy_rounds(self._rules.start(), self._rules.required_rounds)
        root = self._group(np.arange(len(self._least)), orders)
        # What a unit of money bought for the policy, which is only used to order the ways.
        rate = self._regret(root) / max(self._targets.mean_spend, 1e-12) / 2
        turn = count()
        waiting = [(0.0, next(turn), root, 1.0, 1)] if len(self._questions.columns) else []
        for _ in range(_MAX_GROUPS_PARTED):
            if not waiting:
                break
            _, _, group, favour, depth = heapq.heappop(waiting)
            group.forks = self._forks(group, rate)
            for fork in group.forks if depth < _MAX_DEPTH else ():
                for part in (fork.yes, fork.no):
                    if (regret := self._regret(part)) > least_regret:
                        entry = (-regret * favour, next(turn), part, favour, depth + 1)
                        heapq.heappush(waiting, entry)
                favour *= _PATIENCE
        return root

    def _group(self, rows: Ints, orders: Orders) -> Group:
        targets = self._targets
        losses = targets.weights[rows] @ targets.losses[rows]
        return Group(rows, orders, targets.spend_weights[rows].sum(), losses)

    def _regret(self, group: Group) -> float:
        """What one verdict for the whole group loses against the policy's own verdicts."""
        return float(group.losses.min() - self._least[group.rows].sum())

    def _forks(self, group: Group, rate: float) -> list[Fork]:
        """Ask about a known result, or order the most telling, the best value or the policy's."""
        cuts = self._questions.best_cuts(group.rows)
        known = group.orders.tried[0, self._questions.columns]
        free = np.where(known, cuts.gain, 0)
        ways: dict[tuple[tuple[int, ...], int], float] = {}
        if free.max() > 0:
            ways[(), int(free.argmax())] = free.max()

        prices = self._rules.chain_prices(group.orders)[0, self._tests]
        by_column = np.where(self._reveals & ~known, cuts.gain, 0)
        gains = np.where(np.isfinite(prices), by_column.max(axis=1), 0)
        if self._rules.rounds is not None:
            gains *= self._rules.orderable(group.orders)[0, self._tests]
        if gains.any():
            for members in self._orders_to_try(group, gains, prices):
                tests = self._rules.tariff.cheapest_order(self._tests[members].tolist())
                way = tuple(tests), int(by_column[members].max(axis=0).argmax())
                price = prices[members].sum()
                ways[way] = gains[members].sum() - rate * group.spend_weight * price
        forks = (
            self._fork(group, tests, self._questions.question(cuts, slot))
            for tests, slot in sorted(ways, key=lambda way: -ways[way])
        )
        return [fork for fork in forks if self._rules.fits(fork.yes.orders.spent)][:_MAX_FORKS]

    def _orders_to_try(self, group: Group, gains: Floats, prices: Floats) -> list[Ints]:
        """Positions in `_tests`: single tests, and more or less of the policy's own next round."""
        votes = self._ordered_next(group) * (gains > 0)
        merits = (gains, gains / prices.clip(1e-12), votes)
        orders = [np.array([merit.argmax()]) for merit in merits if merit.any()]
        if self._rules.rounds is not None:
            usual = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]
            orders += [usual[:size] for size in _ROUND_SIZES if len(usual) > 1]
        return orders

    def _fork(self, group: Group, wanted: tuple[int, ...], question: Question) -> Fork:
        chain = self._rules.in_buying_order(wanted)
        tests = [one for one in chain if not group.orders.ordered[0, one]]
        orders = self._rules.closed(self._rules.buy_all(group.orders, tests))
        results = self._targets.values[group.rows, question.column]
        gap, yes = np.isnan(results), question.holds(results)
        # For now gaps go with the larger side. Their branch is settled once the chart is whole.
        if 2 * yes.sum() > (~gap).sum():
            yes |= gap
        parts = (self._group(group.rows[side], orders) for side in (yes, ~yes))
        return Fork(tuple(tests), float(orders.spent[0] - group.orders.spent[0]), question, *parts)

    def _ordered_next(self, group: Group) -> Floats:
        """For how many of these cases each test is in the policy's first round that they lack."""
        paths = self._targets.rounds[group.rows]
        lacking = (paths >= 0) & ~group.orders.ordered[0, paths]
        first = np.arange(len(paths)), lacking.any(axis=2).argmax(axis=1)
        tests = paths[first][lacking[first]]
        return np.bincount(tests, minlength=len(self._rules.names))[self._tests].astype(float)
