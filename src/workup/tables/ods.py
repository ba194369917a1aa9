"""What the workbook library does not tell of an ods file: extents, merged cells, hidden rows."""

from dataclasses import dataclass, field
from typing import IO, TypeAlias
from xml.parsers import expat

# The (row, column) of a range's first and last cell, from 0.
Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]

_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "
_VALUE_TYPE = "urn:oasis:names:tc:opendocument:xmlns:office:1.0 value-type"
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")


@dataclass
class Outline:
    """`height` and `width` reach to the last cells that hold anything."""

    height: int = 0
    width: int = 0
    merged: list[Range] = field(default_factory=list)
    hidden: list[range] = field(default_factory=list)  # rows, from 0


def outlines(content: IO[bytes]) -> dict[str, Outline]:
    """By sheet, from the file's content.xml. Repeated rows and cells are counted, not unpacked."""
    sheets: dict[str, Outline] = {}
    sheet, row, next_row, column = Outline(), 0, 0, 0

    def meet(tag: str, attributes: dict[str, str]) -> None:
        nonlocal sheet, row, next_row, column

        def count(name: str) -> int:
            try:
                return int(attributes.get(f"{_TABLE}number-{name}", 1))
            except ValueError:
                raise expat.ExpatError(f"number-{name} is not a number") from None

        if tag in _CELLS:
            left, column = column, column + count("columns-repeated")
            if _VALUE_TYPE in attributes:
                sheet.height, sheet.width = next_row, max(sheet.width, column)
                if (rows := count("rows-spanned")) > 1:
                    corner = row + rows - 1, left + count("columns-spanned") - 1
                    sheet.merged.append(((row, left), corner))
        elif tag == f"{_TABLE}table-row":
            row, next_row, column = next_row, next_row + count("rows-repeated"), 0
            if attributes.get(f"{_TABLE}visibility", "visible") != "visible":
                sheet.hidden.append(range(row, next_row))
        elif tag == f"{_TABLE}table":
            sheet, next_row = sheets.setdefault(attributes.get(f"{_TABLE}name", ""), Outline()), 0

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = meet
    parser.ParseFile(content)
    return sheets
