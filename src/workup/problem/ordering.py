"""A menu as arrays over a model's columns, and the account of what each case has bought."""

import copy
import graphlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Bools, CaseArrays, Floats, Ints
from workup.data.names import Names
from workup.errors import InputError, listed
from workup.problem.menu import Menu
from workup.problem.pricing import MONEY_DECIMALS, Tariff


@dataclass(frozen=True)
class Orders(CaseArrays):
    """A row per history. A column is `tried` once it was asked for, even if it came back empty."""

    ordered: Bools  # (histories, tests)
    tried: Bools  # (histories, columns)
    spent: Floats  # (histories,)

    def __len__(self) -> int:
        return len(self.spent)


class OrderingRules:
    """The rules of ordering: prices, panels, prerequisites, required tests and the cap.

    A test is its position in the menu. `reveals` is (tests, columns); `intake`, `available` and
    `widths`, the number of columns that a test reveals, are (tests,).
    """

    def __init__(self, menu: Menu, columns: Sequence[str], max_cost: float | None = None) -> None:
        tests = menu.tests
        self.names = tuple(test.name for test in tests)
        self.max_cost = np.inf if max_cost is None else max_cost
        self.tariff = Tariff(tests)
        self.intake = np.array([test.at_intake for test in tests])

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

    def start(self) -> Orders:
        """The one history of a case at intake."""
        tried = self.reveals[self.intake].any(axis=0)
        return Orders(self.intake[None].copy(), tried[None], np.zeros(1))

    def prices(self, orders: Orders) -> Floats:
        """(histories, tests): what each test would cost now."""
        return self.tariff.prices(orders.ordered)

    def chain_prices(self, orders: Orders) -> Floats:
        """(histories, tests): each test with its prerequisites, or inf if that cannot be bought."""
        prices, lacking = self.prices(orders), ~orders.ordered
        possible = lacking & self.available
        for test, first in self.prerequisites.items():
            prices[:, test] = self.tariff.bill(orders.ordered, self.in_buying_order([test]))
            possible[:, test] &= ~(lacking[:, first] & ~self.available[first]).any(axis=1)
        return np.where(possible & self.fits(orders.spent[:, None] + prices), prices, np.inf)

    def fits(self, total: Floats) -> Bools:
        return np.asarray(np.round(total, MONEY_DECIMALS) <= self.max_cost)

    def orderable(self, orders: Orders) -> Bools:
        """(histories, tests): what may be ordered now."""
        allowed = ~orders.ordered & self.available
        if self.max_cost < np.inf:
            allowed &= self.fits(orders.spent[:, None] + self.prices(orders))
        for test, first in self.prerequisites.items():
            allowed[:, test] &= orders.ordered[:, first].all(axis=1)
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
        """The orders after each history has bought its test."""
        rows = np.arange(len(orders))
        ordered = orders.ordered.copy()
        ordered[rows, tests] = True
        spent = np.round(orders.spent + self.prices(orders)[rows, tests], MONEY_DECIMALS)
        return Orders(ordered, orders.tried | self.reveals[tests], spent)

    def buy_chains(self, orders: Orders, tests: Ints) -> Orders:
        """The orders after each history has bought its test and the prerequisites. -1 is none."""
        ordered, tried, spent = (part.copy() for part in vars(orders).values())
        plain = np.flatnonzero((tests >= 0) & ~np.isin(tests, list(self.prerequisites)))
        parts = [(plain, self.buy(orders.take(plain), tests[plain]))]
        for test in self.prerequisites.keys() & set(tests.tolist()):
            rows = np.flatnonzero(tests == test)
            parts.append((rows, self.buy_all(orders.take(rows), self.in_buying_order([test]))))
        for rows, part in parts:
            ordered[rows], tried[rows], spent[rows] = part.ordered, part.tried, part.spent
        return Orders(ordered, tried, spent)

    def buy_all(self, orders: Orders, tests: list[int]) -> Orders:
        """The orders after each history has bought those of `tests` that it lacks, in turn."""
        ordered = orders.ordered.copy()
        ordered[:, tests] = True
        spent = np.round(orders.spent + self.tariff.bill(orders.ordered, tests), MONEY_DECIMALS)
        return Orders(ordered, orders.tried | self.reveals[tests].any(axis=0), spent)

    def check_covers_required(self, budget: float | None, what: str) -> None:
        price = self.tariff.bill(self.start().ordered, self.required)[0]
        if budget is not None and price > budget:
            raise InputError(
                f"The required tests ({listed(self.names[test] for test in self.required)}) cost "
                f"{price:g}, more than {what}={budget:g}. Raise it, or require fewer tests."
            )
