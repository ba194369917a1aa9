"""Open a table of any supported format, as column names and blocks of cells."""

import re
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from workup._utils.arrays import Ints
from workup._utils.atomic import FilePath
from workup._utils.limits import MAX_CELLS, MAX_COLUMNS, MAX_TEXT_BYTES, refuse_past
from workup.data.cells import MIN_LONG_NUMBER, Cells, Form
from workup.data.reading import ColumnReading
from workup.data.values import parse_number, tidy
from workup.errors import InputError, notify
from workup.tables.bulk import parse_regular
from workup.tables.delimited import TextRows, find_encoding, find_separator
from workup.tables.layout import Row, TableLayout, check_names, find_layout
from workup.tables.statistics import Declared, read_statistics, reader_of
from workup.tables.workbooks import open_sheet, sheet_rows
from workup.tables.writing import unguarded

_FIRST_CELLS = 30_000
_BLOCK_CELLS = 300_000
_COMMA_IN_NUMBER = re.compile(r",\d")
_MIN_BLOCK_ROWS = 200
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_MARKS = (b"\x1f\x8b", b"\xfd7zX", b"%PDF", b"\x89PNG", b"\xff\xd8\xff")


class Block(NamedTuple):
    rows: Ints  # their numbers in the file
    columns: list[Cells]


@dataclass(frozen=True)
class OpenTable:
    source: str  # the file and sheet, for messages
    form: Form
    names: list[str]
    # Takes the names whose cells must keep their text. A block's size depends on the file alone.
    blocks: Callable[[set[str]], Iterator[Block]]
    declared: Mapping[str, Declared] = field(default_factory=dict)  # by the file itself

    def words(self, name: str, cells: Cells, reading: ColumnReading) -> Cells:
        """A column of words, which the file may hold as labelled codes, or guard from Excel."""
        if name in self.declared:
            return self.declared[name].labelled(cells, reading)
        return replace(
            cells, texts=[t if t in reading.levels else unguarded(t) for t in cells.texts]
        )

    def knowing_codes(self, name: str, reading: ColumnReading) -> ColumnReading:
        """The reading of a column of words, which also takes any code that the file labels."""
        return self.declared[name].recoding(reading) if name in self.declared else reading

    def whole(self, keep_text: set[str], max_rows: int = MAX_CELLS) -> Block:
        blocks, n_rows = [], 0
        for block in self.blocks(keep_text):
            n_rows += len(block.rows)
            refuse_past(MAX_CELLS, n_rows * len(self.names), "cells", self.source)
            refuse_past(max_rows, n_rows, "rows", self.source)
            blocks.append(block)
        if not blocks:
            raise InputError(f"{self.source} has column names but no rows.")
        # Popping frees each column's parts as soon as they are joined.
        columns = [Cells.joined([block.columns.pop() for block in blocks]) for _ in self.names]
        return Block(np.concatenate([block.rows for block in blocks]), columns[::-1])


@contextmanager
def open_table(
    path: FilePath,
    *,
    expected: set[str],
    sheet: str | int | None,
    encoding: str | None,
    header: bool = True,
    streamed: bool = False,
) -> Iterator[OpenTable]:
    """Open a file by its content. The folded names in `expected` help to find sheet and header."""
    file = Path(path)
    expected = {name for name in expected if parse_number(name) is None}  # "7" may be a result
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is a folder or a pipe. Name a saved file that holds the table.")
    with file.open("rb") as stream:
        mark = (start := stream.read(32))[:4]
    if mark.startswith(_OTHER_MARKS):
        raise InputError(
            f"{file} is compressed or is not a table. Unpack it, or save it as CSV, TSV, xlsx, "
            "xls, ods or Parquet."
        )
    if sheet is not None and mark not in _WORKBOOK_MARKS:
        notify(f"{file} is not a workbook, so the sheet {sheet!r} does not apply to it.")
    if mark == b"PAR1":
        with _open_parquet(file, streamed) as table:
            yield table
        return
    if found := reader_of(start):
        yield _open_statistics(file, *found, encoding)
        return
    rows: TextRows | Generator[Row]
    text = None
    if mark in _WORKBOOK_MARKS:
        chosen = open_sheet(file, sheet, expected)
        source, form = f"{file}, sheet {chosen.name!r}", Form("workbook", sheet=chosen.name)
        rows = sheet_rows(chosen, source)
    else:
        if not streamed:
            refuse_past(MAX_TEXT_BYTES, file.stat().st_size, "bytes", str(file))
        encoding = encoding or find_encoding(file, streamed)
        separator = find_separator(file, encoding, expected)
        source, form = str(file), Form("text", encoding, separator)
        rows = text = TextRows(file, encoding, separator)
    with closing(rows):
        layout = find_layout(iter(rows), source, header, expected)
        yield OpenTable(
            source,
            replace(form, header_row=layout.header_row),
            layout.names,
            lambda keep_text: _blocks(layout, text, keep_text),
        )


