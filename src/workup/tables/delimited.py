"""Rows of a text file whose cells are set apart by commas, semicolons, tabs, bars or blanks."""

import codecs
import csv
import re
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from workup.data.values import fold
from workup.errors import InputError, notify
from workup.tables.layout import HEAD_ROWS, Row

# On a tie the earlier wins: commas also occur in numbers, and bars in a price list's cells.
_SEPARATORS = "\t;,|"
_ENCODINGS = ["utf_8", "cp1252"]
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be"]  # where separators are half zero bytes
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SAMPLE_BYTES = 1 << 16


def find_encoding(path: Path) -> str:
    """Judge the encoding by the first stretch of the file that is not plain ASCII."""
    with path.open("rb") as stream:
        while sample := stream.read(_SAMPLE_BYTES) + stream.readline():
            if not sample.isascii() or b"\0" in sample:
                sample += stream.read(len(sample) % 2 if b"\0" in sample else 0)
                break
    likely = _WIDE_ENCODINGS if 20 * sample.count(0) > len(sample) else _ENCODINGS
    match = from_bytes(sample, cp_isolation=likely, threshold=1.0).best()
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


class TextRows:
    """A file's rows, one by one or as a stretch of unparsed lines."""

    def __init__(self, path: Path, encoding: str, separator: str) -> None:
        self.separator = separator
        self.number = 0  # of the last row taken, as a spreadsheet would show it
        self._path = path
        self._file = _lines(path, encoding)
        self._ahead: deque[str] = deque()

    def __iter__(self) -> Iterator[Row]:
        reader = csv.reader(
            self._trimmed(), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                self.number += 1
                if self.number > 1 or not _SEPARATOR_LINE.fullmatch(self.separator.join(cells)):
                    yield self.number, cells
        except csv.Error as error:
            raise InputError(
                f"{self._path}, row {self.number + 1}: a quote is out of place or never closed, or "
                f"a cell is too long ({error}). Mend that row, or save it from a spreadsheet."
            ) from None

    def peek(self, n_lines: int) -> list[str]:
        self._ahead.extend(islice(self._file, max(0, n_lines - len(self._ahead))))
        return list(self._ahead)

    def take_peeked(self) -> None:
        self.number += len(self._ahead)
        self._ahead.clear()

    def close(self) -> None:
        self._file.close()

    def _trimmed(self) -> Iterator[str]:
        """A blank after a closing quote is an error to the parser, and common at a line's end."""
        while line := (self._ahead.popleft() if self._ahead else next(self._file, "")):
            yield line.rstrip(" \n") + "\n"


def _lines(path: Path, encoding: str) -> Generator[str]:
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
