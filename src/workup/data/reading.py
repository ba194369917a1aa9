"""The one parser: what a cell means in its column, whether it comes from a file or is typed."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.data.cells import PADDED
from workup.data.names import Names
from workup.data.values import as_code, fold, is_missing, parse_number, readings, tidy
from workup.data.vocabulary import NOTHING_FOUND
from workup.errors import InputError

Kind = Literal["number", "category", "ordered", "ignore"]

BLANK = "(blank)"  # an empty cell that is itself a result
BLANK_MARK = -math.inf  # such a blank among numbers. No cell can be read as this.
UNKNOWN = "#N/A"  # a missing result in a column where NaN would be taken for such a blank

# A digit in a unit is a power, as in kg/m2 or x10^9/L: dates, ratios and codes do not match.
_WITH_UNIT = re.compile(
    r"([$€£¥]?) ?([^a-zA-Z]*?\d) ?((?=[^\W\d_]|[%°/$€£¥])(?:\D|(?<=m)[23]|10\^\d+|1\.73)+)?"
)
_FLAG = re.compile(r" ?(?:(?<=[\d ])(HH?|LL?|(?i:high|low))|[(\[](HH?|LL?)[)\]]|([*!↑↓]+))$")
_ACCOUNTING = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_VOLUME, _LITRES = re.compile(r"\w?l"), re.compile(r"\d ?L$")
_MAX_AMOUNT_LENGTH = 60


class Amount(NamedTuple):
    """A number if its decimal mark is a point, and if it is a comma, with what stood beside it."""

    point: float | None
    comma: float | None
    unit: str = ""
    flag: str = ""  # such as H for high


@dataclass(frozen=True)
class ColumnReading:
    """How one column is read. A dictionary states some of it, and a fit settles the rest."""

    kind: Kind | None = None
    label: str | None = None
    unit: str | None = None
    levels: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # codes and ranges, besides the usual words for a missing result
    blank_is_result: bool = False
    zeros: tuple[str, ...] | None = None  # the words that meant 0; None until that is settled
    flags: bool = False  # whether results came with flags
    comma: Literal["decimal", "thousands"] | None = None  # in 1,234
    point_is_thousands: bool = False  # in 1.234
    code: str | None = None  # a LOINC code, or system|code
    recode: tuple[tuple[str, str], ...] = ()  # a cell, and what it stands for

    def stated(self) -> dict[str, Any]:
        """The fields that are not at their defaults."""
        return {f.name: value for f in fields(self) if (value := vars(self)[f.name]) != f.default}

    @classmethod
    def of(cls, stated: Mapping[str, Any]) -> "ColumnReading":
        """The reverse of `stated`, after a trip through JSON."""
        tuples: dict[str, Any] = {k: tuple(v) for k, v in stated.items() if isinstance(v, list)}
        return cls(**{**stated, **tuples, "recode": tuple(map(tuple, stated.get("recode", ())))})

    def updated(self, other: "ColumnReading") -> "ColumnReading":
        """With what the other states. The codes for missing and the recodings of both apply."""
        missing = tuple(dict.fromkeys(self.missing + other.missing))
        recode = tuple(dict(self.recode + other.recode).items())
        return replace(replace(self, **other.stated()), missing=missing, recode=recode)

    @property
    def holds_words(self) -> bool:
        return self.kind in ("category", "ordered", "ignore")

    @cached_property
    def missing_ranges(self) -> list[tuple[float, float]]:
        """The numbers that mean no result. A single code is a range from itself to itself."""
        return [ends for ends in map(_range, self.missing) if ends is not None]

    def are_missing_codes(self, numbers: Floats | float) -> Bools:
        found = np.zeros(np.shape(numbers), bool)
        for low, high in self.missing_ranges:
            found |= (low <= numbers) & (numbers <= high) & (numbers != BLANK_MARK)
        return found

    def recoded(self, text: str) -> str:
        """What the cell stands for. Recoding it a second time changes nothing."""
        if not self.recode or (word := tidy(text)) in self.recoded_as:
            return text
        if (position := self._recoded_names.find(word)) is not None:
            return self.recode[position][1]
        return self._recoded_numbers.get(as_code(word), text)

    @cached_property
    def recoded_as(self) -> set[str]:
        return {value for _, value in self.recode}

    def is_blank(self, text: str) -> bool:
        """Whether the cell is a blank that counts as a result."""
        return self.blank_is_result and fold(text) in ("", BLANK)

    def is_missing_code(self, text: str) -> bool:
        if not self.missing:
            return False
        return fold(text) in self._missing_words or self._is_missing_number(text)

    def is_missing(self, text: str) -> bool:
        if self.is_missing_code(text):
            return True
        if not is_missing(text) or self.is_blank(text):
            return False
        return tidy(text) not in self.levels and tidy(self.recoded(text)) not in self.recoded_as

    def means_zero(self, text: str) -> bool:
        return self.zeros != () and fold(self.recoded(text)) in NOTHING_FOUND

    def word(self, text: str) -> str | None:
        """The cell as a category, spelled as its level is if it has one. None if missing."""
        if self.is_missing(text):
            return None
        if self.is_blank(text):
            return BLANK
        word = tidy(self.recoded(text))
        if not self.levels:
            return word
        for spelling in (word, word.removesuffix("."), f"{word}."):
            if (position := self._level_names.find(spelling)) is not None:
                return self.levels[position]
        return self._numbered_levels.get(as_code(word), word)

    def amount(self, text: str) -> Amount | None:
        """The cell as a number with any unit and flag, or None if it is no such thing."""
        if (both := readings(text := self.recoded(text))) != (None, None):
            return Amount(*both)
        if len(text := tidy(text)) > _MAX_AMOUNT_LENGTH:
            return None
        if negative := _ACCOUNTING.fullmatch(text):
            both = readings(f"-{negative[1] or negative[2]}")
            return None if both == (None, None) else Amount(*both)
        flag = unit = ""
        if (flagged := _FLAG.search(text)) and not self._is_in_litres(text):
            text, flag = text[: flagged.start()], flagged[0].strip()
        if self.unit and (both := readings(text.removesuffix(self.unit))) != (None, None):
            unit = self.unit if text.endswith(self.unit) else ""
        elif match := _WITH_UNIT.fullmatch(text):
            both, unit = readings(match[2]), match[1] + (match[3] or "")
        else:
            both = readings(text)
        return None if both == (None, None) else Amount(*both, unit, flag)

    def number(self, text: str) -> float | None:
        """The cell in a column of numbers: NaN if missing, and None if it means nothing there."""
        if self.is_missing(text):
            return math.nan
        if self.means_zero(text):
            return 0.0
        if (amount := self.amount(text)) is None or (amount.unit and self.unit is None):
            return None
        self.check_unit(amount.unit, repr(text))
        number = amount.comma if amount.point is None else amount.point
        if None not in amount[:2] and amount.point != amount.comma:
            number = {".": amount.point, ",": amount.comma, None: None}[self.decimal_mark(text)]
        return math.nan if number is not None and self.are_missing_codes(number) else number

    def decimal_mark(self, text: str) -> str | None:
        """For `1,234` or `1.234`, going by training."""
        if "," not in fold(text):
            return "," if self.point_is_thousands else "."
        return {"decimal": ",", "thousands": ".", None: None}[self.comma]

    def check_unit(self, unit: str | None, what: str) -> None:
        if unit and self.unit and len(distinct_units([unit, self.unit])) > 1:
            raise InputError(
                f"{what} is in {unit}, but the column's unit is {self.unit}. Convert the results "
                f"to {self.unit}, because workup does not convert units."
            )

    def _is_missing_number(self, text: str) -> bool:
        """Among codes, 042 is not 42."""
        number = parse_number(text)
        if number is None or not self.are_missing_codes(number):
            return False
        spellings = [text, *(code for code in self.missing if parse_number(code) == number)]
        return not (self.holds_words and any(map(PADDED.match, spellings)))

    def _is_in_litres(self, text: str) -> bool:
        """A lone L is a flag only where there are flags, or a unit that is no volume."""
        may_be_volume = self.unit is None or _VOLUME.fullmatch(fold(self.unit)) is not None
        return may_be_volume and not self.flags and _LITRES.search(text) is not None

    @cached_property
    def _missing_words(self) -> set[str]:
        return set(map(fold, self.missing))

    @cached_property
    def _recoded_names(self) -> Names:
        return Names(cell for cell, _ in self.recode)

    @cached_property
    def _recoded_numbers(self) -> dict[float | None, str]:
        return {code: value for cell, value in self.recode if (code := as_code(cell)) is not None}

    @cached_property
    def _level_names(self) -> Names:
        return Names(self.levels)

    @cached_property
    def _numbered_levels(self) -> dict[float | None, str]:
        """So that 1.0 finds the level "1", and 1 the level "True"."""
        return {code: level for level in self.levels if (code := as_code(level)) is not None}


def _range(code: str) -> tuple[float, float] | None:
    """Of a number, or of `990..999`, where either end may be left open."""
    low, dots, high = code.partition("..")
    if not dots:
        return None if (number := parse_number(code)) is None else (number, number)
    first = parse_number(low) if low else -math.inf
    last = parse_number(high) if high else math.inf
    if first is None or last is None or not (low or high):
        return None
    return min(first, last), max(first, last)


def distinct_units(units: Iterable[str]) -> list[str]:
    """Letter case counts only where it is known to: g/L and G/L, mU/L and MU/L, mm and mM."""

    def key(unit: str) -> str:
        folded = fold(unit).replace("μ", "u").replace(" ", "")
        return folded + {"g/l": unit[0], "mu/l": unit[0], "mm": unit[-1]}.get(folded, "")

    return list({key(unit): unit for unit in units if unit}.values())
