"""When a result was taken, and how old it may be."""

import calendar
import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from workup.data.names import Names
from workup.data.values import fold
from workup.errors import InputError, listed
from workup.problem.rounds import read_turnaround
from workup.web.cds.options import DEFAULT_WINDOW

CLOCK_SKEW = 60  # seconds by which the caller's clock may differ from ours


class Span(NamedTuple):
    """The earliest and latest that a FHIR time may be, in seconds since 1970."""

    earliest: float
    latest: float

    @classmethod
    def read(cls, text: str) -> "Span":
        """A date lasts all day in this machine's time zone. What is no time could be any time.

        >>> Span.read("1970-01-01T01:00:30+01:00")
        Span(earliest=30.0, latest=30.0)
        """
        try:
            moment = datetime.fromisoformat(text + "-01-01"[max(len(text) - 4, 0) :])
            if moment.tzinfo:
                return cls(moment.timestamp(), moment.timestamp())
            start = datetime(year := moment.year, moment.month, moment.day)
            days = {4: 365 + calendar.isleap(year), 7: calendar.monthrange(year, moment.month)[1]}
            end = start + timedelta(days.get(len(text), 1))  # FHIR allows a year or a month alone
            return cls(start.timestamp(), end.timestamp() - 1e-3)
        except (ValueError, OverflowError, OSError):
            return cls(-math.inf, math.inf)


class Window(NamedTuple):
    seconds: float
    words: str

    @classmethod
    def read(cls, text: str) -> "Window":
        minutes = read_turnaround(text)
        if not isinstance(minutes, float) or minutes <= 0 or not text[-1:].isalpha():
            raise InputError(
                f"--window needs a time with its unit, such as 90min, 24h or 30d, not {text!r}."
            )
        return cls(60 * minutes, fold(text))


_USUAL = Window.read(DEFAULT_WINDOW)


def read_windows(texts: Sequence[str], columns: Sequence[str]) -> dict[str, Window]:
    """Each column's window, from `TIME` and `COLUMN=TIME`."""
    stated: dict[str | None, Window] = {}
    for text in texts:
        name, sign, time = text.rpartition("=")
        key = columns[Names(columns).require(name, "column in --window:")] if sign else None
        if key in stated:
            raise InputError(f"--window is given twice for {listed([key]) if key else 'all'}.")
        stated[key] = Window.read(time.strip())
    return {name: stated.get(name) or stated.get(None) or _USUAL for name in columns}
