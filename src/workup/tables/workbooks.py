"""Rows of one sheet of an xlsx, xls or ods workbook."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from workup._utils.limits import MAX_CELLS, MAX_WORKBOOK_BYTES, refuse_past
from workup.data.cells import POINT_OR_THOUSANDS
from workup.data.reading import UNKNOWN
from workup.data.values import clock_text, fold, is_missing, number_text
from workup.errors import InputError, counted, listed, notify, suggestion
from workup.tables.layout import HEAD_ROWS, Row
from workup.tables.ods import Outline, Range, outlines

_DAY_ZERO = datetime(1899, 12, 31)
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row [^>]*hidden="(?:1|true)"[^>]*(?<!/)>\s*<(?!/)')


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: CalamineSheet
    merged: list[Range]
    n_hidden_rows: int


def open_sheet(path: Path, name: str | int | None, expected: set[str]) -> Sheet:
    """The sheet of that name or number, or else the one that holds the expected columns."""
    try:
        _check_size(path)
        ods = _checked_outlines(path)
        with path.open("rb") as stream:  # a stream, so that content and not the suffix decides
            book = CalamineWorkbook.from_filelike(stream)
        shown = [
            one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible
        ]
        names = shown if name is None else [_sheet_name(path, str(name), book.sheet_names)]
        sheets = [book.get_sheet_by_name(one) for one in names]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, ExpatError) as error:
        raise InputError(
            f"{path} is damaged, has a password or is not a workbook ({error}). Save the table "
            "again as xlsx or CSV."
        ) from None
    filled = [sheet for sheet in sheets if sheet.height]
    chosen = _choose(path, filled, expected) if name is None else sheets[0]
    if (outline := ods.get(chosen.name)) is not None:
        n_hidden = sum(
            row < outline.height for rows in outline.hidden for row in rows[: outline.height]
        )
        return Sheet(chosen.name, chosen, outline.merged, n_hidden)
    n_hidden = _n_hidden_rows(path, chosen.name)
    return Sheet(chosen.name, chosen, chosen.merged_cell_ranges or [], n_hidden)


def _n_hidden_rows(path: Path, name: str) -> int:
    """Of an xlsx file, which the library does not tell. Other workbooks count as having none."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
        book, links = (
            ElementTree.fromstring(archive.read(f"xl/{part}"))
            for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        sheets = {sheet.get("name"): sheet.attrib for sheet in book.iterfind(".//{*}sheet")}
        link = next(value for key, value in sheets[name].items() if key.endswith("}id"))
        part = {each.get("Id"): each.get("Target", "") for each in links}[link]
        return len(_HIDDEN_ROW.findall(archive.read(posixpath.join("/xl", part)[1:])))
    return 0


def sheet_rows(sheet: Sheet, source: str) -> Generator[Row]:
    """Every row as text. A cell merged down several rows counts for each of them."""
    rows: list[list[Any]] = sheet.cells.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in sheet.merged:
        if left == right and top < len(rows) and left < len(rows[top]):
            for cells in rows[top + 1 : bottom + 1]:
                cells[left] = rows[top][left]
    if sheet.n_hidden_rows:
        notify(
            f"{source} has {counted(sheet.n_hidden_rows, 'hidden row')}. Hidden rows are read "
            "like the others. To leave them out, delete them, or copy the visible rows to a new "
            "sheet."
        )
    errors = [
        (number, cell.value)
        for number, cells in enumerate(rows, 1)
        for cell in cells
        if isinstance(cell, CellError)
    ]
    if errors:
        notify(
            f"{source} has a formula's error in {len(errors):,} of its cells, first {errors[0][1]} "
            f"in row {errors[0][0]}. They count as missing results."
        )
    doubted = False
    for number, cells in enumerate(rows, 1):
        # Once they are all text, a typed 1.234 cannot be told from a stored one.
        for cell in cells:
            if isinstance(cell, str) and not doubted and POINT_OR_THOUSANDS.fullmatch(cell):
                doubted = True
                notify(
                    f"{source}, row {number}: {cell!r} is stored as text, and its point counts as "
                    "a decimal point. If it marks thousands, convert such cells to numbers."
                )
        yield number, [_text(cell) for cell in cells]


def _text(cell: object) -> str:
    if isinstance(cell, str | float):
        return cell if isinstance(cell, str) else number_text(cell)
    if isinstance(cell, CellError):
        return cell.value if is_missing(cell.value) else UNKNOWN
    if isinstance(cell, date) and (cell.year, cell.month) == (1900, 1):  # 24 hours or more, as h:mm
        cell = datetime.fromisoformat(cell.isoformat()) - _DAY_ZERO
    return clock_text(cell.total_seconds()) if isinstance(cell, timedelta) else str(cell)


def _check_size(path: Path) -> None:
    refuse_past(MAX_WORKBOOK_BYTES, path.stat().st_size, "bytes", str(path))
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        refuse_past(MAX_WORKBOOK_BYTES, unpacked, "bytes when unpacked", str(path))
        # One stray cell in a far corner makes a small file into billions of cells.
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = _EXTENT.search(part.read(4096))
            if extent:
                width = sum((code - 64) * 26**place for place, code in enumerate(extent[1][::-1]))
                corner = (extent[1] + extent[2]).decode()
                what = f"cells in a sheet that reaches to {corner}"
                refuse_past(MAX_CELLS, width * int(extent[2]), what, str(path))


def _checked_outlines(path: Path) -> dict[str, Outline]:
    """Empty unless this is an ods file, whose sheets the library unpacks as it opens it."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "content.xml" not in archive.namelist():
            return {}
        with archive.open("content.xml") as content:
            sheets = outlines(content)
    for name, sheet in sheets.items():
        what = f"cells in the sheet {name!r}, which reaches to row {sheet.height:,}"
        refuse_past(MAX_CELLS, sheet.height * sheet.width, what, str(path))
    return sheets


def _sheet_name(path: Path, wanted: str, names: list[str]) -> str:
    choices = {str(number): name for number, name in enumerate(names, 1)}
    choices |= {fold(name): name for name in names}
    if fold(wanted) not in choices:
        raise InputError(f"{path} has no sheet {wanted!r}. {suggestion(wanted, names)}")
    return choices[fold(wanted)]


def _choose(path: Path, sheets: list[CalamineSheet], expected: set[str]) -> CalamineSheet:
    if not sheets:
        raise InputError(f"{path} is empty.")

    def names_found(sheet: CalamineSheet) -> int:
        head = islice(sheet.iter_rows(), HEAD_ROWS)
        return max(len(expected & {fold(_text(cell)) for cell in cells}) for cells in head)

    found = [names_found(sheet) for sheet in sheets]
    rivals = [sheet for sheet, count in zip(sheets, found, strict=True) if count == max(found)]
    if len(rivals) == 1:
        return rivals[0]
    names = listed(sheet.name for sheet in rivals)
    if max(found):
        raise InputError(
            f"{path}: the sheets {names} could each be the table. Choose one with --sheet."
        )
    largest = max(rivals, key=lambda sheet: sheet.height * sheet.width)
    notify(
        f"{path} has the sheets {names}. The largest, {largest.name!r}, was read. To read "
        "another, name it with --sheet."
    )
    return largest
