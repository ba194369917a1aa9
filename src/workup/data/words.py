"""Columns of words: categories and labels."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from workup._utils.arrays import Array, Ints
from workup.data.cells import Cells
from workup.data.numbers import Gaps
from workup.data.values import fold, tidy
from workup.errors import InputError, listed, notify

_WHOLE_WITH_POINT = re.compile(r"([+-]?\d+)[.,]0{1,2}")
_INTEGER = re.compile(r"[+-]?(0|[1-9]\d{0,17})")
_MIN_ROWS_TO_JUDGE = 5


def words_as_written(cells: Cells, gaps: Gaps) -> pd.Categorical:
    """Each cell's word, which depends on that cell alone."""
    cells = cells.as_texts()
    return _categorical([_word(text, gaps) for text in cells.texts], cells.codes)


def words_in_one_spelling(cells: Cells, gaps: Gaps, where: str) -> pd.Categorical:
    """Each cell's word, in the commonest of the spellings that match it."""
    cells = cells.as_texts()
    words = [_word(text, gaps) for text in cells.texts]
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word, count in zip(words, cells.counts().tolist(), strict=True):
        if word is not None:
            spellings[fold(word).removesuffix(".")][word] += count
    chosen: dict[str, str] = {}
    for counts in spellings.values():
        # On a tie lower case wins, whatever the order of the rows.
        chosen |= dict.fromkeys(counts, max((n, word) for word, n in counts.items())[1])
    if merged := [word for word in chosen if chosen[word] != word]:
        notify(f"{where}: read {listed(merged, 4)} as {listed(map(chosen.get, merged), 4)}.")
    return _categorical([word and chosen[word] for word in words], cells.codes)


def labels(cells: Cells, gaps: Gaps, source: str, name: str, rows: Ints) -> Array:
    """The target column: integers or else words, with no gaps."""
    words = words_in_one_spelling(cells, gaps, f"{source}, column {name!r}")
    if len(unlabelled := rows[words.codes < 0]):
        others = f" (nor have {len(unlabelled) - 1} more)" if len(unlabelled) > 1 else ""
        held = cells.tidied()[words.codes < 0][0]
        others = f", only {held!r}, which means a gap{others}" if held else others
        raise InputError(
            f"{source}, row {unlabelled[0]} has no label in column {name!r}{others}. "
            "Fill in the label or remove the row."
        )
    classes = list(words.categories)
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


def _word(text: str, gaps: Gaps) -> str | None:
    if text in gaps:
        return None
    word = tidy(text)
    whole = _WHOLE_WITH_POINT.fullmatch(word)  # a code that passed through a column of floats
    return whole[1] if whole else word


def _categorical(words: list[str | None], codes: Ints) -> pd.Categorical:
    categories = sorted({word for word in words if word is not None})
    places: dict[str | None, int] = {word: place for place, word in enumerate(categories)}
    renumbered = np.array([places.get(word, -1) for word in words], np.int32)
    return pd.Categorical.from_codes(renumbered[codes], pd.Index(categories, dtype=str))
