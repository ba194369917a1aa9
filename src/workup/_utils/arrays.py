"""Short names for the array types in signatures, and records of arrays."""

from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]


class CaseArrays:
    """A dataclass of arrays that all have a row per case, or per history."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))


def distinct_rows(table: Array, within: Ints | None = None) -> Ints:
    """Number the distinct rows from 0, in order of appearance; `within` counts as a column."""
    key = np.zeros(len(table), dtype=np.int64) if within is None else within
    if not table.shape[1]:
        return np.asarray(pd.factorize(key)[0])
    for column in table.T:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        key = pd.factorize(key * len(distinct) + codes)[0]
    return key


def packed(padded: Ints) -> Ints:
    """Each row's entries before its padding of -1, and no wider than they need; at least 1 wide."""
    if padded.shape[1] == 1:
        return padded
    width = max(1, (padded >= 0).sum(axis=1).max(initial=0))
    return np.take_along_axis(padded, (padded < 0).argsort(axis=1, kind="stable")[:, :width], 1)


def stacked(parts: Sequence[Ints]) -> Ints:
    """Arrays with a row per case as one, padded with -1 along their other axes."""
    shape = np.max([part.shape for part in parts], axis=0)
    gaps = ([(0, 0), *((0, n) for n in (shape - part.shape)[1:])] for part in parts)
    return np.vstack([np.pad(*pair, constant_values=-1) for pair in zip(parts, gaps, strict=True)])
