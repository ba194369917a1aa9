"""A data dictionary: what a user states about each column, in place of our guess."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, get_args

import pandas as pd

from workup.data.column import Column
from workup.data.names import Names
from workup.data.reading import BLANK, ColumnReading, Kind
from workup.data.values import (
    PLAIN_NUMBER,
    fold,
    joined,
    number_text,
    parse_number,
    split_joined,
    tidy,
)
from workup.errors import InputError, listed, notify, repeated, suggestion

Stated = TypeVar("Stated")

FIELDS = ("column", "label", "unit", "kind", "levels", "missing", "blank", "recode", "code")
_MAX_LEVELS_WRITTEN = 100
_RECODING = re.compile(r"(.+?) ?(?<![<>])= ?(.+)")  # either side may hold <= or >=


def entries(rows: Iterable[Mapping[Any, Any]]) -> list[dict[str, str]]:
    """A dictionary's rows as text under `FIELDS`, checked, and without what is empty."""
    folded = [{fold(str(field)): _text(cell) for field, cell in row.items()} for row in rows]
    headers = dict.fromkeys(field for row in folded for field in row)
    if folded and "column" not in headers:
        raise InputError(
            "A dictionary needs a column with the heading 'column', which lists the names of your "
            f"columns. This one has the headings {listed(headers)}."
        )
    if unused := [field for field in headers if field not in FIELDS]:
        notify(
            f"The dictionary's column {listed(unused)} is not used. {suggestion(unused[0], FIELDS)}"
        )
    kept = [{field: row[field] for field in FIELDS if row.get(field)} for row in folded]
    if nameless := [row for row in kept if row and "column" not in row]:
        raise InputError(
            f"The dictionary's row with {listed(nameless[0].values())} does not say which column "
            "it describes. Fill in its 'column' cell."
        )
    kept = [row for row in kept if row]
    if twice := repeated(row["column"] for row in kept):
        raise InputError(f"The dictionary lists {listed(twice)} more than once; keep one row.")
    readings_of(kept)
    return kept


def readings_of(rows: Iterable[Mapping[str, str]]) -> dict[str, ColumnReading]:
    return {row["column"]: _reading(row) for row in rows}


def matched(readings: Mapping[str, Stated], names: Sequence[str]) -> dict[str, Stated]:
    """A dictionary's readings under a table's spelling of their names."""
    found = Names(names).match(readings)
    if absent := [name for name in readings if name not in found]:
        notify(
            f"The dictionary describes {listed(absent)}, but the table has no such column. "
            f"{suggestion(absent[0], names)}"
        )
    return {names[position]: readings[name] for name, position in found.items()}


def template(columns: Iterable[Column]) -> pd.DataFrame:
    """The dictionary that states how these columns were read."""
    readings = {}
    for column in columns:
        # Listing a rare word would make it fit to show, as if the user had listed it.
        found = column.offered * (column.offers_all and len(column.offered) <= _MAX_LEVELS_WRITTEN)
        readings[column.name] = replace(column.reading, levels=column.reading.levels or found)
    return written(readings)


def written(readings: Mapping[str, ColumnReading]) -> pd.DataFrame:
    """The reverse of `readings_of`."""
    rows = []
    for name, reading in readings.items():
        levels = joined(w for w in reading.levels if w != BLANK and not reading.is_missing(w))
        blank = "result" if reading.blank_is_result else "unknown"
        facts = reading.label, reading.unit, reading.kind, levels, joined(reading.missing), blank
        rows.append((name, *facts, joined(map("=".join, reading.recode)), reading.code))
    return pd.DataFrame(rows, columns=FIELDS)


def _text(cell: Any) -> str:
    if isinstance(cell, list | tuple):
        return joined(map(_text, cell))
    if pd.isna(cell):
        return ""
    return number_text(cell) if isinstance(cell, float) else tidy(str(cell))


def _reading(row: Mapping[str, str]) -> ColumnReading:
    where = f"In the dictionary, column {row['column']!r}"

    def choice(field: str, choices: Sequence[str]) -> Any:
        if (word := fold(row.get(field, ""))) and word not in choices:
            raise InputError(f"{where} has {row[field]!r} as its {field}. Write {listed(choices)}.")
        return word or None

    levels, missing = (split_joined(row.get(field, "")) for field in ("levels", "missing"))
    recode = _recodings(row.get("recode", ""), where)
    numbers = list(filter(PLAIN_NUMBER.fullmatch, recode))
    has_labels = any(parse_number(recode[cell]) is None for cell in numbers)
    kind: Any = choice("kind", get_args(Kind)) or ("category" if levels or has_labels else None)
    if numbers and kind in ("number", None):
        raise InputError(
            f"{where} holds numbers, so 'recode' can give a value to a word, but not to "
            f"{numbers[0]}. If that means no result, list it under 'missing'. If the numbers are "
            "codes, give the column the kind 'category'."
        )
    if twice := repeated([*levels, *dict.fromkeys(missing)]):
        raise InputError(
            f"{where} has {listed(twice)} twice among its levels and missing codes. Keep only one."
        )
    return ColumnReading(
        kind,
        row.get("label"),
        row.get("unit"),
        () if kind in ("number", "ignore") else tuple(levels),
        tuple(missing),
        choice("blank", ("unknown", "result")) == "result",
        code=row.get("code"),
        recode=tuple(recode.items()),
    )


def _recodings(text: str, where: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in split_joined(text):
        if (match := _RECODING.fullmatch(item)) is None:
            raise InputError(f"{where} has {item!r} under 'recode'. Write it as in 2=male.")
        if pairs.setdefault(match[1], match[2]) != match[2]:
            raise InputError(f"{where} recodes {match[1]!r} twice. Keep one of the two.")
    if both := [value for value in pairs.values() if pairs.get(value, value) != value]:
        raise InputError(
            f"{where} has {both[0]!r} on both sides of its 'recode', so a cell that holds it could "
            "mean either. Recode to words that the column does not use."
        )
    return pairs
