"""Flags that the study commands share, and the reading of NAME=VALUE."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workup.data.values import parse_number
from workup.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study file.")]
Specimens = Annotated[
    Path | None,
    typer.Option(metavar="TABLE", help="Specimens to record, a row each. Needs --target."),
]
Random = Annotated[
    bool,
    typer.Option(
        "--random", help="The specimens came from the population; their class was not chosen."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def pairs(flag: str, texts: Iterable[str] | None, form: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = text.rpartition("=")
        if not equals or not name.strip():
            raise InputError(f"{flag} {text}: write {form}.")
        if name.strip() in found:
            raise InputError(f"{flag} names {name!r} twice. Give it once.")
        found[name.strip()] = value.strip()
    return found


def number(flag: str, text: str) -> float:
    """A typed number or percentage."""
    value = None if text.startswith(("<", ">")) else parse_number(text.removesuffix("%"))
    if value is None:
        raise InputError(f"{flag} needs a number, such as 12, 0.25 or 70%, not {text!r}.")
    return value / 100 if text.endswith("%") else value


def numbers_by_name(flag: str, texts: Iterable[str] | None) -> dict[str, float]:
    return {name: number(flag, text) for name, text in pairs(flag, texts, "CLASS=NUMBER").items()}


def items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def read_specimens(
    path: Path, target: str | None, worded: Iterable[str], sheet: str | None, encoding: str | None
) -> "pd.DataFrame":
    """`worded` names the columns whose levels must keep their spelling, as 01 must."""
    from workup.tables.cases import read_table

    if target is None:
        raise InputError(f"Name the column of {path} that holds the class, with --target.")
    return read_table(path, target=target, sheet=sheet, encoding=encoding, categorical=worded)
