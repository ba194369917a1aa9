"""SPSS, Stata and SAS files, with what they declare about their columns."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.limits import MAX_CELLS, MAX_COLUMNS, refuse_past
from workup.data.cells import Cells
from workup.data.reading import UNKNOWN, ColumnReading
from workup.data.values import number_text, tidy
from workup.errors import InputError

# By how a file starts: its format, and pyreadstat's function for it.
_READERS = {
    rb"\$FL[23]": ("spss", "read_sav"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": ("stata", "read_dta"),
    rb"\0{12}\xc2\xea\x81\x60": ("sas", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}": ("sas", "read_xport"),
}


def reader_of(start: bytes) -> tuple[str, str] | None:
    return next((found for mark, found in _READERS.items() if re.match(mark, start)), None)


def read_statistics(file: Path, reader: str) -> list[tuple[str, Cells, ColumnReading]]:
    """Each column's name, cells and declared reading."""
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
    return [
        (tidy(name), *_column(values, value_labels.get(name, {}), meta, name))
        for name, values in frame.items()
    ]


def _column(
    values: pd.Series, labels: dict[Any, str], meta: Any, name: str
) -> tuple[Cells, ColumnReading]:
    codes, distinct = pd.factorize(values)
    ranges = [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())]
    letters = meta.missing_user_values.get(name, ())  # Stata's .a and SAS's .A
    declared = [
        value
        for value in dict.fromkeys(
            [*(low for low, high in ranges if low == high), *labels, *distinct]
        )
        if value in letters or any(a <= value <= b for a, b in ranges)
    ]
    results = [value for value in distinct if value not in declared and value != ""]
    missing = [_text(value) for value in declared if value not in letters]
    # Labels for only some values, such as the ends of a scale, leave it a number.
    labelled = bool(results) and all(value in labels for value in results)
    words = {value: tidy(label) for value, label in labels.items()} if labelled else {}
    missing += [words[value] for value in declared if value in words]
    ordered = labelled and meta.variable_measure.get(name) == "ordinal"
    levels = [words[value] for value in sorted(words.keys() - declared) if words[value]]
    reading = ColumnReading(
        "ordered" if ordered else "category" if labelled else None,
        tidy(meta.column_names_to_labels.get(name) or "") or None,
        levels=tuple(dict.fromkeys(levels)),
        missing=tuple(missing),
    )
    if values.dtype == float and not labelled and not np.isinf(values).any():
        return Cells.of_numbers(values.to_numpy(copy=True)), reading
    texts = [UNKNOWN if v in declared else words.get(v) or _text(v) for v in distinct]
    return Cells(np.full(len(codes), np.nan), codes.astype(np.int32), texts), reading


def _text(value: object) -> str:
    return number_text(value) if isinstance(value, float) else str(value)
