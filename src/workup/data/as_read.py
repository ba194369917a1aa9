"""What a refit needs to learn its own columns from some rows of a table that was parsed once.

Its categories, its ranges and the place of a blank must come from its own training rows alone.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats, Ints
from workup.data.column import Column
from workup.data.frames import CaseTable
from workup.data.schema import Schema


@dataclass(frozen=True, eq=False)
class AsRead:
    """The cells that `schema` encodes in a way that it learned: words, and numbers with blanks.

    Any other number is the same under every schema, so it is taken from the encoded values.
    """

    schema: Schema
    distinct: Mapping[str, pd.Index]  # the different cells of each such column
    codes: Ints  # (cases, such columns): positions among those

    @classmethod
    def of(cls, schema: Schema, table: CaseTable, needed: Collection[str]) -> Self:
        learned = [
            column.name
            for column in schema.columns
            if column.name in needed
            and (column.reading.holds_words or column.reading.blank_is_result)
        ]
        distinct, codes = {}, np.empty((len(table), len(learned)), np.int32)
        for index, (name, position) in enumerate(schema.locate(table, learned).items()):
            codes[:, index], distinct[name] = table.column(position).factorize(
                use_na_sentinel=False
            )
        return cls(schema, distinct, codes)

    def take(self, rows: Ints) -> Self:
        return replace(self, codes=self.codes[rows])

    def with_cells_of(self, others: Self, rows: Ints) -> Self:
        rows = rows[:, [self.schema.names.index(name) for name in self.distinct]]
        theirs = np.take_along_axis(others.codes, rows, 0)
        return replace(self, codes=np.where(rows < 0, self.codes, theirs))

    def relearned(self, values: Floats, keep: Collection[str], patients: Ints | None) -> Schema:
        """The schema that these cases alone give. Each column is read as it was."""
        columns = tuple(
            Column.learn(column.name, self._cells(column.name, values), column.reading, patients)
            for column in self.schema.columns
            if column.name in keep
        )
        return replace(self.schema, columns=columns)

    def recoded(self, values: Floats, schema: Schema) -> Floats:
        """These cases' (cases, columns) values, as a schema that was `relearned` encodes them."""
        if schema is self.schema:
            return values
        recoded = np.empty((len(values), len(schema.columns)), order="F")
        for index, column in enumerate(schema.columns):
            cells = self._cells(column.name, values)
            learned = column.name in self.distinct
            recoded[:, index] = column.encode(cells, quiet=True) if learned else cells
        return schema.placed(recoded)

    def _cells(self, name: str, values: Floats) -> pd.Series:
        if name not in self.distinct:
            return pd.Series(values[:, self.schema.names.index(name)])
        return pd.Series(self.distinct[name].take(self.codes[:, list(self.distinct).index(name)]))
