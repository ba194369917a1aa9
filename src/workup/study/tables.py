"""Specimens from the rows of a data frame."""

from typing import Any

import pandas as pd

from workup._utils.limits import MAX_SPECIMENS, at_most
from workup.data.frames import as_table
from workup.data.names import Names
from workup.errors import InputError, about
from workup.study.design import Specimen, StudyDesign
from workup.study.settings import is_random


def specimens_in(
    frame: Any, target: str, design: StudyDesign, first: int, drawn: str
) -> list[Specimen]:
    is_random(drawn)
    table = as_table(frame)
    at_most(MAX_SPECIMENS, len(table), "specimens", "This is a tool for small studies.")
    wanted = [target, *(design.bins.names.texts if design.bins else ["bin"])]
    columns = [table.column(Names(table.names).require(name, "column")) for name in wanted]
    specimens = []
    for place, row in enumerate(zip(*map(_values, columns), strict=True)):
        with about(f"Specimen {place + 1} of the table"):
            if None in row:
                raise InputError(f"{wanted[row.index(None)]!r} is empty. Fill it in or remove it.")
            found = dict(zip(wanted[1:], row[1:], strict=True)) if design.bins else row[1]
            specimens.append(design.specimen(first + place, row[0], found, drawn, ""))
    return specimens


def _values(column: pd.Series) -> list[Any]:
    if column.dtype == "float32":  # as it was typed: 0.7, not 0.699999988
        column = column.astype(str).astype(float)
    return [None if pd.isna(value) else value for value in column.tolist()]
