"""One column's result, out of all that a patient's record has for it."""

import math
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from workup.data.column import Column
from workup.data.reading import distinct_units
from workup.data.values import parse_number
from workup.errors import InputError, listed
from workup.tables.observations import Result, State
from workup.web.cds.times import CLOCK_SKEW, Span, Window

_NO_UNIT = re.compile(r"1?(\{[^{}]*\})?")  # in UCUM, {score} is only a remark
_MAX_SHOWN = 60


class Event(NamedTuple):
    """An Observation of a column, or an order for it, which is pending and has no `result`."""

    state: State
    span: Span
    time: str
    result: Result | None = None
    names_patient: bool = True

    @property
    def when(self) -> str:
        return "no date" if math.isinf(self.span.latest) else self.time[:16].replace("T", " ")

    @property
    def shown(self) -> str:
        assert self.result is not None
        return f"{self.result.value} {self.result.unit}".strip()[:_MAX_SHOWN]


class Finding(NamedTuple):
    state: Literal["result", "failed", "pending", "absent", "unusable"]
    words: str = ""  # what to tell the clinician, after the column's name
    cell: str | float | None = None


class _UnusableError(Exception):
    pass


def latest(column: Column, events: Sequence[Event], window: Window, now: float) -> Finding:
    """An earlier result never stands in for a later one that cannot be used."""
    start = now - window.seconds
    recent = [event for event in events if event.span.latest >= start]
    results, failed, pending, void = (
        [event for event in recent if event.state == state]
        for state in ("result", "failed", "pending", "void")
    )
    if results:
        newest = max(results, key=lambda event: event.span)
        # With dates alone, several may each be the latest.
        rivals = [event for event in results if event.span.latest >= newest.span.earliest]
        try:
            cell = _agreed(column, rivals)
            _check_time(newest, start, now, window)
        except _UnusableError as error:
            return Finding("unusable", str(error))
        words = f"{newest.shown} ({newest.when})."
        if cell is None:
            return Finding("failed", f"{words} This model reads that as a missing result.")
        words += " A newer result is not back yet." * _any_after(pending, [newest])
        words += " A later test failed." * _any_after(failed, [newest])
        words += " A later entry is not a valid result, and is not used." * _any_after(
            void, [newest]
        )
        return Finding("result", words, cell)
    if pending and (not failed or _any_after(pending, failed)):
        return Finding("pending", "there is no final result yet.")
    if failed:
        return Finding("failed", "the test failed.")
    return Finding("absent", _why_absent(events, window))


def _any_after(events: Sequence[Event], others: Sequence[Event]) -> bool:
    last = max(other.span.latest for other in others)
    return any(event.span.earliest > last for event in events)


def _why_absent(events: Sequence[Event], window: Window) -> str:
    if not events:
        return ""
    last = max(events, key=lambda event: event.span)
    if last.state == "void":
        return f"the entry ({last.when}) is not a valid result, and is not used."
    what = "order or unfinished result" if last.state == "pending" else "test"
    return f"the last {what} ({last.when}) is more than {window.words} old, and is not used."


def _check_time(event: Event, start: float, now: float, window: Window) -> None:
    if event.span.earliest < start:
        raise _UnusableError(
            f"the result has no exact time ({event.when}), so it may be more than "
            f"{window.words} old."
        )
    if event.span.earliest > now + CLOCK_SKEW:
        raise _UnusableError(f"the result is dated in the future ({event.when}).")


def _agreed(column: Column, events: Sequence[Event]) -> str | float | None:
    """The cell to give the model, or None if it means a missing result."""
    read = [_read(column, event) for event in events]
    if len({value for _, value in read}) > 1:
        shown = listed(dict.fromkeys(event.shown for event in events), 3)
        raise _UnusableError(f"the results {shown} differ, and the times do not say which is last.")
    cell, value = read[0]
    return None if value is None else cell


def _read(column: Column, event: Event) -> tuple[str | float, float | None]:
    assert event.result is not None
    if not event.names_patient:
        raise _UnusableError("a result does not say which patient it belongs to.")
    _check_unit(column, event.result)
    cell: str | float = (text := event.result.value)
    if column.categories is None and "," not in text and (number := parse_number(text)) is not None:
        cell = number  # FHIR's point is a decimal point, whatever the training file's was
    try:
        value = column.read(cell)
    except InputError:
        value = None
    if value is None:
        known = "a number in its unit" if column.categories is None else listed(column.offered)
        raise _UnusableError(
            f"the model cannot read the result {event.shown!r}. It takes {known or 'other words'}."
        )
    return cell, None if math.isnan(value) else value


def _check_unit(column: Column, result: Result) -> None:
    wanted, given = column.reading.unit or "", result.unit[:_MAX_SHOWN]
    if _NO_UNIT.fullmatch(result.unit):
        # A word needs no unit, and a text such as "5 mg/L" is checked as it is read.
        amount = column.parser.amount(result.value) if column.categories is None else None
        if _NO_UNIT.fullmatch(wanted) or amount is None or amount.unit:
            return
    # The UCUM code decides, whatever is shown beside it. Its mm[Hg] is mmHg, and 10*9 is 10^9.
    bare = [re.sub(r"[\[\]]", "", unit).replace("*", "^") for unit in (result.unit, wanted)]
    if all(bare) and len(distinct_units(bare)) == 1:
        return
    has = f"is in {given}" if given else "has no unit"
    needs = f"needs {wanted}" if wanted else "does not record which unit it needs"
    raise _UnusableError(f"the result {has}, but the model {needs}. workup converts nothing.")
