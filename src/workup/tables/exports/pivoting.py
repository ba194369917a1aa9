"""The table of cases that an export's results make."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Literal

import numpy as np
import pandas as pd

from workup._utils.atomic import FilePath
from workup._utils.checks import one_of
from workup._utils.limits import MAX_CELLS, MAX_COLUMNS, at_most
from workup.data.arguments import DictionaryLike, Frame
from workup.data.cells import LONG_NUMBER, PADDED
from workup.data.frames import carrying, is_frame
from workup.data.names import Names, near_twins
from workup.data.reading import ColumnReading
from workup.errors import InputError, counted, listed, notify, repeated
from workup.tables.exports.opening import open_export
from workup.tables.exports.questions import ask_about_other_columns, ask_about_words
from workup.tables.exports.results import Results, results_of, rewritten
from workup.tables.exports.units import one_unit_each
from workup.tables.options import PivotOptions, TableOptions, several


@dataclass(frozen=True)
class Pivoted:
    cases: pd.DataFrame
    readings: dict[str, ColumnReading]  # of all its columns
    columns: dict[str, list[str]]  # of each test: its first result, and then its repeats
    results: Results

    @property
    def tests(self) -> list[str]:
        """The last columns of `cases`."""
        return [name for names in self.columns.values() for name in names]

    @property
    def keys(self) -> list[str]:
        """The columns with the id, and with the time that results had to be before."""
        options, names = self.results.options, list(map(str, self.results.cases.columns))
        found = Names(names).match([str(key) for key in (options.id, *options.before)])
        return [names[position] for position in found.values()]


def pivot(
    results: Frame | FilePath | Sequence[FilePath],
    *,
    id: str | None = None,
    test: str | Sequence[str] | None = None,
    value: str | None = None,
    time: str | Sequence[str] | None = None,
    before: str | float | date | timedelta | Sequence[str] | None = None,
    take: Literal["first", "last"] = "first",
    unit: str | None = None,
    join: Frame | FilePath | None = None,
    where: Mapping[str, str | float | Iterable[str | float]] | None = None,
    comparator: str | None = None,
    repeats: int = 1,
    ignore: str | Iterable[str] = (),
    same_units: Mapping[str, str | Iterable[str]] | None = None,
    missing: Iterable[str | float] = (),
    dictionary: DictionaryLike | None = None,
) -> pd.DataFrame:
    """Turn an export with a row per result into a frame with a row per case and a column per test.

    Parameters
    ----------
    results : frame, path or paths
        A pandas or Polars frame, a table's file, or files or a folder of FHIR R4 Observations.
    id, test, value : column names
        The columns with the case, the name of the test, and its result. Several columns may name
        the test, such as analyte and specimen. FHIR needs none of these, but `id` may be "patient"
        or "encounter".
    time : column name, optional
        When each result was taken: a date with a time, an elapsed ``h:mm``, or a number. Without
        it, the rows are taken to be in order of time. If the date and the time of day are in two
        columns, give a list of both, and do the same for `before`.
    before : a time, or a column of `join`, optional
        Keep only the results from strictly before this time, such as the time of diagnosis.
    take : {"first", "last"}
        Which of a case's results of one test to keep.
    unit : column name, optional
        The column of units. A test with two units is then an error, and `fit` learns each unit.
    join : frame or path, optional
        A table with a row per case and the same id column, such as the diagnoses. The new frame
        has this table's cases and columns.
    where : mapping, optional
        Keep only the rows with one of these values, as in ``{"status": ["final", "corrected"]}``.
    comparator : column name, optional
        A column of ``<`` and ``>``, which are put in front of the results.
    repeats : int
        Keep this many of each test's first results, as "troponin" and "troponin #2".
    ignore : column names
        Columns that make no difference, although they look like a status, a unit or a time.
    same_units : mapping, optional
        Other spellings of a unit, as in ``{"ng/mL": "ug/L"}``.
    missing, dictionary : optional
        As for `read_table`. They may name a column of either table, or a test.

    Returns
    -------
    pandas.DataFrame
        A row per case, with its id, any columns of `join`, and a column per test.

    Raises
    ------
    InputError
        If a column that was not named would change the answer. It says what to pass.

    Examples
    --------
    >>> long = pd.DataFrame({"who": ["a", "a", "b"], "test": ["K", "Na", "K"], "n": [4, 140, 5]})
    >>> pivot(long, id="who", test="test", value="n")
      who  K     Na
    0   a  4  140.0
    1   b  5    NaN
    """
    for name, given in {"where": where, "same_units": same_units}.items():
        if not isinstance({} if given is None else given, Mapping):
            raise InputError(f"{name} must be a mapping, not {given!r}.")
    tests, times, limits = (
        several(() if given is None else given) for given in (test, time, before)
    )
    options = PivotOptions(
        *(id, tests, value, times, limits, take, unit, comparator),
        where={name: several(wanted) for name, wanted in (where or {}).items()},
        repeats=repeats,
        ignore=several(ignore),
        same_units=[(a, b) for a, others in (same_units or {}).items() for b in several(others)],
    )
    done = pivoted(results, join, options, TableOptions(missing=missing, dictionary=dictionary))
    from_files = [] if is_frame(results) else done.tests
    if join is not None and not is_frame(join):
        from_files += [name for name in done.results.cases if name not in done.keys]
    for name in from_files:
        done.cases[name] = _typed(done.cases[name], done.readings[name])
    return carrying(done.cases, done.readings)


def pivoted(export: Any, join: Any, options: PivotOptions, reading: TableOptions) -> Pivoted:
    """Do the work of `pivot`. What comes from a file stays text."""
    _check(options)
    table, joined, tests, readings, options = open_export(export, join, options, reading)
    results = results_of(table, joined, tests, readings, options)
    _check_tests(results.tests.texts, results.cases)
    ask_about_other_columns(results, joined)
    ask_about_words(results)
    if options.unit is not None:
        written = results.column(options.unit).by(results.tests)
        for test, unit in one_unit_each(written, readings, options.same_units).items():
            readings[test] = replace(readings[test], unit=unit)
    _report_choice(results)
    columns, wide = _spread(results)
    carried = {str(name): (joined or table).reading(str(name)) for name in results.cases}
    for test, (first, *repeats) in columns.items():
        # A hospital's system would give a repeat the same result as the first, by the code.
        carried |= {first: readings[test]}
        carried |= dict.fromkeys(repeats, replace(readings[test], label=None, code=None))
    return Pivoted(pd.concat([results.cases, wide], axis=1), carried, columns, results)


def _check(options: PivotOptions) -> None:
    one_of(options.take, ("first", "last"), "choice for take:")
    if not isinstance(options.repeats, int | np.integer) or options.repeats < 1:
        raise InputError(f"repeats must be a whole number of 1 or more, not {options.repeats!r}.")
    if options.repeats > 1 and options.take == "last":
        raise InputError("repeats (--repeats) keeps the first results, so leave out take (--take).")


def _check_tests(names: list[str], cases: pd.DataFrame) -> None:
    remedy = "Check that the column of tests holds their names, or export fewer tests."
    at_most(MAX_COLUMNS, len(names), "columns", remedy)
    at_most(MAX_CELLS, len(names) * len(cases), "cells", remedy)
    if clashes := repeated([*map(str, cases.columns), *names]):
        raise InputError(f"The test {listed(clashes)} is named like a column. Rename the column.")


def _report_choice(results: Results) -> None:
    options, choice = results.options, results.choice
    for alike in near_twins(results.tests.texts):
        notify(
            f"The tests {listed(alike)} have nearly the same name, but each gets its own column. "
            "If they are the same test, spell them the same way."
        )
    if n_dropped := len(results.rows) - len(choice.rows):
        which = "result" if options.repeats == 1 else f"{options.repeats} results"
        notify(
            f"Some cases had a test more than once. Kept each case's {options.take} {which} of "
            f"each test, and left out the other {n_dropped:,}."
        )
    if len(choice.disputes):
        kept, other = choice.disputes[0]
        notify(
            f"Found {counted(len(choice.disputes), 'disagreement')} between results of the same "
            f"test, case and time. For example, {results.describe(kept)} was kept in place of "
            f"{results.values.at(other)!r}, because its row comes {options.take} in the export. "
            "Check whether one of the two was a correction or another specimen."
        )


def _spread(results: Results) -> tuple[dict[str, list[str]], pd.DataFrame]:
    """Each test's columns, and their cells. A repeat that no case has gets no column."""
    rows, repeat, _ = results.choice
    test, depths = results.tests.codes[rows], np.zeros(len(results.tests.texts), int)
    np.maximum.at(depths, test, repeat + 1)
    columns = {
        name: [name, *(f"{name} #{number + 1}" for number in range(1, depth))]
        for name, depth in zip(results.tests.texts, depths, strict=True)
    }
    names = [name for each in columns.values() for name in each]
    _check_tests(names, results.cases)
    table = results.table
    cells = table.column(table.names.index(str(results.options.value))).iloc[results.rows[rows]]
    values = rewritten(cells, results.values.take(rows)).array
    source = np.full((len(names), len(results.cases)), -1, np.int32)
    source[(np.cumsum(depths) - depths)[test] + repeat, results.case[rows]] = np.arange(len(rows))
    wide = {name: values.take(at, allow_fill=True) for name, at in zip(names, source, strict=True)}
    return columns, pd.DataFrame(wide)


def _typed(cells: pd.Series, reading: ColumnReading) -> pd.Series:
    """Numbers, if that loses nothing. Otherwise text, which a fit reads as it would a file."""
    cells = cells.astype(object).replace("", np.nan)
    numbers, texts = pd.to_numeric(cells, errors="coerce"), cells.dropna().unique()
    are_codes = any(PADDED.match(text) or LONG_NUMBER.fullmatch(text) for text in texts)
    return cells if reading.holds_words or are_codes or numbers.count() < cells.count() else numbers
