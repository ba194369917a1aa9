"""`workup study`: which class of specimen to collect next."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from workup.cli.console import progress_bars
from workup.cli.outputs import check_outputs
from workup.cli.reading import Encoding, Sheet, Target
from workup.cli.study.flags import Json, Random, Specimens, StudyFile, pairs, read_specimens
from workup.cli.study.new import new
from workup.errors import InputError, notify
from workup.report.study import wording as say

_LATEST_SHOWN = 5
_USUAL_FORECAST = 30  # specimens

app = typer.Typer(
    no_args_is_help=True, help="Plan a small study: which class of specimen to collect next."
)
app.command(short_help="Start a study file.")(new)

Budget = Annotated[float | None, typer.Option(metavar="MONEY", help="The money that is left.")]


@app.command()
def add(
    file: StudyFile,
    label: Annotated[str | None, typer.Argument(metavar="CLASS", help="Its class.")] = None,
    results: Annotated[
        list[str] | None,
        typer.Argument(metavar="BIN | COL=VALUE...", help="Its bin, from 0, or its results."),
    ] = None,
    random: Random = False,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Such as its lab number.")] = "",
    specimens: Specimens = None,
    target: Target = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Record a specimen, or a table of them."""
    from workup.study import Study

    if (specimens is None) == (label is None) or (label is not None and not results):
        raise InputError("Give a class and its bin or results, or else --specimens TABLE.")
    drawn = "random" if random else "chosen"
    with Study.editing(file) as study:
        before, bins = len(study.specimens), study._design.bins
        if specimens is None:
            study.add(label, _found(results or []), drawn=drawn, note=note)
        else:
            worded = [c.name for c in bins.columns if c.cuts is None] if bins else []
            table = read_specimens(specimens, target, worded, sheet, encoding)
            study.add_table(table, str(target), drawn=drawn)
    first, *others = study.specimens[before:]
    if others:
        print(f"Recorded specimens {first.number} to {others[-1].number}.")
    else:
        place = f" ({bins.describe(first.bin)})" if bins else ""
        print(f"Recorded specimen {first.number}: {first.label}, bin {first.bin}{place}.")
    print(f"Expected {say.measure(study)}: {say.level(study, study.error)}.")


@app.command()
def undo(
    file: StudyFile,
    number: Annotated[
        int | None, typer.Argument(metavar="NUMBER", help="By default, the latest specimen.")
    ] = None,
) -> None:
    """Stop counting a specimen. It stays in the file, marked."""
    from workup.study import Study

    with Study.editing(file) as study:
        specimen = study.undo(number)
    print(f"Undid specimen {specimen.number}: {specimen.label}, bin {specimen.bin}.")


