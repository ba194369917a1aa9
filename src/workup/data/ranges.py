"""New results that training gives no ground for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.data.column import Column

_SPANS = 2  # a result is far out if it lies this many training ranges past the end
_MIN_FOR_A_SCALE, _MIN_FOR_AN_OVERLAPPING_SCALE = 5, 30
_MARKS = (0.1, 0.5, 0.9)


class Outlier(NamedTuple):
    column: str
    kind: str  # "scale" for a whole column, or "range" for some results
    message: str


def outliers(columns: Sequence[Column], values: Floats) -> list[Outlier]:
    """Among (cases, columns) values."""
    found = []
    lowest, highest = (f.reduce(values, initial=np.nan) for f in (np.fmin, np.fmax))
    for index, column in enumerate(columns):
        low, high = column.low, column.high
        if low is None or high is None or low == high:
            continue
        if not (lowest[index] < low or highest[index] > high):
            continue
        known, span = column.measured(values[:, index]), high - low
        unit = f" {column.reading.unit}" if column.reading.unit else ""
        trained = f"the training range of {low:.6g} to {high:.6g}{unit}"
        far = (known > high + _SPANS * span) | (known < low - _SPANS * span)
        if low >= 0:  # a smaller unit, or a code, cannot go far below a range that starts near 0
            far |= known < min(low / 3, low - span / 10)
        factor = _scale(column, known, outside=(known < low) | (known > high))
        if factor and not _is_a_selection(column, known, len(values)):
            times = float(f"{max(factor, 1 / factor):.2g}")
            message = (
                f"The results of {column.name!r} are about {times:,g} times as "
                f"{'large' if factor > 1 else 'small'} as in {trained}. The likely cause is a "
                "change of unit or scale."
            )
            if "%" in unit:
                message += " A workbook stores 47% as 0.47; saved as CSV, it keeps the 47%."
            found.append(Outlier(column.name, "scale", message))
        elif far.any():
            worst = known[far].max() if known[far].max() > high else known[far].min()
            others = f" (and {far.sum() - 1:,} more)" if far.sum() > 1 else ""
            message = (
                f"A result of {worst:.6g} for {column.name!r}{others} is far outside {trained}. "
                "Check the value and its unit."
            )
            found.append(Outlier(column.name, "range", message))
    return found


def _is_a_selection(column: Column, known: Floats, n_cases: int) -> bool:
    """Whether the medians could differ so much because one table tested only some patients.

    The median of a part f of the results lies between their quantiles f / 2 and 1 - f / 2.
    """
    part = len(known) / n_cases * (1 + column.n_missing / column.counts.sum())
    marks = (half := min(part, 1 / part) / 2, 0.5, 1 - half)
    before, now = _quantiles(column, marks), np.quantile(known, marks)
    whole, selected = (before, now) if part < 1 else (now, before)
    return bool(whole[0] < selected[1] < whole[2])


def _quantiles(column: Column, marks: Sequence[float]) -> Floats:
    """In training, to the next edge above."""
    shares = np.cumsum(column.counts) / column.counts.sum()
    return np.asarray(np.append(column.edges, column.high or 0)[np.searchsorted(shares, marks)])


def _scale(column: Column, known: Floats, outside: Bools) -> float | None:
    """The ratio of the medians or, around zero, of the spreads, if all seem multiplied by it."""
    if len(known) < _MIN_FOR_A_SCALE or not len(column.edges):
        return None
    before, now = _quantiles(column, _MARKS), np.quantile(known, _MARKS)
    signed = min(column.low or 0, now[1]) < 0
    sizes = [np.ptp(marks) if signed else marks[1] for marks in (before, now)]
    if min(sizes) <= 0:
        return None
    factor = float(sizes[1] / sizes[0])
    times = max(factor, 1 / factor)
    if times >= (5 if signed else 2) and outside.mean() >= 0.5:
        return factor
    if signed or times < 5 or len(known) < _MIN_FOR_AN_OVERLAPPING_SCALE:
        return None
    # The very ill alone can lie this far up a long tail, but they are not spread as everyone is.
    if min(before[0], now[0]) > 0:
        spreads = [np.log(marks[2] / marks[0]) for marks in (before, now)]
        return factor if max(spreads) <= 1.5 * min(spreads) else None
    return factor
