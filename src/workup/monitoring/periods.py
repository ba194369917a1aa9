"""Each case's date, and the weeks, months or quarters that the dates fall in."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from workup._utils.arrays import Ints
from workup._utils.checks import one_of
from workup._utils.limits import MAX_YEARS, MIN_PATIENTS_SHOWN
from workup.data.column import cell_text
from workup.errors import InputError
from workup.tables.times import read_times

Every: TypeAlias = Literal["week", "month", "quarter"]
# Pandas' frequency, and the most periods that end in one year.
_CALENDARS = {"week": ("W", 53), "month": ("M", 12), "quarter": ("Q", 4)}


def dates_of(cells: pd.Series) -> pd.DatetimeIndex:
    """By the clock on the wall."""
    where = "The times" if cells.name is None else f"Column {str(cells.name)!r}"
    codes, distinct = pd.factorize(cells)
    times = read_times([*map(cell_text, distinct)], where)
    if not (times.kind or "").startswith("dates"):
        raise InputError(
            f"{where} holds {times.kind or 'nothing'}, and monitoring needs each case's date. "
            "Write it as 2024-03-31."
        )
    seconds = np.append(times.local, np.nan)[codes]
    if (undated := np.isnan(seconds)).any():
        raise InputError(
            f"{where} has no date for {undated.sum():,} of the cases, first for case "
            f"{undated.argmax() + 1:,}. Give each case a date, or leave those cases out."
        )
    return pd.to_datetime(seconds, unit="s")


@dataclass(frozen=True, eq=False)
class Calendar:
    """Every period from the first case to the last, including the empty ones."""

    every: str
    periods: pd.PeriodIndex
    of_case: Ints
    per_year: int

    @classmethod
    def of(cls, dates: pd.DatetimeIndex, every: str) -> "Calendar":
        frequency, per_year = _CALENDARS[one_of(every, tuple(_CALENDARS), "period")]
        first, last = dates.min(), dates.max()
        if last.year - first.year > MAX_YEARS:
            raise InputError(
                f"The dates run from {first:%Y-%m-%d} to {last:%Y-%m-%d}, and the limit is "
                f"{MAX_YEARS} years. Check that these are the dates of the visits."
            )
        periods = pd.period_range(first, last, freq=frequency)
        return cls(every, periods, periods.get_indexer(dates.to_period(frequency)), per_year)

    @property
    def per_quarter(self) -> int:
        return self.per_year // 4

    @property
    def spans(self) -> list[int]:
        """The lengths of the stretches that are tested: one period, and 3, 6 and 12 months."""
        return sorted({1, *(quarters * self.per_quarter for quarters in (1, 2, 4))})

    @property
    def main_span(self) -> tuple[int, int]:
        """The first and last period, passing over a few cases at each end that may be misdated."""
        in_order = np.sort(self.of_case)
        first, last = sorted(in_order[[MIN_PATIENTS_SHOWN - 1, -MIN_PATIENTS_SHOWN]])
        return int(first), int(last)

    def rows(self, first: int, last: int) -> Ints:
        return np.flatnonzero((self.of_case >= first) & (self.of_case <= last))

    def name(self, index: int) -> str:
        """Such as 2024-W09 (the ISO week, from Monday), 2024-03 or 2024-Q1."""
        period = self.periods[index]
        if self.every == "week":
            return f"{period.start_time:%G-W%V}"
        return str(period).replace("Q", "-Q")

    def start(self, index: int) -> str:
        return f"{self.periods[index].start_time:%Y-%m-%d}"
