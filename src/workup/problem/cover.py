"""Work out which tests a case has paid for, when only its results are given."""

import numpy as np

from workup._utils.arrays import Bools
from workup.problem.ordering import OrderingRules, Orders


def charge(catalogue: OrderingRules, given: Bools, ordered: list[int] | None) -> Orders:
    """The ledger of a case that has the `given` columns, after the `ordered` tests if known."""
    ledger = _buy(catalogue, catalogue.start(), ordered or [])
    complete = (catalogue.reveals & (given | ledger.tried)).sum(axis=1) == catalogue.widths
    if ordered is None:
        ledger = _buy(catalogue, ledger, [test for test in catalogue.required if complete[test]])
    tried = ledger.tried | given
    ledger = _buy(catalogue, ledger, _cheapest_cover(catalogue, ledger, given & ~ledger.tried[0]))
    done = ledger.ordered.copy()
    if ordered is None:
        # Ordering these would bring no new result, so the next call could not tell it was done.
        for first in catalogue.prerequisites.values():
            done[0, first] |= complete[first]
    return Orders(done, tried, ledger.spent)


def _buy(catalogue: OrderingRules, ledger: Orders, tests: list[int]) -> Orders:
    for test in tests:
        if not ledger.ordered[0, test]:
            ledger = catalogue.buy(ledger, np.array([test]))
    return ledger


def _cheapest_cover(catalogue: OrderingRules, ledger: Orders, columns: Bools) -> list[int]:
    """The tests, in the cheapest order, that reveal all those `columns` that are on the menu."""
    covers = catalogue.reveals[:, columns & catalogue.reveals.any(axis=0)]
    # A result cannot have come from an unavailable test if another could have given it.
    covers = covers & (catalogue.available[:, None] | ~covers[catalogue.available].any(axis=0))
    tests = np.flatnonzero(covers.any(axis=1))
    fee = catalogue.prices(ledger)[0] - catalogue.discounted_cost
    if (covers.sum(axis=0) > 1).any():
        from scipy.optimize import LinearConstraint, milp

        # Two variables for each test: it is bought, and it is the one that pays its group's fee.
        same = np.eye(len(catalogue.names))
        for members in catalogue.groups:
            same[members[:, None], members] = 1
        same, one = same[tests[:, None], tests], np.eye(len(tests))
        rules = np.block([[covers[tests].T, 0 * covers[tests].T], [one, -one], [-one, same]])
        least = np.repeat([1, 0], [covers.shape[1], 2 * len(tests)])
        prices = np.append(catalogue.discounted_cost[tests], fee[tests]) / (
            catalogue.cost.max() or 1
        )
        # At equal prices, prefer tests that reveal nothing else.
        prices[: len(tests)] += 1e-8 * (1 + (catalogue.reveals & ~columns)[tests].sum(axis=1))
        solution = milp(
            1e4 * prices,
            integrality=1,
            bounds=(0, 1),
            constraints=LinearConstraint(rules, lb=least),
            options={"mip_rel_gap": 0},
        )
        tests = tests[solution.x[: len(tests)] > 0.5]
    return [int(test) for test in tests[np.argsort(fee[tests], kind="stable")]]
