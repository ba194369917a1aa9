"""Rows of a text file whose cells are set apart by commas, semicolons, tabs, bars or blanks."""

import codecs
import csv
import re
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

from workup.data.values import fold
from workup.errors import InputError, notify
from workup.tables.layout import HEAD_ROWS, Row

# On a tie the earlier wins: commas also occur in numbers, and bars in a price list's cells.
_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_QUOTED_WHOLE = re.compile(r'"(?=.*[,;\t].*")(?:[^"]|"")*"[,;\s]*')
_FIRST_PART_BYTES = 1 << 24


def find_encoding(path: Path, streamed: bool = False) -> str:
    with path.open("rb") as stream:
        data = stream.read(_FIRST_PART_BYTES if streamed else -1) + stream.readline()
    data += b"\0" * (len(data) % 2)  # a line of UTF-16 ends one byte after its line feed
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).original_encoding
    if (encoding := codecs.lookup(found or "utf-8").name) == "cp1252":
        notify(
            f"{path} was read as Windows-1252 text. If some letters look wrong, name the right "
            "encoding with --encoding."
        )
    elif not encoding.startswith("utf"):
        raise InputError(
            f"{path} is not a table in a known encoding. Save it as CSV UTF-8, "
            "or name its encoding with --encoding, such as cp1250 or shift_jis."
        )
    return re.sub("-[lb]e$", "", encoding)  # the byte-order mark says which


def find_separator(path: Path, encoding: str, expected: set[str]) -> str:
    """The separator that shows the expected column names and gives the most rows of one width."""
    head = list(islice(filter(str.strip, text_lines(path, encoding)), HEAD_ROWS))
    if head and (declared := _SEPARATOR_LINE.fullmatch(head[0])):
        return declared[1]
    _refuse_other_layouts(path, head)
    uncommented = (line for line in text_lines(path, encoding) if line.strip()[:1] not in "%")
    if re.match(r"\s*@relation\s", next(uncommented, ""), re.I):
        raise InputError(f"{path} is an ARFF file, which workup does not read. Save it as CSV.")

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


def _refuse_other_layouts(path: Path, head: list[str]) -> None:
    text = "".join(head)
    if '"resourceType"' in text and text.lstrip().startswith("{"):
        raise InputError(
            f"{path} holds FHIR resources. Use `workup pivot` to make a table of them."
        )
    if re.match(r'\s*(<(!doctype|html|table|\?xml)|\[?\s*\{\s*"|\[ *\n)', text, re.I):
        raise InputError(f"{path} holds HTML, XML or JSON. Save the table as CSV or xlsx.")
    if head and head[0].count("\0") > len(head[0]) / 3:
        raise InputError(
            f"{path} is not a text file, or is UTF-16 with no byte-order mark. Save it as CSV "
            "UTF-8, or pass --encoding utf-16-le or utf-16-be."
        )
    if len(head) > 1 and all(map(_QUOTED_WHOLE.fullmatch, head)):
        raise InputError(
            f"{path}: each whole line is in quotes, so it is read as one cell. A spreadsheet does "
            "that to a file that it opened as one column. Split it with Text to Columns, and save "
            "it again."
        )


class TextRows:
    """A file's rows, one by one or as a stretch of unparsed lines."""

    def __init__(self, path: Path, encoding: str, separator: str) -> None:
        self.separator = separator
        self.number = 0  # of the last row taken, as a spreadsheet would show it
        self._path = path
        self._file = text_lines(path, encoding)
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
                f"{self._path}, row {self.number + 1}: a quote is out of place or never closed, "
                f"or a cell is too long ({error}). Correct that row, or save it from a "
                "spreadsheet."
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


def text_lines(path: Path, encoding: str) -> Generator[str]:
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
