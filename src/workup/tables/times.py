"""When a result was taken: a date and time, an elapsed `h:mm`, or a number."""

import re
import sys
import warnings
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from workup._utils.arrays import Bools, Floats, Ints
from workup.data.values import clock_minutes, is_missing, parse_number
from workup.errors import InputError

DATES, ZONED_DATES, ELAPSED = "dates", "dates with a time zone", "elapsed times"
_DAY = 86_400.0
_YEAR_FIRST = r"\d{4}\D"
# Not 24-03-01, which could also start with its year.
_DAY_AND_MONTH = r"(?<![\d:])(\d\d?)[./ -](\d\d?)(?:[./ -]\d{4}|[./]\d\d)(?!\d)"
_MONTH_BY_NAME = r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*?(?:\d{4}|-\d\d\b)"
_DATE = re.compile(
    rf"\d{{4}}[./-]\d\d?[./-]\d|{_DAY_AND_MONTH}|{_MONTH_BY_NAME[4:]}", re.IGNORECASE
)
# 20240329, 202403261200 and HL7's 20240301103000+0100. Anonymised dates reach past 2200.
_STAMP = re.compile(
    r"((?:19|2[012])\d\d)(\d\d)(\d\d)(?:[T ]?(\d\d)(\d\d)?(\d\d)?)?(?:\.(\d+))? ?(Z|[+-][\d:]+)?"
)
# Numbers that do not sort as the times do: a stamp with its year last, or one that Excel rounded.
_SPOILT_STAMP = re.compile(r"[0-3]?\d[0-3]\d(?:19|20)\d\d(?:\d{4}|\d{6})?|[12][.,]\d*[eE]\+?1[13]")
_ZONE = re.compile(
    r"(?<=:\d\d)(?P<rest>(?:[.,]\d+)?(?: ?[AaPp][Mm])?+) ?"
    r"(?:(?:UTC|GMT)? ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?![\d./-])"
    r"|(?P<name>[Zz]\b|[A-Z]{2,5}\b))(?: ?[(\[].*| [A-Z]{3,5}$)?"
)
_CHUNK = 100_000
_AS_ZEROS = str.maketrans("123456789", "0" * 9)
_EARLIEST = pd.Timestamp("1900-01-02", tz="UTC")  # before it, a date is a database's placeholder
_HOW_TO_WRITE = "Write a date as 2024-03-31 14:30, an elapsed time as 36:00, or a number."


class Times(NamedTuple):
    values: Floats  # NaN if missing. Dates are in seconds, and in UTC if they have a zone
    kind: str | None  # None if all are missing
    latest: Floats  # that each could be: a date with no time lasts all day
    local: Floats  # by the clock on the wall

    def take(self, positions: Ints) -> "Times":
        values, kind, latest, local = self
        return Times(values[positions], kind, latest[positions], local[positions])


class _Shapes:
    """A million times are written in a few ways, once their digits are made alike."""

    def __init__(self, texts: Sequence[str]) -> None:
        found: list[str] = []
        for start in range(0, len(texts), _CHUNK):  # translating them as one text is far quicker
            shapes = "\0".join(texts[start : start + _CHUNK]).translate(_AS_ZEROS).split("\0")
            found += map(sys.intern, shapes)
        codes, self._shapes = pd.factorize(np.array(found, object))
        self._codes: Ints = codes

    def where(self, holds: Callable[[str], object]) -> Bools:
        return np.array([bool(holds(shape)) for shape in self._shapes], bool)[self._codes]


def is_written_as_date(text: str) -> bool:
    if stamp := _STAMP.fullmatch(text):
        return int(stamp[2]) <= 12 and int(stamp[3]) <= 31
    return _DATE.search(text[:80]) is not None


def is_written_as_time(text: str) -> bool:
    """Whether the cell is a date or a duration by its form alone, as a bare number is not."""
    return is_written_as_date(text) or clock_minutes(text) is not None


