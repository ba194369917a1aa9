"""SPSS, Stata and SAS files, with what they declare about their columns."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workup._utils.limits import MAX_CELLS, MAX_COLUMNS, refuse_past
from workup.data.cells import Cells
from workup.data.reading import UNKNOWN, ColumnReading
from workup.data.values import number_text, tidy
from workup.errors import InputError

_MAX_RANGE_KEPT = 100  # of a wider range of codes for missing, a model keeps those that occur
# By how a file starts: its format, and pyreadstat's function for it.
_READERS = {
    rb"\$FL[23]": ("spss", "read_sav"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": ("stata", "read_dta"),
    rb"\0{12}\xc2\xea\x81\x60": ("sas", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}": ("sas", "read_xport"),
}


class Declared(NamedTuple):
    reading: ColumnReading
    value_labels: dict[str, str]

    def labelled(self, cells: Cells, reading: ColumnReading) -> Cells:
        """With each code's label in its place, unless `reading` takes the code for a gap."""
        cells = cells.as_texts()
        words = {code: word for code, word in self.value_labels.items() if not reading.is_gap(code)}
        return replace(cells, texts=[words.get(text) or text for text in cells.texts])


def reader_of(start: bytes) -> tuple[str, str] | None:
    return next((found for mark, found in _READERS.items() if re.match(mark, start)), None)


def read_statistics(file: Path, reader: str) -> dict[str, tuple[Cells, Declared]]:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{file} is an SPSS, Stata or SAS file, which needs pyreadstat: "
            "pip install 'workup[stats]'."
        ) from None
    read = getattr(pyreadstat, reader)
    options = {} if reader == "read_xport" else {"user_missing": True}
    try:
        _, meta = read(str(file), metadataonly=True)
        refuse_past(MAX_COLUMNS, width := max(1, meta.number_columns), "columns", str(file))
        refuse_past(MAX_CELLS, (meta.number_rows or 0) * width, "cells", str(file))
        frame, meta = read(str(file), row_limit=MAX_CELLS // width + 1, **options)
        value_labels = meta.variable_value_labels
        catalogs = [file.with_suffix(".sas7bcat"), file.with_name("formats.sas7bcat")]
        if reader == "read_sas7bdat" and (catalog := next(filter(Path.is_file, catalogs), None)):
            formats = pyreadstat.read_sas7bcat(str(catalog))[1].value_labels
            value_labels = {name: formats.get(f, {}) for name, f in meta.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{file} is damaged ({error}). Save it again, or as CSV.") from None
    return {
        name: _column(values, value_labels.get(name, {}), meta, name)
        for name, values in frame.items()
    }


def _column(
    values: pd.Series, labels: dict[Any, str], meta: Any, name: str
) -> tuple[Cells, Declared]:
    """The cells hold codes. Whether those give way to their labels depends on the column's kind."""
    codes, distinct = pd.factorize(values)
    letters = meta.missing_user_values.get(name, ())  # Stata's .a and SAS's .A
    missing = []
    for each in meta.missing_ranges.get(name, ()):
        low, high = each["lo"], each["hi"]
        short = low != high and high - low <= _MAX_RANGE_KEPT
        whole = np.arange(np.ceil(low), high + 1) if short else [low] * (low == high)
        missing += [value for value in (*whole, *labels, *distinct) if low <= value <= high]
    results = [value for value in distinct if value not in (*missing, *letters, "")]
    words = {_text(code): tidy(labels[code]) for code in sorted(labels.keys() - {*letters})}
    # Labels for only some values, such as the ends of a scale, leave it a number.
    reading = ColumnReading("category" if results and {*results} <= labels.keys() else None)
    if reading.kind and meta.variable_measure.get(name) == "ordinal":
        reading = ColumnReading("ordered", levels=tuple(dict.fromkeys(words.values())))
    label = tidy(meta.column_names_to_labels.get(name) or "") or None
    reading = reading.updated(ColumnReading(label=label, missing=tuple(map(_text, missing))))
    if values.dtype == float and not np.isinf(values).any():
        return Cells.of_numbers(values.to_numpy(copy=True)), Declared(reading, words)
    texts = [UNKNOWN if value in letters else _text(value) for value in distinct]
    return Cells(np.full(len(codes), np.nan), codes.astype(np.int32), texts), Declared(
        reading, words
    )


def _text(value: object) -> str:
    return number_text(value) if isinstance(value, float) else str(value)
