"""SPSS, Stata and SAS files, with what they declare about their columns."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workup._utils.limits import MAX_CELLS, MAX_COLUMNS, refuse_past
from workup.data.cells import Cells
from workup.data.reading import UNKNOWN, ColumnReading
from workup.data.values import clock_text, number_text, tidy
from workup.errors import InputError

# By how a file starts: its format, and pyreadstat's function for it.
_READERS = {
    rb"\$FL[23]": ("spss", "read_sav"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": ("stata", "read_dta"),
    rb"\0{12}\xc2\xea\x81\x60": ("sas", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}": ("sas", "read_xport"),
}


class _Clock(NamedTuple):
    step: float  # seconds
    origin: str | None = None  # None for a duration

    def text(self, steps: float) -> str:
        seconds = steps * self.step
        if self.origin is None or abs(seconds) > 1e15:
            return clock_text(seconds)
        return str(np.datetime64(self.origin) + np.timedelta64(int(seconds), "s")).replace("T", " ")


# By a column's display format. pyreadstat wraps a duration at 24 hours, and fails on a far date.
_CLOCKS = {
    "spss": {
        r"[DM]?TIME\d": _Clock(1),
        r"[AEJS]?DATE|YMDHMS": _Clock(1, "1582-10-14"),
    },
    "stata": {
        r"%-?t[cC][hH][hH]:MM(:SS)?$": _Clock(0.001),
        r"%-?t[cC]": _Clock(0.001, "1960-01-01"),
        r"%-?t?d": _Clock(86_400, "1960-01-01"),
    },
    "sas": {
        r"TIME|HHMM|TOD|\w+8601TM": _Clock(1),
        r"DATETIME|DTDATE|(DATE|MDY)AMPM|\w+8601D[TN]": _Clock(1, "1960-01-01"),
        r"DATE|WEEKDAT|WORDDAT|DDMMYY|MMDDYY|YYMMDD|\w+8601DA": _Clock(86_400, "1960-01-01"),
    },
}


class Declared(NamedTuple):
    reading: ColumnReading
    value_labels: dict[str, str]

    def labelled(self, cells: Cells, reading: ColumnReading) -> Cells:
        """With each code's label in its place, unless `reading` takes the code as missing."""
        cells, words = cells.as_texts(), self._of_results(reading)
        return replace(cells, texts=[words.get(text) or text for text in cells.texts])

    def recoding(self, reading: ColumnReading) -> ColumnReading:
        """The reading, which then takes a code as it takes that code's label."""
        pairs = {}
        for code, label in self._of_results(reading).items():
            stated = reading.recoded(code)
            pairs[code] = pairs[label] = reading.recoded(label) if stated == code else stated
        values = set(pairs.values())  # a label that looks like another's code stays a label
        recode = {cell: value for cell, value in pairs.items() if cell not in values}
        recode |= {value: value for value in sorted(values - set(recode.values()))}
        return reading.updated(ColumnReading(recode=tuple(recode.items())))

    def _of_results(self, reading: ColumnReading) -> dict[str, str]:
        labels = self.value_labels.items()
        return {code: label for code, label in labels if label and not reading.is_missing(code)}


def reader_of(start: bytes) -> tuple[str, str] | None:
    return next((found for mark, found in _READERS.items() if re.match(mark, start)), None)


def read_statistics(
    file: Path, format: str, reader: str, encoding: str | None
) -> dict[str, tuple[Cells, Declared]]:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{file} is an SPSS, Stata or SAS file, which needs pyreadstat: "
            "pip install 'workup[stats]'."
        ) from None
    read = partial(getattr(pyreadstat, reader), str(file), encoding=encoding)
    options = {} if reader == "read_xport" else {"user_missing": True}
    try:
        _, meta = read(metadataonly=True)
        refuse_past(MAX_COLUMNS, width := max(1, meta.number_columns), "columns", str(file))
        refuse_past(MAX_CELLS, (meta.number_rows or 0) * width, "cells", str(file))
        most = MAX_CELLS // width + 1
        frame, meta = read(row_limit=most, disable_datetime_conversion=True, **options)
        value_labels = meta.variable_value_labels
        catalogs = [file.with_suffix(".sas7bcat"), file.with_name("formats.sas7bcat")]
        if reader == "read_sas7bdat" and (catalog := next(filter(Path.is_file, catalogs), None)):
            formats = pyreadstat.read_sas7bcat(str(catalog), encoding=encoding)[1].value_labels
            value_labels = {name: formats.get(f, {}) for name, f in meta.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{file} is damaged, or its text is in another encoding ({error}). Name that with "
            "--encoding, such as cp1252, or save the file again."
        ) from None
    return {
        name: _column(values, value_labels.get(name, {}), meta, name, format)
        for name, values in frame.items()
    }


def _column(
    values: pd.Series, labels: dict[Any, str], meta: Any, name: str, format: str
) -> tuple[Cells, Declared]:
    """The cells hold codes. Whether those give way to their labels depends on the column's kind."""
    codes, index = pd.factorize(values)
    distinct = index.tolist()
    if meta.readstat_variable_types[name] == "float":  # 99.9 as it was typed, not 99.900002
        distinct = [v if isinstance(v, str) else float(str(np.float32(v))) for v in distinct]
    letters = meta.missing_user_values.get(name, ())  # Stata's .a and SAS's .A
    ranges = [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())]
    results = {
        value
        for value in distinct
        if value not in (*letters, "") and not any(low <= value <= high for low, high in ranges)
    }
    words = {_text(code): tidy(labels[code]) for code in sorted(labels.keys() - {*letters})}
    # Labels for only some values, such as the ends of a scale, leave it a number.
    reading = ColumnReading(
        "category" if results and results <= labels.keys() else None,
        label=tidy(meta.column_names_to_labels.get(name) or "") or None,
        missing=tuple(_range_text(*ends) for ends in ranges),
    )
    if reading.kind and meta.variable_measure.get(name) == "ordinal":
        levels = dict.fromkeys(word for code, word in words.items() if not reading.is_missing(code))
        reading = replace(reading, kind="ordered", levels=tuple(levels))
    shown = meta.original_variable_types[name] or ""
    clock = next((each for form, each in _CLOCKS[format].items() if re.match(form, shown)), None)
    if values.dtype == float and not np.isinf(values).any() and clock is None:
        return Cells.of_numbers(np.array([*distinct, np.nan])[codes]), Declared(reading, words)
    texts = [UNKNOWN if value in letters else _text(value) for value in distinct]
    if clock is not None:
        texts = [clock.text(v) if v in results else t for v, t in zip(distinct, texts, strict=True)]
        if clock.origin and all(text.endswith(" 00:00:00") for text in texts if ":" in text):
            texts = [text.removesuffix(" 00:00:00") for text in texts]
    cells = Cells(np.full(len(codes), np.nan), codes.astype(np.int32), texts)
    return cells, Declared(reading, words)


def _range_text(low: float | str, high: float | str) -> str:
    ends = ("" if end in (-np.inf, np.inf) else _text(end) for end in (low, high))
    return _text(low) if low == high else "..".join(ends)


def _text(value: object) -> str:
    return number_text(value) if isinstance(value, float) else str(value)
