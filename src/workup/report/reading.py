"""How a table of cases was read, in words."""

from typing import Any

import pandas as pd

from workup.data.reading import UNKNOWN
from workup.errors import listed

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "blanks"}
_MARKS = {".": "decimal point", ",": "decimal comma", "mixed": "decimal points and commas"}
_FORMATS = {"parquet": "Parquet", "spss": "SPSS", "stata": "Stata", "sas": "SAS"}


def overview(summary: dict[str, Any], frame: pd.DataFrame, target: str | None) -> list[str]:
    lines = [f"{len(frame):,} cases, {frame.shape[1]:,} columns", _form(summary["file"])]
    if target is not None:
        classes = ", ".join(f"{label} ({n:,})" for label, n in summary["classes"].items())
        lines.append(f"Classes in {target!r}: {classes}")
    return lines


def kind_of(column: dict[str, Any]) -> str:
    return (
        "ignore" if column["ignored"] else "ordered" if column["ordered"] else str(column["kind"])
    )


def _form(file: dict[str, Any]) -> str:
    if file["format"] in _FORMATS:
        return f"Read as {_FORMATS[file['format']]}"
    if file["format"] == "workbook":
        parts = [f"Read from sheet {file['sheet']!r}"]
    else:
        separator = _SEPARATORS.get(file["separator"], repr(file["separator"]))
        parts = [f"Read as {file['encoding']} text", f"separated by {separator}"]
        parts += [_MARKS[file["decimal"]]] if file["decimal"] else []
    parts.append(f"header in row {file['header_row']}" if file["header_row"] else "no header")
    return ", ".join(parts)


def values_of(cells: pd.Series, column: dict[str, Any]) -> str:
    if column["identifier"]:
        return f"{cells.nunique():,} different values (an ID: left out unless priced)"
    if column["kind"] == "category":
        counts, rare = cells.value_counts(), column["rare_levels"]
        words = (
            column["levels"]
            if column["ordered"]
            else counts.index[counts > 0].drop(UNKNOWN, errors="ignore")
        )
        common = [word[:30] for word in words if word in {*column["levels"]} - {*rare}]
        n_distinct, n_rare = len(words), len(words) - len(common)
        shown = "; ".join(filter(None, [listed(common, 4), f"{n_rare:,} rare" * bool(n_rare)]))
    else:
        numbers = pd.to_numeric(cells, errors="coerce").dropna().drop_duplicates().sort_values()
        n_distinct, shown = len(numbers), f"{numbers.min():.6g} to {numbers.max():.6g}"
        if n_distinct == 1 or (n_distinct <= 8 and (numbers % 1 == 0).all()):
            shown = ", ".join(f"{number:.6g}" for number in numbers)
        shown += f" {column['unit']}" if column["unit"] else ""
        shown += ", or blank" if column["blank"] == "result" else ""
    if n_distinct < 2:
        return f"always {shown}" if n_distinct else "empty"
    return shown
