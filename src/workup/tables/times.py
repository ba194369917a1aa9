"""When a result was taken: a date and time, an elapsed `h:mm`, or a number."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from workup._utils.arrays import Floats
from workup.data.values import clock_minutes, is_gap, parse_number
from workup.errors import InputError

_DAY = 86_400.0
_YEAR_FIRST = r"\d{4}\D"
# Not 24-03-01, which could also start with its year.
_DAY_AND_MONTH = r"(?<![\d:])(\d\d?)[./ -](\d\d?)(?:[./ -]\d{4}|[./]\d\d)(?!\d)"
_MONTH_BY_NAME = r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*?(?:\d{4}|-\d\d\b)"
_ZONE = re.compile(r"\d:\d\d.*(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$")
_EARLIEST = pd.Timestamp("1900-01-02", tz="UTC")  # before it, a date is a database's placeholder


class Times(NamedTuple):
    values: Floats  # NaN for a gap. Dates are in seconds
    kind: str | None  # None if all are gaps
    latest: Floats  # that each could be: a date with no time lasts all day


def read_times(texts: Sequence[str], where: str) -> Times:
    """The first text that is no gap says what kind they all are."""
    first = next((text for text in texts if not is_gap(text)), None)
    if first is None:
        return Times(gaps := np.full(len(texts), np.nan), None, gaps)
    if parse_number(first) is not None:
        kind, values = "numbers", np.array([parse_number(text) for text in texts], float)
    elif clock_minutes(first) is not None:
        kind, values = "elapsed times", np.array([clock_minutes(text) for text in texts], float)
    else:
        kind = "dates with a time zone" if _ZONE.search(first) else "dates"
        values = _dates(pd.Series(texts, dtype=str), where)
    for place in np.flatnonzero(np.isnan(values)).tolist():
        if not is_gap(texts[place]):
            like = "" if texts[place] == first else f" of the same kind as {first!r}"
            raise InputError(
                f"{where}: {texts[place]!r} is not a time{like}. Write a date as "
                "2024-03-31 14:30, an elapsed time as 36:00, or a number."
            )
    if not kind.startswith("dates"):
        return Times(values, kind, values)
    untimed = np.array([":" not in text for text in texts]) | (
        not np.nan_to_num(values % _DAY).any()
    )
    return Times(values, kind, values + untimed * (_DAY - 1e-3))


def _dates(cells: pd.Series, where: str) -> Floats:
    """Those that start with their year are never read with the day first."""
    seconds, year_first = np.full(len(cells), np.nan), cells.str.match(_YEAR_FIRST)
    others = cells[~year_first]
    day_and_month = others.str.extract(_DAY_AND_MONTH).astype(float)
    dated = day_and_month[0].notna() | others.str.contains(_MONTH_BY_NAME)
    day_first = _is_day_first(others, day_and_month[0], day_and_month[1], where)
    for part, swapped in ((cells[year_first], False), (others[dated], day_first)):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            usual = len(part) and guess_datetime_format(part.iloc[0], dayfirst=swapped)
        # The first cell's form is quick. A spreadsheet drops the time at midnight, so it may fail.
        for form in (usual or "mixed", "mixed"):
            dates = pd.to_datetime(part, format=form, dayfirst=swapped, utc=True, errors="coerce")
            real = dates[dates >= _EARLIEST]
            seconds[real.index] = real.to_numpy("datetime64[ms]").astype(float) / 1000
            part = part[dates.isna()]
    return seconds


def _is_day_first(cells: pd.Series, one: pd.Series, two: pd.Series, where: str) -> bool:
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
