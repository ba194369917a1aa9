"""A column's cells before they are given a meaning, held so that each text is looked at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from workup._utils.arrays import Array, Floats, Ints
from workup.data.values import number_text, tidy

_PLAIN = "0123456789.,eE+-"
_SURE_POINT = re.compile(r"\.(?!\d{3}\n)|\n[+-]?0?\.")  # one that cannot be marking thousands
_NO_DIGITS = frozenset({"", "-", "--", "."})
_FEW_TEXTS = 50
PADDED = re.compile(r"0\d")  # as a code is, and a measurement is not
POINT_OR_THOUSANDS = re.compile(r"\s*[-+<>$€£]? ?[1-9]\d{0,2}\.\d{3} ?[$€£]?\s*")
# A whole number of 16 digits is an identifier, whose last digits a float may lose.
# All nines are a code for missing.
LONG_NUMBER, MIN_LONG_NUMBER = re.compile(r"-?(?!9+$)\d{16,}"), 1e15


@dataclass(frozen=True)
class Form:
    """How a file was saved, as given or guessed."""

    format: str  # "text", "workbook", "parquet", "spss", "stata" or "sas"
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None


@dataclass(frozen=True)
class Cells:
    """Cell i is `texts[codes[i]]`, or `numbers[i]` where its code is -1 (NaN if it is empty)."""

    numbers: Floats
    codes: Ints
    texts: list[str]
    n_commas: int = 0  # how many of `numbers` were written with a decimal comma

    @classmethod
    def of_numbers(cls, numbers: Floats, n_commas: int = 0) -> "Cells":
        return cls(numbers, np.full(len(numbers), -1, np.int32), [], n_commas)

    @classmethod
    def of_texts(cls, cells: Array, keep_text: bool = False, sure_points: bool = False) -> "Cells":
        """Hold an object array of str; many plain numbers are converted at once, unless kept.

        With `sure_points`, nothing around the column suggests that `1.234` could be 1234.
        """
        codes, texts = pd.factorize(cells)
        codes = codes.astype(np.int32)
        if not keep_text and len(texts) > _FEW_TEXTS:
            plain = np.array([t not in _NO_DIGITS and not t.strip(_PLAIN) for t in texts.tolist()])
            plain &= [len(t) < 16 or not LONG_NUMBER.fullmatch(t) for t in texts.tolist()]
            padded = (code for code, text in enumerate(texts.tolist()) if PADDED.match(text))
            plain[list(islice(padded, 1))] = False  # so that the column can be queried
            if 2 * plain.sum() > len(texts) and (
                found := _plain_numbers(texts[plain], sure_points)
            ):
                by_text = np.full(len(texts), np.nan)
                by_text[plain], has_comma = found
                numbers = by_text[codes]
                codes = np.where(plain, -1, np.cumsum(~plain) - 1).astype(np.int32)[codes]
                n_commas = int((numbers % 1 > 0).sum()) if has_comma else 0
                return cls(numbers, codes, texts[~plain].tolist(), n_commas)
        return cls(np.full(len(cells), np.nan), codes, texts.tolist())

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        known: dict[str, int] = {}
        codes = []
        for part in parts:
            renumbered = [known.setdefault(text, len(known)) for text in part.texts]
            codes.append(np.array([*renumbered, -1], np.int32)[part.codes])
        numbers = np.concatenate([part.numbers for part in parts])
        return cls(numbers, np.concatenate(codes), list(known), sum(p.n_commas for p in parts))

    def as_texts(self) -> "Cells":
        """The same cells, with no code of -1."""
        plain = self.codes < 0
        if not plain.any():
            return self
        distinct, positions = np.unique(self.numbers[plain], return_inverse=True)
        codes = self.codes.copy()
        codes[plain] = len(self.texts) + positions
        texts = ["" if np.isnan(number) else number_text(number) for number in distinct]
        return Cells(np.full(len(codes), np.nan), codes, self.texts + texts)

    def head(self, n_rows: int) -> "Cells":
        """The first rows, without the texts that only later ones hold."""
        used, codes = np.unique(np.append(-1, self.codes[:n_rows]), return_inverse=True)
        texts = [self.texts[code] for code in used[1:]]
        return Cells(self.numbers[:n_rows], (codes[1:] - 1).astype(np.int32), texts, self.n_commas)

    def tidied(self) -> Array:
        """Each cell's text, without stray blanks."""
        cells = self.as_texts()
        return np.array([tidy(text) for text in cells.texts], object)[cells.codes]

    def counts(self) -> Ints:
        """How many cells hold each text."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def first(self, code: int) -> int:
        """The position of the first cell with this text."""
        return int(np.argmax(self.codes == code))


def _plain_numbers(texts: Array, sure_points: bool) -> tuple[Floats, bool] | None:
    """The numbers and whether their mark is a comma, if the texts leave no doubt about either."""
    lines = "\n".join(["", *texts.tolist(), ""])
    has_comma = "," in lines
    if has_comma:
        if "." in lines:
            return None
        lines = lines.replace(",", ".")
    if "." in lines and not sure_points and not _SURE_POINT.search(lines):
        return None
    try:
        numbers = np.array(lines[1:-1].split("\n"), float)
    except ValueError:
        return None
    return (numbers, has_comma) if np.isfinite(numbers).all() else None
