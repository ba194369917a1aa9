"""The one rule for what a test costs, given those ordered before it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from workup.problem.menu import Test

# Sums of prices are rounded to this many decimals, so that 0.1 + 0.2 fits a cap of 0.3.
MONEY_DECIMALS = 9


class Tariff:
    """A test costs its `discounted_cost` once a test of its group is ordered, and else its `cost`.

    The difference is its `fee`. All three are (tests,), and `groups` lists the positions of the
    tests that share one. Throughout, `ordered` is (histories, tests).
    """

    def __init__(self, tests: Sequence["Test"]) -> None:
        self.cost = np.array([test.cost for test in tests])
        self.discounted_cost = np.array([test.discounted_cost for test in tests])
        self.fee = self.cost - self.discounted_cost
        by_name: dict[str, list[int]] = {}
        for index, test in enumerate(tests):
            if test.group is not None and not test.at_intake:
                by_name.setdefault(test.group, []).append(index)
        self.groups = [np.array(members) for members in by_name.values() if len(members) > 1]
        self._group_of = {test: members for members in self.groups for test in members.tolist()}

    def prices(self, ordered: Bools) -> Floats:
        """(histories, tests): what each test would cost now."""
        prices = np.tile(self.cost, (len(ordered), 1))
        for members in self.groups:
            prices[:, members] = self._price(ordered, members)
        return prices

    def bill(self, ordered: Bools, tests: Iterable[int], wanted: Bools | None = None) -> Floats:
        """(histories,): the price of those `tests` that each lacks, bought in that order.

        With `wanted`, which is (histories, tests), each buys only the ones marked in its row.
        """
        ordered, total = ordered.copy(), np.zeros(len(ordered))
        for test in tests:
            buys = ~ordered[:, test] if wanted is None else wanted[:, test] & ~ordered[:, test]
            total += buys * self._price(ordered, [test])[:, 0]
            ordered[:, test] |= buys
        return np.round(total, MONEY_DECIMALS)

    def cheapest_order(self, tests: Iterable[int]) -> list[int]:
        """The first test of a group pays its own fee, so the lowest fee goes first."""
        return sorted(tests, key=lambda test: self.fee[test])

    def _price(self, ordered: Bools, tests: Ints | list[int]) -> Floats:
        """(histories, len(tests)), for tests of one group."""
        fee_paid = ordered[:, self._group_of.get(tests[0], [])].any(axis=1, keepdims=True)
        return np.where(fee_paid, self.discounted_cost[tests], self.cost[tests])
