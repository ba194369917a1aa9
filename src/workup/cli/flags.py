"""The flags that several commands share, each declared once, and the records that they make."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from workup._utils.shell import typed
from workup.cli.expanding import FlagGroup
from workup.errors import InputError
from workup.tables.options import TableOptions
from workup.workflows.options import ALL_CORES, Compute, GoalOptions, ReportOptions

Texts = list[str] | None


def option(metavar: str, text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **limits)


def argument(metavar: str, text: str) -> Any:
    return typer.Argument(metavar=metavar, help=text)


def switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def output(metavar: str, text: str) -> Any:
    return option(metavar, text, "--output", "-o")


_TARGET = option("COL", "The column with the diagnosis.")
Target = Annotated[str, _TARGET]
OptionalTarget = Annotated[str | None, _TARGET]
Model = Annotated[Path, argument("MODEL", "A model file from `workup fit`.")]
ModelOutput = Annotated[Path, output("FILE", "Where to save the model.")]
Group = Annotated[
    str | None,
    option(
        "COL", "Each case's patient, or `none` if every row is another one. Looked for by default."
    ),
]
Prevalence = Annotated[
    Texts, option("LABEL=SHARE", "A class's share where the model is used. Repeatable.")
]
Json = Annotated[bool, switch("--json", "Print JSON, for programs.")]
Title = Annotated[str | None, option("TEXT", "The page's heading.")]
Seed = Annotated[int, option("N", "Seed of all random choices.", min=0, max=2**32 - 1)]
Scheduler = Annotated[
    str | None, option("ADDRESS", "Run the jobs on this Dask scheduler's cluster.")
]
Sheet = Annotated[
    str | None, option("NAME", "The workbook's sheet, by name or number. Found by default.")
]
Encoding = Annotated[
    str | None, option("NAME", "If the text is not UTF-8, UTF-16 or Windows-1252.")
]
Missing = Annotated[
    Texts,
    option(
        "WORD",
        "A word or number that means no result, as ? and NA do. COL=WORD is for one column. "
        "Repeatable.",
    ),
]
Dictionary = Annotated[
    Path | None, option("FILE", "A data dictionary: each column's unit, kind, levels and codes.")
]


def table_options(
    sheet: Sheet = None,
    encoding: Encoding = None,
    no_header: Annotated[
        bool,
        switch("--no-header", "The file has no row of names: call the columns 1, 2 and so on."),
    ] = False,
    categorical: Annotated[
        Texts, option("COL", "A column whose numbers are codes for categories. Repeatable.")
    ] = None,
    missing: Missing = None,
    dictionary: Dictionary = None,
) -> TableOptions:
    return TableOptions(
        sheet, encoding, not no_header, categorical or (), missing or (), dictionary
    )


def goal_options(
    menu: Annotated[
        str | None, option("FILE", "The price list. Without one, each column costs 1.")
    ] = None,
    error_cost: Annotated[
        Texts,
        option(
            "PRICE",
            "Price of a wrong diagnosis: one number, or TRUTH=PRICE or TRUTH:DIAGNOSIS=PRICE, "
            "repeated.",
        ),
    ] = None,
    mean_cost: Annotated[str | None, option("PRICE", "Ceiling on the mean spend.")] = None,
    spend_budget: Annotated[
        bool | None,
        switch(
            "--spend-budget/--no-spend-budget",
            "Use --mean-cost up, even on tests that do not repay their price.",
        ),
    ] = None,
    max_cost: Annotated[str | None, option("PRICE", "Hard cap for each case.")] = None,
    refer_cost: Annotated[
        str | None, option("PRICE", "Price of a referral. Needs --error-cost, or terms.")
    ] = None,
    prevalence: Prevalence = None,
    max_rounds: Annotated[
        str | None, option("N", "Order sets of tests, at most this many times.")
    ] = None,
    wait_cost: Annotated[
        str | None, option("PRICE", "Price of an hour's wait for results. Needs --error-cost.")
    ] = None,
    intake: Annotated[
        Texts, option("COL", "A column known for free at intake. Repeatable.")
    ] = None,
    planner: Annotated[str | None, option("NAME", "auto, greedy, lookahead or reflex.")] = None,
) -> GoalOptions:
    """A flag that was left out is absent, and the word `none` becomes None."""
    named = {"planner": planner, "spend_budget": spend_budget}
    settings: dict[str, Any] = {name: value for name, value in named.items() if value is not None}
    if menu is not None:
        settings["menu"] = None if _clears(menu) else Path(menu)
    prices = {"mean_cost": mean_cost, "max_cost": max_cost, "refer_cost": refer_cost}
    prices |= {"wait_cost": wait_cost, "max_rounds": max_rounds}
    if error_cost and len(error_cost) == 1 and "=" not in error_cost[0]:
        prices["error_cost"] = error_cost[0]
    elif error_cost:
        settings["error_cost"] = amounts("--error-cost", error_cost)
    for name, text in prices.items():
        if text is not None:
            settings[name] = None if _clears(text) else _amount(f"--{name}".replace("_", "-"), text)
    if (most := settings.get("max_rounds")) is not None and most.is_integer():
        settings["max_rounds"] = int(most)
    if prevalence:
        settings["prevalence"] = (
            None if _clears(*prevalence) else amounts("--prevalence", prevalence)
        )
    return GoalOptions(settings, intake or ())


def report_options(
    context: typer.Context,
    report: Annotated[Path | None, option("HTML", "Also write a report to this file.")] = None,
    as_json: Json = False,
    by: Annotated[Texts, option("COL", "A column that defines subgroups. Repeatable.")] = None,
    healthy: Annotated[
        str | None, option("LABEL", "The class without disease, unless its label says so.")
    ] = None,
    compare: Annotated[
        Texts, option("COL", "A column of diagnoses, or a score, to compare with. Repeatable.")
    ] = None,
    margin: Annotated[
        float,
        option("POINTS", "The accuracy within which a simpler rival is as good.", min=0, max=100),
    ] = 1.0,
    title: Title = None,
    confirm: Annotated[
        Texts, option("COL", "A column that gives the label away, yet is a real test. Repeatable.")
    ] = None,
) -> ReportOptions:
    command = _command_of(context)
    return ReportOptions(
        report,
        as_json,
        by or (),
        healthy,
        command,
        title,
        None,
        compare or (),
        margin,
        confirm or (),
    )


def _command_of(context: typer.Context) -> str:
    """What would repeat this run."""
    words = ["workup", str(context.info_name)]
    for parameter in context.command.params:
        value = context.params[str(parameter.name)]
        if value == parameter.default or value is None:
            continue
        flag = parameter.opts[:1] if parameter.param_type_name == "option" else []
        for each in value if isinstance(value, list | tuple) else [value]:
            if isinstance(each, bool):
                words += flag if each else parameter.secondary_opts
            else:
                words += [*flag, str(each)]
    return typed(words)


def compute_options(
    jobs: Annotated[int, option("N", "Cores to use; -1 for all.")] = ALL_CORES,
    scheduler: Scheduler = None,
) -> Compute:
    """On a cluster, the number of jobs is left to it."""
    if jobs == 0:
        raise InputError("--jobs cannot be 0. Give a number of cores, or -1 for all.")
    return Compute(jobs if scheduler is None else None, scheduler)


Reading = Annotated[TableOptions, FlagGroup(table_options)]
Goal = Annotated[GoalOptions, FlagGroup(goal_options)]
Report = Annotated[ReportOptions, FlagGroup(report_options)]
Jobs = Annotated[Compute, FlagGroup(compute_options)]


def pairs(flag: str, texts: Iterable[str] | None, form: str) -> dict[str, str]:
    """Each NAME=VALUE by name. A name may hold "=" itself, as the label `<=50K` does."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.rpartition("="))
        if not equals or not name:
            raise InputError(f"{flag} {text}: write {form}.")
        if name in found:
            raise InputError(f"{flag} names {name!r} twice. Give it once.")
        found[name] = value
    return found


def amounts(flag: str, texts: Texts) -> dict[str, float]:
    by_label = pairs(flag, texts, "LABEL=VALUE, once for each label")
    return {label: _amount(flag, text) for label, text in by_label.items()}


def _amount(flag: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{flag} needs a number of 0 or more, such as 1500 or 0.25, not {text!r}.")
    return number


def _clears(*texts: str) -> bool:
    return [text.casefold() for text in texts] == ["none"]
