"""A price list as a data frame. What its rows mean is the menu's business."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from workup._utils.arrays import Array, Floats, Ints
from workup._utils.atomic import FilePath
from workup._utils.limits import MAX_TESTS
from workup.data.cells import Cells
from workup.data.numbers import Marks, NumberCells, NumberColumn
from workup.data.reading import ColumnReading
from workup.data.values import fold, is_missing, number_text, readings
from workup.errors import InputError, listed
from workup.tables.files import OpenTable, open_table
from workup.tables.layout import check_names
from workup.tables.writing import unguarded

HEADERS = (
    *("test", "cost", "reveals", "group", "discounted_cost", "required", "after", "turnaround"),
    *("not_if", "needed_for", "code"),
)
_NEEDED = HEADERS[:2]
_PRICES = ("cost", "discounted_cost")
_AMOUNTS = ColumnReading("number")
_BRACKETS = re.compile(r" ?[(\[]([^(\[]*)[)\]]$")
_PRICE = re.compile(
    r"(?P<sign>[-\u2212]?)(?P<before>[^\d\s.,+\u2212-]*)(?:(?<=[^\W\d])\.)? ?"
    r"(?P<amount>[-+\u2212]?[\d.,](?:[\d.,'\u2019 ]*\d)?(?:e[+-]?\d+)?)"
    r"(?:[.,][-\u2013]?)? ?(?P<after>\D*)"
)
_TIME = re.compile(r"(\d(?:[\d.,'\u2019 ]*\d)?) ?([^\W\d]+\.?)?")
_CURRENCY_NAMES = {"usd": "$", "us$": "$", "eur": "€", "euro": "€", "gbp": "£", "jpy": "¥"}
_OTHER_CURRENCY = re.compile(
    "aud|brl|cad|chf|cny|czk|dkk|huf|inr|mxn|nok|nzd|pln|sek|zar|fr|kr|zł|kč|ft|rs|r|円|元"
)


def read_price_list(
    path: FilePath, *, sheet: str | int | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Read a row per test, indexed by its number in the file, with headers in lower case.

    `cost` and `discounted_cost` are floats, NaN where empty. All else is text, "" where empty.
    """
    with open_table(path, expected=set(_NEEDED), sheet=sheet, encoding=encoding) as table:
        names = [_heading(name) for name in table.names]
        check_names(names, table.source)
        if absent := [name for name in _NEEDED if name not in names]:
            raise InputError(
                f"{table.source} has no column {listed(absent)}. A price list needs the columns "
                f"'test' and 'cost'; this one has {listed(table.names)}."
            )
        rows, columns = table.whole(set(table.names), MAX_TESTS)
    texts = {
        name: np.array([unguarded(text) for text in cells.tidied()], object)
        for name, cells in zip(names, columns, strict=True)
    }
    prices, marks = _prices(table, rows, {name: texts[name] for name in _PRICES if name in texts})
    if "turnaround" in texts:
        unit = _BRACKETS.search(table.names[names.index("turnaround")])
        texts["turnaround"] = _turnarounds(
            table, rows, texts["turnaround"], unit and unit[1], marks
        )
    return pd.DataFrame(texts | prices, index=pd.Index(rows, name="row"))


def _heading(name: str) -> str:
    """`Discounted cost (EUR)` is `discounted_cost`; a heading of the user's own is only folded."""
    key = re.sub(r"[ -]", "_", _BRACKETS.sub("", fold(name)))
    return key if key in HEADERS[1:] else fold(name)


def _prices(
    table: OpenTable, rows: Ints, texts: dict[str, Array]
) -> tuple[dict[str, Floats], Marks]:
    columns = {name: NumberColumn(table.source, table.form, name, _AMOUNTS) for name in texts}
    currencies: dict[str, int] = {}
    amounts = {}
    for name, cells in texts.items():
        bare = np.full(len(cells), "", object)
        for place, text in enumerate(cells):
            if is_missing(text) or (name != "cost" and text in ("-", "\u2013")):
                continue
            if (price := split_price(text)) is None:
                raise InputError(
                    f"{columns[name].place(rows[place])}: {text!r} is not a price. "
                    "Write one number, such as 12.50, or 0 for what is known at intake."
                )
            bare[place], currency = price
            if currency:
                currencies.setdefault(currency, rows[place])
        amounts[name] = NumberCells(Cells.of_texts(bare, keep_text=True), _AMOUNTS)
    if len(currencies) > 1:
        found = " and ".join(f"{sign!r} in row {row}" for sign, row in list(currencies.items())[:3])
        raise InputError(f"{table.source} mixes currencies: {found}. Convert the prices to one.")
    marks = sum((amount.marks for amount in amounts.values()), Marks())
    prices = {}
    for name, column in columns.items():
        column.marks = marks
        prices[name] = amounts[name].values(column, rows, marks)
        column.report()
    return prices, marks


def _turnarounds(
    table: OpenTable, rows: Ints, texts: Array, unit: str | None, in_file: Marks
) -> Array:
    """With each amount as a plain number, since only the file can settle `1.440`."""
    parts = [_TIME.fullmatch(text) for text in texts]
    bare = np.array([part[1] if part else "" for part in parts], object)
    amounts = NumberCells(Cells.of_texts(bare, keep_text=True), _AMOUNTS)
    column = NumberColumn(table.source, table.form, "turnaround", _AMOUNTS, amounts.marks)
    numbers = amounts.values(column, rows, in_file + amounts.marks)
    plain = texts.copy()
    for place, part in enumerate(parts):
        if part and not np.isnan(numbers[place]):
            plain[place] = f"{number_text(numbers[place])} {part[2] or unit or ''}".strip()
    return plain


def split_price(text: str) -> tuple[str, str] | None:
    """The amount and the currency ("" if none), or None if the text is no price."""
    match = _PRICE.fullmatch(fold(text)) if len(text) < 60 else None
    if match is None or (match["before"] and match["after"]):
        return None
    amount, currency = (
        match["sign"] + match["amount"],
        (match["before"] + match["after"]).rstrip("."),
    )
    currency = _CURRENCY_NAMES.get(currency, currency)
    has_sign = (
        re.fullmatch(r"[a-z]{0,2}\W", currency) and unicodedata.category(currency[-1]) == "Sc"
    )
    if currency and (currency == "¢" or not (has_sign or _OTHER_CURRENCY.fullmatch(currency))):
        return None
    return None if readings(amount) == (None, None) else (amount, currency)


def price_template(rows: Iterable[Mapping[str, str | None]]) -> pd.DataFrame:
    """A price list to fill in."""
    return pd.DataFrame(list(rows)).reindex(columns=HEADERS)
