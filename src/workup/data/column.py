"""One column as training saw it, and how its results become floats."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from pandas.api import types

from workup._utils.arrays import Array, Floats, Ints
from workup._utils.limits import MIN_PATIENTS_SHOWN
from workup.data.cells import Cells, Form
from workup.data.numbers import NumberCells, NumberColumn
from workup.data.oddities import point_out_numbers, point_out_words
from workup.data.reading import BLANK, BLANK_MARK, ColumnReading
from workup.data.values import fold, number_text, parse_number
from workup.data.words import check_listed, in_order
from workup.errors import InputError, about, listed, notify

_SUMMARY_BINS = 10
_MANY_WORDS = 10  # so many rare ones are names, dates or free text, not a list of findings
_PERSONAL = re.compile(r"(patient|first|last|full|given|family|sur|fore)?[\W_]*name", re.IGNORECASE)
_STOCK_ANSWERS = {
    *("yes", "no", "y", "n", "true", "false", "t", "f", "0", "1"),
    *("positive", "negative", "pos", "neg", "present", "absent", "normal", "abnormal", BLANK),
}


@dataclass(frozen=True, eq=False)
class Column:
    """`categories` is None for a number, and empty if they single out patients.

    `counts` holds the training cases in each category, or in each interval that `edges` mark off;
    with `n_missing` and the range they describe the training cases to later checks of new data.
    Among numbers, `blank` is the value, below them all, that stands for a blank that is a result.
    """

    name: str
    reading: ColumnReading
    categories: tuple[str, ...] | None
    low: float | None
    high: float | None
    edges: Floats
    counts: Ints
    n_missing: int
    blank: float | None = None
    rare: tuple[str, ...] = ()  # the categories that too few patients have for a page to show them
    withheld: bool = False  # whether some of its words were not kept at all

    @classmethod
    def learn(
        cls, name: str, cells: pd.Series, stated: ColumnReading, patients: Ints | None = None
    ) -> "Column":
        reading = _settled(name, cells, stated)
        column = cls(name, reading, None, None, None, np.empty(0), np.zeros(1, np.int64), 0)
        if reading.holds_words:
            column = column._with_words(
                cells, np.arange(len(cells)) if patients is None else patients
            )
            # A file's value labels may be names, so they are kept only with their category.
            kept = set(column.categories or ())
            recode = tuple(pair for pair in reading.recode if reading.word(pair[1]) in kept)
            column = replace(column, reading=replace(reading, recode=recode))
        categories = column.categories
        values = column.encode(cells, quiet=True)
        known = values[np.isfinite(values)]
        missing = cells.isna() if categories == () else np.isnan(values)
        column = replace(column, n_missing=int(missing.sum()))
        if categories is not None:
            counts = np.bincount(known.astype(np.intp), minlength=len(categories))
            return replace(column, counts=counts)
        if not len(known):
            return column
        known.sort()
        point_out_numbers(name, known, reading)
        marks = np.unique(known[np.arange(1, _SUMMARY_BINS) * len(known) // _SUMMARY_BINS])
        edges = marks[marks < known[-1]]
        counts = np.diff(np.searchsorted(known, edges, "right"), prepend=0, append=len(known))
        low, high = float(known[0]), float(known[-1])
        blank = low - (high - low or abs(low) or 1) / 2 if BLANK_MARK in values else None
        return replace(column, low=low, high=high, edges=edges, counts=counts, blank=blank)

    def _with_words(self, cells: pd.Series, patients: Ints) -> "Column":
        words, of_case = _categories(self.name, cells, self.reading)
        if self.reading.kind == "ordered":
            return replace(self, categories=words)
        holders = pd.Series(patients).groupby(of_case).nunique()
        rare = tuple(word for word in words if holders[word] < MIN_PATIENTS_SHOWN)
        are_names = _PERSONAL.fullmatch(self.name) and (len(words) >= _MANY_WORDS or rare == words)
        if self.reading.levels or not (are_names or len(rare) >= _MANY_WORDS):
            return replace(self, categories=words, rare=rare)
        if are_names or 2 * holders[list(rare)].sum() > holders.sum():
            return replace(self, categories=(), withheld=True)
        notify(
            f"Column {self.name!r} has {len(rare):,} words that fewer than {MIN_PATIENTS_SHOWN} "
            "patients have. To protect those patients, these words are not stored, and they count "
            "as missing results. To keep them, list the column's 'levels' in a --dictionary."
        )
        return replace(self, categories=tuple(sorted({*words} - {*rare})), withheld=True)

    @cached_property
    def offered(self) -> tuple[str, ...]:
        """The categories that a form may list: a rare one only if it tells nothing of any case."""
        return tuple(
            word
            for word in self.categories or ()
            if word not in self.rare or self.reading.levels or fold(word) in _STOCK_ANSWERS
        )

    @property
    def offers_all(self) -> bool:
        return not self.withheld and len(self.offered) == len(self.categories or ())

    @property
    def title(self) -> str:
        """Its name on a page."""
        return self.reading.label or self.name

    @cached_property
    def parser(self) -> ColumnReading:
        """The reading of new cases, whose levels are the categories that training saw."""
        return replace(self.reading, levels=self.categories or ())

    def encode(self, cells: pd.Series, *, quiet: bool = False) -> Floats:
        """A table's column: each cell as `read` gives it, but an empty one may be a blank."""
        empty = self.read(BLANK) if self.reading.blank_is_result else None
        if self.categories is None and _is_real(cells):
            values: Floats = cells.to_numpy(dtype=np.float64, na_value=np.nan)
            if np.isinf(values).any():
                raise self._infinite(f" in row {cells.index[np.isinf(values).argmax()]}")
            # As float32, 99.9 equals the code 99.9. Widened, it does not.
            coded = self.reading.are_missing_codes(
                cells.to_numpy() if cells.dtype == np.float32 else values
            )
            values = values if empty is None else np.where(np.isnan(values), empty, values)
            return np.where(coded, np.nan, values) if coded.any() else values
        codes, distinct = _factorize(self.name, cells)
        distinct = [*distinct, *[""] * bool((codes < 0).any())]
        distinct = [BLANK if self.reading.is_blank(str(cell)) else cell for cell in distinct]
        read = [self.read(cell) for cell in distinct]
        strange = [
            cell_text(cell) for cell, value in zip(distinct, read, strict=True) if value is None
        ]
        if strange and self.categories is None and self.reading.unit is None:
            # As in a file, a whole column may show a unit or flags that training did not record.
            found = NumberCells(_as_cells(self.name, cells), self.reading)
            if found.reading != self.reading and len(found.units) < 2:
                notify(
                    f"Column {self.name!r}: some numbers have a unit or a flag, such as H, beside "
                    "them. The numbers were read without their unit or flag."
                )
                return replace(self, reading=found.reading).encode(cells, quiet=quiet)
        if strange and not quiet:
            notify(self.unreadable(strange))
        return np.array([math.nan if value is None else value for value in read])[codes]

    def read(self, cell: object) -> float | None:
        """One result: a number or `BLANK_MARK`, or a category's position.

        NaN if missing, and None if it means nothing in this column.
        """
        if not types.is_scalar(cell):
            raise InputError(f"Column {self.name!r} holds {cell!r}; give one number or word.")
        if pd.isna(cell) or not (text := cell_text(cell)):
            return math.nan
        if self.categories is not None:
            word = self.parser.word(text)
            return math.nan if word is None else self._positions.get(word)
        if not _is_number(cell):
            with about(f"Column {self.name!r}"):
                return BLANK_MARK if self.parser.is_blank(text) else self.parser.number(text)
        if math.isinf(value := float(cell)):  # type: ignore[arg-type]
            raise self._infinite("")
        return math.nan if self.reading.are_missing_codes(value) else value

    def placed(self, values: Floats) -> Floats:
        """With `blank` for each `BLANK_MARK`, and no number that could be taken for it."""
        if self.blank is None:
            return np.where(values == BLANK_MARK, np.nan, values)
        return np.where(values == BLANK_MARK, self.blank, np.maximum(values, self.low or 0))

    def measured(self, values: Floats) -> Floats:
        """These values, less the missing results and the blanks among numbers."""
        return np.asarray(values[np.isfinite(values) & (values != self.blank)])

    def is_below_all(self, cut: float) -> bool:
        """Whether only a blank is at or below this number."""
        return self.low is not None and cut < self.low

    def words(self, positions: Iterable[int]) -> list[str]:
        """The categories that are read as these positions."""
        wanted = set(positions)
        return [word for word, position in self._positions.items() if position in wanted]

    def binned(self, values: Floats) -> Ints:
        """Counts of these results in the bins of `counts`."""
        known = self.measured(values)
        bins = np.searchsorted(self.edges, known) if self.categories is None else known
        return np.bincount(bins.astype(np.intp), minlength=len(self.counts))

    def unreadable(self, words: list[str]) -> str:
        if self.categories is None:
            return (
                f"Column {self.name!r} holds numbers, so {listed(words)} counts as a missing "
                "result."
            )
        return (
            f"Column {self.name!r} has a category that the model has not seen, so it counts as a "
            f"missing result: {listed(words)}. The training cases had "
            f"{listed(self.offered) or 'no common one'}. Check the spelling. If the categories "
            "have an order, fit again with a --dictionary that gives the column the kind "
            "'ordered' and lists its 'levels'."
        )

    def refusal(self, cell: object) -> InputError:
        """For a typed result that a column of numbers cannot read."""
        amount, hint = self.parser.amount(str(cell)), ""
        if amount and amount.unit:
            hint = (
                " The model does not know which unit its training cases had. Check that yours is "
                "the same, and give the number alone."
            )
        elif amount and amount.point is not None and amount.comma is not None:
            both = f"{number_text(amount.point)} or {number_text(amount.comma)}"
            return InputError(f"Column {self.name!r}: {cell!r} could be {both}. Write one of them.")
        return InputError(f"Column {self.name!r} needs a number, not {cell!r}.{hint}")

    @cached_property
    def _positions(self) -> dict[str, int]:
        """An ordered level that training never saw takes its nearest neighbour's place."""
        words = self.categories or ()
        positions = {word: position for position, word in enumerate(words)}
        if self.reading.kind == "ordered" and self.counts.any():
            seen = [positions[w] for w in words if self.counts[positions[w]] and w != BLANK]
            for word in positions.keys() - {BLANK} if seen else ():
                positions[word] = seen[np.abs(np.subtract(seen, positions[word])).argmin()]
        return positions

    def _infinite(self, where: str) -> InputError:
        return InputError(
            f"Column {self.name!r} holds an infinite value{where}. Give a number, or leave the "
            "cell empty."
        )


