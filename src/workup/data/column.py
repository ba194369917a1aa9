"""One column: whether it holds numbers or words, and how its results become floats."""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from pandas.api import types

from workup._utils.arrays import Array, Floats, Ints
from workup.data.names import Names
from workup.data.values import is_gap, parse_number
from workup.errors import InputError, listed, notify

# A column of text is numeric if this share of its entries are numbers.
_MOSTLY_NUMBERS = 0.9
_SUMMARY_BINS = 10


@dataclass(frozen=True, eq=False)
class Column:
    """A column as training saw it.

    `categories` is None for a number. `counts` holds the training cases in each category, or in
    each interval that `edges` mark off; with `gaps` and the range they describe the training
    cases to later checks of new data.
    """

    name: str
    categories: tuple[str, ...] | None
    low: float | None
    high: float | None
    edges: Floats
    counts: Ints
    gaps: int

    @classmethod
    def learn(cls, name: str, cells: pd.Series) -> "Column":
        categories = None if _holds_numbers(cells) else _categories(name, cells)
        blank = cls(name, categories, None, None, np.empty(0), np.empty(0, np.int64), 0)
        values = blank.encode(cells, quiet=True)
        known = values[~np.isnan(values)]
        gaps = len(values) - len(known)
        if categories is not None:
            counts = np.bincount(known.astype(np.intp), minlength=len(categories))
            return cls(name, categories, None, None, np.empty(0), counts, gaps)
        if not len(known):
            return cls(name, None, None, None, np.empty(0), np.zeros(1, np.int64), gaps)
        known.sort()
        marks = np.unique(known[np.arange(1, _SUMMARY_BINS) * len(known) // _SUMMARY_BINS])
        edges = marks[marks < known[-1]]
        counts = np.diff(np.searchsorted(known, edges, "right"), prepend=0, append=len(known))
        return cls(name, None, float(known[0]), float(known[-1]), edges, counts, gaps)

    def encode(self, cells: pd.Series, *, quiet: bool = False) -> Floats:
        """Numbers as they are, categories as their position, and gaps as NaN."""
        if self.categories is None and _is_real(cells):
            values: Floats = cells.to_numpy(dtype=np.float64, na_value=np.nan)
            if np.isinf(values).any():
                raise self._infinite(f" in row {cells.index[np.isinf(values).argmax()]}")
            return values
        codes, distinct = _factorize(self.name, cells)
        read = [self.read(cell) for cell in distinct]
        strange = [_word(cell) for cell, value in zip(distinct, read, strict=True) if value is None]
        if strange and not quiet:
            notify(self.unreadable(strange))
        return np.array([math.nan if value is None else value for value in [*read, None]])[codes]

    def read(self, cell: object) -> float | None:
        """One result: NaN for a gap, and None if it means nothing in this column."""
        if not types.is_scalar(cell):
            raise InputError(f"Column {self.name!r} holds {cell!r}; give one number or word.")
        if pd.isna(cell):
            return math.nan
        value = _number(cell) if self.categories is None else self._position(cell)
        if value is None:
            return math.nan if is_gap(str(cell)) else None
        if math.isinf(value):
            raise self._infinite("")
        return value

    def binned(self, values: Floats) -> Ints:
        """Counts of these results in the bins of `counts`."""
        known = values[~np.isnan(values)]
        bins = np.searchsorted(self.edges, known) if self.categories is None else known
        return np.bincount(bins.astype(np.intp), minlength=len(self.counts))

    def unreadable(self, words: list[str]) -> str:
        if self.categories is None:
            return f"Column {self.name!r} holds numbers, so {listed(words)} counts as unknown."
        return (
            f"Column {self.name!r} has a category that training did not see, which counts as "
            f"unknown: {listed(words)}. Training saw {listed(self.categories) or 'none'}."
        )

    def _position(self, cell: object) -> int | None:
        position = self._category_names.find(_word(cell))
        if position is None and (number := _number(cell)) is not None:
            return self._numbered_categories.get(number)
        return position

    @cached_property
    def _category_names(self) -> Names:
        return Names(self.categories or ())

    @cached_property
    def _numbered_categories(self) -> dict[float | None, int]:
        """So that 1.0 finds the category "1", and 1 the category "True"."""
        truths = {"False": 0.0, "True": 1.0}
        return {
            truths.get(word, parse_number(word)): position
            for position, word in enumerate(self.categories or ())
        }

    def _infinite(self, where: str) -> InputError:
        return InputError(
            f"Column {self.name!r} holds an infinite value{where}; give a number or a gap."
        )


def _is_real(cells: pd.Series) -> bool:
    return bool(types.is_any_real_numeric_dtype(cells.dtype))


def _factorize(name: str, cells: pd.Series) -> tuple[Ints, Array]:
    if cells.dtype.kind in "Mmc":
        kind = "complex numbers" if cells.dtype.kind == "c" else "dates or durations"
        raise InputError(f"Column {name!r} holds {kind}; turn them into numbers, or drop it.")
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise InputError(f"Column {name!r} must hold numbers or words ({error}).") from None
    return codes, np.asarray(distinct, dtype=object)


def _number(cell: object) -> float | None:
    if isinstance(cell, Real | Decimal | np.bool_):
        return float(cell)
    return parse_number(str(cell))


def _word(cell: object) -> str:
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell).strip()


def _holds_numbers(cells: pd.Series) -> bool:
    if _is_real(cells):
        return True
    if isinstance(cells.dtype, pd.CategoricalDtype) or types.infer_dtype(cells) == "boolean":
        return False
    codes, distinct = _factorize(str(cells.name), cells)
    uses = np.bincount(codes[codes >= 0], minlength=len(distinct))
    entries = np.array([not is_gap(str(cell)) for cell in distinct], dtype=bool)
    numbers = np.array([_number(cell) is not None for cell in distinct], dtype=bool)
    return bool(uses[numbers].sum() >= _MOSTLY_NUMBERS * uses[entries].sum())


def _categories(name: str, cells: pd.Series) -> tuple[str, ...]:
    codes, distinct = _factorize(name, cells)
    words = sorted({word for word in map(_word, distinct) if not is_gap(word)})
    if len(words) >= max(20, 0.9 * (codes >= 0).sum()):
        # Storing these would put names or record numbers into the model file.
        notify(
            f"Column {name!r} has another word in nearly every row, like an identifier. "
            "Nothing is learned from it."
        )
        return ()
    return tuple(words)
