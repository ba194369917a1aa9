"""A table of cases as a data frame, whole or in chunks."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats
from workup._utils.atomic import FilePath
from workup.data.arguments import DictionaryLike
from workup.data.cells import Form
from workup.data.frames import as_table, carrying, vouching
from workup.data.numbers import Marks, NumberCells, NumberColumn
from workup.data.reading import BLANK, BLANK_MARK, UNKNOWN, ColumnReading
from workup.data.values import fold
from workup.data.words import labels, words_as_written, words_in_one_spelling
from workup.errors import InputError, notify
from workup.tables.files import Block, OpenTable, open_table
from workup.tables.options import TableOptions
from workup.tables.stated import Stated, column_named, stated_readings

_MAX_SUMMARY_ROWS = 20


@dataclass(frozen=True)
class InspectedTable:
    """A table of cases, with what was guessed on the way."""

    frame: pd.DataFrame
    form: Form
    marks: Marks


def read_table(
    path: FilePath,
    *,
    target: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header: bool = True,
    categorical: Iterable[str] = (),
    missing: Iterable[str | float] = (),
    dictionary: DictionaryLike | None = None,
) -> pd.DataFrame:
    """Read a table of cases from text, a workbook, Parquet, SPSS, Stata or SAS.

    Parameters
    ----------
    path : str or path
        The file. Its content decides the format, not its suffix.
    target : str, optional
        The column with the diagnosis, which gets exactly this name in the frame. Labels that are
        whole numbers become integers, and others words. It also helps to find the sheet and the
        header row.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    encoding : str, optional
        A text file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    header : bool
        If false, the file has no row of names, and the columns are called "1", "2" and so on.
    categorical : list of str, optional
        Columns whose numbers are codes for categories.
    missing : list of words or numbers, optional
        Further values that mean a missing result, besides an empty cell, `?`, `NA` and the like.
        ``"COL=VALUE"`` applies to that column alone.
    dictionary : path or frame, optional
        A data dictionary, with a row per column. Columns of the kind "ignore" are left out.

    Returns
    -------
    pandas.DataFrame
        A row per case. Numbers are float64, words are categories of str, and missing results are
        NaN. Its `attrs` tell `fit` how each column was read, such as its unit.

    Raises
    ------
    InputError
        If the file is ambiguous, damaged or too large, or a label is missing.

    Warns
    -----
    Notice
        If something was skipped or read as something else, such as a word in a column of numbers.
    """
    options = TableOptions(sheet, encoding, header, categorical, missing, dictionary)
    table = as_table(inspect_table(path, target, options).frame)
    ignored = [name for name, reading in table.readings.items() if reading.kind == "ignore"]
    return table.frame.drop(columns=ignored)


def inspect_table(
    path: FilePath,
    target: str | None,
    options: TableOptions,
    trained: Mapping[str, ColumnReading] | None = None,
) -> InspectedTable:
    """Do the work of `read_table`, and say how the file was read.

    The columns that a model was `trained` on are read as they were then, under its spelling.
    """
    trained = trained or {}
    with opened(path, [] if target is None else [str(target)], options) as table:
        label = None if target is None else column_named(table, str(target))
        readings, spelled, with_units = stated_readings(table, options, trained)
        block = table.whole(_as_text(readings) | {label or ""})
    _refuse_repeating_forms(table, block)
    rows, columns = block if label is None else _without_summaries(table, block, label)
    cells, numeric = dict(zip(table.names, columns, strict=True)), {}
    for name, reading in readings.items():
        if name != label and not reading.holds_words:
            found = NumberCells(cells[name], reading)
            if found.holds_numbers(f"{table.source}, column {name!r}", rows):
                numeric[name] = found
    in_file = sum((found.marks for found in numeric.values()), Marks())
    values, carried = {}, {}
    for name, reading in readings.items():
        key, where = spelled.get(name, name), f"{table.source}, column {name!r}"
        if name == label:
            plain = ColumnReading(levels=reading.levels, missing=reading.missing)
            plain = table.knowing_codes(name, replace(plain, recode=reading.recode))
            values[str(target)] = labels(
                table.words(name, cells.pop(name), plain), plain, table.source, name, rows
            )
            continue
        if name in numeric:
            column = NumberColumn(table.source, table.form, name, reading, numeric[name].marks)
            values[key] = _number_column(numeric.pop(name).values(column, rows, in_file), reading)
            column.report()
            carried[key] = _beyond_type(column.settled())
        else:
            reading = reading if name in spelled else table.knowing_codes(name, reading)
            worded = table.words(name, cells.pop(name), reading)
            if name in spelled or reading.kind == "ignore":
                words = words_as_written(worded, reading)
            else:
                words = words_in_one_spelling(worded, reading, where)
            values[key], carried[key] = _word_column(words, reading), reading
    frame = vouching(carrying(pd.DataFrame(values, copy=False), carried), with_units)
    return InspectedTable(frame, table.form, in_file)


def column_names(path: FilePath, options: TableOptions) -> list[str]:
    """From the header alone, so that a fault in the cells does not hide them."""
    with opened(path, [], options) as table:
        return list(table.names)


def iter_table(
    path: FilePath, chunk_rows: int, options: TableOptions, trained: Mapping[str, ColumnReading]
) -> Iterator[pd.DataFrame]:
    """Stream a table of any length in frames of `chunk_rows` cases, indexed from 0 throughout.

    The columns that a model was `trained` on are read as they were then, under its spelling; one
    that the file lacks is simply absent. Any other column, such as a record number, comes as its
    text. No value depends on `chunk_rows`.
    """
    if chunk_rows < 1:
        raise InputError(f"A chunk needs at least 1 row, not {chunk_rows}.")
    with opened(path, trained, options, streamed=True) as table:
        held: list[pd.DataFrame] = []
        n_held = start = 0
        for frame in _frames(table, stated_readings(table, options, trained)):
            frame.index = pd.RangeIndex(start, start := start + len(frame))
            held.append(frame)
            if (n_held := n_held + len(frame)) >= chunk_rows:
                ready, n_held = pd.concat(held), n_held % chunk_rows
                for first in range(0, len(ready) - n_held, chunk_rows):
                    yield ready.iloc[first : first + chunk_rows]
                held = [ready.iloc[-n_held:]] if n_held else []
        if not start:
            raise InputError(f"{table.source} has column names but no rows.")
        if held:
            yield pd.concat(held)


def opened(
    path: FilePath, expected: Iterable[str], options: TableOptions, streamed: bool = False
) -> AbstractContextManager[OpenTable]:
    layout: dict[str, Any] = {name: vars(options)[name] for name in ("sheet", "encoding", "header")}
    return open_table(path, expected=set(map(fold, expected)), streamed=streamed, **layout)


def _frames(table: OpenTable, stated: Stated) -> Iterator[pd.DataFrame]:
    """A frame for each of the file's blocks. Earlier blocks help to settle the decimal mark."""
    readings, spelled, with_units = stated
    seen = {
        name: NumberColumn(table.source, table.form, name, readings[name])
        for name in spelled
        if not readings[name].holds_words
    }
    for rows, columns in table.blocks(_as_text(readings) | (set(table.names) - set(seen))):
        cells = dict(zip(table.names, columns, strict=True))
        numeric = {name: NumberCells(cells[name], seen[name].reading) for name in seen}
        for name, column in seen.items():
            column.marks += numeric[name].marks
        in_file = sum((column.marks for column in seen.values()), Marks())
        values = {}
        for name, reading in readings.items():
            if name in seen:
                numbers = numeric[name].values(seen[name], rows, in_file)
                values[spelled[name]] = _number_column(numbers, reading)
            elif name in spelled:
                words = words_as_written(table.words(name, cells[name], reading), reading)
                values[spelled[name]] = pd.Series(_word_column(words, reading), dtype=object)
            else:
                values[name] = pd.Series(cells[name].tidied(), dtype=object)
        yield vouching(pd.DataFrame(values), with_units)
    for column in seen.values():
        column.report()


