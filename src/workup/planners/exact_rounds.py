"""Plan the rounds of a small problem exactly, by dynamic programming over all sets of tests."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workup._utils.arrays import Floats, Ints, distinct_rows, stacked
from workup.beliefs.protocol import State, take
from workup.planners.gain_estimator import GainEstimator
from workup.planners.greedy import Greedy
from workup.planners.ranking import STOP, RoundRanking
from workup.planners.rounds import Penalties
from workup.planners.uncertainty import measure
from workup.problem.ordering import Orders

_MAX_TESTS, _MAX_OUTCOMES = 6, 1024


@dataclass(frozen=True, eq=False)
class _Node:
    """What was bought, whatever its results, and the rounds that can follow, cheapest first."""

    tried: frozenset[int]
    may_stop: bool
    rounds: list[Ints]
    penalties: Floats
    after: list["_Node"]


def is_small(gain_estimator: GainEstimator) -> bool:
    rules, n_bins = gain_estimator.rules, gain_estimator.belief.binning.n_bins
    bits = np.log2(n_bins[rules.reveals.any(axis=0) & ~rules.start().tried[0]]).sum()
    return bool((~rules.intake).sum() <= _MAX_TESTS and bits <= np.log2(_MAX_OUTCOMES))


class ExactRounds:
    """value(bought, results) = min(risk now, min over rounds of penalty + E[value after])."""

    def __init__(self, gain_estimator: GainEstimator, threshold: float) -> None:
        self._estimator, self._rules = gain_estimator, gain_estimator.rules
        self._penalties = Penalties(self._rules, threshold, gain_estimator.losses.scale)
        self._risk = measure("risk", gain_estimator.losses)
        self._nodes: dict[tuple[bytes, float, float], _Node] = {}

    def rank(self, state: State, orders: Orders) -> RoundRanking:
        alone = Greedy(self._estimator).rank_in(state, orders, precise=True)
        alike_in = orders.ordered, orders.tried, orders.barred, orders.spent
        kind = distinct_rows(np.column_stack(alike_in))
        alike = (np.flatnonzero(kind == number) for number in range(kind.max() + 1))
        # A few histories at a time, since each is followed through every joint outcome.
        groups = [part for rows in alike for part in np.array_split(rows, 1 + len(rows) // 32)]
        planned = stacked([self._best(take(state, rows), orders.take(rows)) for rows in groups])
        planned = planned[np.argsort(np.concatenate(groups))]
        return RoundRanking(**vars(alone.scaled(self._estimator.worth(state))), planned=planned)

    def _best(self, state: State, orders: Orders) -> Ints:
        root = self._node(orders.take(np.zeros(1, int)))
        untried = self._rules.reveals.any(axis=0) & ~orders.tried[0]
        columns = [
            c
            for c in np.flatnonzero(untried).tolist()
            if self._estimator.belief.binning.n_bins[c] > 1
        ]
        table, values = self._table(state, columns), dict[_Node, Floats]()

        def summed(array: Floats, node: _Node) -> Floats:
            unknown = [
                place - len(columns) for place, c in enumerate(columns) if c not in node.tried
            ]
            return np.asarray(array.sum(axis=tuple(unknown), keepdims=True))

        def options(node: _Node) -> list[Floats]:
            """Each is (histories, bins of each column), weighted by the chance of those results."""
            joint = summed(table, node)
            chance = np.tensordot(self._estimator.losses.shift, joint, 1)
            found = [self._risk(joint) + (0 if node.may_stop else np.inf)]
            for penalty, after in zip(node.penalties, node.after, strict=True):
                if after not in values:
                    values[after] = np.min(options(after), axis=0)
                found.append(penalty * chance + summed(values[after], node))
            return found

        totals = np.reshape(options(root), (-1, len(orders)))
        best = (totals <= totals.min(axis=0) * (1 + 1e-10) + 1e-14).argmax(axis=0)
        rounds = stacked([np.array([[STOP]]), *(tests[None] for tests in root.rounds)])
        return np.asarray(rounds[best])

    def _table(self, state: State, columns: list[int]) -> Floats:
        """(classes, histories, bins of each column): P(class, all these results | history)."""
        belief, binning = self._estimator.belief, self._estimator.belief.binning
        table = belief.class_probs(state).T
        shape, rows = [*table.shape], np.arange(table.shape[1])
        for column in columns:
            size, asked = binning.n_bins[column], np.full(len(rows), column)
            joint = belief.column_joint(state, rows, asked)[:, :, :size]
            table = (joint * table.sum(axis=0)[:, None]).reshape(len(table), -1)
            shape.append(size)
            if column != columns[-1]:
                levels = np.tile(binning.bin_levels[column, :size], len(rows))
                state = belief.observe(state, rows.repeat(size), asked.repeat(size), levels)
                rows = np.arange(len(levels))
        return table.reshape(shape)

    def _node(self, orders: Orders) -> _Node:
        rules, penalties = self._rules, self._penalties
        left = min(penalties.limit - orders.n_rounds[0], (~orders.ordered).sum())
        key = (
            orders.ordered.tobytes() + orders.tried.tobytes() + orders.barred.tobytes(),
            left,
            rules.max_cost - orders.spent[0],
        )
        if key not in self._nodes:
            orderable = np.flatnonzero(rules.orderable(orders)[0]).tolist()
            required = [test for test in orderable if test in rules.required]
            free = [test for test in orderable if test not in required]
            sets = [[*required, *s] for n in range(len(free) + 1) for s in combinations(free, n)]
            tests = stacked([np.array([each or [STOP]]) for each in sets])
            after = rules.buy_round(orders.take(np.zeros(len(sets), int)), tests)[0]
            penalty = penalties.of_money * (
                after.spent - orders.spent
            ) + penalties.of_minute * rules.waits(tests)
            fits = rules.fits(after.spent) & (rules.room(after) >= 0)
            kept = [i for i in penalty.argsort(kind="stable") if sets[i] and fits[i]]
            self._nodes[key] = _Node(
                frozenset(np.flatnonzero(orders.tried[0]).tolist()),
                not (required and kept),
                [np.array(sets[index]) for index in kept],
                penalty[kept],
                [self._node(after.take(np.array([index]))) for index in kept],
            )
        return self._nodes[key]
