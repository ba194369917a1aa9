"""The rows of an export that count: whose they are, of which test, and what they say."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Floats, Ints
from workup.data.frames import CaseTable
from workup.data.names import Names
from workup.data.reading import BLANK, UNKNOWN, ColumnReading
from workup.data.values import PLAIN_NUMBER, fold, is_missing
from workup.data.vocabulary import is_placeholder
from workup.errors import InputError, about, counted, listed, notify
from workup.tables.exports.choosing import Choice, choose
from workup.tables.exports.coded import Coded
from workup.tables.exports.terms import STATUS, are_statuses, is_correction, with_sign
from workup.tables.options import PivotOptions
from workup.tables.times import DATES, ZONED_DATES, Times, read_times

_TEXTS_JUDGED = 200  # a column is recognised by its first few different cells


@dataclass(frozen=True)
class Results:
    """From `rows` on, each field has an entry for each row that counts."""

    table: CaseTable
    options: PivotOptions
    readings: Mapping[str, ColumnReading]  # of each test
    cases: pd.DataFrame
    ids: list[str]  # of those cases
    rows: Ints  # in `table`
    case: Ints
    tests: Coded
    values: Coded
    times: Times | None

    def column(self, name: str) -> Coded:
        return column_of(self.table, name).take(self.rows)

    @cached_property
    def cell(self) -> Ints:
        return self.case.astype(np.int64) * len(self.tests.texts) + self.tests.codes

    @cached_property
    def samples(self) -> dict[str, list[str]]:
        """`sample_of` each column that may say something about the results."""
        passed_over = {*self.options.ignore, self.options.value}
        return {n: sample_of(self.table, n) for n in self.table.names if n not in passed_over}

    @cached_property
    def choice(self) -> Choice:
        corrected = np.zeros(len(self.rows), bool)
        for name, texts in self.samples.items():
            if texts and (STATUS.fullmatch(name) or are_statuses(texts)):
                corrected |= self.column(name).where(is_correction)
        take, repeats = self.options.take, self.options.repeats
        return choose(self.cell, self.values.codes, self.times, corrected, take, repeats)

    def describe(self, row: int) -> str:
        test, case = self.tests.at(row), self.ids[self.case[row]]
        return f"the result {self.values.at(row)!r} of {test!r} for {case!r}"


def column_of(table: CaseTable, name: str) -> Coded:
    return Coded.of(table.column(table.names.index(name))).read(table.reading(name))


def sample_of(table: CaseTable, name: str) -> list[str]:
    """A few of the column's texts. None of one that holds lists or the like."""
    try:
        cells = table.column(table.names.index(name)).drop_duplicates().head(_TEXTS_JUDGED)
        texts = Coded.of(cells).texts
    except TypeError:
        return []
    return [text for text in texts if not is_missing(text)]


def moments_in(table: CaseTable, names: Sequence[str]) -> Coded:
    """Each row's time as text. A second column has the time of day for the first one's date."""

    def join(day: str, clock: str) -> str:
        return (
            day
            if is_missing(day) or is_missing(clock)
            else f"{day.removesuffix(' 00:00:00')} {clock}"
        )

    return reduce(partial(Coded.beside, join=join), (column_of(table, name) for name in names))


def tests_in(table: CaseTable, names: Iterable[str]) -> Coded:
    """Each row's test. A second column, such as the specimen, is added in brackets."""

    def join(test: str, detail: str) -> str:
        return f"{test} ({detail})" if test and not is_missing(detail) else test

    return reduce(partial(Coded.beside, join=join), (column_of(table, name) for name in names))


