"""A menu as arrays over a model's columns, and the account of what each case has bought."""

import copy
import graphlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Bools, CaseArrays, Floats, Ints, packed
from workup.data.names import Names
from workup.errors import InputError, listed
from workup.problem.conditions import NO_CONDITIONS, Conditions
from workup.problem.losses import Need
from workup.problem.menu import Menu, awaited_by
from workup.problem.pricing import MONEY_DECIMALS, Tariff
from workup.problem.rounds import Rounds


@dataclass(frozen=True)
class Orders(CaseArrays):
    """A row per history. A column is `tried` once it was asked for, even if it came back empty."""

    ordered: Bools  # (histories, tests)
    tried: Bools  # (histories, columns)
    spent: Floats  # (histories,)
    pending: Bools  # (histories, tests): ordered since the last round was closed
    n_rounds: Ints  # (histories,): those that were closed
    barred: Bools  # (histories, tests): by a condition that the results meet, or by having failed

    def __len__(self) -> int:
        return len(self.spent)


class Bill(NamedTuple):
    """What a fixed set of tests takes."""

    price: float
    n_tests: int
    n_rounds: int
    wait: float  # minutes


class OrderingRules:
    """The rules of ordering: prices, panels, prerequisites, conditions, required tests and the cap.

    A test is its position in the menu. `reveals` is (tests, columns); `intake`, `available` and
    `widths`, the number of columns that a test reveals, are (tests,). With `rounds`, a fee is paid
    in each round, and a prerequisite must be in an earlier one.
    """

    def __init__(
        self,
        menu: Menu,
        columns: Sequence[str],
        max_cost: float | None = None,
        rounds: Rounds | None = None,
        conditions: Conditions = NO_CONDITIONS,
    ) -> None:
        tests, self.rounds, self.conditions = menu.tests, rounds, conditions
        self.names = tuple(test.name for test in tests)
        self.max_cost = np.inf if max_cost is None else max_cost
        self._stated_cap = self.max_cost  # within which money is kept for needed tests
        self.tariff = Tariff(tests)
        self.intake = np.array([test.at_intake for test in tests])
        self.turnaround = np.array(
            [0 if isinstance(t.turnaround, str) else t.turnaround or 0 for t in tests], float
        )

        column_names = Names(columns)
        self.reveals = np.zeros((len(tests), len(columns)), dtype=bool)
        what = "column in the price list:"
        for row, test in zip(self.reveals, tests, strict=True):
            row[[column_names.require(name, what) for name in test.reveals]] = True
        self.widths: Ints = self.reveals.sum(axis=1)
        # Each test's columns, padded with -1.
        self.columns: Ints = np.full((len(tests), self.widths.max()), -1)
        self.columns[np.arange(self.widths.max()) < self.widths[:, None]] = self.reveals.nonzero()[
            1
        ]

        # For each test that has any: all that must come first, in an order that can be bought.
        self.prerequisites: dict[int, list[int]] = {}
        position = {name: index for index, name in enumerate(self.names)}
        graph = {index: [position[name] for name in test.after] for index, test in enumerate(tests)}
        stated = {first for firsts in graph.values() for first in firsts}
        # Prerequisites that only serve a condition, with the columns that it waits for.
        self._links: dict[int, list[int]] = {}
        for index, test in enumerate(tests):
            for column, name in awaited_by(test, tests).items():
                graph[index].append(link := position[name])
                if link not in stated:
                    self._links.setdefault(link, []).append(column_names.require(column, what))
        for index in graphlib.TopologicalSorter(graph).static_order():
            chain = [
                t for first in graph[index] for t in (*self.prerequisites.get(first, ()), first)
            ]
            if chain:
                self.prerequisites[index] = list(dict.fromkeys(chain))

        self.available = np.ones(len(tests), dtype=bool)
        wanted = [index for index, test in enumerate(tests) if test.required]
        self.required = self.in_buying_order(wanted)
        # (classes, tests): what each diagnosis needs, with the prerequisites.
        self._for_class = np.zeros((conditions.n_classes, len(tests)), bool)
        for label, needed in conditions.needed.items():
            self._for_class[label, self.in_buying_order(needed)] = True

    def without(self, tests: Sequence[int]) -> "OrderingRules":
        """The same rules, with these tests unavailable."""
        narrowed = copy.copy(self)
        narrowed.available = self.available & ~np.isin(np.arange(len(self.names)), tests)
        return narrowed

    def capped(self, max_cost: float) -> "OrderingRules":
        narrowed = copy.copy(self)
        narrowed.max_cost = min(self.max_cost, max_cost)
        return narrowed

    def unlimited(self) -> "OrderingRules":
        """With no cap, and no rounds to run out of."""
        widened = copy.copy(self)
        widened.max_cost, widened._stated_cap, widened.rounds = np.inf, np.inf, None  # noqa: SLF001
        return widened

    @property
    def optional_prices(self) -> Floats:
        """(tests,): the least that each can cost, and 0 for those that everyone gets anyway."""
        required = np.isin(np.arange(len(self.names)), self.required)
        return np.where(required, 0.0, self.tariff.discounted_cost)

    @property
    def is_knapsack(self) -> bool:
        """Whether one test can shut out a better one: under a cap, at unequal prices."""
        prices = np.append(
            self.tariff.cost[~self.intake], self.tariff.discounted_cost[~self.intake]
        )
        prices = prices[self.fits(prices)]
        unequal = bool(self.prerequisites) or len(np.unique(prices)) > 1
        return unequal and not self.fits(
            self.tariff.cost[self.fits(self.tariff.discounted_cost)].sum()
        )

    def in_buying_order(self, tests: Sequence[int]) -> list[int]:
        """These tests and their prerequisites, less those known at intake."""
        chains = (t for test in tests for t in (*self.prerequisites.get(test, ()), test))
        return [test for test in dict.fromkeys(chains) if not self.intake[test]]

    @property
    def required_rounds(self) -> list[list[int]]:
        return self.in_fewest_rounds(self.required) if self.rounds else [self.required]

    def start(self) -> Orders:
        """The one history of a case at intake."""
        tried = self.reveals[self.intake].any(axis=0)
        none = np.zeros((1, len(self.names)), bool)
        intake, zero = self.intake[None].copy(), np.zeros(1, int)
        return Orders(intake, tried[None], np.zeros(1), none, zero, none.copy())

    def barred_by(self, values: Floats, orders: Orders | None = None) -> Bools:
        """(cases, tests), from those of the (cases, columns) values that were asked for.

        A condition that cannot be judged, for want of a result, bars its test too. `orders` has a
        row for each case. Without it, every result counts as asked for.
        """
        barred = np.zeros((len(values), len(self.names)), bool)
        if not self.conditions:
            return barred
        empty = np.isnan(values)
        tried = np.ones(values.shape, bool) if orders is None else orders.tried
        for bar in self.conditions.bars:
            against = bar.holds(values[:, bar.column]) | empty[:, bar.column]
            barred[:, bar.test] |= against & tried[:, bar.column]
        if orders is not None:  # a test that was done regardless has its result
            barred &= ~orders.ordered
        for test in self.conditions.needed_tests:
            barred[:, test] |= (empty & tried)[:, self.reveals[test]].all(axis=1)
        return barred

    def needs(self, orders: Orders) -> Ints:
        """(histories, classes) of `Need`, or (histories, 0) if no diagnosis needs a test."""
        needed = self.conditions.needed
        needs = np.zeros((len(orders), self.conditions.n_classes * bool(needed)), np.int8)
        if needed:
            done = orders.ordered & ~orders.barred
            possible = done | (self.chain_prices(orders) < np.inf)
            for label, tests in needed.items():
                needs[~done[:, tests].all(axis=1), label] = Need.IMPOSSIBLE
                needs[(possible & ~done)[:, tests].any(axis=1), label] = Need.OPEN
        return needs

    def lacking_for(self, orders: Orders, labels: Ints) -> Bools:
        """(histories, tests): what each must yet buy for its diagnosis, where it can."""
        lacking = np.zeros_like(orders.ordered)
        possible, met = self.chain_prices(orders) < np.inf, self._met(orders)
        for label, tests in self.conditions.needed.items():
            for test in tests:
                heads = ((labels == label) & possible[:, test])[:, None]
                first = self.in_buying_order([test])[:-1]
                lacking[:, first] |= heads & ~met[:, first]
                lacking[:, [test]] |= heads
        return lacking

    def first_step(self, orders: Orders, test: int) -> Ints:
        """(histories,): the first prerequisite that each lacks, or else the test itself."""
        chain = np.array(self.in_buying_order([test]))
        return np.asarray(chain[(self._met(orders)[:, chain] & (chain != test)).argmin(axis=1)])

    def still_to_buy(self, orders: Orders, tests: Sequence[int]) -> list[int]:
        """For one history: these tests and their prerequisites, less what it has."""
        met = self._met(orders)[0]
        has = (orders.ordered[0, t] if t in tests else met[t] for t in self.in_buying_order(tests))
        return [t for t, done in zip(self.in_buying_order(tests), has, strict=True) if not done]

    def allowed(self, orders: Orders) -> Bools:
        """(histories, tests): neither unavailable nor barred."""
        return np.asarray(self.available & ~orders.barred)

    def prices(self, orders: Orders) -> Floats:
        """(histories, tests): what each test would cost now."""
        return self.tariff.prices(self._sharing_fees(orders))

    def chain_prices(self, orders: Orders) -> Floats:
        """(histories, tests): each test with its prerequisites, or inf if that cannot be bought."""
        prices, lacking, allowed = self.prices(orders), ~self._met(orders), self.allowed(orders)
        possible = ~orders.ordered & allowed
        for test, first in self.prerequisites.items():
            chain = self.in_buying_order([test])
            wanted = lacking | (np.arange(len(self.names)) == test) & ~orders.ordered
            if self.rounds is None:
                prices[:, test] = self.tariff.bill(orders.ordered, chain, wanted)
            else:  # at worst, each link is a draw of its own
                prices[:, test] = wanted[:, chain] @ self.tariff.cost[chain]
            possible[:, test] &= ~(lacking[:, first] & ~allowed[:, first]).any(axis=1)
        if self.rounds is not None:
            possible &= orders.n_rounds[:, None] + self._rounds_before(orders) < self.rounds.limit
        return np.where(possible & self._affordable(orders, prices), prices, np.inf)

    def fits(self, total: Floats) -> Bools:
        return np.asarray(np.round(total, MONEY_DECIMALS) <= self.max_cost)

    def room(self, orders: Orders) -> Floats:
        """(histories,): what the user's cap leaves, once the needed tests are paid for."""
        kept = self._for_class.any(axis=0) & ~orders.ordered & self.allowed(orders)
        left: Floats = self._stated_cap - orders.spent - kept @ self.tariff.cost
        return left.round(MONEY_DECIMALS)

    def _affordable(self, orders: Orders, prices: Floats) -> Bools:
        fits = self.fits(orders.spent[:, None] + prices)
        if self.conditions.needed:
            exempt = self._for_class.any(axis=0) | np.isin(
                np.arange(len(self.names)), self.required
            )
            fits &= exempt | (prices <= self.room(orders)[:, None])
        return fits

    def orderable(self, orders: Orders) -> Bools:
        """(histories, tests): what may be ordered now."""
        allowed = ~orders.ordered & self.allowed(orders)
        if self.max_cost < np.inf:
            allowed &= self._affordable(orders, self.prices(orders))
        back, known = self._met(orders), orders.tried
        if self.rounds is not None:
            allowed &= orders.n_rounds[:, None] < self.rounds.limit
            back = back & ~orders.pending
            known = known & ~(orders.pending @ self.reveals) if self.conditions.bars else known
        for test, first in self.prerequisites.items():
            allowed[:, test] &= back[:, first].all(axis=1)
        for bar in self.conditions.bars:
            allowed[:, bar.test] &= known[:, bar.column]
        return allowed

    def _met(self, orders: Orders) -> Bools:
        """(histories, tests): those that no other test need wait to have ordered."""
        met = orders.ordered.copy() if self._links else orders.ordered
        for link, columns in self._links.items():
            met[:, link] |= orders.tried[:, columns].all(axis=1)
        return met

    def next_required(self, orderable: Bools) -> Ints:
        """The first required test that each history can order, or -1."""
        choice = np.full(len(orderable), -1)
        for test in reversed(self.required):
            choice[orderable[:, test]] = test
        return choice

    def new_columns(self, orders: Orders, tests: Ints) -> Ints:
        """(histories, widest): the columns that each history's test would add, or -1."""
        columns = self.columns[tests, : self.widths[tests].max(initial=1)]
        return np.where(np.take_along_axis(orders.tried, columns, axis=1), -1, columns)

    def buy(self, orders: Orders, tests: Ints) -> Orders:
        """The orders after each history has bought its test. -1 is none."""
        rows, new = np.arange(len(orders)), np.zeros_like(orders.ordered)
        new[rows, tests] = buys = tests >= 0
        shown = self.reveals[tests] & buys[:, None]
        return self._with(orders, new, shown, self.prices(orders)[rows, tests] * buys)

    def buy_chains(self, orders: Orders, tests: Ints) -> Orders:
        """The orders after each history has bought its test and the prerequisites. -1 is none."""
        bought = self.buy(orders, np.where(np.isin(tests, list(self.prerequisites)), -1, tests))
        for test in self.prerequisites.keys() & set(tests.tolist()):
            rows = np.flatnonzero(tests == test)
            part = self.buy_all(orders.take(rows), self.in_buying_order([test]))
            for name, array in vars(bought).items():
                array[rows] = vars(part)[name]
        return bought

    def buy_all(self, orders: Orders, tests: list[int]) -> Orders:
        """The orders after each history has bought those of `tests` that it lacks, in turn."""
        new = np.zeros_like(orders.ordered)
        new[:, tests] = ~orders.ordered[:, tests]
        price = self.tariff.bill(self._sharing_fees(orders), tests, new)
        return self._with(orders, new, np.asarray(self.reveals[tests].any(axis=0)), price)

    def buy_round(self, orders: Orders, tests: Ints) -> tuple[Orders, Ints]:
        """The orders once each history's (histories, width) tests are back, and its new columns.

        Both arrays are padded with -1. Of a group's tests, that with the lowest fee pays it.
        """
        columns, by_fee = [], self.tariff.fee[tests].argsort(axis=1, kind="stable")
        for slot in np.take_along_axis(tests, by_fee, axis=1).T:
            columns.append(np.where(slot[:, None] < 0, -1, self.new_columns(orders, slot)))
            orders = self.buy(orders, slot)
        return self.closed(orders), packed(np.hstack(columns))

    def closed(self, orders: Orders) -> Orders:
        """The orders once the pending tests are back."""
        n_rounds = orders.n_rounds + orders.pending.any(axis=1)
        return replace(orders, pending=np.zeros_like(orders.pending), n_rounds=n_rounds)

    def in_fewest_rounds(self, tests: Sequence[int]) -> list[list[int]]:
        """These tests and their prerequisites, in the cheapest order. Without `rounds`, as one."""
        order = self.in_buying_order(self.tariff.cheapest_order(tests))
        if self.rounds is None or not order:
            return [order] if order else []
        before = self._rounds_before(self.start())[0]
        rounds = ([test for test in order if before[test] == n] for n in np.unique(before[order]))
        return [self.tariff.cheapest_order(tests) for tests in rounds]

    def buy_rounds(self, orders: Orders, rounds: Sequence[list[int]]) -> Orders:
        """`buy_all` for each round in turn. The last is left pending."""
        for tests in rounds:
            orders = self.buy_all(self.closed(orders), tests)
        return orders

    def bill(self, rounds: Sequence[list[int]]) -> Bill:
        """For a case at intake."""
        price = self.buy_rounds(self.start(), rounds).spent[0]
        wait = sum(self.turnaround[tests].max(initial=0) for tests in rounds)
        return Bill(float(price), sum(map(len, rounds)), len(rounds), float(wait))

    def waits(self, rounds: Ints) -> Floats:
        """The minutes that (..., width) tests take together. -1 is none."""
        return np.asarray(np.append(self.turnaround, 0)[rounds].max(axis=-1, initial=0))

    def _with(self, orders: Orders, new: Bools, shown: Bools, price: Floats) -> Orders:
        spent = np.round(orders.spent + price, MONEY_DECIMALS)
        pending, n_rounds = orders.pending | new, orders.n_rounds.copy()
        ordered, tried = orders.ordered | new, orders.tried | shown
        return Orders(ordered, tried, spent, pending, n_rounds, orders.barred)

    def _sharing_fees(self, orders: Orders) -> Bools:
        return orders.ordered if self.rounds is None else orders.pending

    def _rounds_before(self, orders: Orders) -> Ints:
        """(histories, tests): the rounds that must yet be closed before each can be ordered."""
        before, awaited = np.zeros(orders.ordered.shape, int), ~self._met(orders) | orders.pending
        for test, first in self.prerequisites.items():
            before[:, test] = ((before[:, first] + 1) * awaited[:, first]).max(axis=1)
        return before

    def check_covers_required(self, budget: float | None, what: str) -> None:
        self._check_covers(self.required, "required", budget, what)

    def check_covers_needed(self, max_cost: float | None) -> None:
        """Or some diagnosis could never be given as the price list asks."""
        if needed := np.flatnonzero(self._for_class.any(axis=0)).tolist():
            tests = self.in_buying_order([*self.required, *needed])
            kind = "required and needed" if self.required else "needed"
            self._check_covers(tests, kind, max_cost, "max_cost")

    def _check_covers(self, tests: list[int], kind: str, budget: float | None, what: str) -> None:
        rounds = self.in_fewest_rounds(tests) if self.rounds else [tests]
        if self.rounds is not None and len(rounds) > self.rounds.limit:
            raise InputError(
                f"The {kind} tests take {len(rounds)} rounds, since a prerequisite must be in an "
                f"earlier one, and max_rounds is {self.rounds.max_rounds}."
            )
        if budget is not None and (price := self.bill(rounds).price) > budget:
            raise InputError(
                f"The {kind} tests ({listed(self.names[test] for test in tests)}) cost "
                f"{price:g}, more than {what}={budget:g}. Raise it, or require fewer tests."
            )
