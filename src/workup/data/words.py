"""Columns of words: categories and labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from workup._utils.arrays import Array, Ints
from workup.data.cells import PADDED, Cells
from workup.data.names import Names
from workup.data.reading import BLANK, ColumnReading
from workup.data.values import TRUTHS, fold, parse_number
from workup.errors import InputError, listed, notify

_INTEGER = re.compile(r"[+-]?(0|[1-9]\d{0,17})")
_MIN_ROWS_TO_JUDGE = 5


def words_as_written(cells: Cells, reading: ColumnReading) -> pd.Categorical:
    """Each cell's word, which depends on that cell alone."""
    cells = cells.as_texts()
    return _categorical([reading.word(text) for text in cells.texts], cells.codes, reading)


def words_in_one_spelling(cells: Cells, reading: ColumnReading, where: str) -> pd.Categorical:
    """Each cell's word: a listed level, or else the commonest of the spellings that match it."""
    if reading.levels:
        column = words_as_written(cells, reading)
        check_listed(column.categories, reading, where)
        return column
    cells = cells.as_texts()
    words = _without_points([reading.word(text) for text in cells.texts], reading)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word, count in zip(words, cells.counts().tolist(), strict=True):
        if word is not None and word not in reading.recoded_as:
            spellings[fold(word).removesuffix(".")][word] += count
    chosen = {word: word for word in reading.recoded_as}
    stated = Names(chosen)
    truths = TRUTHS if spellings.keys() & TRUTHS.values() else {}
    for key, counts in spellings.items():
        # On a tie lower case wins, whatever the order of the rows.
        commonest = max((n, word) for word, n in counts.items())[1]
        if (position := stated.find(commonest)) is not None:
            commonest = list(chosen)[position]
        chosen |= dict.fromkeys(counts, truths.get(key, commonest))
    if merged := [word for word in chosen if chosen[word] != word]:
        notify(
            f"{where}: some words are spelled in several ways, so workup read {listed(merged, 4)} "
            f"as {listed(map(chosen.get, merged), 4)}."
        )
    return _categorical([word and chosen[word] for word in words], cells.codes, reading)


def check_listed(words: Iterable[str], reading: ColumnReading, where: str) -> None:
    if unlisted := [word for word in words if word not in (*reading.levels, BLANK)]:
        raise InputError(
            f"{where} holds {listed(unlisted)}, which is not among its levels in the dictionary "
            f"({listed(reading.levels)}). Add it to 'levels', or to 'missing'."
        )


def in_order(words: Iterable[str], reading: ColumnReading) -> list[str]:
    """A column's categories: any listed levels, and its other words. A blank comes first."""
    found = set(words)
    others = sorted(found - {*reading.levels, BLANK})
    if reading.kind == "ordered":
        others.sort(key=lambda word: parse_number(word) or 0)
    levels = [level for level in reading.levels if not reading.is_missing(level)]
    return [*found & {BLANK} - {*levels}, *levels, *others]


def labels(cells: Cells, reading: ColumnReading, source: str, name: str, rows: Ints) -> Array:
    """The target column: integers or else words, with no missing results."""
    words = words_in_one_spelling(cells, reading, f"{source}, column {name!r}")
    if len(unlabelled := rows[words.codes < 0]):
        others = f" (nor have {len(unlabelled) - 1} more)" if len(unlabelled) > 1 else ""
        held = cells.tidied()[words.codes < 0][0]
        others = f", only {held!r}, which means that it is missing{others}" if held else others
        raise InputError(
            f"{source}, row {unlabelled[0]} has no label in column {name!r}{others}. "
            "Fill in the label or remove the row."
        )
    classes = list((words := words.remove_unused_categories()).categories)
    if len(rows) >= _MIN_ROWS_TO_JUDGE and len(classes) > 0.95 * len(rows):
        raise InputError(
            f"{source}: column {name!r} has {len(classes)} different labels in {len(rows)} rows, "
            f"so {'every' if len(classes) == len(rows) else 'nearly every'} row is its own class "
            f"(row {rows[0]} has {words[0]!r}, row {rows[1]} has {words[1]!r}). Choose the column "
            "that holds the diagnosis, or remove any record number from the labels."
        )
    if all(map(_INTEGER.fullmatch, classes)):
        return np.array([int(label) for label in classes], np.int64).take(np.asarray(words.codes))
    return np.asarray(words, object)


def _without_points(words: list[str | None], reading: ColumnReading) -> list[str | None]:
    """A code that passed through a column of floats has gained `.0` or `.00`.

    Where leading zeros survive, `250.00` is a code of its own.
    """
    as_typed = any(word and PADDED.match(word) for word in words)
    pattern = re.compile(r"([+-]?\d+)[.,]0" if as_typed else r"([+-]?\d+)[.,]00?")
    found = (word and word not in reading.recoded_as and pattern.fullmatch(word) for word in words)
    return [whole[1] if whole else word for word, whole in zip(words, found, strict=True)]


def _categorical(words: list[str | None], codes: Ints, reading: ColumnReading) -> pd.Categorical:
    categories = in_order((word for word in words if word is not None), reading)
    places: dict[str | None, int] = {word: place for place, word in enumerate(categories)}
    renumbered = np.array([places.get(word, -1) for word in words], np.int32)
    index = pd.Index(categories, dtype=str)
    return pd.Categorical.from_codes(renumbered[codes], index, reading.kind == "ordered")