def _block_rows(names: list[str], n_cells: int = _BLOCK_CELLS) -> int:
    return max(_MIN_BLOCK_ROWS, n_cells // len(names))


def _blocks(layout: TableLayout, text: TextRows | None, keep_text: set[str]) -> Iterator[Block]:
    size = _block_rows(layout.names)
    sure_points = text is None or text.separator != ";"
    block = _row_block(layout, _block_rows(layout.names, _FIRST_CELLS), keep_text, sure_points)
    earlier = list(block.columns) if block else []
    while block:
        yield block
        # The layout may have read ahead of the last row that it gave out.
        if text and text.number == block.rows[-1] and (lines := text.peek(size)):
            columns = parse_regular(lines, text.separator, layout, earlier)
            if columns:
                block = Block(text.number + 1 + np.arange(len(lines)), columns)
                text.take_peeked()
                continue
        block = _row_block(layout, size, keep_text, sure_points)


def _row_block(
    layout: TableLayout, size: int, keep_text: set[str], sure_points: bool
) -> Block | None:
    numbers: list[int] = []
    flat: list[str] = []  # one list, since a list for each row would busy the garbage collector
    for number, cells in islice(layout.body, size):
        numbers.append(number)
        flat += cells
    if not numbers:
        return None
    sure_points = sure_points and not _COMMA_IN_NUMBER.search("\n".join(flat))
    grid = np.array(flat, object).reshape(len(numbers), -1)
    columns = [
        Cells.of_texts(grid[:, place], name in keep_text, sure_points)
        for place, name in enumerate(layout.names)
    ]
    return Block(np.array(numbers), columns)


def _open_statistics(file: Path, format: str, reader: str, encoding: str | None) -> OpenTable:
    if not (columns := read_statistics(file, format, reader, encoding)):
        raise InputError(f"{file} is empty.")
    names, cells = list(map(tidy, columns)), [cells for cells, _ in columns.values()]
    check_names(names, str(file))
    rows = 1 + np.arange(len(cells[0].codes))
    blocks = [Block(rows, cells)] if len(rows) else []
    declared = {tidy(name): each for name, (_, each) in columns.items()}
    return OpenTable(str(file), Form(format), names, lambda _: iter(blocks), declared)


@contextmanager
def _open_parquet(file: Path, streamed: bool) -> Iterator[OpenTable]:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise InputError(
            f"{file} is a Parquet file, which needs pyarrow: pip install 'workup[parquet]'."
        ) from None

    def cells(column: Any, keep_text: bool) -> Cells:
        if pa.types.is_float32(column.type):  # 1.1 as it was typed, not 1.100000023
            column = column.cast(pa.string()).cast(pa.float64())
        if pa.types.is_floating(column.type) or (
            pa.types.is_integer(column.type) and not keep_text
        ):
            numbers = column.to_numpy(zero_copy_only=False).astype(float)
            most = np.inf if pa.types.is_floating(column.type) else MIN_LONG_NUMBER
            if not (np.abs(numbers) >= most).any():
                return Cells.of_numbers(numbers)
        texts = ["" if value is None else str(value) for value in column.to_pylist()]
        return Cells.of_texts(np.array(texts, object), keep_text)

    def blocks(keep_text: set[str]) -> Iterator[Block]:
        start = 1
        for batch in parquet.iter_batches(_block_rows(names), columns=stored):
            pairs = zip(batch.columns, names, strict=True)
            columns = [cells(column, name in keep_text) for column, name in pairs]
            yield Block(np.arange(start, start + len(batch)), columns)
            start += len(batch)

    try:
        with pq.ParquetFile(file) as parquet:
            stored = [n for n in parquet.schema_arrow.names if not n.startswith("__index_level_")]
            names = [tidy(name) for name in stored]
            if not names:
                raise InputError(f"{file} is empty.")
            refuse_past(MAX_COLUMNS, len(names), "columns", str(file))
            if not streamed:
                refuse_past(MAX_CELLS, parquet.metadata.num_rows * len(names), "cells", str(file))
            check_names(names, str(file))
            yield OpenTable(str(file), Form("parquet"), names, blocks)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is a damaged Parquet file ({error}). Save it again.") from None
