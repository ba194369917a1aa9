"""The fast way through a long text file: pandas parses each stretch of lines that is regular.

A stretch that holds anything else, such as a note or a short row, is left to be read row by row,
so the result is the same either way.
"""

import io

import numpy as np
import pandas as pd

from workup.data.cells import Cells
from workup.data.values import is_missing
from workup.tables.layout import TableLayout, may_be_no_case

# Before 3.1 pandas may miss a number's last digit unless asked; from 3.1 on, asking is deprecated.
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT_FLOATS = {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}


def parse_regular(
    lines: list[str], separator: str, layout: TableLayout, earlier: list[Cells]
) -> list[Cells] | None:
    """The named columns of these lines, or None unless each line is an ordinary case.

    `earlier` holds the columns of the file's first block, which show where numbers are plain.
    """
    text = "".join(lines)
    if {line.count(separator) for line in lines} != {layout.width - 1} or "\0" in text:
        return None
    has_commas = any(cells.n_commas for cells in earlier)
    missing = {
        place: ["", *filter(is_missing, cells.texts)]
        for place, cells in zip(layout.places, earlier, strict=True)
        if (cells.n_commas if has_commas else (cells.numbers % 1 > 0).any())
    }
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            low_memory=False,
            na_values=missing,
            dtype={place: object for place in range(layout.width) if place not in missing},
            decimal="," if has_commas and separator != "," else ".",
            **_EXACT_FLOATS,
        )
    except ValueError:
        return None
    if frame.shape != (len(lines), layout.width):
        return None
    nameless = frame.drop(columns=layout.places)
    if (nameless != "").to_numpy().any():
        return None
    columns = []
    for place in layout.places:
        values = frame[place]
        if values.dtype.kind in "if" and not np.isinf(numbers := values.to_numpy(float)).any():
            n_commas = int((numbers % 1 > 0).sum()) if has_commas else 0
            columns.append(Cells.of_numbers(numbers, n_commas))
        elif pd.api.types.infer_dtype(values) == "string":
            keep_text = not (earlier[len(columns)].codes < 0).any()
            columns.append(Cells.of_texts(values.to_numpy(object, na_value=""), keep_text))
        else:
            return None
    return None if _has_other_rows(columns, layout) else columns


def _has_other_rows(columns: list[Cells], layout: TableLayout) -> bool:
    """Whether a row may be empty, a note, a line, a total or the header again."""
    n_filled = np.zeros(len(columns[0].codes), int)
    for cells in columns:
        filled = np.array([*map(bool, map(str.strip, cells.texts)), False])
        n_filled += filled[cells.codes] | ~np.isnan(cells.numbers)
    suspects = (text for text in columns[0].texts if not text[:1].isdigit())
    return bool((n_filled < 2).any()) or any(may_be_no_case(text, layout) for text in suspects)
