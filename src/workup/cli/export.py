"""`workup export`: a flowchart and a rule table, distilled from the policy."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workup.cli import reading, settings
from workup.cli.console import progress_bars
from workup.cli.labelled import about, spelled
from workup.cli.outputs import check_outputs
from workup.errors import InputError

if TYPE_CHECKING:
    from workup.flowchart.scoring import Labelled, ScoredFlowchart


def export(
    model_file: settings.Model,
    cases: Annotated[
        Path, typer.Argument(metavar="CASES", help="Cases that shape the chart and score it.")
    ],
    target: Annotated[str, typer.Option(metavar="COL", help="The column with the diagnosis.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="HTML", help="Where to write the flowchart.")
    ],
    rules: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV", help="Where to write the rule table. Default: NAME-rules.csv beside it."
        ),
    ] = None,
    max_boxes: Annotated[
        int, typer.Option(metavar="N", min=1, max=30, help="The most decision boxes.")
    ] = 15,
    score_on: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Other cases, new to the model, to score the chart on."),
    ] = None,
    refit: Annotated[
        bool,
        typer.Option(
            "--refit", help="Some of CASES trained the model: score the chart through refits."
        ),
    ] = False,
    group: settings.Group = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Seed of all random choices.")
    ] = 0,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    no_header: reading.NoHeader = False,
    categorical: reading.Categorical = None,
    missing: reading.Missing = None,
) -> None:
    """Distil the policy into a one-page flowchart and a rule table."""
    rules = rules or (output if output.is_char_device() else _beside(output))
    check_outputs([output, rules], [model_file, cases, score_on])
    _check_flags(output, rules, refit and score_on is not None)
    from workup._utils.atomic import replacing
    from workup.flowchart.scoring import Labelled, scored_flowchart
    from workup.flowchart.table import rule_table
    from workup.loading import load
    from workup.report.flowchart.page import flowchart_page
    from workup.tables.writing import write_csv

    model = load(model_file)

    def read(path: Path) -> "Labelled":
        table = reading.read_cases(
            path,
            target=target,
            sheet=sheet,
            encoding=encoding,
            no_header=no_header,
            categorical=categorical,
            missing=missing,
        )
        patient = spelled(path, "--group", [] if group is None else [group], table.columns)
        groups = table[patient[0]] if patient else None
        labelled = Labelled(table.drop(columns=target), table[target], groups)
        with about(path):
            model._task.cases(labelled.X, labelled.y, labelled.groups)
        return labelled

    shaping, others = read(cases), None if score_on is None else read(score_on)
    with progress_bars():
        scored = scored_flowchart(
            model, shaping, max_boxes, score_on=others, refit=refit, seed=seed
        )
    certified = getattr(model, "certificate_", None) is not None
    weighted = model._losses.prevalence is not None
    title = f"Flowchart for “{target}”"
    page = flowchart_page(scored, title=title, weighted=weighted, certified=certified)
    with replacing(output) as stream:
        stream.write(page.encode())
        write_csv([rule_table(scored.rule)], rules)
    print(f"Saved the flowchart to {output}\nSaved the rule table to {rules}\n")
    _print_summary(scored, certified, weighted)


def _beside(output: Path) -> Path:
    return output.parent / f"{output.stem}-rules.csv"


def _check_flags(output: Path, rules: Path, two_ways_to_score: bool) -> None:
    if two_ways_to_score:
        raise InputError("Give --refit or --score-on, not both: new cases need no refit.")
    if output.suffix.lower() in (".pdf", ".svg", ".png", ".csv"):
        name = output.with_suffix(".html")
        raise InputError(f"The flowchart is a web page, which a browser prints. Name it {name}.")
    if rules.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"The rule table is a CSV file. Name it {rules.with_suffix('.csv')}.")


def _print_summary(scored: "ScoredFlowchart", certified: bool, weighted: bool) -> None:
    from workup.flowchart.chart import boxes
    from workup.report import wording
    from workup.report.flowchart.page import caveats, method

    print(f"Decision boxes: {len(list(boxes(scored.rule.root)))}. {method(scored)}")
    for name, score in (("Flowchart", scored.score), ("Full policy", scored.policy)):
        referred = f", {wording.percent(score.referred)} referred" if score.referred else ""
        print(
            f"  {name:<13}accuracy {wording.percent(score.accuracy.value)} "
            f"(95% interval {wording.interval(score.accuracy)}), mean spend "
            f"{wording.money(score.mean_cost)} on {score.mean_tests:.1f} tests{referred}"
        )
    at = ", at the stated prevalence" if weighted else ""
    print(f"Accuracy against the policy{at}: {wording.points(scored.accuracy_gain)}.")
    for caveat in caveats(scored, certified):
        print(caveat)
