"""Find the columns that flags name, and take a table of past cases apart."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from workup.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put the file's name on an error from code that only sees its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def spelled(path: Path, flag: str, names: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The columns that a flag names, as the file at `path` spells them."""
    from workup.data.names import Names

    columns = list(columns)
    known = Names(columns)
    with about(path):
        return list({columns[known.require(name, f"column for {flag}:")]: None for name in names})


def take_apart(
    path: Path, table: "pd.DataFrame", target: str, group: str | None, drop: Iterable[str] = ()
) -> "tuple[pd.DataFrame, pd.Series, pd.Series | None]":
    """The results, the labels and, with `group`, each case's patient."""
    from workup.problem.labels import Labels

    y, table = table[target], table.drop(columns=target)
    with about(path):
        Labels.learn(y)
    patient, groups = patients(path, table, group)
    return table.drop(columns=patient + spelled(path, "--drop", drop, table.columns)), y, groups


def patients(
    path: Path, table: "pd.DataFrame", group: str | None
) -> "tuple[list[str], pd.Series | None]":
    """The name of the `--group` column, in a list that is empty without one, and its cells."""
    patient = spelled(path, "--group", [] if group is None else [group], table.columns)
    groups = table[patient[0]] if patient else None
    if groups is not None and (n_gaps := groups.isna().sum()):
        raise InputError(
            f"{path}: column {group!r} is empty for {n_gaps} of the cases. Give each a patient."
        )
    return patient, groups
