"""From a laboratory's export, with a row per result, to a table with a row per case."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Floats, Ints
from workup._utils.checks import one_of
from workup._utils.limits import MAX_CELLS, MAX_COLUMNS, at_most
from workup.data.arguments import Frame
from workup.data.column import cell_text
from workup.data.frames import CaseTable, as_table, carrying, is_frame
from workup.data.names import Names, near_twins
from workup.data.reading import ColumnReading, distinct_units
from workup.data.values import is_gap, tidy
from workup.errors import InputError, listed, notify
from workup.tables.times import Times, read_times

_TOGETHER = 0.9  # of the draws of either test


class _Coded(NamedTuple):
    """A column as each cell's position among its distinct texts, in order of appearance."""

    codes: Ints
    texts: list[str]

    @classmethod
    def of(cls, cells: pd.Series) -> "_Coded":
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        texts = [("" if pd.isna(cell) else tidy(cell_text(cell))) for cell in distinct.tolist()]
        merged, kept = pd.factorize(np.array(texts, object))
        return cls(merged[codes], kept.tolist())

    def where(self, holds: Callable[[str], bool]) -> Bools:
        return np.fromiter(map(holds, self.texts), bool, len(self.texts))[self.codes]


@dataclass(frozen=True)
class Pivoted:
    cases: pd.DataFrame
    tests: list[str]  # its last columns
    test: Ints  # for each result in time, its position in `tests`
    draw: Ints  # and a number that it shares with those of the same case and time

    def panels(self) -> list[list[str]]:
        """Every test, among those with which it is nearly always drawn."""
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.sparse import csr_array

        if len(self.tests) < 2:
            return [self.tests]
        drawn = (csr_array((np.ones(len(self.test)), (self.draw, self.test))) > 0).astype(float)
        both = (drawn.T @ drawn).toarray()
        apart = 1 - both / np.maximum.outer(both.diagonal(), both.diagonal())
        tree = linkage(apart[np.triu_indices(len(apart), 1)], "complete")
        groups = fcluster(tree, 1 - _TOGETHER + 1e-9, "distance")
        return [[self.tests[t] for t in np.flatnonzero(groups == g)] for g in pd.unique(groups)]


def pivot(
    results: Frame,
    *,
    id: str,
    test: str,
    value: str,
    time: str | None = None,
    before: str | float | date | timedelta | None = None,
    take: Literal["first", "last"] = "first",
    unit: str | None = None,
    join: Frame | None = None,
) -> pd.DataFrame:
    """Turn a frame with a row per result into one with a row per case and a column per test.

    Parameters
    ----------
    results : pandas or Polars frame
    id, test, value : column names
        The case, the name of the test, and its result, which stays as it is.
    time : column name, optional
        Dates with times, elapsed ``h:mm``, or numbers. Without it, the rows are in order of time.
    before : a time, or a column of `join`, optional
        Only results strictly before it count.
    take : {"first", "last"}
        Which of a case's results of one test to keep.
    unit : column name, optional
        A test in two units is then an error, and the frame carries each unit into `fit`.
    join : frame, optional
        A row per case, with the column `id`. Its cases and columns are those of the new frame.

    Examples
    --------
    >>> long = pd.DataFrame({"who": ["a", "a", "b"], "test": ["K", "Na", "K"], "n": [4, 140, 5]})
    >>> pivot(long, id="who", test="test", value="n")
      who  K     Na
    0   a  4  140.0
    1   b  5    NaN
    """
    return pivoted(results, id, test, value, time, before, take, unit, join).cases


def pivoted(
    results: Any,
    id: str,
    test: str,
    value: str,
    time: str | None,
    before: Any,
    take: str,
    unit: str | None,
    join: Any,
) -> Pivoted:
    """Do the work of `pivot`."""
    one_of(take, ("first", "last"), "choice for take:")
    if not is_frame(results) or not (join is None or is_frame(join)):
        raise InputError("pivot takes frames. For files, there is the command `workup pivot`.")
    if before is not None and time is None:
        raise InputError("before (--before) needs the column of times (--time).")
    long, joined = as_table(results), None if join is None else as_table(join)
    ids, values = _column(long, id, "id"), _column(long, value, "value")
    tests, (cases, case) = _Coded.of(_column(long, test, "test")), _cases(ids, joined, id)
    times = (
        Times(np.zeros(len(long)), None, np.zeros(len(long)))
        if time is None
        else _times(long, time, "time")
    )
    limits = _limits(before, joined, times, len(cases))

    kept = np.ones(len(long), bool)
    for wanted, fault in (
        (case >= 0, "belong to no case" + (" of the joined table" if joined else "")),
        (tests.where(bool) & ~_Coded.of(values).where(is_gap), "name no test or have no value"),
        (~np.isnan(times.values), "have no time"),
    ):
        if n_lost := np.count_nonzero(kept & ~wanted):
            notify(f"Left out {n_lost:,} results that {fault}.")
        kept &= wanted
    rows = np.flatnonzero(kept & (times.latest < np.append(limits, np.nan)[case]))
    if not len(rows):
        raise InputError(
            "No result is left. Check the ids and the times, and how they are written."
        )

    column, used = pd.factorize(tests.codes[rows])
    names = [tests.texts[code] for code in used]
    _check_tests(names, cases)
    readings = {} if unit is None else _units(names, column, _column(long, unit, "unit").iloc[rows])
    order = np.argsort(times.values[rows], kind="stable")
    cell = (case[rows] * len(names) + column)[order]
    chosen = ~pd.Index(cell).duplicated(take)
    if n_repeats := len(rows) - chosen.sum():
        notify(f"Kept each case's {take} result of each test, and dropped {n_repeats:,} repeats.")
    source = np.full(len(cases) * len(names), -1)
    source[cell[chosen]] = rows[order[chosen]]
    wide = {
        name: values.array.take(positions, allow_fill=True)
        for name, positions in zip(names, source.reshape(len(cases), -1).T, strict=True)
    }
    frame = pd.concat([cases, pd.DataFrame(wide)], axis=1)
    moment = pd.factorize(times.values[rows])[0]
    draw = pd.factorize(moment * len(cases) + case[rows])[0]
    readings |= joined.readings if joined else {}
    return Pivoted(carrying(frame, readings) if readings else frame, names, column, draw)


