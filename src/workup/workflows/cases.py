"""Read a table of past cases, and find in it the columns that options name."""

from collections.abc import Iterable
from pathlib import Path

from workup.data.frames import LabelledTable
from workup.data.names import Names
from workup.errors import InputError, about
from workup.problem.labels import Labels
from workup.tables.cases import read_table
from workup.workflows.options import CasesFile


def read_cases(file: CasesFile) -> LabelledTable:
    """`X` has every column but the target."""
    X = read_table(file.path, target=file.target, **vars(file.reading))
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
