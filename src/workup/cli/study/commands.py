"""`workup study`: which class of specimen to collect next."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import workup
from workup import workflows
from workup._utils.shell import typed
from workup.cli import flags
from workup.cli.console import beside, print_json, progress_bars
from workup.cli.expanding import expanded
from workup.cli.flags import Json, Texts, Title, argument, option, pairs
from workup.cli.study.flags import Specimens, StudyFile, StudyGoal
from workup.cli.study.new import new
from workup.errors import InputError

app = typer.Typer(
    no_args_is_help=True, help="Plan a small study: which class of specimen to collect next."
)
app.command(short_help="Start a study file.")(expanded(new))

Budget = Annotated[float | None, option("MONEY", "The money that is left.")]

_Rule = Annotated[
    str | None,
    option(
        "NAME",
        "horizon (the default with a budget), knowledge-gradient (without), one-step, "
        "balanced or random.",
    ),
]
_ErrorWorth = Annotated[
    float | None,
    option(
        "MONEY",
        "What the whole of the error is worth: 100 times a percentage point. "
        "Advises to stop when no specimens would pay.",
    ),
]


@app.command()
@expanded
def add(
    file: StudyFile,
    label: Annotated[str | None, argument("CLASS", "Its class.")] = None,
    results: Annotated[
        Texts, argument("BIN | COL=VALUE...", "Its bin, from 0, or its results.")
    ] = None,
    *,
    note: Annotated[str, option("TEXT", "Such as its lab number.")] = "",
    specimens: Specimens,
) -> None:
    """Record a specimen, or a table of them."""
    from workup.report.study import text

    if (specimens.path is None) == (label is None) or (label is not None and not results):
        raise InputError("Give a class and its bin or results, or else --specimens TABLE.")
    study, added = workflows.record_specimens(file, specimens, label, _found(results or []), note)
    print(text.recorded(study, added))


@app.command()
def undo(
    file: StudyFile,
    number: Annotated[int | None, argument("NUMBER", "By default, the latest specimen.")] = None,
) -> None:
    """Stop counting a specimen. It stays in the file, marked."""
    with workflows.kind_of_study(file).editing(file) as study:
        specimen = study.undo(number)
    place = "" if specimen.bin is None else f", bin {specimen.bin}"
    print(f"Undid specimen {specimen.number}: {specimen.label}{place}.")


@app.command("next")
def advise(
    file: StudyFile,
    budget: Budget = None,
    rule: _Rule = None,
    error_worth: _ErrorWorth = None,
    batch: Annotated[int | None, option("N", "Split the next N specimens between classes.")] = None,
    batch_budget: Annotated[
        float | None, option("MONEY", "Split a batch that may cost this much.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say which class to collect next, or how to split a batch."""
    from workup.report.study import text

    study, batched = workflows.load_study(file), batch is not None or batch_budget is not None
    if batched and (budget, rule, error_worth) != (None, None, None):
        raise InputError("A batch takes none of --budget, --rule and --error-worth.")
    if batched:
        _show(study, study.plan(batch, budget=batch_budget), as_json, text.batch)
    else:
        advice = study.recommend(rule, budget=budget, error_worth=error_worth)
        _show(study, advice, as_json, text.next_specimen)


@app.command()
@expanded
def status(
    file: StudyFile,
    report: Annotated[
        Path | None, option("HTML", "Plot the error so far and a forecast, in one page.")
    ] = None,
    budget: Budget = None,
    rule: _Rule = None,
    error_worth: _ErrorWorth = None,
    title: Title = None,
    as_json: Json = False,
    *,
    goal: StudyGoal,
) -> None:
    """Show the specimens, the classifier and its expected error."""
    from workup.report.study import text

    if (goal or (budget, rule, error_worth, title) != (None,) * 4) and report is None:
        raise InputError(
            "--budget, --rule, --error-worth, --title and a goal shape a report. "
            "Add --report FILE.html."
        )
    with progress_bars():
        study, _ = workflows.report_on_study(file, report, budget, rule, error_worth, title, goal)
    with beside(report):
        if as_json:
            print_json(_status(study))
        else:
            print(text.status(study) + ("" if report is None else f"\n\nWrote {report}."))


@app.command()
@expanded
def size(
    file: StudyFile,
    *,
    goal: StudyGoal,
    report: Annotated[
        Path | None, option("HTML", "Plot the learning curve and the goal, in the study's page.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the cheapest further specimens that reach an accuracy or a sensitivity."""
    from workup.report.study import text

    if not goal:
        raise InputError("State a goal, such as --accuracy 80% or --sensitivity ill=90%.")
    with progress_bars():
        study, found = workflows.report_on_study(file, report, goal=goal)
    with beside(report):
        _show(study, found, as_json, text.sample_size)


@app.command()
def table(
    file: StudyFile, *, output: Annotated[Path, flags.output("CSV", "Where to write them.")]
) -> None:
    """Write the specimens as a table of cases, and print the command that fits a policy on it."""
    count, command, blanks = workflows.write_specimens(file, output)
    lines = [f"Saved {count:,} specimens to {output}.", *blanks, "To fit a policy on them:"]
    with beside(output):
        print(*lines, typed(command), sep="\n")


@app.command()
def simulate(
    file: StudyFile,
    budget: Annotated[float, option("MONEY", "The money to spend.")],
    rule: Annotated[
        Texts, option("NAME", "A rule to set beside balanced and random. Repeatable.")
    ] = None,
    repetitions: Annotated[int | None, option("N", "By default, up to 2,000.")] = None,
    truth: Annotated[
        str,
        option(
            "prior|flat",
            "Draw the truths from what the study believes, or from a flat prior and the "
            "specimens, to see the price of a wrong prior.",
        ),
    ] = "prior",
    as_json: Json = False,
) -> None:
    """Compare sampling rules on simulated continuations of the study."""
    from workup.report.study import text

    study, rules = workflows.load_study(file), [*(rule or ["horizon"]), "balanced", "random"]
    with progress_bars():
        forecast = study.simulate(budget, rules=rules, repetitions=repetitions, truth=truth)
    _show(study, forecast, as_json, partial(text.simulation, truth=truth))


def _found(texts: list[str]) -> Any:
    if len(texts) == 1 and "=" not in texts[0]:
        return int(texts[0]) if texts[0].isdecimal() and len(texts[0]) < 20 else texts[0]
    return pairs("The specimen", texts, "COL=VALUE for each column, or one bin")


def _show(study: Any, finding: Any, as_json: bool, in_words: Callable[[Any, Any], str]) -> None:
    if as_json:
        print_json(asdict(finding))
    else:
        print(in_words(study, finding))


def _status(study: Any) -> dict[str, Any]:
    of_bins = isinstance(study, workup.Study)
    own = "decisions" if of_bins else "markers"
    parts = ("least_error", "counts", "prevalence", own, "warnings")
    return {
        **study.estimate_error()._asdict(),
        **{name: getattr(study, name) for name in parts},
        **({"histogram": study.estimate_error("histogram")._asdict()} if of_bins else {}),
        "specimens": [specimen.entry() for specimen in study.specimens],
    }
