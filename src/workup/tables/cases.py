"""A table of cases as a data frame, whole or in chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from workup._utils.atomic import FilePath
from workup.data.cells import Form
from workup.data.numbers import Gaps, Marks, NumberColumn, Readings
from workup.data.values import fold
from workup.data.words import labels, words_as_written, words_in_one_spelling
from workup.errors import InputError, listed, notify, suggestion
from workup.tables.files import OpenTable, open_table


@dataclass(frozen=True)
class Reading:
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
    missing: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a table of cases from CSV, TSV, xlsx, xls, ods or Parquet, as people save them.

    Parameters
    ----------
    path : str or path
        The file. Its content decides the format, not its suffix.
    target : str, optional
        The column of labels, which the frame then holds under this very spelling. Whole numbers
        come as integers, other labels as words. It also helps to find the sheet and the header.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    encoding : str, optional
        A text file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    header : bool
        If false, the file has no row of names, and the columns are called "1", "2" and so on.
    categorical : names
        Columns whose numbers are codes for categories.
    missing : words or numbers
        What else means that there is no result, besides an empty cell, `?`, `NA` and the like.

    Returns
    -------
    pandas.DataFrame
        A row per case. Numbers are float64, words are categories of str, and gaps are NaN.

    Raises
    ------
    InputError
        If the file is ambiguous, damaged or too large, or a label is missing.

    Warns
    -----
    Notice
        For what was passed over or read as something else, such as a stray word among numbers.
    """
    return inspect_table(
        path,
        target=target,
        sheet=sheet,
        encoding=encoding,
        header=header,
        categorical=categorical,
        missing=missing,
    ).frame


def inspect_table(
    path: FilePath,
    *,
    target: str | None,
    sheet: str | int | None,
    encoding: str | None,
    header: bool,
    categorical: Iterable[str],
    missing: Iterable[str],
) -> Reading:
    """Do the work of `read_table`, and say how the file was read."""
    gaps = Gaps(_several(missing))
    expected = set() if target is None else {fold(str(target))}
    with open_table(
        path, expected=expected, sheet=sheet, encoding=encoding, header=header
    ) as table:
        label = None if target is None else _find(table, str(target))
        coded = {_find(table, name) for name in _several(categorical)}
        keep_text = coded if label is None else coded | {label}
        rows, columns = table.whole(keep_text)
    cells = dict(zip(table.names, columns, strict=True))
    numeric = {}
    for name in table.names:
        if name not in keep_text:
            readings = Readings(cells[name], gaps)
            if readings.holds_numbers():
                numeric[name] = readings
            elif readings.number_share >= 0.5:
                words = listed((readings.cells.texts[code] for code in readings.words), 3)
                row = rows[readings.cells.first(readings.words[0])]
                notify(
                    f"{table.source}, column {name!r}: read as categories, since it has {words} "
                    f"among its numbers (row {row}). If that means no result, pass --missing."
                )
    in_file = sum((readings.marks for readings in numeric.values()), Marks())
    values = {}
    for name in table.names:
        if name == label:
            values[str(target)] = labels(cells.pop(name), gaps, table.source, name, rows)
        elif name in numeric:
            column = NumberColumn(table.source, table.form, name, numeric[name].marks)
            values[name] = numeric.pop(name).values(column, rows, in_file)
            column.report()
        else:
            where = f"{table.source}, column {name!r}"
            values[name] = words_in_one_spelling(cells.pop(name), gaps, where)
    return Reading(pd.DataFrame(values, copy=False), table.form, in_file)


def iter_table(
    path: FilePath,
    chunk_rows: int,
    *,
    numbers: Iterable[str] = (),
    categories: Iterable[str] = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
    header: bool = True,
    missing: Iterable[str] = (),
) -> Iterator[pd.DataFrame]:
    """Stream a table of any length in frames of `chunk_rows` cases, indexed from 0 throughout.

    The columns in `numbers` come as float64 and those in `categories` as words, both under the
    spelling given here; one that the file lacks is simply absent. Any other column, such as a
    record number, comes as its text. No value depends on `chunk_rows`.
    """
    if chunk_rows < 1:
        raise InputError(f"A chunk needs at least 1 row, not {chunk_rows}.")
    numbers = list(numbers)
    known = {fold(name): name for name in [*numbers, *categories]}
    with open_table(
        path, expected=set(known), sheet=sheet, encoding=encoding, header=header, streamed=True
    ) as table:
        held: list[pd.DataFrame] = []
        n_held = start = 0
        for frame in _frames(table, known, set(numbers), Gaps(_several(missing))):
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


def _frames(
    table: OpenTable, known: dict[str, str], numbers: set[str], gaps: Gaps
) -> Iterator[pd.DataFrame]:
    """A frame for each of the file's blocks. Earlier blocks help to settle the decimal mark."""
    spelled = {name: known.get(fold(name), name) for name in table.names}
    seen = {n: NumberColumn(table.source, table.form, n) for n in spelled if spelled[n] in numbers}
    for rows, columns in table.blocks(set(spelled) - set(seen)):
        cells = dict(zip(table.names, columns, strict=True))
        numeric = {name: Readings(cells[name], gaps) for name in seen}
        for name, column in seen.items():
            column.marks += numeric[name].marks
        in_file = sum((column.marks for column in seen.values()), Marks())
        values = {}
        for name in table.names:
            if name in seen:
                values[spelled[name]] = pd.Series(numeric[name].values(seen[name], rows, in_file))
            elif fold(name) in known:
                values[spelled[name]] = pd.Series(words_as_written(cells[name], gaps), dtype=object)
            else:
                values[name] = pd.Series(cells[name].tidied(), dtype=object)
        yield pd.DataFrame(values)
    for column in seen.values():
        column.report()


def _several(names: Iterable[object]) -> list[str]:
    """A lone name is one name, not its letters."""
    return [str(names)] if isinstance(names, str | int | float) else [str(name) for name in names]


def _find(table: OpenTable, wanted: str) -> str:
    for name in table.names:
        if fold(name) == fold(wanted):
            return name
    header = f" in its header, row {table.form.header_row}" if table.form.header_row else ""
    raise InputError(
        f"{table.source} has no column {wanted!r}{header}. {suggestion(wanted, table.names)}"
    )
