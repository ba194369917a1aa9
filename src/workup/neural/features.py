"""Columns as the networks see them: standard scores, and one-hot categories."""

from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.data.schema import Schema

_NUMBER = -1
# Added to each class's variance. A Gaussian would otherwise take a category that one class
# seldom shows as proof, and count it again in each of the column's other features.
_NUMBER_FLOOR, _FLAG_FLOOR, _ONE_HOT_FLOOR = 0.01, 0.2, 0.5


@dataclass(frozen=True, eq=False)
class Features:
    """Each array has an entry per feature. A column of two categories needs only one feature."""

    column: Ints
    category: Ints
    centre: Floats
    scale: Floats
    max_score: float = 6.0

    @classmethod
    def learn(cls, schema: Schema, values: Floats, weight: Floats) -> "Features":
        pairs = []
        for index, column in enumerate(schema.columns):
            size = len(column.categories or ())
            categories = range(size) if size > 2 else [1 if size == 2 else _NUMBER]
            pairs += [(index, category) for category in categories]
        columns, kinds = np.array(pairs).T
        raw = _raw(values, columns, kinds)
        total = (weight @ ~np.isnan(raw)).clip(1e-12)
        centre = weight @ np.nan_to_num(raw) / total
        sd = np.sqrt(weight @ np.nan_to_num(raw - centre) ** 2 / total)
        # An infinite scale silences a column that never varied.
        scale = np.where(sd > 1e-12 * np.abs(centre), np.where(kinds == _NUMBER, sd, 0.5), np.inf)
        return cls(columns, kinds, centre, scale)

    def __len__(self) -> int:
        return len(self.column)

    def encode(self, values: Floats) -> Floats:
        """(cases, features), with NaN if missing."""
        scores = (_raw(values, self.column, self.category) - self.centre) / self.scale
        return np.where(np.isinf(self.scale), np.nan, scores.clip(-self.max_score, self.max_score))

    @property
    def variance_floor(self) -> Floats:
        one_hot = np.bincount(self.column)[self.column] > 1
        flag = np.where(one_hot, _ONE_HOT_FLOOR, _FLAG_FLOOR)
        return np.where(self.category == _NUMBER, _NUMBER_FLOOR, flag)

    def by_column(self, partial: Floats) -> Floats:
        """Correlations between features as ones between columns: the strongest of each block."""
        starts = np.flatnonzero(np.diff(self.column, prepend=-1))
        rows = np.maximum.reduceat(np.abs(partial), starts)
        strongest = np.maximum.reduceat(rows, starts, axis=1)
        single = np.bincount(self.column) == 1  # only these have a direction
        return np.where(np.outer(single, single), partial[np.ix_(starts, starts)], strongest)


def _raw(values: Floats, column: Ints, category: Ints) -> Floats:
    spread = values[:, column]
    return np.where((category == _NUMBER) | np.isnan(spread), spread, spread == category)