@app.command("next")
def advise(
    file: StudyFile,
    budget: Budget = None,
    rule: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="horizon (the default with a budget), knowledge-gradient (without), one-step, "
            "balanced or random.",
        ),
    ] = None,
    error_worth: Annotated[
        float | None,
        typer.Option(
            metavar="MONEY",
            help="What the whole of the error is worth: 100 times a percentage point. "
            "Advises to stop when no specimens would pay.",
        ),
    ] = None,
    batch: Annotated[
        int | None, typer.Option(metavar="N", help="Split the next N specimens between classes.")
    ] = None,
    batch_budget: Annotated[
        float | None, typer.Option(metavar="MONEY", help="Split a batch that may cost this much.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say which class to collect next, or how to split a batch."""
    from workup.study import Study

    study = Study.load(file)
    if batch is not None or batch_budget is not None:
        if (budget, rule, error_worth) != (None, None, None):
            raise InputError("A batch takes none of --budget, --rule and --error-worth.")
        plan = study.plan(batch, budget=batch_budget)
        print(_json(asdict(plan)) if as_json else "\n".join(say.plan_lines(study, plan)))
        return
    advice = study.recommend(rule, budget=budget, error_worth=error_worth)
    if as_json:
        print(_json(asdict(advice)))
        return
    print(say.headline(advice), advice.reason, sep="\n")
    print(
        "", _aligned(say.gains_table(study, advice)), "", *say.cross_checks(study, advice), sep="\n"
    )


@app.command()
def status(
    file: StudyFile,
    report: Annotated[
        Path | None,
        typer.Option(metavar="HTML", help="Plot the error so far and a forecast, in one page."),
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(metavar="MONEY", help="How far the report looks; by default 30 specimens."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the specimens, the classifier and its expected error."""
    from workup.study import Study

    check_outputs([report], [file])
    if budget is not None and report is None:
        raise InputError("--budget sets the forecast in a report. Add --report FILE.html.")
    study = Study.load(file)
    for warning in study.warnings:
        notify(warning)
    if report is not None:
        from workup.report.study.page import write_study_report

        costs = study._design.costs
        usual = min(_USUAL_FORECAST * costs.mean(), 10 * _USUAL_FORECAST * costs.min())
        with progress_bars():
            money = float(usual) if budget is None else budget
            write_study_report(report, study, budget=money, title=f"Study: {file.stem}")
    estimate, histogram = study.estimate_error(), study.estimate_error("histogram")
    if as_json:
        parts = ("least_error", "counts", "prevalence", "decisions", "warnings")
        summary = estimate._asdict() | {name: getattr(study, name) for name in parts}
        specimens = [specimen.entry() for specimen in study.specimens]
        print(_json(summary | {"histogram": histogram._asdict(), "specimens": specimens}))
        return
    print(
        f"Expected {say.measure(study)}: {say.level(study, estimate.error)}, give or take "
        f"{say.change(study, estimate.rmse)} (root MSE).\n"
        f"The histogram rule: {say.level(study, histogram.error)}. "
        f"With endless specimens: {say.level(study, study.least_error)}.\n{say.settings(study)}"
    )
    tables = [say.classes_table(study), say.bins_table(study)]
    for table in [*tables, say.specimens_table(study, _LATEST_SHOWN)]:
        if table[1:]:
            print("", _aligned(table), sep="\n")
    if report is not None:
        print(f"\nWrote {report}.")


@app.command()
def simulate(
    file: StudyFile,
    budget: Annotated[float, typer.Option(metavar="MONEY", help="The money to spend.")],
    rule: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A rule to set beside balanced and random. Repeatable."),
    ] = None,
    repetitions: Annotated[
        int | None, typer.Option(metavar="N", help="By default, up to 2,000.")
    ] = None,
    truth: Annotated[
        str,
        typer.Option(
            metavar="prior|flat",
            help="Draw the truths from what the study believes, or from a flat prior and the "
            "specimens, to see the price of a wrong prior.",
        ),
    ] = "prior",
    as_json: Json = False,
) -> None:
    """Compare sampling rules on simulated continuations of the study."""
    from workup.study import Study

    study, rules = Study.load(file), [*(rule or ["horizon"]), "balanced", "random"]
    with progress_bars():
        forecast = study.simulate(budget, rules=rules, repetitions=repetitions, truth=truth)
    if as_json:
        print(_json(asdict(forecast)))
        return
    source = "what the study believes" if truth == "prior" else "a flat prior and the specimens"
    print(f"{forecast.repetitions:,} continuations, with truths drawn from {source}.\n")
    print(_aligned(say.forecast_table(study, forecast)))


def _found(texts: list[str]) -> Any:
    if len(texts) == 1 and "=" not in texts[0]:
        return int(texts[0]) if texts[0].isdecimal() and len(texts[0]) < 20 else texts[0]
    return pairs("The specimen", texts, "COL=VALUE for each column, or one bin")


def _json(content: Any) -> str:
    return json.dumps(content, indent=2, default=lambda array: array.tolist())


def _aligned(table: say.TextTable) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