def read_times(texts: Sequence[str], where: str) -> Times:
    """All must be of one kind."""
    shapes = _Shapes(texts)
    if not (given := list(compress(texts, ~shapes.where(is_missing)))):
        return Times(missing := np.full(len(texts), np.nan), None, missing, missing)
    long_numbers = compress(texts, shapes.where(lambda shape: shape.startswith("0" * 8)))
    stamps = list(filter(_STAMP.fullmatch, long_numbers))
    first = (stamps if 2 * len(stamps) > len(given) else given)[0]
    if 2 * len(stamps) <= len(given) and parse_number(first) is not None:
        if all(_SPOILT_STAMP.fullmatch(text) or _STAMP.fullmatch(text) for text in given):
            raise InputError(
                f"{where}: {first!r} seems to be a date that is rounded, or does not start with "
                f"its year. {_HOW_TO_WRITE}"
            )
        values = np.array([parse_number(text) for text in texts], float)
        times = Times(values, "numbers", values, values)
    elif clock_minutes(first) is not None:
        values = np.array([clock_minutes(text) for text in texts], float)
        times = Times(values, ELAPSED, values, values)
    else:
        spelled = list(map(_spelled_out, texts)) if stamps else texts
        times = _dates(spelled, _Shapes(spelled) if stamps else shapes, where)
    for place in np.flatnonzero(np.isnan(times.values)).tolist():
        if not is_missing(texts[place]):
            like = "" if texts[place] == first else f" of the same kind as {first!r}"
            raise InputError(f"{where}: {texts[place]!r} is not a time{like}. {_HOW_TO_WRITE}")
    return times


def _spelled_out(text: str) -> str:
    if (stamp := _STAMP.fullmatch(text)) is None:
        return text
    year, month, day, hour, minute, second, fraction, zone = stamp.groups("")
    if not hour and not zone:
        return f"{year}-{month}-{day}" if not fraction.strip("0") else text
    clock = ":".join(part or "00" for part in (hour, minute, second))
    return f"{year}-{month}-{day} {clock}{f'.{fraction}' if second and fraction else ''}{zone}"


def _dates(texts: Sequence[str], shapes: _Shapes, where: str) -> Times:
    bare, ahead = list(texts), np.full(len(texts), np.nan)
    for place in np.flatnonzero(shapes.where(_ZONE.search)).tolist():
        if zone := _ZONE.search(text := texts[place]):
            bare[place] = text[: zone.start()] + zone["rest"] + text[zone.end() :]
            ahead[place] = _offset(zone, where)
    local = _seconds(pd.Series(bare, dtype=str), where)
    zoned, unzoned = ~np.isnan(ahead), np.isnan(ahead) & ~np.isnan(local)
    if zoned.any() and unzoned.any():
        raise InputError(
            f"{where} has times with a zone ({texts[zoned.argmax()]!r}) and without one "
            f"({texts[unzoned.argmax()]!r}), so their order is unknown. Give all of them a zone, "
            "or none."
        )
    values = local - np.nan_to_num(ahead)
    untimed = shapes.where(lambda shape: ":" not in shape) | (not np.nan_to_num(local % _DAY).any())
    kind = ZONED_DATES if zoned.any() else DATES
    return Times(values, kind, values + untimed * (_DAY - 1e-3), local)


def _offset(zone: re.Match[str], where: str) -> float:
    """Seconds ahead of UTC. `GMT+2` is ahead, as people mean it."""
    if zone["sign"]:
        return float(f"{zone['sign']}60") * (60 * int(zone["hours"]) + int(zone["minutes"] or 0))
    if zone["name"].upper() not in ("Z", "UTC", "GMT"):
        raise InputError(
            f"{where}: {zone.string!r} names its time zone, and such a name can mean several "
            "zones. Write the zone as +01:00, or leave it out everywhere."
        )
    return 0.0


def _seconds(cells: pd.Series, where: str) -> Floats:
    """Those that start with their year are never read with the day first."""
    seconds, year_first = np.full(len(cells), np.nan), cells.str.match(_YEAR_FIRST)
    others = cells[~year_first]
    day_and_month = others.str.extract(_DAY_AND_MONTH).astype(float)
    dated = day_and_month[0].notna() | others.str.contains(_MONTH_BY_NAME)
    day_first = _is_day_first(others, day_and_month[0], day_and_month[1], where)
    # pandas would read 2024-13-01 as the 13th of January.
    ordinary = year_first & ~cells.str.match(r"\d{4}\D(?:1[3-9]|[2-9]\d)")
    groups = (cells[ordinary], False), (others[dated], day_first)
    parts = (  # pandas copies what it parses, so it gets a little at a time
        (group.iloc[start : start + _CHUNK], swapped)
        for group, swapped in groups
        for start in range(0, len(group), _CHUNK)
    )
    for part, swapped in parts:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            usual = guess_datetime_format(part.iloc[0], dayfirst=swapped)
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
            "other date shows which comes first. Write the dates as 2024-03-31."
        )
    return bool((one > 12).any())
