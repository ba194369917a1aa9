"""What `fit`, `validate` and `demo` print of their figures."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workup.cli.console import beside, print_json
from workup.report.policy.text import decision_lines, figure_lines, outcome_lines
from workup.workflows.options import ReportOptions


def show(
    result: Mapping[str, Any],
    report: ReportOptions,
    model_file: Path | None = None,
    sql: Path | None = None,
) -> None:
    with beside(model_file, report.path, sql):
        if report.as_json:
            print_json(result)
        else:
            outcomes = ["", *lines] if (lines := outcome_lines(result)) else []
            print(
                *decision_lines(result),
                *outcomes,
                "",
                *figure_lines(result, bool(report.by)),
                "",
                sep="\n",
            )
        rule = result["decision"].get("model_file")
        saved = {"model": model_file, "simpler rule": rule, "report": report.path, "SQL": sql}
        for what, path in saved.items():
            if path is not None:
                print(f"Saved the {what} to {path}", file=sys.stderr if report.as_json else None)
