"""The columns that a model knows, and how a table of new cases is matched to them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats, Ints
from workup.data.column import Column
from workup.data.frames import CaseTable, as_table
from workup.data.names import Names
from workup.data.oddities import MAX_ROWS_JUDGED, is_record_number
from workup.data.ranges import outliers
from workup.data.reading import ColumnReading
from workup.errors import InputError, listed, notify


@dataclass(frozen=True, eq=False)
class Schema:
    """`inputs` names every column of the training table; `columns` are those that were kept."""

    inputs: tuple[str, ...]
    named: bool
    columns: tuple[Column, ...]

    @classmethod
    def learn(
        cls, table: CaseTable, keep: Collection[str], patients: Ints | None = None
    ) -> "Schema":
        columns = tuple(
            Column.learn(name, table.column(position), table.reading(name), patients)
            for position, name in enumerate(table.names)
            if name in keep
        )
        return cls(table.names, table.named, columns)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def parsers(self) -> dict[str, ColumnReading]:
        return {column.name: column.parser for column in self.columns}

    def title(self, name: str) -> str:
        """On a page, for a column or for the test that is named after it."""
        return (name in self.parsers and self.parsers[name].label) or name

    def identifiers(self, table: CaseTable, truth: Ints, patients: Ints | None) -> list[str]:
        """The columns of the training table that name or number its cases."""
        rows = (
            np.arange(len(table)) if patients is None else np.unique(patients, return_index=True)[1]
        )
        rows, found = rows[:MAX_ROWS_JUDGED], []
        values = self.encode_own(replace(table, frame=table.frame.iloc[rows]))
        for column, cells in zip(self.columns, values.T, strict=True):
            worded = column.categories is not None
            if column.categories == () or (
                self.named and is_record_number(column.name, cells, truth[rows], worded=worded)
            ):
                found.append(column.name)
        return found

    def encode(self, X: Any, needed: Collection[str] | None = None, singly: bool = True) -> Floats:
        """(cases, columns) floats, `placed`. Columns that are not `needed` are NaN.

        A column far from training is refused and, if `singly`, such a result gets a notice.
        """
        table = as_table(X)
        positions = self.locate(table, self.names if needed is None else needed)
        for name, position in positions.items():
            unit = table.reading(table.names[position]).unit
            self.parsers[name].check_unit(unit, f"Column {name!r}")
        readings = {column.name: column.reading for column in self.columns}
        if lost := [
            n for n, place in positions.items() if table.has_lost_results(place, readings[n])
        ]:
            notify(
                f"Column {listed(lost)} was read without the dictionary, so its empty cells, `?` "
                "and `NA` can no longer be told apart. Give read_table the dictionary too."
            )
        values = self._as_read(table, positions)
        for name, kind, message in outliers(self.columns, values):
            if kind == "scale" and table.names[positions[name]] not in table.unit_is_stated:
                raise InputError(
                    f"{message} Convert them to the unit that the training cases had. If they are "
                    "already in it, state that unit in a --dictionary for these cases (in Python, "
                    "give it to read_table, or give units to validate or replay)."
                )
            if singly or kind == "scale":
                notify(message)
        return self.placed(values)

    def encode_own(self, table: CaseTable) -> Floats:
        """`encode` for the table that it was learned from, which needs no checks or notices."""
        return self.placed(self._as_read(table, self.locate(table, self.names), quiet=True))

    def _as_read(self, table: CaseTable, positions: dict[str, int], quiet: bool = False) -> Floats:
        if self._is_already_encoded(table, positions):
            return np.asarray(table.frame.to_numpy())
        values = np.full((len(table), len(self.columns)), np.nan, order="F")
        for index, column in enumerate(self.columns):
            if column.name in positions:
                # Where training did not keep every word, a new one is not news.
                cells = table.column(positions[column.name])
                values[:, index] = column.encode(cells, quiet=quiet or column.withheld)
        return values

    def placed(self, values: Floats) -> Floats:
        """(cases, columns) values as they were read, with each blank in its column's place."""
        blanks = [i for i, column in enumerate(self.columns) if column.reading.blank_is_result]
        values = values.copy(order="K") if blanks else values
        for index in blanks:
            if self.columns[index].categories is None:
                values[:, index] = self.columns[index].placed(values[:, index])
        return values

    def locate(self, table: CaseTable, needed: Collection[str]) -> dict[str, int]:
        """The position in this table of each column that is `needed`."""
        numbered = isinstance(table.frame.columns, pd.RangeIndex) and "0" not in self.inputs
        if not table.named or numbered:
            if len(table.names) != len(self.inputs):
                raise InputError(
                    f"X has {len(table.names)} features, but workup is expecting "
                    f"{len(self.inputs)} features as input. Pass a frame to match them by name."
                )
            given = Names(self.inputs)
        else:
            given = Names(table.names)
        found = given.match(self.inputs)
        if absent := [name for name in needed if name not in found]:
            raise InputError(
                f"The cases have no column {listed(absent)}. "
                "Rename it, or add it as an empty column if it was never recorded."
            )
        return {name: found[name] for name in needed}

    def _is_already_encoded(self, table: CaseTable, positions: dict[str, int]) -> bool:
        """Whether a large array of floats can be used without a copy."""
        return (
            [positions.get(name) for name in self.names] == list(range(len(table.names)))
            and not any(
                reading.holds_words or reading.missing_ranges or reading.blank_is_result
                for reading in self.parsers.values()
            )
            and bool((table.frame.dtypes == np.float64).all())
            and not np.isinf(table.frame.to_numpy()).any()
        )
