"""A long column, held so that each of its texts is looked at once."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Ints
from workup.data.column import cell_text
from workup.data.reading import ColumnReading
from workup.data.values import tidy
from workup.tables.times import Times, read_times

_UNTIDY = re.compile(r"[^\0 -~]| [ \0]|\0 ")  # in texts that are joined by a null


class Coded(NamedTuple):
    """Cell i is `texts[codes[i]]`. The texts are distinct."""

    codes: Ints
    texts: list[str]

    @classmethod
    def of(cls, cells: pd.Series) -> "Coded":
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        if cells.dtype == np.float32:  # 99.9 as it was typed, not 99.900002
            distinct = pd.Index(distinct.to_numpy(np.float32).astype(str).astype(float))
        found = distinct.tolist()
        if {*map(type, found)} == {str} and not _UNTIDY.search("\0".join(["", *found, ""])):
            return cls(codes.astype(np.int32), found)
        pairs = zip(found, distinct.isna(), strict=True)
        return cls.merged(codes, ["" if empty else tidy(cell_text(cell)) for cell, empty in pairs])

    @classmethod
    def merged(cls, codes: Ints, texts: Sequence[str]) -> "Coded":
        """From texts of which some may be the same."""
        renumbered, kept = pd.factorize(np.array(texts, object))
        return cls(renumbered.astype(np.int32)[codes], kept.tolist())

    def read(self, reading: ColumnReading) -> "Coded":
        """Recoded, and with the column's own codes for missing made empty."""
        if not (reading.missing or reading.recode):
            return self
        texts = ["" if reading.is_missing_code(t) else reading.recoded(t) for t in self.texts]
        return Coded.merged(self.codes, texts)

    def beside(self, other: "Coded", join: Callable[[str, str], str]) -> "Coded":
        """The two columns as one."""
        codes, pairs = pd.factorize(self.codes.astype(np.int64) * len(other.texts) + other.codes)
        ours, theirs = np.divmod(pairs, len(other.texts))
        texts = [join(self.texts[a], other.texts[b]) for a, b in zip(ours, theirs, strict=True)]
        return Coded.merged(codes, texts)

    def take(self, rows: Ints | Bools) -> "Coded":
        """These rows, with only the texts that they hold, in order of appearance."""
        codes, used = pd.factorize(self.codes[rows])
        return Coded(codes.astype(np.int32), [self.texts[code] for code in used.tolist()])

    def where(self, holds: Callable[[str], object]) -> Bools:
        return np.array([bool(holds(text)) for text in self.texts], bool)[self.codes]

    def at(self, row: int) -> str:
        return self.texts[int(self.codes[row])]

    def times(self, name: str) -> Times:
        return read_times(self.texts, f"Column {name!r}").take(self.codes)

    def by(self, groups: "Coded") -> dict[str, list[str]]:
        """The texts in each group of rows."""
        found: dict[str, list[str]] = {}
        for pair in pd.unique(
            groups.codes.astype(np.int64) * len(self.texts) + self.codes
        ).tolist():
            group, code = divmod(pair, len(self.texts))
            found.setdefault(groups.texts[group], []).append(self.texts[code])
        return found
