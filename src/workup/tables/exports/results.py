"""The rows of an export that count: whose they are, of which test, and what they say."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Floats, Ints
from workup.data.column import cell_text
from workup.data.frames import CaseTable
from workup.data.names import Names
from workup.data.reading import BLANK, ColumnReading
from workup.data.values import fold, is_gap
from workup.data.vocabulary import is_placeholder
from workup.errors import InputError, about, listed, notify
from workup.tables.exports.choosing import Choice, choose
from workup.tables.exports.coded import Coded
from workup.tables.exports.terms import is_correction, with_sign
from workup.tables.options import PivotOptions
from workup.tables.times import DATES, ZONED_DATES, Times, read_times

STATUS = re.compile(
    r"((result|order|obs\w*?|test|lab|specimen|report|validation)[\W_]*)?status([\W_]*(code|cd))?"
    r"|obx[\W_]*11",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Results:
    """All but `table`, `options` and `cases` have an entry for each row that counts."""

    table: CaseTable
    options: PivotOptions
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
    def choice(self) -> Choice:
        corrected = np.zeros(len(self.rows), bool)
        for name in filter(STATUS.fullmatch, self.table.names):
            if name not in self.options.ignore:
                corrected |= self.column(name).where(is_correction)
        take, repeats = self.options.take, self.options.repeats
        return choose(self.cell, self.values.codes, self.times, corrected, take, repeats)

    def describe(self, row: int) -> str:
        test, case = self.tests.at(row), self.ids[self.case[row]]
        return f"the result {self.values.at(row)!r} of {test!r} for {case!r}"


def column_of(table: CaseTable, name: str) -> Coded:
    return Coded.of(table.column(table.names.index(name))).read(table.reading(name))


def tests_in(table: CaseTable, names: Iterable[str]) -> Coded:
    """Each row's test. A second column, such as the specimen, is added in brackets."""

    def join(test: str, detail: str) -> str:
        return f"{test} ({detail})" if test and not is_gap(detail) else test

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
        if n_lost := np.count_nonzero(lost := kept & ~wanted):
            examples = listed(filter(None, shown.take(lost).texts), 4) if shown else ""
            notify(f"Left out {n_lost:,} rows that {fault}{examples and f' ({examples})'}.")
        kept[lost] = False

    for name, wanted in options.where.items():
        column = column_of(table, name)
        keep(_matching(column, name, wanted), f"have something else in column {name!r}", column)
    keep(case >= 0, "belong to no case" + (" of the joined table" if joined else ""), ids)
    keep(tests.where(bool), "name no test")
    values, is_result = _read_by_test(values, tests, readings)
    keep(is_result, "hold no result", values)
    times = None
    if options.time is not None:
        column = column_of(table, options.time)  # a row that does not count may have any time
        column = Coded(np.where(kept, column.codes, len(column.texts)), [*column.texts, ""])
        times = column.take(np.arange(len(kept))).times(options.time)
        keep(~np.isnan(times.values), "have no time")
        if options.before is not None and kept.any():
            keep(_is_before(options.before, joined, times, case), "come too late")
    if not len(rows := np.flatnonzero(kept)):
        raise InputError(
            "No result is left. Check which rows you asked for, and how the times are written."
        )
    values = values.take(rows)
    if options.comparator is not None:
        with about(f"Column {options.comparator!r}"):
            signs = column_of(table, options.comparator).take(rows)
            values = values.beside(
                signs, lambda v, sign: with_sign(v, "" if is_gap(sign) else sign)
            )
    parts = rows, case[rows], tests.take(rows), values, times and times.take(rows)
    return Results(table, options, cases, own, *parts)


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
        own = values.take(rows).read(reading)
        codes[rows] = len(texts) + own.codes
        texts += own.texts
        is_result += (_is_result(text, reading) for text in own.texts)
    return Coded.merged(codes, texts), np.array(is_result)[codes]


def _is_result(text: str, reading: ColumnReading) -> bool:
    if text[:1].isdigit() or text in reading.levels or text in reading.recoded_as:
        return True
    if reading.kind == "number":
        return reading.amount(text) is not None or reading.means_zero(text)
    return not (is_gap(text) or is_placeholder(text))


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
            f"No id of the results is in the joined table. The results have ids such as "
            f"{strangers[0]!r}, and the joined table such as {listed(own[:1])}. Write them alike."
        )
    lost = {_bare(text): text for text in strangers}
    if twin := next((text for text in own if _bare(text) in lost), None):
        notify(
            f"The ids {lost[_bare(twin)]!r} and {twin!r} differ only by zeros, so they do not "
            "match. A spreadsheet changes those in a number: store ids as text."
        )
    return cases.reset_index(drop=True), own, found[ids.codes]


def _is_id(text: str) -> bool:
    """Rows whose id is NULL are not one case."""
    return text[:1].isdigit() or not is_gap(text)


def _bare(id: str) -> str:
    return id.lstrip("0").removesuffix(".0")


def _as_read(joined: CaseTable) -> pd.DataFrame:
    """Without the codes for missing, and recoded. Every other cell stays as it is."""
    frame = joined.frame.copy(deep=False)
    for position, name in enumerate(joined.names):
        reading, cells = joined.reading(name), joined.column(position)
        if reading.blank_is_result:  # an emptied cell would become a result
            reading = replace(reading, missing=())
        if reading.missing or reading.recode:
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


def _is_before(before: object, joined: CaseTable | None, times: Times, case: Ints) -> Bools:
    if joined is not None and (position := Names(joined.names).find(str(before))) is not None:
        limits = column_of(joined, joined.names[position]).times(str(before))
        if n_open := np.isnan(limits.values).sum():
            notify(
                f"{n_open:,} cases have no time in column {before!r}, so none of their results "
                "can be shown to come before it. They get none; fill it in to keep them."
            )
    else:
        where = "before (--before) is no column of the joined table"
        limits, case = read_times([cell_text(before)], where), np.zeros_like(case)
    if (latest := comparable(times, limits)) is None:
        zone = " A time with a zone is written as 2024-03-31T14:30+01:00."
        raise InputError(
            f"The results have {times.kind}, but {before!r} gives {limits.kind}. Use one kind."
            + zone * (ZONED_DATES in (times.kind, limits.kind))
        )
    return np.asarray(latest < limits.values[case])


def comparable(times: Times, limits: Times) -> Floats | None:
    """The latest that each time could be, on the scale of the limits, if the two share one."""
    if (times.kind, limits.kind) == (ZONED_DATES, DATES) and not any(
        limits.latest == limits.values
    ):
        return times.local  # a day begins at midnight where the result was taken
    return times.latest if limits.kind in (None, times.kind) else None