def _column(table: CaseTable, name: str, role: str) -> pd.Series:
    return table.column(Names(table.names).require(name, f"column for {role} (--{role}):"))


def _cases(ids: pd.Series, joined: CaseTable | None, name: str) -> tuple[pd.DataFrame, Ints]:
    """A row per case, and each result's row there, or -1."""
    coded = _Coded.of(ids)
    if joined is None:
        firsts = ~pd.Index(coded.codes).duplicated() & coded.where(bool)
        cases, own = ids[firsts].to_frame(), [text for text in coded.texts if text]
    else:
        keys = _Coded.of(_column(joined, name, "id"))
        cases, own = joined.frame, [keys.texts[code] for code in keys.codes]
        if len(twice := pd.Index(own)[pd.Index(own).duplicated()]) or "" in own:
            fault = "a row with no id" if "" in own else f"several rows for {twice[0]!r}"
            raise InputError(f"The joined table has {fault}. It needs one row for each case.")
    found = pd.Index(own).get_indexer(coded.texts)
    lost = {coded.texts[code].lstrip("0"): coded.texts[code] for code in np.flatnonzero(found < 0)}
    if twin := next((text for text in own if lost.get(text.lstrip("0"))), None):
        notify(
            f"The ids {lost[twin.lstrip('0')]!r} and {twin!r} differ by leading zeros, so they do "
            "not match. A spreadsheet drops those from a number: store ids as text."
        )
    return cases.reset_index(drop=True), found[coded.codes]


def _times(table: CaseTable, name: str, role: str) -> Times:
    coded = _Coded.of(_column(table, name, role))
    values, kind, latest = read_times(coded.texts, f"Column {name!r}")
    return Times(values[coded.codes], kind, latest[coded.codes])


def _limits(before: Any, joined: CaseTable | None, times: Times, n_cases: int) -> Floats:
    """(cases,): the time that each one's results must be before."""
    if before is None:
        return np.full(n_cases, np.inf)
    if joined is not None and Names(joined.names).find(str(before)) is not None:
        limits, kind, _ = _times(joined, str(before), "before")
        if n_open := np.isnan(limits).sum():
            notify(
                f"{n_open:,} cases have no time in column {before!r}, so none of their results "
                "can be shown to come before it. They get none; fill it in to keep them."
            )
    else:
        where = "before (--before) is no column of the joined table"
        limits, kind, _ = read_times([cell_text(before)], where)
    if None not in (kind, times.kind) and kind != times.kind:
        raise InputError(
            f"The results have {times.kind}, but {before!r} gives {kind}. Use one kind."
        )
    return np.broadcast_to(limits, n_cases)


def _check_tests(names: list[str], cases: pd.DataFrame) -> None:
    remedy = "Check that the column of tests holds their names, or export fewer tests."
    at_most(MAX_COLUMNS, len(names), "columns", remedy)
    at_most(MAX_CELLS, len(names) * len(cases), "cells", remedy)
    if clashes := [name for name in names if name in cases.columns]:
        raise InputError(f"The test {listed(clashes)} is named like a column. Rename the column.")
    for alike in near_twins(names):
        notify(f"The tests {listed(alike)} each get a column. If they are one, respell it.")


def _units(names: list[str], column: Ints, cells: pd.Series) -> dict[str, ColumnReading]:
    units, readings = _Coded.of(cells), {}
    pairs = pd.DataFrame({"test": column, "unit": units.codes}).drop_duplicates()
    for position, codes in pairs.groupby("test")["unit"]:
        found = distinct_units(text for code in codes if not is_gap(text := units.texts[code]))
        if len(found) > 1:
            raise InputError(
                f"The test {names[position]!r} is in the units {listed(found)}. Convert its "
                "results to one, or give each unit's test its own name."
            )
        readings[names[position]] = ColumnReading(unit=found[0] if found else None)
    return readings
