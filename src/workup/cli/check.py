"""`workup check`: how a table of cases was read."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workup import workflows
from workup.cli import flags
from workup.cli.console import beside, print_json

if TYPE_CHECKING:
    import pandas as pd


def check(
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="The table of past cases.")],
    *,
    target: flags.OptionalTarget = None,
    group: flags.Group = None,
    as_json: flags.Json = False,
    menu_template: Annotated[
        Path | None,
        flags.option(
            "FILE", "Write a CSV price list for you to fill in, with a row for each column."
        ),
    ] = None,
    dictionary_template: Annotated[
        Path | None,
        flags.option(
            "FILE", "Write a CSV dictionary that says how each column is read, for you to correct."
        ),
    ] = None,
    reading: flags.Reading,
) -> None:
    """Show how a table of cases is read: its rows, classes and columns, and what was guessed."""
    summary, frame = workflows.check_table(
        cases, target, reading, menu_template, dictionary_template, group
    )
    if menu_template is not None:
        print(
            f"Wrote {menu_template}. Fill in each cost (0 for what is known at intake), and "
            "delete the rows of columns that are not tests.",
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

    from workup.report.reading import kind_of, overview, values_of

    console = Console(markup=False, emoji=False, highlight=False)
    lines = overview(summary, frame, target)
    if target is None:
        lines.append("Pass --target COL to see the classes.")
    console.print(*map(_printable, lines), "", sep="\n", soft_wrap=True)
    table = Table(box=None, pad_edge=False)
    table.add_column("Column", overflow="fold")
    table.add_column("Kind", no_wrap=True)
    table.add_column("Missing", justify="right", no_wrap=True)
    table.add_column("Values", overflow="fold")
    for name, column in summary["columns"].items():
        title = f"{name} ({column['label']})" if column["label"] else name
        values = _printable(values_of(frame[name], column))
        table.add_row(_printable(title), kind_of(column), f"{column['missing']:,}", values)
    console.print(table)


def _printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
