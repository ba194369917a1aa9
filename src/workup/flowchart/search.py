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
_NO_TEST = -1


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
        self._tests = np.unique(targets.tests[targets.tests >= 0])
        seen = rules.start().tried[0] | rules.reveals[self._tests].any(axis=0)
        columns = np.flatnonzero(seen)
        self._questions = Questions(
            schema, columns, targets.values, targets.losses, targets.weights
        )
        self._reveals = rules.reveals[self._tests][:, columns]
        self._least = targets.weights * targets.losses.min(axis=1)

    def grow(self, least_regret: float) -> Group:
        """The group of all cases, with its forks and theirs."""
        orders = self._rules.buy_all(self._rules.start(), self._rules.required)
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
        ways = {(_NO_TEST, int(free.argmax())): free.max()} if free.max() > 0 else {}

        prices = self._rules.chain_prices(group.orders)[0, self._tests]
        by_column = np.where(self._reveals & ~known, cuts.gain, 0)
        gains = np.where(np.isfinite(prices), by_column.max(axis=1), 0)
        if gains.any():
            merits = (gains, gains / prices.clip(1e-12), self._ordered_next(group) * (gains > 0))
            for which in (merit.argmax() for merit in merits if merit.any()):
                way = int(self._tests[which]), int(by_column[which].argmax())
                ways[way] = gains[which] - rate * group.spend_weight * prices[which]
        return [
            self._fork(group, test, self._questions.question(cuts, slot))
            for test, slot in sorted(ways, key=lambda way: -ways[way])
        ]

    def _fork(self, group: Group, test: int, question: Question) -> Fork:
        chain = [] if test == _NO_TEST else self._rules.in_buying_order([test])
        tests = [one for one in chain if not group.orders.ordered[0, one]]
        orders = self._rules.buy_all(group.orders, tests)
        results = self._targets.values[group.rows, question.column]
        gap, yes = np.isnan(results), question.holds(results)
        # For now gaps go with the larger side. Their branch is settled once the chart is whole.
        if 2 * yes.sum() > (~gap).sum():
            yes |= gap
        parts = (self._group(group.rows[side], orders) for side in (yes, ~yes))
        return Fork(tuple(tests), float(orders.spent[0] - group.orders.spent[0]), question, *parts)

    def _ordered_next(self, group: Group) -> Floats:
        """For how many of these cases each test is the policy's first that they still lack."""
        paths = self._targets.tests[group.rows]
        lacking = (paths >= 0) & ~group.orders.ordered[0, paths]
        first = paths[np.arange(len(paths)), lacking.argmax(axis=1)][lacking.any(axis=1)]
        return np.bincount(first, minlength=len(self._rules.names))[self._tests].astype(float)
