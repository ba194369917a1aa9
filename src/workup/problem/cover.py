"""Work out which tests a case has paid for, when only its results are given."""

from dataclasses import replace

import numpy as np

from workup._utils.arrays import Bools, Ints
from workup.problem.ordering import OrderingRules, Orders

# With more candidates than these, the exact search can take minutes.
_MAX_EXACT_PANELS, _MAX_EXACT_TESTS = 30, 300


def charge(rules: OrderingRules, given: Bools, ordered: list[list[int]] | None) -> Orders:
    """The orders of a case that has the `given` (columns,), after the `ordered` rounds if known.

    Tests that only the results point to count as part of the last round, which is left pending.
    """
    orders = rules.buy_rounds(rules.start(), ordered or [])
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
    return replace(orders, ordered=done, tried=tried)


def _cheapest_cover(rules: OrderingRules, orders: Orders, columns: Bools) -> list[int]:
    """The tests, in the cheapest order, that reveal all those `columns` that are on the menu."""
    covers = rules.reveals[:, columns & rules.reveals.any(axis=0)]
    # A result cannot have come from an unavailable test if another could have given it.
    covers = covers & (rules.available[:, None] | ~covers[rules.available].any(axis=0))
    tests: Ints = np.flatnonzero(covers.any(axis=1))
    if (covers.sum(axis=0) > 1).any():
        n_panels = (covers.sum(axis=1) > 1).sum()
        search = (
            _exact_cover
            if n_panels <= _MAX_EXACT_PANELS and len(tests) <= _MAX_EXACT_TESTS
            else _greedy_cover
        )
        tests = search(rules, orders, tests, covers[tests], columns)
    return rules.tariff.cheapest_order(tests.tolist())


def _exact_cover(
    rules: OrderingRules, orders: Orders, tests: Ints, covers: Bools, columns: Bools
) -> Ints:
    """`covers` is (tests, needed columns), and `columns` marks those among all columns."""
    from scipy.optimize import LinearConstraint, milp

    # Two variables for each test: it is bought, and it is the one that pays its group's fee.
    tariff, one = rules.tariff, np.eye(len(tests))
    same = one.copy()
    for members in tariff.groups:
        same[np.ix_(*[np.isin(tests, members)] * 2)] = 1
    matrix = np.block([[covers.T, 0 * covers.T], [one, -one], [-one, same]])
    least = np.repeat([1, 0], [covers.shape[1], 2 * len(tests)])
    fees = rules.prices(orders)[0] - tariff.discounted_cost
    prices = np.append(tariff.discounted_cost[tests], fees[tests]) / (tariff.cost.max() or 1)
    # At equal prices, prefer tests that reveal nothing else.
    prices[: len(tests)] += 1e-8 * (1 + (rules.reveals[tests] & ~columns).sum(axis=1))
    solution = milp(
        1e4 * prices,
        integrality=1,
        bounds=(0, 1),
        constraints=LinearConstraint(matrix, lb=least),
        options={"mip_rel_gap": 0},
    )
    return np.asarray(tests[solution.x[: len(tests)] > 0.5])


def _greedy_cover(
    rules: OrderingRules, orders: Orders, tests: Ints, covers: Bools, columns: Bools
) -> Ints:
    """The least price for each new column, in turn; then without the tests that became needless."""
    chosen: list[int] = []
    while (new := covers[:, ~covers[chosen].any(axis=0)].sum(axis=1)).any():
        each = np.where(new > 0, rules.prices(orders)[0, tests] / new.clip(1), np.inf)
        chosen.append(int(each.argmin()))
        orders = rules.buy(orders, tests[chosen[-1:]])
    for place in sorted(chosen, key=lambda place: -rules.tariff.discounted_cost[tests[place]]):
        if covers[[other for other in chosen if other != place]].any(axis=0).all():
            chosen.remove(place)
    return tests[sorted(chosen)]