def _as_text(readings: Mapping[str, ColumnReading]) -> set[str]:
    """The columns in which `7` and `007`, or an empty cell and `NA`, must stay apart."""
    return {name for name, each in readings.items() if each.holds_words or each.blank_is_result}


def _number_column(numbers: Floats, reading: ColumnReading) -> Any:
    """Where a blank is a result, it and a missing result are spelled out: NaN could be either."""
    if not reading.blank_is_result or np.isfinite(numbers).all():
        return numbers
    cells = pd.Series(numbers, dtype=object)
    return cells.mask(numbers == BLANK_MARK, BLANK).mask(np.isnan(numbers), UNKNOWN)


def _beyond_type(reading: ColumnReading) -> ColumnReading:
    """What a column of floats does not say itself. A user may yet turn it into categories."""
    kind = reading.kind if reading.blank_is_result else None
    return replace(reading, kind=kind, zeros=reading.zeros or None)


def _word_column(words: pd.Categorical, reading: ColumnReading) -> pd.Categorical:
    spelled_out = reading.blank_is_result and words.isna().any()
    return words.add_categories(UNKNOWN).fillna(UNKNOWN) if spelled_out else words


def _without_summaries(table: OpenTable, block: Block, label: str) -> Block:
    """Without the last few rows, if they have no label and an empty row sets them apart."""
    rows, columns = block
    labelled = np.flatnonzero(columns[table.names.index(label)].tidied() != "")
    end = int(labelled.max(initial=-1)) + 1
    if not 0 < end < len(rows) <= end + _MAX_SUMMARY_ROWS or rows[end] == rows[end - 1] + 1:
        return block
    notify(
        f"{table.source}: the rows from {rows[end]} on were skipped, because they follow an empty "
        "row and have no label."
    )
    return Block(rows[:end], [cells.head(end) for cells in columns])


def _refuse_repeating_forms(table: OpenTable, block: Block) -> None:
    for name, cells in zip(table.names, block.columns, strict=True):
        if fold(name).replace(" ", "_").removeprefix("redcap_") == "repeat_instrument":
            repeats = cells.tidied() != ""
            if repeats.any() and not repeats.all():
                raise InputError(
                    f"{table.source} is a REDCap export with repeating instruments, so a record "
                    f"has several rows (row {block.rows[repeats.argmax()]} is a repeat). Export "
                    "it without those instruments, or reshape it with `workup pivot`."
                )
