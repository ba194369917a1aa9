"""Grow the alternatives from which a chart is picked: groups of cases, and ways to part each."""

import heapq
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.flowchart import conditions
from workup.flowchart.questions import Cuts, Questions
from workup.flowchart.targets import Targets
from workup.policy.chart import Question
from workup.problem.conditions import Bar
from workup.problem.ordering import OrderingRules, Orders
from workup.problem.task import Task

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
    plain_losses: Floats  # of each verdict, for the whole group
    losses: Floats  # likewise, but very high for one that the price list does not allow here
    cleared: frozenset[Bar]  # the conditions that were asked about, and do not hold
    forks: "list[Fork]" = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Fork:
    tests: tuple[int, ...]
    price: float
    question: Question
    yes: Group
    no: Group
    barred: Group | None = None  # the side where a condition holds, which a gap must follow


class ForkSearch:
    """Parts the group with the most to gain first, each in up to four ways."""

    def __init__(self, task: Task, rules: OrderingRules, targets: Targets) -> None:
        self._rules, self._targets, self._n_classes = rules, targets, len(task.labels)
        self._columns, needed = task.schema.columns, rules.conditions.needed_tests
        used = [*np.unique(targets.rounds[targets.rounds >= 0]).tolist(), *rules.required, *needed]
        self._tests = np.array(sorted(rules.in_buying_order(used)), np.intp)
        seen = rules.start().tried[0] | rules.reveals[self._tests].any(axis=0)
        columns = np.flatnonzero(seen)
        self._questions = Questions(
            task.schema, columns, targets.values, targets.losses, targets.weights
        )
        self._reveals = rules.reveals[self._tests][:, columns]
        self._least = targets.weights * targets.losses.min(axis=1)

    def grow(self, least_regret: float) -> Group:
        """The group of all cases, with its forks and theirs."""
        first = conditions.for_every_case(self._rules).required_rounds
        orders = self._rules.buy_rounds(self._rules.start(), first)
        if self._rules.conditions:
            orders = self._rules.closed(orders)
        root = self._group(np.arange(len(self._least)), orders, frozenset(), 0.0)
        # What a unit of money bought for the policy, which is only used to order the ways.
        rate = (
            (root.plain_losses.min() - self._least.sum()) / max(self._targets.mean_spend, 1e-12) / 2
        )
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

    def _group(
        self, rows: Ints, orders: Orders, cleared: frozenset[Bar], before: Floats | float
    ) -> Group:
        """A group that no case reaches gets the verdict of the one `before` it."""
        targets, n_classes = self._targets, self._n_classes
        losses = plain = targets.weights[rows] @ targets.losses[rows] + 1e-9 * before * (
            not len(rows)
        )
        if self._rules.conditions:
            refers = len(plain) > n_classes
            losses = plain + conditions.penalties(self._rules, orders, n_classes, refers)
        return Group(rows, orders, targets.spend_weights[rows].sum(), plain, losses, cleared)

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
        gates: list[Fork] = []
        if self._rules.conditions:
            gates, gains = self._for_conditions(group, cuts, gains, np.isfinite(prices))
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
        return list(filter(self._fits, [*gates, *forks]))[:_MAX_FORKS]

    def _fits(self, fork: Fork) -> bool:
        orders = fork.yes.orders
        return bool(self._rules.fits(orders.spent) and self._rules.room(orders) >= 0)

    def _for_conditions(
        self, group: Group, cuts: Cuts, gains: Floats, possible: Bools
    ) -> tuple[list[Fork], Floats]:
        """The forks that conditions call for, and the gains of the tests that they leave free."""
        rules, diagnosis = self._rules, int(group.plain_losses[: self._n_classes].argmin())
        unasked = [conditions.unasked(rules, test, group.cleared) for test in self._tests.tolist()]
        gated = np.array([bool(bars) for bars in unasked], bool) & possible
        places = np.flatnonzero(conditions.awaited(rules, group.orders, diagnosis)[self._tests])
        wanted = places[:1].tolist()
        if (locked := gains * gated).any():
            wanted.append(int(locked.argmax()))
        forks = []
        for place in dict.fromkeys(wanted):
            test, bar = int(self._tests[place]), next(iter(unasked[place]), None)
            if bar is not None and group.orders.tried[0, bar.column]:
                forks.append(self._gate(group, (), bar))
                continue
            if bar is not None:
                test = next(
                    t for t in rules.prerequisites[bar.test] if rules.reveals[t, bar.column]
                )
            step = test if rules.rounds is None else int(rules.first_step(group.orders, test)[0])
            if bar is not None and step == test:
                forks.append(self._gate(group, (test,), bar))
            else:
                columns = rules.reveals[step, self._questions.columns]
                slot = int(np.where(columns, cuts.gain, -1).argmax())
                forks.append(self._fork(group, (step,), self._questions.question(cuts, slot)))
        return forks, gains * ~gated

    def _gate(self, group: Group, wanted: tuple[int, ...], bar: Bar) -> Fork:
        """Ask whether a condition holds. Where it does, or may, its test is barred."""
        question, on_yes = conditions.question_of(bar, self._columns[bar.column])
        tests, orders = self._buy(group, wanted)
        yes, no, _ = question.sides(self._targets.values[group.rows, bar.column])
        stopped = ~(no if on_yes else yes)
        own = np.arange(len(self._rules.names)) == bar.test
        barring = replace(orders, barred=orders.barred | own)
        barred = self._group(group.rows[stopped], barring, group.cleared, group.plain_losses)
        free = self._group(group.rows[~stopped], orders, group.cleared | {bar}, group.plain_losses)
        sides = (barred, free) if on_yes else (free, barred)
        return Fork(tests, float(orders.spent[0] - group.orders.spent[0]), question, *sides, barred)

    def _buy(self, group: Group, wanted: tuple[int, ...]) -> tuple[tuple[int, ...], Orders]:
        tests = self._rules.still_to_buy(group.orders, wanted)
        return tuple(tests), self._rules.closed(self._rules.buy_all(group.orders, tests))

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
        tests, orders = self._buy(group, wanted)
        yes, _, gap = question.sides(self._targets.values[group.rows, question.column])
        # For now gaps go with the larger side. Their branch is settled once the chart is whole.
        if 2 * yes.sum() > (~gap).sum():
            yes |= gap
        like = orders, group.cleared, group.plain_losses
        parts = (self._group(group.rows[side], *like) for side in (yes, ~yes))
        return Fork(tests, float(orders.spent[0] - group.orders.spent[0]), question, *parts)

    def _ordered_next(self, group: Group) -> Floats:
        """For how many of these cases each test is in the policy's first round that they lack."""
        paths = self._targets.rounds[group.rows]
        lacking = (paths >= 0) & ~group.orders.ordered[0, paths]
        first = np.arange(len(paths)), lacking.any(axis=2).argmax(axis=1)
        tests = paths[first][lacking[first]]
        return np.bincount(tests, minlength=len(self._rules.names))[self._tests].astype(float)
