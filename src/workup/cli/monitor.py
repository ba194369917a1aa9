"""`workup monitor` and `workup refit`: a policy in use."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags, summary
from workup.cli.console import beside, print_json, progress_bars
from workup.cli.expanding import FlagGroup
from workup.errors import InputError
from workup.report.monitoring.text import decision_lines, period_lines
from workup.workflows.options import ReportOptions
from workup.workflows.use_file import UseFile

_TIME = flags.option("COL", "The column with each case's date.")
_Cases = Annotated[Path, flags.argument("CASES", "The cases since the policy came into use.")]
_Report = Annotated[
    ReportOptions, FlagGroup(flags.report_options, "by", "compare", "margin", "confirm")
]


def monitor(
    model_file: flags.Model,
    cases: _Cases,
    *,
    time: Annotated[str, _TIME],
    every: Annotated[str, flags.option("PERIOD", "week, month or quarter.")] = "month",
    target: Annotated[
        str | None, flags.option("COL", "The column with the outcomes. It may be partly blank.")
    ] = None,
    reference: Annotated[
        Path | None, flags.option("FILE", "Cases that show what to expect, in place of the model.")
    ] = None,
    group: flags.Group = None,
    report: _Report,
    compute: flags.Jobs,
    reading: flags.Reading,
) -> None:
    """Watch a policy in use, and decide whether to carry on, look into it, or refit."""
    file = UseFile(cases, time, target, group, reading)
    with progress_bars():
        result = workflows.monitor_file(model_file, file, every, report, compute, reference)
    with beside(report.path):
        if report.as_json:
            print_json(result)
        else:
            print(*decision_lines(result), "", *period_lines(result), sep="\n")
        if report.path is not None:
            print(f"Saved the report to {report.path}", file=sys.stderr if report.as_json else None)


def refit(
    model_file: flags.Model,
    cases: _Cases,
    *,
    target: flags.Target,
    output: flags.ModelOutput,
    time: Annotated[str | None, _TIME] = None,
    since: Annotated[
        datetime | None,
        flags.option(
            "DATE", "Use the cases from this day on, as 2024-03-31.", formats=["%Y-%m-%d"]
        ),
    ] = None,
    group: flags.Group = None,
    report: Annotated[ReportOptions, FlagGroup(flags.report_options, "compare")],
    compute: flags.Jobs,
    reading: flags.Reading,
) -> None:
    """Fit a new model with the prices, goal and terms of a saved one.

    Cases with a blank outcome are left out.
    """
    if (time is None) != (since is None):
        raise InputError("--time and --since go together. Give both, or neither.")
    file = UseFile(cases, time, target, group, reading)
    with progress_bars():
        result = workflows.refit_model(model_file, file, since, output, report, compute)
    summary.show(result, report, output)
