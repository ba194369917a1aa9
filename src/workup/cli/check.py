"""`workup check`: how a table of cases was read."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workup import workflows
from workup.cli import flags
from workup.cli.console import beside, print_json
from workup.errors import listed

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "blanks"}
_MARKS = {".": "decimal point", ",": "decimal comma", "mixed": "decimal points and commas"}
_FORMATS = {"parquet": "Parquet", "spss": "SPSS", "stata": "Stata", "sas": "SAS"}


def check(
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="The table of past cases.")],
    *,
    target: flags.OptionalTarget = None,
    as_json: flags.Json = False,
    menu_template: Annotated[
        Path | None, flags.option("FILE", "Write a CSV price list to fill in, a row per column.")
    ] = None,
    dictionary_template: Annotated[
        Path | None,
        flags.option("FILE", "Write how each column is read, as a CSV file to correct."),
    ] = None,
    reading: flags.Reading,
) -> None:
    """Show how a table of cases is read: its rows, classes and columns, and what was guessed."""
    summary, frame = workflows.check_table(
        cases, target, reading, menu_template, dictionary_template
    )
    if menu_template is not None:
        print(
            f"Wrote {menu_template}. Fill in each cost (0 for what is known at intake), "
            "and delete the rows of columns that are no tests.",
            file=sys.stderr,
        )
    if dictionary_template is not None:
        print(
            f"Wrote {dictionary_template}. Correct it, and pass it as --dictionary.",
            file=sys.stderr,
        )
    with beside(menu_template, dictionary_template):
        if as_json:
            print_json(summary)
        else:
            _show(summary, frame, target)


def _show(summary: dict[str, Any], frame: "pd.DataFrame", target: str | None) -> None:
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, emoji=False, highlight=False)
    lines = [f"{len(frame):,} cases, {frame.shape[1]:,} columns", _form(summary["file"])]
    if target is None:
        lines.append("Pass --target COL to see the classes.")
    else:
        classes = ", ".join(f"{label} ({n:,})" for label, n in summary["classes"].items())
        lines.append(f"Classes in {target!r}: {classes}")
    console.print(*map(_printable, lines), "", sep="\n", soft_wrap=True)
    table = Table(box=None, pad_edge=False)
    table.add_column("Column", overflow="fold")
    table.add_column("Kind", no_wrap=True)
    table.add_column("Gaps", justify="right", no_wrap=True)
    table.add_column("Values", overflow="fold")
    for name, column in summary["columns"].items():
        kind = "ignore" if column["ignored"] else "ordered" if column["ordered"] else column["kind"]
        title = f"{name} ({column['label']})" if column["label"] else name
        values = _printable(_values(frame[name], column))
        table.add_row(_printable(title), kind, f"{column['missing']:,}", values)
    console.print(table)


def _printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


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


def _values(cells: "pd.Series", column: dict[str, Any]) -> str:
    import pandas as pd

    from workup.data.reading import UNKNOWN

    if column["kind"] == "category":
        counts = cells.value_counts()
        words = (
            column["levels"]
            if column["ordered"]
            else counts.index[counts > 0].drop(UNKNOWN, errors="ignore")
        )
        n_distinct, shown = len(words), listed((word[:30] for word in words), 4)
    else:
        numbers = pd.to_numeric(cells, errors="coerce").dropna().drop_duplicates().sort_values()
        n_distinct, shown = len(numbers), f"{numbers.min():.6g} to {numbers.max():.6g}"
        if n_distinct == 1 or (n_distinct <= 8 and (numbers % 1 == 0).all()):
            shown = ", ".join(f"{number:.6g}" for number in numbers)
        shown += f" {column['unit']}" if column["unit"] else ""
        shown += ", or blank" if column["blank"] == "result" else ""
    if n_distinct < 2:
        return f"always {shown}" if n_distinct else "empty"
    return f"{shown} (an ID: left out unless priced)" if column["identifier"] else shown
