"""How a table of cases was read, and a price list to fill in for it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from workup._utils.atomic import is_stream
from workup.errors import InputError, listed, notify
from workup.tables.cases import Reading, inspect_table
from workup.tables.writing import write_csv
from workup.workflows.options import TableOptions
from workup.workflows.outputs import check_outputs, require_csv


def check_table(
    path: Path, target: str | None, options: TableOptions, menu_template: Path | None = None
) -> tuple[dict[str, Any], pd.DataFrame]:
    """What `workup check --json` prints, and the table itself."""
    reading = inspect_table(path, target=target, **vars(options))
    summary = _summary(reading, target)
    if len(classes := summary["classes"]) == 1:
        notify(f"Every case has the label {listed(classes)}; a policy needs two classes.")
    if menu_template is not None:
        require_csv(menu_template, "template")
        if menu_template.is_file() and not is_stream(menu_template):  # it may hold typed prices
            raise InputError(
                f"{menu_template} exists already. Remove it, or give the template another name."
            )
        check_outputs([menu_template], [path])
        blank = dict.fromkeys(["cost", "reveals", "group", "discounted_cost", "required", "after"])
        write_csv([pd.DataFrame({"test": list(summary["columns"])} | blank)], menu_template)
    return summary, reading.frame


def _summary(reading: Reading, target: str | None) -> dict[str, Any]:
    frame, marks = reading.frame, reading.marks
    counts = {} if target is None else frame[target].value_counts().sort_index()
    decimal = "mixed" if marks.point and marks.comma else marks.clear
    return {
        "rows": len(frame),
        "classes": {str(label): int(count) for label, count in counts.items()},
        "columns": {
            name: {
                "kind": "number" if column.dtype == float else "category",
                "missing": int(column.isna().sum()),
            }
            for name, column in frame.items()
            if name != target
        },
        "file": asdict(reading.form) | {"decimal": decimal},
    }
