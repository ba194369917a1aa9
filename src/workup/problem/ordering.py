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
from workup.problem.menu import Menu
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

    def __len__(self) -> int:
        return len(self.spent)


class Bill(NamedTuple):
    """What a fixed set of tests takes."""

    price: float
    n_tests: int
    n_rounds: int
    wait: float  # minutes


class OrderingRules:
    """The rules of ordering: prices, panels, prerequisites, required tests and the cap.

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
    ) -> None:
        tests, self.rounds = menu.tests, rounds
        self.names = tuple(test.name for test in tests)
        self.max_cost = np.inf if max_cost is None else max_cost
        self.tariff = Tariff(tests)
        self.intake = np.array([test.at_intake for test in tests])
        self.turnaround = np.array(
            [0 if isinstance(t.turnaround, str) else t.turnaround or 0 for t in tests], float
        )

        column_names = Names(columns)
        self.reveals = np.zeros((len(tests), len(columns)), dtype=bool)
        for row, test in zip(self.reveals, tests, strict=True):
            what = "column in the price list:"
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
        for index in graphlib.TopologicalSorter(graph).static_order():
            chain = [
                t for first in graph[index] for t in (*self.prerequisites.get(first, ()), first)
            ]
            if chain:
                self.prerequisites[index] = list(dict.fromkeys(chain))

        self.available = np.ones(len(tests), dtype=bool)
        wanted = [index for index, test in enumerate(tests) if test.required]
        self.required = self.in_buying_order(wanted)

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
        widened.max_cost, widened.rounds = np.inf, None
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
        return Orders(self.intake[None].copy(), tried[None], np.zeros(1), none, np.zeros(1, int))

    def prices(self, orders: Orders) -> Floats:
        """(histories, tests): what each test would cost now."""
        return self.tariff.prices(self._sharing_fees(orders))

    def chain_prices(self, orders: Orders) -> Floats:
        """(histories, tests): each test with its prerequisites, or inf if that cannot be bought."""
        prices, lacking = self.prices(orders), ~orders.ordered
        possible = lacking & self.available
        for test, first in self.prerequisites.items():
            chain = self.in_buying_order([test])
            if self.rounds is None:
                prices[:, test] = self.tariff.bill(orders.ordered, chain)
            else:  # at worst, each link is a draw of its own
                prices[:, test] = lacking[:, chain] @ self.tariff.cost[chain]
            possible[:, test] &= ~(lacking[:, first] & ~self.available[first]).any(axis=1)
        if self.rounds is not None:
            possible &= orders.n_rounds[:, None] + self._rounds_before(orders) < self.rounds.limit
        return np.where(possible & self.fits(orders.spent[:, None] + prices), prices, np.inf)

    def fits(self, total: Floats) -> Bools:
        return np.asarray(np.round(total, MONEY_DECIMALS) <= self.max_cost)

    def orderable(self, orders: Orders) -> Bools:
        """(histories, tests): what may be ordered now."""
        allowed = ~orders.ordered & self.available
        if self.max_cost < np.inf:
            allowed &= self.fits(orders.spent[:, None] + self.prices(orders))
        back = orders.ordered
        if self.rounds is not None:
            allowed &= orders.n_rounds[:, None] < self.rounds.limit
            back = back & ~orders.pending
        for test, first in self.prerequisites.items():
            allowed[:, test] &= back[:, first].all(axis=1)
        return allowed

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
        return Orders(orders.ordered | new, orders.tried | shown, spent, pending, n_rounds)

    def _sharing_fees(self, orders: Orders) -> Bools:
        return orders.ordered if self.rounds is None else orders.pending

    def _rounds_before(self, orders: Orders) -> Ints:
        """(histories, tests): the rounds that must yet be closed before each can be ordered."""
        before, awaited = np.zeros(orders.ordered.shape, int), ~orders.ordered | orders.pending
        for test, first in self.prerequisites.items():
            before[:, test] = ((before[:, first] + 1) * awaited[:, first]).max(axis=1)
        return before

    def check_covers_required(self, budget: float | None, what: str) -> None:
        price, rounds = self.bill(self.required_rounds).price, self.required_rounds
        if self.rounds is not None and len(rounds) > self.rounds.limit:
            raise InputError(
                f"The required tests take {len(rounds)} rounds, since a prerequisite must be in an "
                f"earlier one, and max_rounds is {self.rounds.max_rounds}."
            )
        if budget is not None and price > budget:
            raise InputError(
                f"The required tests ({listed(self.names[test] for test in self.required)}) cost "
                f"{price:g}, more than {what}={budget:g}. Raise it, or require fewer tests."
            )
