"""Distil a saved model into a flowchart, a rule table and its SQL."""

import os
from dataclasses import replace
from pathlib import Path

from workup._utils import parallel
from workup._utils.atomic import digest_of, is_stream, replacing, write_file
from workup.errors import InputError, about, without_notices
from workup.evaluation.findings import Inputs
from workup.flowchart.scoring import ScoredFlowchart, scored_flowchart
from workup.flowchart.table import rule_table
from workup.loading import load_policy
from workup.policy.rule_table.charting import chart_of
from workup.policy.rule_table.sql import DEFAULT_TABLE, rule_sql
from workup.policy.rule_table.steps import RuleTable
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
    note: str | None = None,
    sql: Path | None = None,
    sql_table: str = DEFAULT_TABLE,
) -> tuple[ScoredFlowchart, Path]:
    """The chart with its figures, and where the rule table went: by default beside the page."""
    beside = Path(os.devnull) if is_stream(output) else output.parent / f"{output.stem}-rules.csv"
    check_outputs([output, rules := rules or beside, sql], [model_file, *cases.paths, score_on])
    if refit and score_on is not None:
        raise InputError(
            "Give --refit or --score-on, not both: new cases need no cross-validation."
        )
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
    task = fitted.goal.task
    with without_notices():
        table = rule_table(scored.chart, digest_of(model_file), [task, task.relearned(shaping)[0]])
    steps = RuleTable.read(table)
    query = sql and rule_sql(steps, chart_of(steps, task), sql_table)
    page = flowchart_page(
        scored, table, Inputs.of(cases.path, model_file, cases.target), title, note
    )
    with replacing(output) as stream:  # so that the page is kept only if the others are
        stream.write(page.encode())
        write_csv([table], rules)
        if sql and query:
            write_file(sql, query.encode())
    return scored, rules
