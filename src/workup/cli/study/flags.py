"""Flags that the study commands share, and the numbers and lists in them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from workup.cli.expanding import FlagGroup
from workup.cli.flags import (
    Dictionary,
    Encoding,
    OptionalTarget,
    Sheet,
    Texts,
    argument,
    option,
    pairs,
    switch,
)
from workup.data.values import parse_number
from workup.errors import InputError
from workup.tables.options import TableOptions
from workup.workflows.options import SpecimenOptions

StudyFile = Annotated[Path, argument("STUDY", "The study file.")]


def _specimen_options(
    specimens: Annotated[
        Path | None, option("TABLE", "Specimens to record, a row each. Needs --target.")
    ] = None,
    target: OptionalTarget = None,
    random: Annotated[
        bool,
        switch("--random", "The specimens were taken at random: you did not choose their class."),
    ] = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    dictionary: Dictionary = None,
) -> SpecimenOptions:
    drawn = "random" if random else "chosen"
    return SpecimenOptions(
        specimens, target, drawn, TableOptions(sheet, encoding, dictionary=dictionary)
    )


Specimens = Annotated[SpecimenOptions, FlagGroup(_specimen_options)]


def _goal(
    accuracy: Annotated[str | None, option("SHARE", "The accuracy to reach, such as 80%.")] = None,
    sensitivity: Annotated[
        Texts, option("CLASS=SHARE", "The sensitivity to reach, such as ill=90%. Repeatable.")
    ] = None,
    chance: Annotated[
        str | None, option("SHARE", "How sure you want to be of reaching the goal; 80% by default.")
    ] = None,
) -> dict[str, Any]:
    """The goal's arguments of `decide` that were given."""
    shares = {"accuracy": accuracy, "chance": chance}
    goal: dict[str, Any] = {n: number(f"--{n}", t) for n, t in shares.items() if t is not None}
    if sensitivity:
        goal["sensitivity"] = numbers_by_name("--sensitivity", sensitivity)
    return goal


StudyGoal = Annotated[dict[str, Any], FlagGroup(_goal)]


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


def lists_by_name(flag: str, texts: Iterable[str] | None, form: str) -> dict[str, list[str]]:
    return {name: items(text) for name, text in pairs(flag, texts, form).items()}
