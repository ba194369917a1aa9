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
        "COL",
        "The column that identifies the patient, or `none` if each row is a different patient. By "
        "default, workup looks for such a column.",
    ),
]
Prevalence = Annotated[
    Texts,
    option(
        "LABEL=SHARE",
        "How common a diagnosis is where the model will be used, such as ill=0.05. Repeatable.",
    ),
]
Json = Annotated[bool, switch("--json", "Print the result as JSON, for other programs to read.")]
Title = Annotated[str | None, option("TEXT", "The page's heading.")]
Seed = Annotated[
    int,
    option(
        "N",
        "The seed for random choices. The same seed gives the same result.",
        min=0,
        max=2**32 - 1,
    ),
]
Scheduler = Annotated[
    str | None, option("ADDRESS", "Run the jobs on this Dask scheduler's cluster.")
]
Sheet = Annotated[
    str | None,
    option("NAME", "The workbook's sheet, by name or number. By default, workup finds it."),
]
Encoding = Annotated[
    str | None,
    option(
        "NAME",
        "The file's text encoding, such as cp1250. Not needed for UTF-8, UTF-16 or Windows-1252.",
    ),
]
Missing = Annotated[
    Texts,
    option(
        "WORD",
        "A word or number that means a missing result, as ? and NA do. Write COL=WORD if that is "
        "so in only one column. Repeatable.",
    ),
]
Dictionary = Annotated[
    Path | None,
    option("FILE", "A data dictionary: a table of each column's unit, kind, categories and codes."),
]


def table_options(
    sheet: Sheet = None,
    encoding: Encoding = None,
    no_header: Annotated[
        bool,
        switch(
            "--no-header",
            "The file has no row of column names. The columns are then called 1, 2 and so on.",
        ),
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
            "The price of a wrong diagnosis, in the same money as the tests. Give one number, or "
            "repeat the flag with TRUTH=PRICE for each true diagnosis. TRUTH:DIAGNOSIS=PRICE sets "
            "the price of one particular mistake.",
        ),
    ] = None,
    mean_cost: Annotated[
        str | None, option("PRICE", "The budget: the most to spend on tests per case, on average.")
    ] = None,
    spend_budget: Annotated[
        bool | None,
        switch(
            "--spend-budget/--no-spend-budget",
            "Spend the whole of --mean-cost, even on tests that are not worth their price.",
        ),
    ] = None,
    max_cost: Annotated[
        str | None, option("PRICE", "The most to spend on tests for any one case.")
    ] = None,
    refer_cost: Annotated[
        str | None,
        option(
            "PRICE",
            "Allow doubtful cases to be referred, at this price each. Needs --error-cost, or a "
            "requirement such as --max-missed.",
        ),
    ] = None,
    prevalence: Prevalence = None,
    max_rounds: Annotated[
        str | None,
        option("N", "Order tests in rounds, such as blood draws, and use at most this many."),
    ] = None,
    wait_cost: Annotated[
        str | None,
        option("PRICE", "The price of waiting one hour for results. Needs --error-cost."),
    ] = None,
    intake: Annotated[
        Texts,
        option("COL", "A column that is known for free before any test, such as age. Repeatable."),
    ] = None,
    planner: Annotated[
        str | None,
        option(
            "NAME", "How the next test is chosen: auto (the default), greedy, lookahead or reflex."
        ),
    ] = None,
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
    by: Annotated[
        Texts,
        option(
            "COL", "Also give figures for each subgroup in this column, such as sex. Repeatable."
        ),
    ] = None,
    healthy: Annotated[
        str | None,
        option(
            "LABEL",
            "The label of the cases without disease. Not needed if it is a word such as healthy.",
        ),
    ] = None,
    compare: Annotated[
        Texts,
        option(
            "COL",
            "Compare the policy with this column, such as the doctors' diagnoses or a risk score. "
            "Repeatable.",
        ),
    ] = None,
    margin: Annotated[
        float,
        option(
            "POINTS",
            "A simpler rule counts as equally good if its accuracy is within this many percentage "
            "points.",
            min=0,
            max=100,
        ),
    ] = 1.0,
    title: Title = None,
    confirm: Annotated[
        Texts,
        option(
            "COL",
            "Confirm that this column is a real test, although it seems to reveal the diagnosis. "
            "Repeatable.",
        ),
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
    jobs: Annotated[
        int, option("N", "The number of processor cores to use, or -1 for all.")
    ] = ALL_CORES,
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
