"""What `fit`, `refit`, `validate` and `export` print: a summary that fits on one screen."""

import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from textwrap import fill
from typing import Any, TextIO

from workup.cli.console import beside, print_json
from workup.report.policy.text import decision_lines, figure_lines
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
            lines = [*decision_lines(result), "", *figure_lines(result, bool(report.by))]
            if not result["healthy_is_known"]:
                lines.append("To count missed ill patients, name the healthy class with --healthy.")
            print_wrapped(lines)
        rule = result["decision"].get("model_file")
        saved = {"model": model_file, "simpler rule": rule, "report": report.path, "SQL": sql}
        print_saved(saved, sys.stderr if report.as_json else None)


def print_wrapped(lines: Iterable[str]) -> None:
    """A terminal gets whole words. A table's rows, which are indented, stay as they are."""
    width = shutil.get_terminal_size().columns
    for line in lines:
        wraps = sys.stdout.isatty() and not line.startswith(" ")
        print(fill(line, width, break_on_hyphens=False) if wraps else line)


def print_saved(files: Mapping[str, Path | None], stream: TextIO | None = None) -> None:
    saved = [f"the {what} to {path}" for what, path in files.items() if path is not None]
    if saved:
        print("Saved", ", ".join(saved), file=stream)