def _is_real(cells: pd.Series) -> bool:
    return bool(types.is_any_real_numeric_dtype(cells.dtype))


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | Decimal | np.bool_)


def _factorize(name: str, cells: pd.Series) -> tuple[Ints, list[object]]:
    if cells.dtype.kind in "Mmc":
        kind = "complex numbers" if cells.dtype.kind == "c" else "dates or durations"
        raise InputError(
            f"Column {name!r} holds {kind}. Turn them into numbers, or leave the column out."
        )
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise InputError(f"Column {name!r} must hold numbers or words ({error}).") from None
    return codes, list(np.asarray(distinct, dtype=object))


def cell_text(cell: object) -> str:
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell).strip()


def _settled(name: str, cells: pd.Series, stated: ColumnReading) -> ColumnReading:
    """A frame's column is judged as a file's is, unless its type says what it holds."""
    if stated.kind is None and isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        words = (stated.word(cell_text(level)) for level in cells.cat.categories)
        levels = tuple(dict.fromkeys(word for word in words if word))
        return replace(stated, kind="ordered", levels=levels)
    if stated.holds_words:
        return stated
    if _is_real(cells):
        return ColumnReading("number", zeros=()).updated(stated)
    worded = isinstance(cells.dtype, pd.CategoricalDtype) or types.infer_dtype(cells) == "boolean"
    if stated.kind is not None or not worded:
        found, rows = NumberCells(_as_cells(name, cells), stated), np.asarray(cells.index)
        column = NumberColumn("X", Form("text"), name, stated, found.marks)
        if found.holds_numbers(column.place(), rows):
            found.values(column, rows, found.marks)
            column.report(strays=False)  # encoding names those
            return column.settled()
    return replace(stated, kind="category")


