"""Columns of numbers: which columns they are, their decimal mark, and the words among them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.data.cells import Cells, Form
from workup.data.values import fold, is_gap, number_text, parse_number, readings, tidy
from workup.errors import InputError, listed, notify

_MAX_GRADES = 10  # a column with no more distinct numbers may be a scale such as 0, 1, trace
_NOTHING_FOUND = frozenset({"neg", "neg.", "negative", "none", "not detected", "undetectable"})
# A digit in a unit is a power, as in kg/m2 or x10^9/L: dates, ratios and codes do not match.
_WITH_UNIT = re.compile(
    r"([$€£¥]?) ?([^a-zA-Z]*?\d) ?((?=[^\W\d_]|[%°/$€£¥])(?:\D|(?<=m)[23]|10\^\d+|1\.73)+)?"
)
_ACCOUNTING = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")


class Gaps:
    """The default gap words and the user's own."""

    def __init__(self, missing: Iterable[object] = ()) -> None:
        self._words = {fold(str(word)) for word in missing}
        self.numbers = [n for n in map(parse_number, self._words) if n is not None]

    def __contains__(self, text: str) -> bool:
        if is_gap(text) or fold(text) in self._words:
            return True
        return bool(self.numbers) and parse_number(text) in self.numbers


@dataclass(frozen=True)
class Marks:
    """How many values can be read only with a decimal point, and only with a decimal comma."""

    point: int = 0
    comma: int = 0

    def __add__(self, other: "Marks") -> "Marks":
        return Marks(self.point + other.point, self.comma + other.comma)

    @property
    def clear(self) -> str | None:
        """The mark of at least nine values in ten."""
        if not self.point + self.comma or 9 * min(self.point, self.comma) > max(
            self.point, self.comma
        ):
            return None
        return "." if self.point > self.comma else ","


class Readings:
    """A column's distinct texts, read both with a decimal point and with a decimal comma."""

    def __init__(self, cells: Cells, gaps: Gaps) -> None:
        self.cells, self._gaps, self._counts = cells, gaps, cells.counts()
        present = np.array([text not in gaps for text in cells.texts], bool)
        self._both = np.full((len(present), 2), np.nan)
        for code in np.flatnonzero(present).tolist():
            self._both[code] = readings(cells.texts[code])
        self.units = self._read_units(present)
        self.words = np.flatnonzero(present & np.isnan(self._both).all(axis=1))

    def _read_units(self, present: Bools) -> list[str]:
        """Read `5 mg` as 5 where most of the column has a unit; return the units found."""
        bare = ~np.isnan(self._both).all(axis=1)
        found: dict[int, tuple[str, tuple[float | None, float | None]]] = {}
        for code in np.flatnonzero(present & ~bare).tolist():
            text = tidy(self.cells.texts[code])
            if len(text) > 40:
                continue
            if negative := _ACCOUNTING.fullmatch(text):
                if bare.sum() > _MAX_GRADES or "." in text:  # not a grade such as 1-
                    self._both[code] = readings(f"-{negative[1] or negative[2]}")
            elif (match := _WITH_UNIT.fullmatch(text)) and readings(match[2]) != (None, None):
                found[code] = match[1] + (match[3] or ""), readings(match[2])
        n_present = self._counts[present].sum() + np.isfinite(self.cells.numbers).sum()
        if 2 * self._counts[list(found)].sum() <= n_present:
            return []
        units = list({fold(unit): unit for unit, _ in found.values()}.values())
        amounts = {both for _, both in found.values()}
        if len(units) > 1 and (len(amounts) <= _MAX_GRADES or len(units) > 3):
            return []  # stages such as 1a and 2b, or codes
        for code, (_, both) in found.items():
            self._both[code] = both
        return units

    @cached_property
    def marks(self) -> Marks:
        point, comma = ~np.isnan(self._both.T)
        fractions = int((self.cells.numbers % 1 > 0).sum())
        return Marks(
            int(self._counts[point & ~comma].sum()) + fractions - self.cells.n_commas,
            int(self._counts[comma & ~point].sum()) + self.cells.n_commas,
        )

    @property
    def number_share(self) -> float:
        """The share of numbers among numbers and words. A dash or a dot is neither."""
        if not len(self.words):
            return 1.0
        n_numbers = len(self._numbers_seen())
        n_words = int(self._counts[self._real_words()].sum())
        return n_numbers / (n_numbers + n_words) if n_numbers else 0.0

    def holds_numbers(self) -> bool:
        """Whether the words, if any, are strays among numbers rather than categories."""
        share, words = self.number_share, self._real_words()
        if share in (0, 1):
            return share == 1
        if len(np.unique(self._numbers_seen())) > _MAX_GRADES:
            return share >= 0.5 or len(words) <= 3
        if any(fold(self.cells.texts[code]) in _NOTHING_FOUND for code in words):
            return False
        return share >= 0.95 or (share >= 0.75 and self._counts[words].sum() == 1)

    def _real_words(self) -> list[int]:
        return [int(code) for code in self.words if re.search(r"[\w+]", self.cells.texts[code])]

    def _numbers_seen(self) -> Floats:
        numbers = self._spread(np.fmin(*self._both.T))
        return numbers[~np.isnan(numbers)]

    def _spread(self, by_text: Floats) -> Floats:
        codes = self.cells.codes
        return np.where(codes < 0, self.cells.numbers, np.append(by_text, np.nan)[codes])

    def values(self, column: "NumberColumn", rows: Ints, in_file: Marks) -> Floats:
        """The cells as numbers. What the user should know about them is gathered in `column`."""
        point, comma = self._both.T
        by_text = np.fmin(point, comma)  # where the two differ, the loop decides
        for code in np.flatnonzero((point != comma) & ~np.isnan(point + comma)):
            text = self.cells.texts[code]
            mark = column.decimal_mark(text, in_file)
            if mark is None:
                raise InputError(
                    f"{column.place(rows[self.cells.first(int(code))])}: {text!r} could be "
                    f"{number_text(point[code])} or {number_text(comma[code])}, and the other "
                    "values do not settle it. Save the numbers with no thousands separator, in a "
                    "workbook or in a comma-separated file with decimal points."
                )
            by_text[code] = point[code] if mark == "." else comma[code]
            if mark not in text and column.grouped is None:
                column.grouped = text, by_text[code]
        column.add_units(self.units)
        for code in self.words:
            text = tidy(self.cells.texts[code])
            nothing = fold(text) in _NOTHING_FOUND
            by_text[code] = 0 if nothing else np.nan
            tally = column.zeros if nothing else column.strays
            tally.n_cells += int(self._counts[code])
            if len(tally.rows) < Tally.MAX_SHOWN:
                tally.rows.setdefault(text[:40], int(rows[self.cells.first(int(code))]))
        numbers = self._spread(by_text)
        numbers[np.isin(numbers, self._gaps.numbers)] = np.nan
        return numbers


