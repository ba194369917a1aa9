"""The flags that several commands share, and their translation into Cascade's arguments."""

import math
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workup.errors import InputError

if TYPE_CHECKING:
    from workup.problem.menu import Menu

CLEAR = "none"

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file from `workup fit`.")]
ModelOutput = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="Where to save the model.")
]
MenuFile = Annotated[
    str | None,
    typer.Option(
        "--menu", metavar="FILE", help="The price list. Without one, each column costs 1."
    ),
]
Intake = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="A column known for free at intake. Repeatable."),
]
ErrorCost = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PRICE",
        help="Price of a wrong diagnosis: one number, or TRUTH=PRICE or TRUTH:DIAGNOSIS=PRICE, "
        "repeated.",
    ),
]
MeanCost = Annotated[str | None, typer.Option(metavar="PRICE", help="Limit on the mean spend.")]
MaxCost = Annotated[str | None, typer.Option(metavar="PRICE", help="Hard cap for each case.")]
ReferCost = Annotated[
    str | None, typer.Option(metavar="PRICE", help="Price of a referral. Needs --error-cost.")
]
Prevalence = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LABEL=SHARE", help="A class's share where the model is used. Repeatable."
    ),
]
Planner = Annotated[str | None, typer.Option(metavar="NAME", help="auto, greedy or lookahead.")]
Group = Annotated[
    str | None,
    typer.Option(metavar="COL", help="The patient of each case; no patient then crosses a fold."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the jobs on the Dask cluster with this scheduler."),
]
Jobs = Annotated[int, typer.Option(metavar="N", help="Cores to use; -1 for all.")]


def n_jobs(jobs: int, scheduler: str | None) -> int | None:
    """On a cluster, None leaves the number of jobs to it."""
    if jobs == 0:
        raise InputError("--jobs cannot be 0. Give a number of cores, or -1 for all.")
    return jobs if scheduler is None else None


def parse_settings(
    classes: Iterable[object],
    *,
    error_cost: list[str] | None,
    mean_cost: str | None,
    max_cost: str | None,
    refer_cost: str | None,
    prevalence: list[str] | None,
    planner: str | None,
) -> dict[str, Any]:
    """Arguments for the flags that were given. The word `none` becomes None."""
    settings: dict[str, Any] = {}
    prices = {"mean_cost": mean_cost, "max_cost": max_cost, "refer_cost": refer_cost}
    for name, text in prices.items():
        if text is not None:
            flag = "--" + name.replace("_", "-")
            settings[name] = None if clears(text) else _number(flag, text)
    if error_cost:
        labels = [str(label) for label in classes]
        settings["error_cost"] = None if clears(*error_cost) else _error_cost(error_cost, labels)
    if prevalence:
        settings["prevalence"] = None if clears(*prevalence) else pairs("--prevalence", prevalence)
    if planner is not None:
        settings["planner"] = planner
    return settings


def clears(*texts: str) -> bool:
    return [text.casefold() for text in texts] == [CLEAR]


def with_intake(
    menu: "Menu | None", intake: list[str] | None, columns: Iterable[str]
) -> "Menu | None":
    """The menu with the intake columns made free. No menu stands for a price of 1 each."""
    from workup.problem import menu as menus
    from workup.problem.menu import Menu

    if not intake:
        return menu
    if menu is None:
        return Menu({name: 0 if name in intake else 1 for name in columns})
    return menus.with_intake(menu, intake)


def _error_cost(texts: list[str], labels: Collection[str]) -> float | dict[str, Any]:
    if len(texts) == 1 and "=" not in texts[0]:
        return _number("--error-cost", texts[0])
    # Labels may hold a colon themselves, so a pair is recognised by its two labels.
    mistakes = {f"{truth}:{said}": (truth, said) for truth in labels for said in labels}
    by_truth: dict[str, Any] = {}
    by_mistake: dict[str, dict[str, float]] = {}
    for key, price in pairs("--error-cost", texts).items():
        if key in mistakes and key not in labels:
            truth, said = mistakes[key]
            by_mistake.setdefault(truth, {})[said] = price
        else:
            by_truth[key] = price
    for truth, prices in by_mistake.items():
        others = {said: by_truth[truth] for said in labels if truth in by_truth and said != truth}
        by_truth[truth] = others | prices
    return by_truth


def pairs(flag: str, texts: list[str]) -> dict[str, float]:
    values = {}
    for text in texts:
        label, equals, value = text.rpartition("=")
        if not equals:
            raise InputError(f"{flag} {text}: write LABEL=VALUE, once for each label.")
        if label in values:
            raise InputError(f"{flag} names {label!r} twice. Give it once.")
        values[label] = _number(flag, value)
    return values


def _number(flag: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{flag} needs a number of 0 or more, such as 1500 or 0.25, not {text!r}.")
    return number