def results_of(
    table: CaseTable,
    joined: CaseTable | None,
    tests: Coded,
    readings: Mapping[str, ColumnReading],
    options: PivotOptions,
) -> Results:
    """`options` names columns as the table spells them. `readings` has one for each test."""
    assert options.id is not None
    assert options.value is not None
    ids, values = column_of(table, options.id), column_of(table, options.value)
    cases, own, case = _cases(table, ids, joined, options.id)
    kept = np.ones(len(table), bool)

    def keep(wanted: Bools, fault: str, shown: Coded | None = None) -> None:
        if n_lost := int(np.count_nonzero(lost := kept & ~wanted)):
            examples = listed(filter(None, shown.take(lost).texts), 4) if shown else ""
            notify(f"Left out {counted(n_lost, 'row')} {fault}{examples and f' ({examples})'}.")
        kept[lost] = False

    for name, wanted in options.where.items():
        column = column_of(table, name)
        keep(_matching(column, name, wanted), f"with another value in column {name!r}", column)
    keep(case >= 0, "with no case" + (" in the joined table" if joined else ""), ids)
    keep(tests.where(bool), "with no test")
    values, is_result = _read_by_test(values, tests, readings)
    has_blanks = tests.where(lambda test: test and readings[test].blank_is_result)
    unknown = has_blanks & ~is_result & values.where(bool)
    keep(is_result | unknown, "with no result", values)
    times = None
    if options.time and kept.any():
        # A row that does not count may have any time.
        times = moments_in(table, options.time).take(kept).times(options.time[0])
        times = times.take(np.cumsum(kept) - 1)
        keep(~np.isnan(times.values), "with no time")
        if options.before and kept.any():
            keep(
                _is_before(options.before, joined, times, case),
                "at or after the time given by --before",
            )
    if unknown.any():
        cell = case.astype(np.int64) * len(tests.texts) + tests.codes
        kept &= ~(unknown & np.isin(cell, cell[kept & ~unknown]))
    if not len(rows := np.flatnonzero(kept)):
        raise InputError(
            "No result is left. Check which rows you asked for, and how the times are written."
        )
    values = values.take(rows)
    if options.comparator is not None:
        with about(f"Column {options.comparator!r}"):
            signs = column_of(table, options.comparator).take(rows)
            values = values.beside(
                signs, lambda v, sign: with_sign(v, "" if is_missing(sign) else sign)
            )
    parts = rows, case[rows], tests.take(rows), values, times and times.take(rows)
    return Results(table, options, readings, cases, own, *parts)


def _matching(column: Coded, name: str, wanted: Iterable[str]) -> Bools:
    reading = ColumnReading("category", levels=tuple(wanted), blank_is_result=True)
    levels = set(map(fold, reading.levels))
    found = column.where(lambda text: fold(reading.word(text) or BLANK) in levels)
    if not found.any():
        raise InputError(
            f"No row has {listed(reading.levels)} in column {name!r} (--where). "
            f"It holds {listed(column.texts)}."
        )
    return found


def _read_by_test(
    values: Coded, tests: Coded, readings: Mapping[str, ColumnReading]
) -> tuple[Coded, Bools]:
    """The values as each test's reading has them, and which of them are results."""
    codes, texts, is_result = np.empty_like(values.codes), list[str](), list[bool]()
    for test, rows in pd.Series(tests.codes).groupby(tests.codes).indices.items():
        reading = readings.get(tests.texts[test], ColumnReading())
        own = values.take(rows)
        codes[rows] = len(texts) + own.codes
        has_numbers = any(text[:1].isdigit() for text in own.texts)
        for text in own.texts:
            recoded = reading.recoded(text)
            counts = not reading.is_missing_code(text) and _is_result(recoded, reading, has_numbers)
            # Where an empty cell is a result, a missing one has to be spelled out.
            texts.append(UNKNOWN if text and reading.blank_is_result and not counts else recoded)
            is_result.append(counts)
    return Coded.merged(codes, texts), np.array(is_result, bool)[codes]


def _is_result(text: str, reading: ColumnReading, among_numbers: bool) -> bool:
    if PLAIN_NUMBER.fullmatch(text) or text in reading.levels or text in reading.recoded_as:
        return True
    if reading.kind == "number":
        return reading.amount(text) is not None or reading.means_zero(text)
    return not (is_missing(text) or is_placeholder(text, among_numbers))


