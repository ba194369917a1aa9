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
_MIN_ROWS_FOR_AN_ID = 20


def check(
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="The table of past cases.")],
    *,
    target: flags.OptionalTarget = None,
    as_json: flags.Json = False,
    menu_template: Annotated[
        Path | None, flags.option("FILE", "Write a CSV price list to fill in, a row per column.")
    ] = None,
    reading: flags.Reading,
) -> None:
    """Show how a table of cases is read: its rows, classes and columns, and what was guessed."""
    summary, frame = workflows.check_table(cases, target, reading, menu_template)
    if menu_template is not None:
        print(
            f"Wrote {menu_template}. Fill in each cost (0 for what is known at intake), "
            "and delete the rows of columns that are no tests.",
            file=sys.stderr,
        )
    with beside(menu_template):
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
        gaps = f"{column['missing']:,}"
        table.add_row(_printable(name), column["kind"], gaps, _values(frame[name].dropna()))
    console.print(table)


def _printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _form(file: dict[str, Any]) -> str:
    if file["format"] == "parquet":
        return "Read as Parquet"
    if file["format"] == "workbook":
        parts = [f"Read from sheet {file['sheet']!r}"]
    else:
        separator = _SEPARATORS.get(file["separator"], repr(file["separator"]))
        parts = [f"Read as {file['encoding']} text", f"separated by {separator}"]
        parts += [_MARKS[file["decimal"]]] if file["decimal"] else []
    parts.append(f"header in row {file['header_row']}" if file["header_row"] else "no header")
    return ", ".join(parts)


def _values(results: "pd.Series") -> str:
    n_distinct = results.nunique()
    if not n_distinct:
        return "empty"
    if results.dtype == float:
        shown = f"{results.min():.6g} to {results.max():.6g}"
        whole = bool((results % 1 == 0).all())
        if whole and n_distinct <= 8:
            shown = ", ".join(f"{value:.0f}" for value in sorted(results.unique()))
    else:
        shown, whole = listed((word[:30] for word in results.value_counts().index), 4), True
    if n_distinct == 1:
        return f"always {shown}" if whole else f"always {results.iloc[0]:.6g}"
    if whole and n_distinct >= max(_MIN_ROWS_FOR_AN_ID, 0.98 * len(results)):
        return f"{shown} (an ID? fit can --drop it)"
    return shown
