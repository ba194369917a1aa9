"""`workup check`: how a table of cases was read."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workup.cli.reading import Categorical, Encoding, Missing, NoHeader, Sheet, Target
from workup.errors import InputError, listed, notify

if TYPE_CHECKING:
    import pandas as pd

    from workup.tables.cases import Reading

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "blanks"}
_MARKS = {".": "decimal point", ",": "decimal comma", "mixed": "decimal points and commas"}
_MIN_ROWS_FOR_AN_ID = 20


def check(
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="The table of past cases.")],
    target: Target = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
    menu_template: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a CSV price list to fill in, a row per column."),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    no_header: NoHeader = False,
    categorical: Categorical = None,
    missing: Missing = None,
) -> None:
    """Show how a table of cases is read: its rows, classes and columns, and what was guessed."""
    from workup.tables.cases import inspect_table

    reading = inspect_table(
        cases,
        target=target,
        sheet=sheet,
        encoding=encoding,
        header=not no_header,
        categorical=categorical or (),
        missing=missing or (),
    )
    summary = _summary(reading, target)
    if len(summary["classes"]) == 1:
        notify(
            f"Every case has the label {listed(summary['classes'])}; a policy needs two classes."
        )
    if menu_template is not None:
        _write_template(list(summary["columns"]), menu_template)
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
    else:
        _show(summary, reading.frame, target)


def _summary(reading: "Reading", target: str | None) -> dict[str, Any]:
    frame, marks = reading.frame, reading.marks
    counts = {} if target is None else frame[target].value_counts().sort_index()
    decimal = "mixed" if marks.point and marks.comma else marks.clear
    return {
        "rows": len(frame),
        "classes": {str(label): int(count) for label, count in counts.items()},
        "columns": {
            name: {
                "kind": "number" if column.dtype == float else "category",
                "missing": int(column.isna().sum()),
            }
            for name, column in frame.items()
            if name != target
        },
        "file": asdict(reading.form) | {"decimal": decimal},
    }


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


def _write_template(names: list[str], path: Path) -> None:
    import pandas as pd

    from workup.tables.writing import write_csv

    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"The template is a CSV file. Name it {path.with_suffix('.csv')}.")
    if path.is_file():  # it may hold prices that someone has typed in
        raise InputError(f"{path} exists already. Remove it, or give the template another name.")
    optional = ["reveals", "group", "discounted_cost", "required", "after"]
    write_csv([pd.DataFrame({"test": names} | dict.fromkeys(["cost", *optional], ""))], path)
    typer.echo(
        f"Wrote {path}. Fill in each cost (0 for what is known at intake), "
        "and delete the rows of columns that are no tests.",
        err=True,
    )
