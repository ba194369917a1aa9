"""`workup export`: a flowchart and a rule table, distilled from the policy."""

from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags
from workup.cli.console import beside, progress_bars
from workup.cli.flags import option
from workup.workflows.options import CasesFile


def export(
    model_file: flags.Model,
    cases: Annotated[Path, flags.argument("CASES", "Cases that shape the chart and score it.")],
    *,
    target: flags.Target,
    output: Annotated[Path, flags.output("HTML", "Where to write the flowchart.")],
    rules: Annotated[
        Path | None,
        option("CSV", "Where to write the rule table. Default: NAME-rules.csv beside it."),
    ] = None,
    max_boxes: Annotated[int, option("N", "The most decision boxes.", min=1, max=30)] = 15,
    score_on: Annotated[
        Path | None, option("FILE", "Other cases, new to the model, to score the chart on.")
    ] = None,
    refit: Annotated[
        bool,
        flags.switch("--refit", "Some of CASES trained the model: score the chart through refits."),
    ] = False,
    group: flags.Group = None,
    seed: flags.Seed = 0,
    title: flags.Title = None,
    compute: flags.Jobs,
    reading: flags.Reading,
) -> None:
    """Distil the policy into a one-page flowchart and a rule table."""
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
        )
    with beside(output, rules):
        print(f"Saved the flowchart to {output}\nSaved the rule table to {rules}\n")
        print("\n".join(summary(scored)))
