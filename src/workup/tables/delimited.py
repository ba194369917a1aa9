"""Rows of a text file whose cells are set apart by commas, semicolons, tabs, bars or blanks."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from workup.errors import InputError, notify
from workup.tables.layout import HEAD_ROWS, Row
from workup.tables.values import fold

# On a tie the earlier wins: commas also occur in numbers, and bars in a price list's cells.
_SEPARATORS = "\t;,|"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SAMPLE_BYTES = 1 << 16


def find_encoding(path: Path) -> str:
    """Judge the encoding by the first stretch of the file that is not plain ASCII."""
    with path.open("rb") as stream:
        while sample := stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES):
            if not sample.isascii() or b"\0" in sample:
                sample += stream.read(len(sample) % 2 if b"\0" in sample else 0)
                break
    match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError(
            f"{path} is not a table in a known encoding. Save it as CSV UTF-8, "
            "or name its encoding with --encoding, such as cp1250 or shift_jis."
        )
    if match.encoding == "cp1252":
        notify(f"{path} was read as Windows-1252. If its letters look wrong, pass --encoding.")
    return codecs.lookup(match.encoding).name


def find_separator(path: Path, encoding: str, expected: set[str]) -> str:
    """The separator that shows the expected column names and gives the most rows of one width."""
    head = list(islice(filter(str.strip, _lines(path, encoding)), HEAD_ROWS))
    if head and (declared := _SEPARATOR_LINE.fullmatch(head[0])):
        return declared[1]
    if head and re.match(r'\s*(<(!doctype|html|table|\?xml)|\[?\s*\{\s*"|\[\s*$)', head[0], re.I):
        raise InputError(f"{path} holds HTML, XML or JSON. Save the table as CSV or xlsx.")

    def score(separator: str) -> tuple[bool, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # reported with its row when the file is read
            rows.extend(csv.reader(head, delimiter=separator, skipinitialspace=True))
        rows = [cells for cells in rows if len(cells) > 1]
        named = any(fold(cell) in expected for cells in rows[:20] for cell in cells)
        return named, max(Counter(map(len, rows)).values(), default=0)

    best = max(_SEPARATORS, key=score)
    if not score(best)[1] and score(" ")[1] == len(head) > 1 and fold(head[0]) not in expected:
        return " "
    return best if score(best)[1] else ","


def text_rows(path: Path, encoding: str, separator: str) -> Generator[Row]:
    """Every row, numbered as a spreadsheet would show it."""
    lines: Iterable[str] = _lines(path, encoding)
    # A blank after a closing quote would be an error, and only at the end of a line is it common.
    lines = (line.rstrip(" \n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if number > 1 or not _SEPARATOR_LINE.fullmatch(separator.join(cells)):
                yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: a quote is out of place or never closed, or a cell is too "
            f"long ({error}). Mend that row, or save the file again from a spreadsheet."
        ) from None


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as stream:
            yield stream.readline().removeprefix("\ufeff")
            yield from stream
    except LookupError:
        raise InputError(
            f"{encoding!r} is not a text encoding. Try utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text throughout. Save it as CSV UTF-8, "
            "or name its encoding with --encoding, such as cp1252."
        ) from None
