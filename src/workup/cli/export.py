"""`workup export`: a flowchart and a rule table, distilled from the policy."""

from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags
from workup.cli.console import beside, progress_bars
from workup.cli.flags import option
from workup.cli.summary import print_saved, print_wrapped
from workup.workflows.options import CHART_BOXES, CasesFile

Sql = Annotated[Path | None, option("FILE", "Also write the rule table as one SQL query.")]
SqlTable = Annotated[str, option("NAME", "The table that the query selects from.")]


def export(
    model_file: flags.Model,
    cases: Annotated[Path, flags.argument("CASES", "Cases to make the chart from and to test it.")],
    *,
    target: flags.Target,
    output: Annotated[Path, flags.output("HTML", "Where to write the flowchart.")],
    rules: Annotated[
        Path | None,
        option("CSV", "Where to write the rule table. Default: NAME-rules.csv beside it."),
    ] = None,
    sql: Sql = None,
    sql_table: SqlTable = "cases",
    max_boxes: Annotated[
        int, option("N", "The largest number of decision boxes.", min=1, max=30)
    ] = CHART_BOXES,
    score_on: Annotated[
        Path | None, option("FILE", "Other cases, new to the model, to test the chart on.")
    ] = None,
    refit: Annotated[
        bool,
        flags.switch(
            "--refit", "Use cross-validation, because the model was fitted on some of CASES."
        ),
    ] = False,
    group: flags.Group = None,
    seed: flags.Seed = 0,
    title: flags.Title = None,
    compute: flags.Jobs,
    reading: flags.Reading,
) -> None:
    """Turn the policy into a one-page flowchart, a rule table and SQL."""
    from workup.report.flowchart.page import summary

    file = CasesFile(cases, target, group, reading)
    with progress_bars():
        scored, rules = workflows.export_flowchart(
            model_file,
            file,
            output,
            rules,
            max_boxes,
            compute,
            score_on=score_on,
            refit=refit,
            seed=seed,
            title=title,
            sql=sql,
            sql_table=sql_table,
        )
    with beside(output, rules, sql):
        print_wrapped([*summary(scored), ""])
        print_saved({"flowchart": output, "rule table": rules, "SQL": sql})