def _cases(
    table: CaseTable, ids: Coded, joined: CaseTable | None, name: str
) -> tuple[pd.DataFrame, list[str], Ints]:
    """A row per case, their ids, and each result's row there, or -1."""
    if joined is None:
        firsts = ~pd.Index(ids.codes).duplicated() & ids.where(_is_id)
        cases, own = (
            table.column(table.names.index(name))[firsts].to_frame(),
            ids.take(firsts).texts,
        )
    else:
        position = Names(joined.names).require(name, "column for the id in the joined table:")
        keys = column_of(joined, joined.names[position])
        cases, own = _as_read(joined), [keys.texts[code] for code in keys.codes]
        if len(twice := pd.Index(own)[pd.Index(own).duplicated()]) or "" in own:
            fault = "a row with no id" if "" in own else f"several rows for {twice[0]!r}"
            raise InputError(f"The joined table has {fault}. It needs one row for each case.")
    found = pd.Index(own).get_indexer(ids.texts)
    strangers = [ids.texts[code] for code in np.flatnonzero(found < 0) if ids.texts[code]]
    if joined is not None and strangers and (found < 0).all():
        raise InputError(
            "No id of the results is in the joined table. The results have ids such as "
            f"{strangers[0]!r}, and the joined table such as {listed(own[:1])}. Write them the "
            "same way in both files."
        )
    lost = {_bare(text): text for text in strangers}
    if twin := next((text for text in own if _bare(text) in lost), None):
        notify(
            f"The ids {lost[_bare(twin)]!r} and {twin!r} differ only by zeros, so they do not "
            "match. A spreadsheet adds or drops zeros when it takes an id for a number. Store the "
            "ids as text."
        )
    return cases.reset_index(drop=True), own, found[ids.codes]


def _is_id(text: str) -> bool:
    """Rows whose id is NULL are not one case."""
    return text[:1].isdigit() or not is_missing(text)


def _bare(id: str) -> str:
    return id.lstrip("0").removesuffix(".0")


def _as_read(joined: CaseTable) -> pd.DataFrame:
    """Without the codes for missing, and recoded. Every other cell stays as it is."""
    frame = joined.frame.copy(deep=False)
    for position, name in enumerate(joined.names):
        reading, cells = joined.reading(name), joined.column(position)
        if reading.blank_is_result:  # an emptied cell would become a result
            reading = replace(reading, missing=())
        if (reading.missing or reading.recode) and sample_of(joined, name):
            frame.isetitem(position, rewritten(cells, Coded.of(cells).read(reading)))
    return frame


def rewritten(cells: pd.Series, wanted: Coded) -> pd.Series:
    """The cells with these texts. Where none changes, their type stays too."""
    old = Coded.of(cells)
    texts = np.array(wanted.texts, object)[wanted.codes]
    changed, emptied = texts != np.array(old.texts, object)[old.codes], texts == ""
    if (changed & ~emptied).any():
        cells = cells.astype(object).mask(changed, texts)
    return cells.mask(changed & emptied) if (changed & emptied).any() else cells


def _is_before(before: Sequence[str], joined: CaseTable | None, times: Times, case: Ints) -> Bools:
    said = listed(before)
    if joined is not None and len(found := Names(joined.names).match(before)) == len(before):
        limits = moments_in(joined, [joined.names[at] for at in found.values()]).times(before[0])
        if n_open := np.isnan(limits.values).sum():
            notify(
                f"Column {said} has no time for {counted(n_open, 'case')}. Such a case gets no "
                "results, because none can be shown to come before that time. Fill in the time to "
                "keep them."
            )
    else:
        where = "before (--before) is not a column of the joined table"
        limits, case = read_times([" ".join(before)], where), np.zeros_like(case)
    if (latest := comparable(times, limits)) is None:
        zone = " A time with a zone is written as 2024-03-31T14:30+01:00."
        raise InputError(
            f"The results have {times.kind}, but {said} gives {limits.kind}. Write both in the "
            "same way." + zone * (ZONED_DATES in (times.kind, limits.kind))
        )
    return np.asarray(latest < limits.values[case])


def comparable(times: Times, limits: Times) -> Floats | None:
    """The latest that each time could be, on the scale of the limits, if the two share one."""
    if (times.kind, limits.kind) == (ZONED_DATES, DATES) and not any(
        limits.latest == limits.values
    ):
        return times.local  # a day begins at midnight where the result was taken
    return times.latest if limits.kind in (None, times.kind) else None
