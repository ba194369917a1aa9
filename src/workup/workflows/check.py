"""How a table of cases was read, and a price list and a dictionary to fill in for it."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from workup.data.column import Column
from workup.data.dictionary import template
from workup.data.frames import CaseTable, as_table
from workup.data.oddities import point_out_long_form
from workup.data.schema import Schema
from workup.errors import InputError, listed, notify
from workup.evaluation.giveaways import giveaways
from workup.evaluation.serialising import plain
from workup.problem.patients import patients_of
from workup.problem.task import Cases
from workup.tables.cases import InspectedTable, inspect_table
from workup.tables.options import TableOptions
from workup.tables.prices import price_template
from workup.tables.writing import write_csv
from workup.workflows.cases import stated_groups
from workup.workflows.outputs import check_templates


def check_table(
    path: Path,
    target: str | None,
    options: TableOptions,
    menu_template: Path | None = None,
    dictionary_template: Path | None = None,
    group: str | None = None,
) -> tuple[dict[str, Any], pd.DataFrame]:
    """What `workup check --json` prints, and the table itself."""
    check_templates([menu_template, dictionary_template], [path, *options.paths])
    inspected = inspect_table(path, target, options)
    frame = inspected.frame
    table = as_table(frame.drop(columns=[] if target is None else target))
    truth = np.zeros(len(frame), int) if target is None else pd.factorize(frame[target])[0]
    patients = _patients(table, stated_groups(path, group, table.frame))
    numbers = None if patients is False else pd.factorize(patients)[0]
    schema = Schema.learn(table, set(table.names), numbers)
    point_out_long_form(table.frame, truth)
    source = None if patients is False else str(patients.name)
    identifiers = [*schema.identifiers(table, truth, numbers), source]
    summary = _summary(inspected, target, schema.columns, identifiers)
    summary["patient_column"] = source
    results = [
        c for c in schema.columns if c.reading.kind != "ignore" and c.name not in identifiers
    ]
    values = replace(schema, columns=tuple(results)).encode_own(table)
    cautions = list(giveaways([c.name for c in results], Cases(values, truth, numbers)))
    summary["warnings"] = plain(cautions)
    for caution in cautions:
        notify(caution.message)
    if len(classes := summary["classes"]) == 1:
        notify(f"Every case has the label {listed(classes)}; a policy needs two classes.")
    if menu_template is not None:
        tests = [
            name
            for name, column in summary["columns"].items()
            if not column["ignored"] and name != source
        ]
        write_csv([price_template({"test": name} for name in tests)], menu_template)
    if dictionary_template is not None:
        write_csv([template(schema.columns)], dictionary_template)
    return summary, frame


def _patients(table: CaseTable, groups: Any) -> pd.Series | Literal[False]:
    """Where a fit would stop and ask, this only says so."""
    try:
        return patients_of(table, groups)
    except InputError as question:
        notify(str(question))
        return False


def _summary(
    inspected: InspectedTable,
    target: str | None,
    columns: Iterable[Column],
    identifiers: list[str | None],
) -> dict[str, Any]:
    frame, marks = inspected.frame, inspected.marks
    counts = {} if target is None else frame[target].value_counts().sort_index()
    decimal = "mixed" if marks.point and marks.comma else marks.clear
    return {
        "rows": len(frame),
        "classes": {str(label): int(count) for label, count in counts.items()},
        "columns": {
            column.name: {
                "kind": "number" if column.categories is None else "category",
                "missing": column.n_missing,
                "label": column.reading.label,
                "unit": column.reading.unit,
                "levels": column.categories,
                "rare_levels": [w for w in column.categories or () if w not in column.offered],
                "ordered": column.reading.kind == "ordered",
                "missing_codes": column.reading.missing,
                "blank": "result" if column.reading.blank_is_result else "unknown",
                "ignored": column.reading.kind == "ignore",
                "identifier": column.name in identifiers,
            }
            for column in columns
        },
        "file": asdict(inspected.form) | {"decimal": decimal},
    }
