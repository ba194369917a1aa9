"""The options that say how to read a table of cases, shared by every command that takes one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    import pandas as pd

_PANEL = "Reading the cases"

Target = Annotated[
    str | None, typer.Option("--target", metavar="COL", help="The column with the diagnosis.")
]
Sheet = Annotated[
    str | None,
    typer.Option(
        "--sheet",
        metavar="NAME",
        help="The workbook's sheet, by name or number. By default, the one with the columns.",
        rich_help_panel=_PANEL,
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        help="The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252.",
        rich_help_panel=_PANEL,
    ),
]
NoHeader = Annotated[
    bool,
    typer.Option(
        "--no-header",
        help="The file has no row of names: call the columns 1, 2 and so on.",
        rich_help_panel=_PANEL,
    ),
]
Categorical = Annotated[
    list[str] | None,
    typer.Option(
        "--categorical",
        metavar="COL",
        help="A column whose numbers are codes for categories. Repeat for more.",
        rich_help_panel=_PANEL,
    ),
]
Missing = Annotated[
    list[str] | None,
    typer.Option(
        "--missing",
        metavar="WORD",
        help="A word or number that means no result, as ? and NA do. Repeat for more.",
        rich_help_panel=_PANEL,
    ),
]


def read_cases(
    path: Path,
    *,
    target: str | None,
    sheet: str | None,
    encoding: str | None,
    no_header: bool,
    categorical: list[str] | None,
    missing: list[str] | None,
) -> "pd.DataFrame":
    from workup.tables.cases import read_table

    return read_table(
        path,
        target=target,
        sheet=sheet,
        encoding=encoding,
        header=not no_header,
        categorical=categorical or (),
        missing=missing or (),
    )
