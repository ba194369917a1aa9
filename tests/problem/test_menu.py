import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import CLINIC_ROWS, clinic_menu

from workup import InputError, Menu, Notice
from workup.problem.cover import charge
from workup.problem.menu import with_intake
from workup.problem.ordering import OrderingRules


def test_a_shared_fee_is_paid_once():
    assert clinic_menu().price(["marker", "urine", "Na+ [mmol/L]"]) == 9 + 2 + 4


def test_rows_frames_and_files_give_the_same_menu(tmp_path):
    frame = pd.DataFrame(CLINIC_ROWS)
    frame.to_csv(tmp_path / "menu.csv", index=False)
    assert Menu(frame) == Menu(pl.DataFrame(CLINIC_ROWS)) == clinic_menu()
    assert Menu.read(tmp_path / "menu.csv") == clinic_menu()


def test_an_unused_column_is_named():
    with pytest.warns(Notice, match="delayed"):
        Menu([{"test": "a", "cost": 1, "delayed": True}])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"a": -1}, "'a' is negative"),
        ({"a": float("inf")}, "finite"),
        ({"a": None}, "'a' has no cost"),
        ({}, "no tests"),
        ([{"test": "a", "price": 1}], "needs a column 'cost'"),
        ([{"test": "a", "cost": 1}] * 2, "more than once"),
        ([{"test": "a", "cost": 1, "group": "g", "discounted_cost": 2}], "above its cost"),
        ([{"test": "a", "cost": 2, "discounted_cost": 1}], "no group"),
        ([{"test": "a", "cost": 1, "required": "maybe"}], "yes or no"),
        ([{"test": "scan", "cost": 1}, {"test": "b", "cost": 1, "after": "scam"}], "mean 'scan'"),
        (
            [{"test": "a", "cost": 1, "after": "b"}, {"test": "b", "cost": 1, "after": "a"}],
            "circle",
        ),
        ("costs.csv", "Menu.read"),
    ],
)
def test_a_bad_menu_is_explained(rows, message):
    with pytest.raises(InputError, match=message):
        Menu(rows)


def test_a_negative_price_in_a_file_names_the_file_and_row(tmp_path):
    (tmp_path / "menu.csv").write_text("test,cost\na,1\nb,-2\n")
    with pytest.raises(InputError, match=r"menu\.csv.*'b' in row 3 is negative"):
        Menu.read(tmp_path / "menu.csv")


def test_intake_frees_a_priced_column_and_adds_an_unpriced_one():
    tests = {test.name: test for test in with_intake(clinic_menu(), ["urine", "noise"]).tests}
    assert (tests["urine"].cost, tests["noise"].cost, tests["renal panel"].cost) == (0, 0, 7)


@pytest.mark.parametrize("seed", range(25))
def test_results_are_charged_as_the_cheapest_of_all_covers(seed):
    rng = np.random.default_rng(seed)
    columns = list("abcde")
    rows = [
        {
            "test": f"t{index}",
            "cost": (cost := int(rng.integers(3, 12))),
            "discounted_cost": cost - int(rng.integers(3)),
            "group": f"g{rng.integers(2)}",
            "reveals": [columns[index], *rng.choice(columns, rng.integers(3))],
        }
        for index in range(5)
    ]
    menu, given = Menu(rows), rng.random(5) < 0.6
    cheapest = min(
        menu.price(test.name for test in tests)
        for size in range(6)
        for tests in itertools.permutations(menu.tests, size)
        if set(np.array(columns)[given]) <= {name for test in tests for name in test.reveals}
    )
    assert charge(OrderingRules(menu, columns), given, None).spent[0] == cheapest
