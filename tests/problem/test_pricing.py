import itertools

import numpy as np
import pytest

from workup import Menu
from workup.problem.pricing import Tariff


def random_rows(rng):
    costs = rng.integers(0, 9, 5)
    return [
        {"test": f"t{index}", "cost": cost}
        | ({"group": group, "discounted_cost": rng.integers(cost + 1)} if group else {})
        for index, (cost, group) in enumerate(
            zip(costs, rng.choice(["", "a", "b"], 5), strict=True)
        )
    ]


def by_hand(rows, order):
    total, drawn = 0, set()
    for row in (rows[index] for index in order if rows[index]["cost"]):
        total += row["discounted_cost"] if row.get("group") in drawn else row["cost"]
        drawn.add(row.get("group", "no group"))
    return total


@pytest.mark.parametrize("seed", range(20))
def test_prices_and_bills_are_what_a_till_would_ring_up(seed):
    rng = np.random.default_rng(seed)
    rows, order = random_rows(rng), rng.permutation(5).tolist()
    tariff, total = Tariff(Menu(rows).tests), by_hand(rows, order)
    for done in range(5):
        ordered, so_far = np.isin(range(5), order[:done])[None], by_hand(rows, order[:done])
        assert tariff.prices(ordered)[0, order[done]] == by_hand(rows, order[: done + 1]) - so_far
        assert tariff.bill(ordered, order)[0] == total - so_far
    assert Menu(rows).price(f"t{index}" for index in order) == total


@pytest.mark.parametrize("seed", range(20))
def test_no_order_is_cheaper_than_the_cheapest(seed):
    rng = np.random.default_rng(seed)
    rows, wanted = random_rows(rng), rng.random((4, 5)) < 0.7
    tariff = Tariff(Menu(rows).tests)
    bills = tariff.bill(np.zeros_like(wanted), tariff.cheapest_order(range(5)), wanted)
    orders = (itertools.permutations(np.flatnonzero(row)) for row in wanted)
    assert bills.tolist() == [min(by_hand(rows, order) for order in each) for each in orders]
