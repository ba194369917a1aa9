"""A table whose cells stay text, so that they can be written out again as they were."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import pandas as pd

from workup._utils.atomic import FilePath
from workup.data.cells import POINT_OR_THOUSANDS, Cells
from workup.data.frames import CaseTable, as_table
from workup.data.names import Names
from workup.data.numbers import Marks, NumberCells, NumberColumn
from workup.data.reading import ColumnReading
from workup.errors import notify, without_notices
from workup.tables.cases import opened
from workup.tables.files import OpenTable
from workup.tables.options import TableOptions
from workup.tables.stated import stated_readings


def read_as_written(
    path: FilePath,
    expected: Collection[str],
    options: TableOptions,
    worded: Iterable[str] = (),
    measured: Iterable[str] | None = None,
) -> CaseTable:
    """Every cell as its text, in columns of categories. The `expected` names mark the header.

    A labelled code gives way to its label in a column of words, and in the `worded` ones. The
    `measured` columns hold results. By default those are all but the `expected` ones.
    """
    with opened(path, expected, options) as table:
        _, columns = table.whole(set(table.names))
    with without_notices():  # the dictionary may also describe another table
        readings = stated_readings(table, options, {}).readings
    labelled = Names(table.names).match(worded).values()
    cells = {}
    for position, name in enumerate(table.names):
        cells[name] = columns.pop(0).as_texts()
        if readings[name].holds_words or position in labelled:
            readings[name] = table.knowing_codes(name, readings[name])
            cells[name] = table.words(name, cells[name], readings[name])
    if table.form.separator not in (None, ","):
        named = {
            table.names[at] for at in Names(table.names).match([*(measured or expected)]).values()
        }
        results = named if measured else {*table.names} - named
        cells |= _without_thousands(table, {n: cells[n] for n in cells if n in results}, readings)
    frame = pd.DataFrame({name: _categorical(cells.pop(name)) for name in table.names})
    return replace(as_table(frame), readings=readings)


def _categorical(cells: Cells) -> pd.Categorical:
    texts, codes = pd.Index(cells.texts, dtype=object), cells.codes
    if not texts.is_unique:  # pandas asks this too, and remembers the answer
        renumbered, texts = texts.factorize()
        codes = renumbered[codes]
    return pd.Categorical.from_codes(codes, texts)


def _without_thousands(
    table: OpenTable, cells: dict[str, Cells], readings: dict[str, ColumnReading]
) -> dict[str, Cells]:
    """Among decimal commas `1.440` may be 1440. Written out without them, it would be 1.44."""
    doubtful = {
        name: {text for text in each.texts if POINT_OR_THOUSANDS.fullmatch(text)}
        for name, each in cells.items()
        if not readings[name].holds_words
    }
    if not any(doubtful.values()):
        return {}
    marks = {name: NumberCells(cells[name], readings[name]).marks for name in doubtful}
    changed = {}
    for name, texts in doubtful.items():
        column = NumberColumn(table.source, table.form, name, marks=marks[name])
        mark = texts and column.decimal_mark(min(texts), sum(marks.values(), Marks()))
        if mark is None:
            raise column.ambiguous(min(texts))
        if mark == ",":
            notify(
                f"{column.place()}: the point in {min(texts)!r} was removed, because the other "
                "values show that it separates thousands."
            )
            plain = [t.replace(".", "") if t in texts else t for t in cells[name].texts]
            changed[name] = replace(cells[name], texts=plain)
    return changed