@dataclass
class Tally:
    MAX_SHOWN = 5

    n_cells: int = 0
    rows: dict[str, int] = field(default_factory=dict)  # where each word first stands

    def __str__(self) -> str:
        shown = ", ".join(f"{word!r} in row {row}" for word, row in self.rows.items())
        return shown + (f" ({self.n_cells} cells in all)" if self.n_cells > len(self.rows) else "")


@dataclass
class NumberColumn:
    """What has been seen of one column of numbers, over one block of rows or many."""

    source: str
    form: Form
    name: str
    marks: Marks = field(default_factory=Marks)
    strays: Tally = field(default_factory=Tally)
    zeros: Tally = field(default_factory=Tally)
    units: dict[str, str] = field(default_factory=dict)
    grouped: tuple[str, float] | None = None

    def place(self, row: int | None = None) -> str:
        return f"{self.source}, {f'row {row}, ' if row else ''}column {self.name!r}"

    def decimal_mark(self, text: str, in_file: Marks) -> str | None:
        """Settle `1,234` or `1.234` by the column's other values, or else by the file's."""
        if self.form.format != "text" and "." in text:
            # Most likely a stored number, unless the column is text with decimal commas.
            return None if self.marks.clear == "," else "."
        if self.marks != Marks():
            return self.marks.clear
        if "." in text and self.form.separator != ";" and not in_file.comma:
            return "."
        return in_file.clear

    def add_units(self, units: list[str]) -> None:
        self.units |= {fold(unit): unit for unit in units}
        if len(self.units) > 1:
            raise InputError(
                f"{self.place()} mixes the units {listed(self.units.values())}. Convert them to "
                "one unit, or pass --categorical if the values are codes."
            )

    def report(self) -> None:
        where = self.place()
        if self.strays.n_cells:
            notify(f"{where}: not a number, so read as a gap: {self.strays}.")
        if self.zeros.n_cells:
            notify(f"{where}: read as 0: {self.zeros}. If it means no result, pass --missing.")
        if self.units:
            notify(f"{where}: read the numbers without their unit, {listed(self.units.values())}.")
        if self.grouped:
            text, number = self.grouped
            notify(f"{where}: read {text!r} as {number_text(number)}, going by the other values.")