def _as_cells(name: str, cells: pd.Series) -> Cells:
    codes, distinct = _factorize(name, cells)
    numeric = np.array([*map(_is_number, distinct), True])
    objects: Array = np.fromiter([*distinct, math.nan], object)
    numbers = np.where(numeric, objects, math.nan).astype(float)
    numbers[np.isinf(numbers)] = math.nan  # encoding refuses them
    renumbered = np.where(numeric, -1, np.cumsum(~numeric) - 1)
    return Cells(numbers[codes], renumbered[codes], [str(cell) for cell in objects[~numeric]])


def _categories(
    name: str, cells: pd.Series, reading: ColumnReading
) -> tuple[tuple[str, ...], Array]:
    """A column's words, and each case's, which is None if missing."""
    codes, distinct = _factorize(name, cells)
    texts = [*map(cell_text, distinct), *[""] * bool((codes < 0).any())]
    read = np.array([*map(reading.word, texts)], object)
    words = {word for word in read if word is not None}
    if reading.levels:
        check_listed(sorted(words), reading, f"Column {name!r}")
    elif reading.kind == "ordered" and None in map(parse_number, words - {BLANK}):
        raise InputError(f"Column {name!r} is ordered, so list its 'levels' in the dictionary.")
    if reading.kind == "ordered":
        return tuple(in_order(words, reading)), read[codes]
    point_out_words(name, words)
    return tuple(sorted(words)), read[codes]
