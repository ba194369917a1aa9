"""The types in which a user gives cases to the public functions."""

import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import pandas as pd
from narwhals.stable.v1.typing import IntoDataFrame

from workup._utils.arrays import Array


class SeriesLike(Protocol):
    """A series of pandas, Polars or the like."""

    def to_numpy(self) -> Array: ...


# Of pandas, Polars, or another library that Narwhals reads.
Frame: TypeAlias = pd.DataFrame | IntoDataFrame
# A row per case: numbers, words and missing results.
TableLike: TypeAlias = Frame | Array | Sequence[Sequence[Any]]
Label: TypeAlias = Hashable
# An entry per case.
ColumnLike: TypeAlias = SeriesLike | Array | Sequence[Label]
# Each case's patient, the name of the column that says so, or False if no patient has two cases.
Groups: TypeAlias = ColumnLike | str | Literal[False]
ColumnNames: TypeAlias = str | Sequence[str]
DictionaryLike: TypeAlias = str | os.PathLike[str] | Frame | Sequence[Mapping[str, str]]
