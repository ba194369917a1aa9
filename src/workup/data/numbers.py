"""Columns of numbers: which columns they are, and how their reading is settled from their cells."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from workup._utils.arrays import Array, Floats
from workup.data.cells import LONG_NUMBER, PADDED, Cells, Form
from workup.data.oddities import ID_NAME
from workup.data.reading import BLANK_MARK, Amount, ColumnReading, distinct_units
from workup.data.values import number_text, tidy
from workup.data.vocabulary import is_finding, is_placeholder
from workup.errors import InputError, about, listed, notify

_MAX_GRADES = 10  # a column with no more distinct numbers may be a scale such as 0, 1, trace
_GRADE = re.compile(r"\(\d+\)|\d+-")  # or a negative amount, as accountants write it
_WORD = re.compile(r"[\w+]")  # a dash or a dot is neither a number nor a word
_TICKS = re.compile(r"\d\d?(,\d\d?)*")
_MANY_CELLS = 5  # a word that comes so often is no slip of the hand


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


class NumberCells:
    """A column's distinct texts, read both with a decimal point and with a decimal comma.

    `reading` gains the unit and the flags that the cells show, where it had none.
    """

    def __init__(self, cells: Cells, reading: ColumnReading) -> None:
        self.cells, self.reading, self._counts = cells, reading, cells.counts()
        self._present = [
            code
            for code, text in enumerate(cells.texts)
            if not reading.is_missing(text) and not reading.is_blank(text)
        ]
        self._amounts = self._read()
        if not reading.flags and self._has_flags():
            self.reading = replace(reading, flags=True)
            self._amounts = self._read()
        if units := [] if reading.unit else self._usual_units():
            self.reading = replace(self.reading, unit=units[0])
        self.units = units
        if self.reading.unit is None:
            self._amounts = {code: a for code, a in self._amounts.items() if not a.unit}
        self._both = np.full((len(cells.texts), 2), np.nan)
        for code, amount in self._amounts.items():
            self._both[code] = amount[:2]
        self.words = [code for code in self._present if code not in self._amounts]

    def _read(self) -> dict[int, Amount]:
        amounts = ((code, self.reading.amount(self.cells.texts[code])) for code in self._present)
        return {code: amount for code, amount in amounts if amount is not None}

    def _has_flags(self) -> bool:
        """With no other flag, an L is one if it is on a few results not far below the others."""
        if any(amount.flag for amount in self._amounts.values()):
            return True
        units = {amount.unit for amount in self._amounts.values()} - {""}
        if self.reading.unit or units != {"L"} or self._usual_units():
            return False
        sizes = {code: amount.point or amount.comma or 0 for code, amount in self._amounts.items()}
        low = [sizes.pop(code) for code, amount in self._amounts.items() if amount.unit]
        return bool(10 * max(low) >= np.nanmin([*sizes.values(), np.inf, *self.cells.numbers]))

    def _usual_units(self) -> list[str]:
        """The units in the cells, if most of the column has one."""
        units = [code for code, amount in self._amounts.items() if amount.unit]
        n_present = self._counts[self._present].sum() + np.isfinite(self.cells.numbers).sum()
        if 2 * self._counts[units].sum() <= n_present:
            return []
        written = distinct_units(self._amounts[code].unit for code in units)
        n_amounts = len({self._amounts[code][:2] for code in units})
        if len(written) > 1 and (n_amounts <= _MAX_GRADES or len(written) > 3):
            return []  # stages such as 1a and 2b, or codes
        return written

    @cached_property
    def marks(self) -> Marks:
        point, comma = ~np.isnan(self._both.T)
        fractions = int((self.cells.numbers % 1 > 0).sum())
        return Marks(
            int(self._counts[point & ~comma].sum()) + fractions - self.cells.n_commas,
            int(self._counts[comma & ~point].sum()) + self.cells.n_commas,
        )

    def holds_numbers(self, where: str, rows: Array) -> bool:
        """Whether any words are strays among numbers. A close call gets a notice."""
        if self.reading.kind == "number":
            return True
        texts = self.cells.texts
        if any(map(LONG_NUMBER.fullmatch, texts)):
            return False
        if self._lists_codes():
            notify(
                f"{where} was read as categories, because "
                f"{next(t for t in texts if ',' in t)!r} looks like a list of ticked boxes. If "
                "it is one number, give the column the kind 'number' in a --dictionary."
            )
            return False
        words = [code for code in self.words if _WORD.search(texts[code])]
        grades = [code for code in self._amounts if _GRADE.fullmatch(texts[code])]
        if not self.words and not grades:
            return True
        numbers = self._spread(np.fmin(*self._both.T))
        numbers = numbers[~np.isnan(numbers)]
        if not len(numbers):
            return False
        n_words = int(self._counts[words].sum())
        share = len(numbers) / (len(numbers) + n_words)
        if len(np.unique(numbers)) > _MAX_GRADES:
            numeric = share >= 0.5 or len(words) <= 3
        elif grades or any(is_finding(texts[code]) for code in words):
            numeric = False
        else:
            numeric = share >= 0.95 or (share >= 0.75 and n_words == 1)
        if not numeric and share >= 0.5:
            words += grades
            notify(
                f"{where} was read as categories, because it has "
                f"{listed((texts[w] for w in words), 3)} among its numbers (row "
                f"{rows[self.cells.first(words[0])]}). If such a word means that there is no "
                "result, list it in --missing."
            )
        return numeric

    def _lists_codes(self) -> bool:
        """Whether `1,2` is two answers: such codes rise, and also stand alone or first."""
        texts = [tidy(self.cells.texts[code]) for code in self._present]
        if not all(map(_TICKS.fullmatch, texts)) or np.isfinite(self.cells.numbers).any():
            return False
        lists = [[int(code) for code in text.split(",")] for text in texts]
        later = {code for codes in lists for code in codes[1:]}
        rising = all(codes == sorted(set(codes)) for codes in lists)
        firsts = {codes[0] for codes in lists}
        return rising and len(later) > 1 >= len(later - firsts) and 0 not in firsts

    def _spread(self, by_text: Floats, empty: float = np.nan) -> Floats:
        codes, numbers = self.cells.codes, np.nan_to_num(self.cells.numbers, nan=empty)
        return np.where(codes < 0, numbers, np.append(by_text, np.nan)[codes])

    def values(self, column: "NumberColumn", rows: Array, in_file: Marks) -> Floats:
        """The cells as numbers. What they settle, and what the user should know, go to `column`."""
        texts = self.cells.texts

        def row(code: int) -> object:
            return rows[self.cells.first(code)]

        column.adopt(self.reading, self.units)
        for code in {
            amount.unit: code for code, amount in reversed(self._amounts.items())
        }.values():
            with about(column.place(row(code))):
                column.reading.check_unit(self._amounts[code].unit, repr(texts[code]))
        point, comma = self._both.T
        by_text = np.fmin(point, comma)  # where the two differ, the loop decides
        for code in np.flatnonzero((point != comma) & ~np.isnan(point + comma)).tolist():
            mark = column.decimal_mark(texts[code], in_file)
            if mark is None:
                raise column.ambiguous(texts[code], row(code))
            by_text[code] = point[code] if mark == "." else comma[code]
            column.has_decimal_comma |= mark == ","
            if mark not in texts[code]:
                column.grouped.setdefault(mark, (texts[code], by_text[code]))
        for code in self.words:
            nothing = column.reading.means_zero(texts[code])
            by_text[code] = 0 if nothing else np.nan
            tally = column.zeros if nothing else column.strays
            tally.n_cells += int(self._counts[code])
            if not nothing and _WORD.search(texts[code]) and not is_placeholder(texts[code]):
                column.unexplained[tidy(texts[code])[:40]] += int(self._counts[code])
            if len(tally.rows) < Tally.MAX_SHOWN:
                tally.rows.setdefault(tidy(texts[code])[:40], row(code))
        empty = np.nan
        if self.reading.blank_is_result:
            by_text[np.fromiter(map(self.reading.is_blank, texts), bool)] = empty = BLANK_MARK
        numbers = self._spread(by_text, empty)
        numbers[self.reading.are_missing_codes(numbers)] = np.nan
        padded = (texts[code] for code in self._amounts if PADDED.match(texts[code]))
        if (code_like := next(padded, None)) and len(np.unique(numbers)) < 0.98 * len(numbers):
            column.padded = code_like
        return numbers


@dataclass
class Tally:
    MAX_SHOWN = 5

    n_cells: int = 0
    rows: dict[str, object] = field(default_factory=dict)  # where each word first stands

    def __str__(self) -> str:
        shown = ", ".join(f"{word!r} in row {row}" for word, row in self.rows.items())
        return shown + (f" ({self.n_cells} cells in all)" if self.n_cells > len(self.rows) else "")


@dataclass
class NumberColumn:
    """What has been seen of one column of numbers, over one block of rows or many."""

    source: str
    form: Form
    name: str
    stated: ColumnReading = field(default_factory=ColumnReading)
    marks: Marks = field(default_factory=Marks)
    strays: Tally = field(default_factory=Tally)
    zeros: Tally = field(default_factory=Tally)
    unexplained: Counter[str] = field(default_factory=Counter)  # strays that may be results
    grouped: dict[str, tuple[str, float]] = field(default_factory=dict)  # by decimal mark
    has_decimal_comma: bool = False
    padded: str | None = None
    reading: ColumnReading = field(init=False)  # with the unit and flags seen so far

    def __post_init__(self) -> None:
        self.reading = self.stated

    def place(self, row: object = None) -> str:
        return f"{self.source}, {'' if row is None else f'row {row}, '}column {self.name!r}"

    def decimal_mark(self, text: str, in_file: Marks) -> str | None:
        """Settle `1,234` or `1.234` by the column's other values, the file's, or training."""
        if self.form.format != "text" and "." in text:
            # Most likely a stored number, unless the column is text with decimal commas.
            return None if self.marks.clear == "," else "."
        if self.marks != Marks():
            return self.marks.clear
        if in_file.clear is None and (self.stated.point_is_thousands or "," in text):
            return self.stated.decimal_mark(text)
        if "." in text and self.form.separator != ";" and not in_file.comma:
            return "."
        return in_file.clear

    def ambiguous(self, text: str, row: object = None) -> InputError:
        both = (self.reading.amount(text) or ())[:2]
        return InputError(
            f"{self.place(row)}: {text!r} could be "
            f"{' or '.join(number_text(number or 0) for number in both)}, and the other values "
            "do not show which is meant. Save the numbers with no thousands separator, in a "
            "workbook or in a comma-separated file with decimal points."
        )

    def adopt(self, reading: ColumnReading, units: Sequence[str]) -> None:
        if len(units) > 1:
            raise InputError(
                f"{self.place()} mixes the units {listed(units)}. Convert them to "
                "one unit, or pass --categorical if the values are codes."
            )
        self.reading = reading

    def settled(self) -> ColumnReading:
        """The reading that gives each of these cells its value, taken alone."""
        found = ColumnReading("number", zeros=tuple(self.zeros.rows))
        if self.marks.clear == "," or self.has_decimal_comma:
            found = replace(found, comma="decimal", point_is_thousands="," in self.grouped)
        elif "." in self.grouped:
            found = replace(found, comma="thousands")
        return found.updated(self.reading)

    def report(self, strays: bool = True) -> None:
        where = self.place()
        for word, n_cells in self.unexplained.most_common():
            if n_cells >= _MANY_CELLS or is_finding(word):
                raise InputError(
                    f"{where} holds numbers, but also {word!r} in {n_cells:,} of its cells. If "
                    f"that is a result, give it a number under 'recode' in a --dictionary, as in "
                    f"{word}=100, or fit with --categorical {self.name!r}. If it means no result, "
                    f"pass --missing {f'{self.name}={word}'!r}."
                )
        if strays and self.strays.n_cells:
            notify(
                f"{where} holds numbers, so these words were read as missing results: "
                f"{self.strays}."
            )
        if self.zeros.n_cells and self.stated.zeros is None:
            notify(
                f"{where}: these words were read as 0: {self.zeros}. If a word stands for another "
                "value, as it does for a PCR's cycle count, say so under 'recode' in a "
                f"--dictionary, as in {next(iter(self.zeros.rows))}=45. If it means that there is "
                "no result, list it in --missing."
            )
        if self.reading.unit != self.stated.unit:
            notify(f"{where}: the numbers were read without their unit, {self.reading.unit!r}.")
        if self.reading.flags != self.stated.flags:
            notify(f"{where}: the numbers were read without their flags, such as H and L.")
        for text, number in self.grouped.values():
            notify(
                f"{where}: {text!r} was read as {number_text(number)}, because of how the other "
                "values are written."
            )
        if self.padded and self.stated.kind is None and not ID_NAME.search(self.name):
            notify(
                f"{where} was read as numbers, although {self.padded!r} starts with a zero, as "
                "codes often do. If these are codes, pass --categorical, which keeps them as "
                "written."
            )
