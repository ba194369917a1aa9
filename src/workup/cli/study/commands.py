"""`workup study`: which class of specimen to collect next."""

from dataclasses import asdict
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
from workup.errors import InputError, counted

app = typer.Typer(
    no_args_is_help=True, help="Plan a small study: which class of specimen to collect next."
)
app.command(short_help="Start a study file.")(expanded(new))

Budget = Annotated[float | None, option("MONEY", "The money that is left.")]

_Rule = Annotated[
    str | None,
    option(
        "NAME",
        "How to choose the next class: horizon (the default with a budget), "
        "knowledge-gradient (the default without one), one-step, balanced or random.",
    ),
]
_ErrorWorth = Annotated[
    float | None,
    option(
        "MONEY",
        "100 times what you would pay to lower the error by one percentage point. "
        "It shows whether more specimens would repay their price.",
    ),
]


@app.command()
@expanded
def add(
    file: StudyFile,
    label: Annotated[str | None, argument("CLASS", "Its class.")] = None,
    results: Annotated[
        Texts, argument("BIN | COL=VALUE...", "Its results, or its bin's number (from 0).")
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
    print(f"Specimen {specimen.number} ({specimen.label}{place}) no longer counts.")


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
        raise InputError("For a batch, leave out --budget, --rule and --error-worth.")
    if batched:
        plan = study.plan(batch, budget=batch_budget)
        _show(asdict(plan) if as_json else text.batch(study, plan))
    else:
        decision = study.decide(budget=budget, error_worth=error_worth, rule=rule)
        if as_json:
            _show(_with_decision(asdict(decision)["advice"], decision))
        else:
            _show(text.next_specimen(study, decision))


@app.command()
@expanded
def status(
    file: StudyFile,
    report: Annotated[
        Path | None, option("HTML", "Write a page with the decision, charts and classifier.")
    ] = None,
    budget: Budget = None,
    rule: _Rule = None,
    error_worth: _ErrorWorth = None,
    title: Title = None,
    as_json: Json = False,
    *,
    goal: StudyGoal,
) -> None:
    """Show whether to collect more, the expected error and the specimens so far."""
    from workup.report.study import text

    if title is not None and report is None:
        raise InputError("--title is the heading of a report. Add --report FILE.html.")
    with progress_bars():
        study, decision = workflows.report_on_study(
            file, report, budget, rule, error_worth, title, goal
        )
    if as_json:
        _show(_with_decision(_status(study), decision), report)
    else:
        _show(text.status(study, decision), report)


@app.command()
@expanded
def size(
    file: StudyFile,
    *,
    goal: StudyGoal,
    budget: Budget = None,
    error_worth: _ErrorWorth = None,
    report: Annotated[
        Path | None, option("HTML", "Write a page with the decision, charts and classifier.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the cheapest further specimens that reach an accuracy or a sensitivity."""
    from workup.report.study import text

    if not goal:
        raise InputError("State a goal, such as --accuracy 80% or --sensitivity ill=90%.")
    with progress_bars():
        _, decision = workflows.report_on_study(file, report, budget, None, error_worth, goal=goal)
    if as_json:
        _show(_with_decision(asdict(decision)["size"], decision), report)
    else:
        _show(text.sample_size(decision), report)


@app.command()
def table(
    file: StudyFile, *, output: Annotated[Path, flags.output("CSV", "Where to write them.")]
) -> None:
    """Write the specimens as a table of cases, and print the command that fits a policy on it."""

    count, command, blanks = workflows.write_specimens(file, output)
    lines = [
        f"Saved {counted(count, 'specimen')} to {output}.",
        *blanks,
        "To fit a policy on them:",
    ]
    with beside(output):
        print(*lines, typed(command), sep="\n")


@app.command()
def simulate(
    file: StudyFile,
    budget: Annotated[float, option("MONEY", "The money to spend.")],
    rule: Annotated[
        Texts, option("NAME", "A rule to compare with balanced and random. Repeatable.")
    ] = None,
    repetitions: Annotated[
        int | None, option("N", "How many simulations to run; by default, up to 2,000.")
    ] = None,
    truth: Annotated[
        str,
        option(
            "prior|flat",
            "Simulate new specimens from your prior and the specimens so far (prior), or from the "
            "specimens alone (flat), which shows the harm if your prior is wrong.",
        ),
    ] = "prior",
    as_json: Json = False,
) -> None:
    """Compare the rules for choosing a class, by simulating the rest of the study."""
    from workup.report.study import text

    study, rules = workflows.load_study(file), [*(rule or ["horizon"]), "balanced", "random"]
    with progress_bars():
        forecast = study.simulate(budget, rules=rules, repetitions=repetitions, truth=truth)
    _show(asdict(forecast) if as_json else text.simulation(study, forecast, truth))


def _found(texts: list[str]) -> Any:
    if len(texts) == 1 and "=" not in texts[0]:
        return int(texts[0]) if texts[0].isdecimal() and len(texts[0]) < 20 else texts[0]
    return pairs("The specimen", texts, "COL=VALUE for each column, or one bin")


def _show(answer: str | dict[str, Any], report: Path | None = None) -> None:
    with beside(report):
        if isinstance(answer, str):
            print(answer + ("" if report is None else f"\n\nWrote {report}."))
        else:
            print_json(answer)


def _with_decision(content: dict[str, Any], decision: Any) -> dict[str, Any]:
    return {"decision": asdict(decision), **content}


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
