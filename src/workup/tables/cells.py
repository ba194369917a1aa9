"""A column's cells before they are given a meaning, held so that each text is looked at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workup.arrays import Array, Floats, Ints
from workup.tables.values import number_text, tidy

_PLAIN_CHARACTERS = b"0123456789.eE+-\n"
_SURE_POINT = re.compile(rb"\.(?!\d{3}\n)|\n[+-]?0?\.")


@dataclass(frozen=True)
class Cells:
    """Cell i is `texts[codes[i]]`, or `numbers[i]` where its code is -1 (NaN if it is empty)."""

    numbers: Floats
    codes: Ints
    texts: list[str]

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Cells":
        return cls(numbers, np.full(len(numbers), -1, np.int32), [])

    @classmethod
    def of_texts(cls, cells: Array, keep_text: bool = False) -> "Cells":
        """Hold an object array of str; plain numbers are converted at once, unless `keep_text`."""
        numbers = None if keep_text else _plain_numbers(cells)
        if numbers is not None:
            return cls.of_numbers(numbers)
        codes, texts = pd.factorize(cells)
        return cls(np.full(len(cells), np.nan), codes.astype(np.int32), list(texts))

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        known: dict[str, int] = {}
        codes = []
        for part in parts:
            renumbered = [known.setdefault(text, len(known)) for text in part.texts]
            codes.append(np.array([*renumbered, -1], np.int32)[part.codes])
        numbers = np.concatenate([part.numbers for part in parts])
        return cls(numbers, np.concatenate(codes), list(known))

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


def _plain_numbers(cells: Array) -> Floats | None:
    """The numbers, if all cells are empty or plain and a point cannot be marking thousands."""
    lines = "\n".join(["", *cells.tolist(), ""]).encode()
    if lines.translate(None, _PLAIN_CHARACTERS):
        return None
    if b"." in lines and not _SURE_POINT.search(lines):
        return None
    try:
        numbers = (np.where(cells == "", "nan", cells) if b"\n\n" in lines else cells).astype(float)
    except ValueError:
        return None
    return None if np.isinf(numbers).any() else numbers
