"""A call's resources, as the case that the model is asked about."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from workup.data.column import Column
from workup.data.values import fold, number_text
from workup.tables.observations import Observation
from workup.web.cds.calls import Call
from workup.web.cds.codebook import DAYS_IN, SEXES, Codebook
from workup.web.cds.results import Event, Finding, latest
from workup.web.cds.times import Span, Window


@dataclass
class Record:
    findings: dict[str, Finding] = field(default_factory=dict)  # by column
    forbidden: set[str] = field(default_factory=set)  # tests with an order not to do them
    warnings: list[str] = field(default_factory=list)

    def columns(self, *states: str) -> list[str]:
        return [name for name, finding in self.findings.items() if finding.state in states]

    @property
    def results(self) -> dict[str, str | float | None]:
        """As `advise` takes them."""
        return {name: self.findings[name].cell for name in self.columns("result", "failed")}


def read_record(
    call: Call,
    book: Codebook,
    reveals: Mapping[str, list[str]],
    windows: Mapping[str, Window],
    now: float,
) -> Record:
    """`reveals` has each test's columns."""
    record, events = Record(), defaultdict[str, list[Event]](list)
    if book.age:
        record.findings[book.age.name] = _age(book.age, call.patient().birth_date, now)
    if book.sex:
        record.findings[book.sex.name] = _sex(book.sex, call.patient().gender)
    if book.observed:
        events, record.warnings = _observed(call, book)
    for order in call.orders() if book.order_codes else ():
        tests = book.tests_of(order.codes)
        due = Span.read(order.due)
        if order.do_not_perform:
            if Span.read(order.occurrence_period.end).latest >= now:
                record.forbidden |= tests
            continue
        for name in (name for test in tests for name in reveals[test]):
            if name in windows and due.earliest <= now + windows[name].seconds:
                events[name].append(Event("pending", due, order.due))
    for column in book.observed:
        name = column.name
        record.findings[name] = latest(column, events[name], windows[name], now)
    return record


def _observed(call: Call, book: Codebook) -> tuple[defaultdict[str, list[Event]], list[str]]:
    """Each column's events, and any warning. Those before its latest result need not be read."""
    events, warnings, newest = defaultdict[str, list[Event]](list), [], dict[str, float]()
    dated = [
        (Span.read(h.effective_date_time).latest, h, whole) for h, whole in call.observations()
    ]
    for until, heading, whole in sorted(dated, key=lambda each: -each[0]):
        columns = book.columns_of(c for part in (heading, *heading.component) for c in part.codes)
        if all(until < newest.get(name, -math.inf) for name in columns):
            continue
        observation = Observation.read(whole)
        subject = observation.subject.reference if observation.subject else ""
        if subject and not call.is_patient(subject):
            warnings = ["Results of another patient were sent too. They are not used."]
            continue
        span = Span.read(time := observation.time)
        for result in observation.results():
            for name in book.columns_of(result.codes):
                events[name].append(Event(result.state, span, time, result, bool(subject)))
                if result.state == "result":
                    newest[name] = max(span.earliest, newest.get(name, -math.inf))
    return events, warnings


def _age(column: Column, birth_date: str, now: float) -> Finding:
    """In completed units, as people give an age, unless the training ages had fractions."""
    try:
        born, today = date.fromisoformat(birth_date), date.fromtimestamp(now)
    except ValueError:
        return Finding("absent", "the record has no full date of birth.")
    if born > today:
        return Finding("unusable", "the date of birth is in the future.")
    days = DAYS_IN[fold(column.reading.unit or "")]
    age = round((today - born).days / days, 4)
    if not any((mark or 0) % 1 for mark in (column.low, *column.edges, column.high)):
        months = 12 * (today.year - born.year) + today.month - born.month - (today.day < born.day)
        by_calendar = {DAYS_IN["a"]: months // 12, DAYS_IN["mo"]: months}
        age = by_calendar.get(days, math.floor(age))
    return Finding("result", f"{number_text(age)} {column.reading.unit}.", age)


def _sex(column: Column, gender: str) -> Finding:
    if gender in (*SEXES, "other") and column.read(gender) is not None:
        return Finding("result", f"{gender}.", gender)
    if gender in SEXES:
        return Finding("unusable", f"the model has no category for {gender}.")
    return Finding("absent", "the record does not say male or female.")
