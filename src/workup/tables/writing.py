"""CSV files in which users' text stays text when a spreadsheet opens them."""

import codecs
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from workup._utils.atomic import FilePath, replacing

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_HARMLESS = re.compile(r"[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)?", re.ASCII)


def write_csv(frames: Iterable[pd.DataFrame], path: FilePath) -> None:
    """Write frames with the same columns as one file, whole or not at all, without their index.

    Text that a spreadsheet would take for a formula gets an apostrophe in front. The file starts
    with a byte-order mark only if its first frame needs one for Excel to see that it is UTF-8.
    """
    with replacing(path) as stream:
        for number, frame in enumerate(frames):
            safe = pd.DataFrame(
                {n: _safe_column(cells) for n, (_, cells) in enumerate(frame.items())}
            )
            header = [_safe(str(name)) for name in frame.columns] if number == 0 else False
            # With CRLF as the line end, a cell that holds either character is quoted.
            data = safe.to_csv(index=False, header=header, lineterminator="\r\n").encode()
            if number == 0 and not data.isascii():
                stream.write(codecs.BOM_UTF8)
            stream.write(data)


def unguarded(text: str) -> str:
    """The text as it was before `write_csv` put an apostrophe in front of it."""
    return text[1:] if text.startswith("'") and _safe(text[1:]) == text else text


def _safe_column(cells: pd.Series) -> pd.Series:
    cells = cells.reset_index(drop=True)
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, used = pd.factorize(cells)
        return pd.Series(np.array([*map(_safe, used), None], object)[codes], dtype=object)
    return pd.Series([_safe(cell) for cell in cells.tolist()], dtype=object)


def _safe(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        return f"'{cell}"
    return cell
