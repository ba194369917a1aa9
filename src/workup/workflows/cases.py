"""Read a table of past cases, and find in it the columns that options name."""

from collections.abc import Iterable
from pathlib import Path

from workup.data.frames import LabelledTable
from workup.data.names import Names
from workup.errors import InputError, about
from workup.policy.fitted import FittedPolicy
from workup.problem.labels import Labels
from workup.tables.cases import inspect_table
from workup.workflows.options import CasesFile


def read_cases(file: CasesFile, model: FittedPolicy | None = None) -> LabelledTable:
    """`X` has every column but the target. Those of a `model` are read as in its training."""
    trained = None if model is None else model.goal.task.schema.parsers
    X = inspect_table(file.path, file.target, file.reading, trained).frame
    y = X.pop(file.target)
    if file.group is None:
        return LabelledTable(X, y)
    groups = X[spelled(file.path, "--group", [file.group], X.columns)[0]]
    if n_gaps := groups.isna().sum():
        raise InputError(
            f"{file.path}: column {file.group!r} is empty for {n_gaps} of the cases. "
            "Give each a patient."
        )
    return LabelledTable(X, y, groups)


def for_fitting(path: Path, table: LabelledTable, drop: Iterable[str] = ()) -> LabelledTable:
    """Without the column of patients and those to `drop`, and with labels that can be learned."""
    with about(path):
        Labels.learn(table.y)
    unwanted = spelled(path, "--drop", drop, table.X.columns)
    patients = [] if table.groups is None else [table.groups.name]
    return LabelledTable(table.X.drop(columns=patients + unwanted), table.y, table.groups)


def spelled(path: Path, flag: str, names: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The columns that a flag names, as the file at `path` spells them."""
    columns = list(columns)
    known = Names(columns)
    with about(path):
        return list({columns[known.require(name, f"column for {flag}:")]: None for name in names})
