"""Read a table of past cases, and find in it the columns that options name."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import pandas as pd

from workup.data.frames import LabelledTable, as_table
from workup.data.names import Names
from workup.errors import about
from workup.policy.fitted import FittedPolicy
from workup.problem.labels import Labels
from workup.problem.patients import patients_of
from workup.tables.cases import inspect_table
from workup.workflows.options import NO_GROUP, CasesFile


def read_cases(file: CasesFile, model: FittedPolicy | None = None) -> LabelledTable:
    """`X` has every column but the target. Those of a `model` are read as in its training."""
    trained = None if model is None else model.goal.task.schema.parsers
    X = inspect_table(file.path, file.target, file.reading, trained).frame
    y = X.pop(file.target)
    groups = stated_groups(file.path, file.group, X)
    with about(file.path):
        if model is None:
            return LabelledTable(X, y, patients_of(as_table(X), groups))
        return LabelledTable(X, y, model.goal.task.patients(X, groups))


def stated_groups(path: Path, group: str | None, X: pd.DataFrame) -> str | Literal[False] | None:
    """`--group` as the `groups` of a fit."""
    if group is None:
        return None
    if group.casefold() == NO_GROUP and group not in X.columns:
        return False
    return spelled(path, "--group", [group], X.columns)[0]


def for_fitting(path: Path, table: LabelledTable, drop: Iterable[str] = ()) -> LabelledTable:
    """Without the column of patients and those to `drop`, and with labels that can be learned."""
    with about(path):
        Labels.learn(table.y)
    unwanted = spelled(path, "--drop", drop, table.X.columns)
    patients = [] if table.groups is False else [table.groups.name]
    return LabelledTable(table.X.drop(columns=patients + unwanted), table.y, table.groups)


def spelled(path: Path, flag: str, names: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The columns that a flag names, as the file at `path` spells them."""
    columns = list(columns)
    known = Names(columns)
    with about(path):
        return list({columns[known.require(name, f"column for {flag}:")]: None for name in names})
