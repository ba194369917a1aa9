"""A marker's results: as they are recorded, as numbers, and as a column of cases."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats
from workup.data.reading import ColumnReading
from workup.data.values import fold, number_text, tidy
from workup.data.vocabulary import NOTHING_FOUND
from workup.errors import InputError

Result = float | str | None

_PAIRS = (("no", "yes"), ("n", "y"), ("neg", "pos"), ("negative", "positive"), ("false", "true"))
_PAIR_OF = {word: pair for pair in _PAIRS for word in pair}
_VALUES = dict.fromkeys(NOTHING_FOUND, 0) | {word: p.index(word) for word, p in _PAIR_OF.items()}
_PLAIN = ColumnReading("number", zeros=())


def recorded(name: str, cell: Any) -> Result:
    """A number, a bool, None if missing, or the user's own word for yes, no or nothing found."""
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return None
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if fold(text := str(cell)) in _VALUES:
        return tidy(text)
    if (number := _PLAIN.number(text)) is None:
        raise InputError(
            f"The marker {name!r} holds {text[:40]!r}. A marker is a number, or yes or no: "
            "recode its words, or leave it out."
        )
    return None if math.isnan(number) else number


def marker_values(rows: Sequence[Mapping[str, Result]], markers: Sequence[str]) -> Floats:
    """(rows, markers), with yes as 1, no as 0 and a missing result as NaN."""
    values = [[_value(row[name]) for name in markers] for row in rows]
    return np.array(values, float).reshape(len(rows), len(markers))


def in_one_spelling(results: Sequence[Result]) -> list[str | None]:
    """One marker's column. To a policy, `yes`, `Y` and 1 would be three different results."""
    values = [_value(result) for result in results]
    words = [str(result) for result in results if isinstance(result, str | bool)]
    pair = next((_PAIR_OF[fold(word)] for word in words if fold(word) in _PAIR_OF), None)
    if pair and set(values) <= {0, 1, None}:
        spelling: dict[float | None, str] = dict(enumerate(pair))
    else:  # among other numbers, a policy reads only these words
        spelling, words = {}, [word for word in words if fold(word) in NOTHING_FOUND]
    spelling |= {_value(word): word for word in reversed(words)}
    return [None if v is None else spelling.get(v, number_text(v)) for v in values]


def _value(result: Result) -> float | None:
    return _VALUES[fold(result)] if isinstance(result, str) else result
