"""Who the cases are, and how the policy does for subgroups of them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Floats, Ints
from workup._utils.limits import MAX_SUBGROUPS, MIN_PATIENTS_SHOWN
from workup.data.column import Column
from workup.data.names import Names
from workup.data.reading import BLANK, UNKNOWN
from workup.errors import InputError
from workup.evaluation.findings import SubgroupFigures
from workup.evaluation.runs import Evaluation
from workup.problem.task import Cases, Task

USUAL_SUBGROUPS = ("sex", "gender", "age")
_MAX_NUMBERED_SUBGROUPS = 8
_CATEGORIES_SHOWN = 5


def subgroups_of(table: pd.DataFrame, by: str | Iterable[str] | None) -> dict[str, pd.Categorical]:
    """Each case's subgroup by each column. A column of many numbers is cut into thirds."""
    columns = [str(name) for name in table.columns]
    names = Names(columns)
    if by is None:
        found = [position for name in USUAL_SUBGROUPS if (position := names.find(name)) is not None]
    else:
        asked = [by] if isinstance(by, str) else list(by)
        found = [names.require(name, "column for subgroups:") for name in asked]
    subgroups = {}
    for position in found:
        levels = _levels(table.iloc[:, position])
        if len(levels.categories) <= MAX_SUBGROUPS:
            subgroups[columns[position]] = levels
        elif by is not None:
            raise InputError(
                f"Column {columns[position]!r} would make {len(levels.categories)} subgroups, "
                f"and the limit is {MAX_SUBGROUPS}. Merge some, or choose another column."
            )
    return subgroups


def _levels(cells: pd.Series) -> pd.Categorical:
    cells = cells.mask(cells.isin([UNKNOWN]))
    if cells.dtype == object and pd.api.types.infer_dtype(cells[cells != BLANK]) == "floating":
        cells = pd.to_numeric(cells, errors="coerce")  # numbers, among which a blank is a result
    if not pd.api.types.is_any_real_numeric_dtype(cells.dtype):
        levels = pd.Categorical(cells.astype(object).map(str, na_action="ignore"))
    elif cells.nunique() <= _MAX_NUMBERED_SUBGROUPS:
        levels = pd.Categorical(cells).rename_categories("{:.15g}".format)
    else:
        cuts = np.unique(cells.quantile([1 / 3, 2 / 3], interpolation="lower"))
        marks = [f"{cut:.10g}" for cut in cuts]
        between = [f"over {marks[0]}, up to {marks[1]}"] if len(marks) > 1 else []
        words = [f"up to {marks[0]}", *between, f"over {marks[-1]}"]
        levels = pd.Categorical(pd.cut(cells.astype(float), [-np.inf, *cuts, np.inf], labels=words))
    return levels.remove_unused_categories()


def subgroup_figures(
    evaluation: Evaluation,
    subgroups: Mapping[str, pd.Categorical],
    healthy: int | None,
    n_classes: int,
) -> list[SubgroupFigures]:
    rows = []
    for column, levels in subgroups.items():
        codes = levels.codes[evaluation.run.rows]
        for code in sorted(set(codes.tolist()), key=lambda code: (code < 0, code)):
            members = np.flatnonzero(codes == code)
            sample, policy = evaluation.sample.take(members), evaluation.run.policy.take(members)
            if not _may_be_shown(sample.patients):
                continue
            right = policy.diagnosis == sample.truth
            found = right & ~policy.referred
            by_class = [sample.share_among(found, sample.truth == k) for k in range(n_classes)]
            ill = None if healthy is None else sample.share_among(found, sample.truth != healthy)
            rows.append(
                SubgroupFigures(
                    column=column,
                    level="not recorded" if code < 0 else levels.categories[code],
                    cases=sample.count(),
                    accuracy=sample.share(right),
                    sensitivity=ill,
                    specificity=None if healthy is None else by_class[healthy],
                    by_class=by_class,
                    mean_cost=sample.average(policy.cost),
                    referred=sample.share(policy.referred),
                )
            )
    return rows


def cohort(task: Task, cases: Cases) -> dict[str, Any]:
    """Each column among all cases, then within each class. Nothing here is weighted."""
    parts = [np.ones(len(cases), dtype=bool), *(cases.truth == k for k in range(len(task.labels)))]
    return {
        "cases": [part.sum() for part in parts],
        "columns": [
            {
                "column": column.name,
                "gaps": np.isnan(values).mean(),
                "rows": _describe(column, values, cases.patients, parts),
            }
            for column, values in zip(task.schema.columns, cases.values.T, strict=True)
            if column.name in task.priced and column.categories != ()
        ],
    }


def _may_be_shown(patients: Ints) -> bool:
    return len(np.unique(patients)) >= MIN_PATIENTS_SHOWN


def _describe(
    column: Column, values: Floats, patients: Ints, members: list[Bools]
) -> list[dict[str, Any]]:
    """One row of quartiles for a number, or a row of shares for each common category."""
    measured = np.isfinite(values) & (values != column.blank)
    parts = [values[part & measured] for part in members]
    enough = [_may_be_shown(patients[part & measured]) for part in members]
    if column.categories is None:
        quartiles = [
            np.quantile(part, [0.25, 0.5, 0.75]) if shown else None
            for part, shown in zip(parts, enough, strict=True)
        ]
        return [{"category": None, "quartiles": quartiles}]
    counts = np.bincount(parts[0].astype(np.intp), minlength=len(column.categories))
    common = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else _CATEGORIES_SHOWN]
    return [
        {
            "category": column.categories[code],
            "shares": [
                np.mean(part == code) if shown else None
                for part, shown in zip(parts, enough, strict=True)
            ],
        }
        for code in common
        if _may_be_shown(patients[values == code])
    ]
