"""The columns that a model knows, and how a table of new cases is matched to them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats
from workup.data.column import Column
from workup.data.frames import CaseTable, as_table
from workup.data.names import Names
from workup.errors import InputError, listed


@dataclass(frozen=True, eq=False)
class Schema:
    """`inputs` names every column of the training table; `columns` are those that were kept."""

    inputs: tuple[str, ...]
    named: bool
    columns: tuple[Column, ...]

    @classmethod
    def learn(cls, table: CaseTable, keep: Collection[str]) -> "Schema":
        columns = tuple(
            Column.learn(name, table.column(position))
            for position, name in enumerate(table.names)
            if name in keep
        )
        return cls(table.names, table.named, columns)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def encode(self, X: Any, needed: Collection[str] | None = None) -> Floats:
        """(cases, columns) floats. Columns that are not `needed` may be absent, and are NaN."""
        table = as_table(X)
        positions = self._locate(table, self.names if needed is None else needed)
        if self._is_already_encoded(table, positions):
            return np.asarray(table.frame.to_numpy())
        values = np.full((len(table), len(self.columns)), np.nan, order="F")
        for index, column in enumerate(self.columns):
            if column.name in positions:
                # A column without categories was announced at fit; its words are not news.
                cells = table.column(positions[column.name])
                values[:, index] = column.encode(cells, quiet=column.categories == ())
        return values

    def _locate(self, table: CaseTable, needed: Collection[str]) -> dict[str, int]:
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
        found = {name: given.find(name) for name in needed}
        if absent := [name for name, position in found.items() if position is None]:
            raise InputError(
                f"The cases have no column {listed(absent)}. "
                "Rename it, or add it as an empty column if it was never recorded."
            )
        return {name: position for name, position in found.items() if position is not None}

    def _is_already_encoded(self, table: CaseTable, positions: dict[str, int]) -> bool:
        """Whether a large array of floats can be used without a copy."""
        return (
            [positions.get(name) for name in self.names] == list(range(len(table.names)))
            and all(column.categories is None for column in self.columns)
            and bool((table.frame.dtypes == np.float64).all())
            and not np.isinf(table.frame.to_numpy()).any()
        )
