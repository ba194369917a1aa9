"""When a result was taken: a date and time, an elapsed `h:mm`, or a number."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from workup._utils.arrays import Floats
from workup.data.values import clock_minutes, is_gap, parse_number
from workup.errors import InputError

DAY = 86_400.0
_DAY_AND_MONTH = r"^(\d\d?)[./-](\d\d?)[./-]\d\d"
_ZONE = r"\d:\d\d.*(?:Z|UTC|[+-]\d\d:?\d\d)$"


class Times(NamedTuple):
    values: Floats  # NaN for a gap. Dates are in seconds
    kind: str | None  # None if all are gaps


def read_times(texts: Sequence[str], where: str) -> Times:
    """The first text that is no gap says what kind they all are."""
    first = next((text for text in texts if not is_gap(text)), None)
    if first is None:
        return Times(np.full(len(texts), np.nan), None)
    if parse_number(first) is not None:
        kind, values = "numbers", np.array([parse_number(text) for text in texts], float)
    elif clock_minutes(first) is not None:
        kind, values = "elapsed times", np.array([clock_minutes(text) for text in texts], float)
    else:
        zoned = pd.Series([first]).str.contains(_ZONE).all()
        kind, values = "dates with a time zone" if zoned else "dates", _dates(texts, first, where)
    for place in np.flatnonzero(np.isnan(values)).tolist():
        if not is_gap(texts[place]):
            like = "" if texts[place] == first else f" of the same kind as {first!r}"
            raise InputError(
                f"{where}: {texts[place]!r} is not a time{like}. Write a date as "
                "2024-03-31 14:30, an elapsed time as 36:00, or a number."
            )
    return Times(values, kind)


def _dates(texts: Sequence[str], first: str, where: str) -> Floats:
    cells, day_first = pd.Series(texts, dtype=str), False
    if first[:4].isdigit():
        form = "ISO8601"
    else:
        day_first = _is_day_first(cells, where)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            form = guess_datetime_format(first, dayfirst=day_first) or "mixed"
    dates = pd.to_datetime(cells, format=form, dayfirst=day_first, utc=True, errors="coerce")
    # A spreadsheet drops the time at midnight. A text with no year would be taken as today's.
    others = (
        dates.isna() & (cells.str.count(r"\d+") >= 2) & cells.str.contains(r"\d{4}|[./-]\d\d\b")
    )
    again = pd.to_datetime(
        cells[others], format="mixed", dayfirst=day_first, utc=True, errors="coerce"
    )
    seconds = [(part - pd.Timestamp(0, tz="UTC")).dt.total_seconds() for part in (dates, again)]
    return np.asarray(seconds[0].fillna(seconds[1]).where(cells.str.contains(r"\d\D+\d")), float)


def _is_day_first(cells: pd.Series, where: str) -> bool:
    one, two = (part for _, part in cells.str.extract(_DAY_AND_MONTH).astype(float).items())
    if (one > 12).any() and (two > 12).any():
        raise InputError(
            f"{where} has dates with the day first ({cells[one > 12].iloc[0]!r}) and with the "
            f"month first ({cells[two > 12].iloc[0]!r}). Write them all as 2024-03-31."
        )
    swappable = cells[one.notna() & (one != two)]
    if len(swappable) and max(one.max(), two.max()) <= 12:
        raise InputError(
            f"{where}: in {swappable.iloc[0]!r} the day and the month could be swapped, and no "
            "other date settles it. Write the dates as 2024-03-31."
        )
    return bool((one > 12).any())
