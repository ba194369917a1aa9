"""Distil a saved model into a flowchart and a rule table."""

import os
from dataclasses import replace
from pathlib import Path

from workup._utils import parallel
from workup._utils.atomic import is_stream, replacing
from workup.errors import InputError, about
from workup.flowchart.scoring import ScoredFlowchart, scored_flowchart
from workup.flowchart.table import rule_table
from workup.loading import load_policy
from workup.problem.task import Cases
from workup.report.flowchart.page import flowchart_page
from workup.tables.writing import write_csv
from workup.workflows.cases import read_cases
from workup.workflows.options import CasesFile, Compute
from workup.workflows.outputs import check_outputs, require_csv


def export_flowchart(
    model_file: Path,
    cases: CasesFile,
    output: Path,
    rules: Path | None,
    max_boxes: int,
    compute: Compute,
    *,
    score_on: Path | None = None,
    refit: bool = False,
    seed: int = 0,
    title: str | None = None,
) -> tuple[ScoredFlowchart, Path]:
    """The chart with its figures, and where the rule table went: by default beside the page."""
    beside = Path(os.devnull) if is_stream(output) else output.parent / f"{output.stem}-rules.csv"
    check_outputs([output, rules := rules or beside], [model_file, *cases.paths, score_on])
    if refit and score_on is not None:
        raise InputError("Give --refit or --score-on, not both: new cases need no refit.")
    if output.suffix.lower() in (".pdf", ".svg", ".png", ".csv"):
        name = output.with_suffix(".html")
        raise InputError(f"The flowchart is a web page, which a browser prints. Name it {name}.")
    require_csv(rules, "rule table")
    fitted = load_policy(model_file)

    def read(path: Path) -> Cases:
        table = read_cases(replace(cases, path=path), fitted)
        with about(path):
            return fitted.goal.task.cases(*table)

    shaping, others = read(cases.path), None if score_on is None else read(score_on)
    with parallel.scheduler(compute.scheduler):
        scored = scored_flowchart(
            fitted,
            shaping,
            max_boxes,
            score_on=others,
            refit=refit,
            seed=seed,
            n_jobs=compute.n_jobs,
        )
    with replacing(output) as stream:  # so that the page is kept only if the table is
        stream.write(flowchart_page(scored, title or "Which test to order next").encode())
        write_csv([rule_table(scored.chart)], rules)
    return scored, rules
