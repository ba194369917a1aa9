"""Work out which tests a case has paid for, when only its results are given."""

import numpy as np

from workup._utils.arrays import Bools
from workup.problem.ordering import OrderingRules, Orders


def charge(rules: OrderingRules, given: Bools, ordered: list[int] | None) -> Orders:
    """The orders of a case that has the `given` (columns,), after the `ordered` tests if known."""
    orders = rules.buy_all(rules.start(), ordered or [])
    complete = (rules.reveals & (given | orders.tried)).sum(axis=1) == rules.widths
    if ordered is None:
        orders = rules.buy_all(orders, [test for test in rules.required if complete[test]])
    tried = orders.tried | given
    orders = rules.buy_all(orders, _cheapest_cover(rules, orders, given & ~orders.tried[0]))
    done = orders.ordered.copy()
    if ordered is None:
        # Ordering these would bring no new result, so the next call could not tell it was done.
        for first in rules.prerequisites.values():
            done[0, first] |= complete[first]
    return Orders(done, tried, orders.spent)


def _cheapest_cover(rules: OrderingRules, orders: Orders, columns: Bools) -> list[int]:
    """The tests, in the cheapest order, that reveal all those `columns` that are on the menu."""
    covers = rules.reveals[:, columns & rules.reveals.any(axis=0)]
    # A result cannot have come from an unavailable test if another could have given it.
    covers = covers & (rules.available[:, None] | ~covers[rules.available].any(axis=0))
    tariff, tests = rules.tariff, np.flatnonzero(covers.any(axis=1))
    if (covers.sum(axis=0) > 1).any():
        from scipy.optimize import LinearConstraint, milp

        # Two variables for each test: it is bought, and it is the one that pays its group's fee.
        same = np.eye(len(rules.names))
        for members in tariff.groups:
            same[members[:, None], members] = 1
        same, one = same[tests[:, None], tests], np.eye(len(tests))
        matrix = np.block([[covers[tests].T, 0 * covers[tests].T], [one, -one], [-one, same]])
        least = np.repeat([1, 0], [covers.shape[1], 2 * len(tests)])
        fees = rules.prices(orders)[0] - tariff.discounted_cost
        prices = np.append(tariff.discounted_cost[tests], fees[tests]) / (tariff.cost.max() or 1)
        # At equal prices, prefer tests that reveal nothing else.
        prices[: len(tests)] += 1e-8 * (1 + (rules.reveals & ~columns)[tests].sum(axis=1))
        solution = milp(
            1e4 * prices,
            integrality=1,
            bounds=(0, 1),
            constraints=LinearConstraint(matrix, lb=least),
            options={"mip_rel_gap": 0},
        )
        tests = tests[solution.x[: len(tests)] > 0.5]
    return tariff.cheapest_order(tests.tolist())
