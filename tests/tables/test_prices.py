import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workup import InputError, Menu
from workup.data.values import parse_number, readings
from workup.tables.prices import read_price_list, split_price

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
quick = settings(max_examples=200, deadline=None, derandomize=True, database=None)


def test_a_german_price_list(saved):
    text = (
        "Preise 2024\n\n Test ;COST (€);Discounted cost;Reveals\n"
        "TSH;12,50 €;10,-;\n\nMRT;1.250 EUR;;a|b\nTotal;1.262,50 €;;\n"
    )
    frame = read_price_list(saved(text.encode("cp1252")))
    assert frame.fillna(-1).to_dict("index") == {
        4: {"test": "TSH", "cost": 12.5, "discounted_cost": 10, "reveals": ""},
        6: {"test": "MRT", "cost": 1250, "discounted_cost": -1, "reveals": "a|b"},
    }


def test_names_stay_as_written(saved):
    frame = read_price_list(saved("test,cost\nNA,1\n007,-$2\n'=1+1,\n"))
    assert frame["test"].tolist() == ["NA", "007", "=1+1"]
    assert frame["cost"].fillna(0).tolist() == [1, -2, 0]


def test_a_merged_group_counts_for_each_of_its_rows(workbook):
    rows = [["test", "cost", "group"], ["a", 1.125, "blood"], ["b", 2], ["c", 3]]
    frame = read_price_list(workbook(["C2:C3"], Cases=[["a", "b"]] * 9, Prices=rows))
    assert frame["group"].tolist() == ["blood", "blood", ""]
    assert frame["cost"].tolist() == [1.125, 2, 3]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('a,5\nb,"1,234"', r"row 3, column 'cost': '1,234' could be 1234 or 1\.234"),
        ("a,ask\nb,5", "row 2, column 'cost': 'ask' is not a price"),
        ("a,5k\nb,5", "'5k' is not a price"),
        ("a,<5\nb,5", "'<5' is not a price"),
        ("a,10-20\nb,5", "'10-20' is not a price"),
        ("a,$5\nb,5 €", r"mixes currencies: '\$' in row 2 and '€' in row 3"),
        ("a,5\nb,12,50", "row 3 has 3 cells"),
    ],
)
def test_unclear_prices_get_a_message(saved, rows, message):
    with pytest.raises(InputError, match=message):
        read_price_list(saved(f"test,cost\n{rows}\n"))


def test_an_absent_column_is_named(saved):
    with pytest.raises(InputError, match=r"no column 'cost'.*'test', 'price'"):
        read_price_list(saved("test,price\na,1\n"))


@quick
@given(
    st.integers(0, 10**10),
    st.sampled_from([",.", ".,", "\u00a0,", "'."]),
    st.sampled_from(["{}", "${}", "€ {}", "{} €", "{}EUR", "CHF {}", "Fr. {}", "R$ {}", "{} kr."]),
)
def test_prices_read_back_in_each_convention(cents, marks, form):
    amount, _ = split_price(
        form.format(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks)))
    )
    assert parse_number(amount) == cents / 100


@quick
@given(st.text() | st.text("0123456789.,-$€ ekr"))
def test_any_text_gives_a_finite_amount_or_none(text):
    price = split_price(text)
    assert price is None or any(n is not None and math.isfinite(n) for n in readings(price[0]))


@pytest.mark.parametrize(
    ("cost", "turnaround", "minutes"),
    [
        ("1.030,00", "1.440", 1440),
        ("1,5", "1,500 h", 90),
        ("1.5", "1.500 h", 90),
        ("1", "1 440", 1440),
    ],
)
def test_a_turnaround_has_the_decimal_mark_of_the_prices(saved, cost, turnaround, minutes):
    menu = Menu.read(saved(f"test;cost;turnaround\nmri;{cost};{turnaround}\n"))
    assert menu.tests[0].turnaround == minutes
