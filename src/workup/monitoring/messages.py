"""A period's signals as alarms, each with a sentence."""

from collections.abc import Iterable
from typing import get_args

from workup._utils.numerals import money, percent
from workup.data.ranges import outliers
from workup.monitoring.alarms import Signal, Watch
from workup.monitoring.figures import results_of
from workup.monitoring.findings import Alarm, AlarmKind
from workup.monitoring.use import Use
from workup.problem.task import Task


def alarms_of(
    watch: Watch, task: Task, period: int, signals: Iterable[Signal], healthy: int | None
) -> dict[Alarm, Signal]:
    """One for each column or class and kind, the most pressing first."""
    alarms: dict[object, tuple[Alarm, Signal]] = {}
    # A change of level also changes the spread, and a rise in one category is a fall in another.
    for signal in sorted(signals, key=lambda s: (s.measure.kind == "spread", s.expected - s.mean)):
        (_, index, position), first = signal.measure, signal.first
        if not (use := watch.use.take(watch.calendar.rows(first, period))).can_show():
            continue
        since = watch.calendar.name(first)
        if index >= 0:
            (kind, text), label = _about_results(watch, task, use, signal), None
        else:
            label = [*task.labels.plain, None][position]
            kind, text = _about_cases(watch, use, signal, label, position == healthy)
        column = task.schema.names[index] if index >= 0 else None
        text += f" That is over {period + 1 - first} {watch.calendar.every}s." * (first < period)
        alarms.setdefault((kind, column, label), (Alarm(kind, column, label, since, text), signal))
    return dict(sorted(alarms.values(), key=lambda pair: get_args(AlarmKind).index(pair[0].kind)))


def _about_cases(
    watch: Watch, use: Use, signal: Signal, label: object, is_healthy: bool
) -> tuple[AlarmKind, str]:
    kind, now, usual = signal.measure.kind, percent(signal.mean), percent(signal.expected)
    if kind == "spend":
        now, usual = money(use.advised.cost.mean()), money(watch.baseline.mean_spend)
        return "spend", f"The advised tests cost {now} a case, where {usual} was expected."
    if kind == "followed":
        return "followed", f"The advice was followed for {now} of the cases, and at first {usual}."
    if kind == "sensitivity":
        name = "Specificity" if is_healthy else f"Sensitivity for {str(label)!r}"
        if (lower := percent(signal.farther)) != now:
            now = f"estimated at {lower} to {now}"
        return "sensitivity", f"{name} is {now}, where {usual} was expected."
    if label is None:
        return "referrals", f"The policy refers {now} of the cases, where {usual} was expected."
    return "diagnoses", (
        f"The policy diagnoses {str(label)!r} in {now} of the cases, where {usual} was expected."
    )


def _about_results(watch: Watch, task: Task, use: Use, signal: Signal) -> tuple[AlarmKind, str]:
    (kind, index, position), higher = signal.measure, signal.mean > signal.expected
    column, now, usual = task.schema.columns[index], percent(signal.mean), percent(signal.expected)
    name = repr(column.title)
    if kind == "recorded":
        return "missing", (
            f"{name} has a readable result for {now} of the cases that should have one, "
            f"where {usual} was expected."
        )
    if column.categories is not None:
        word = column.categories[position]
        return "shift", f"{name} is {word!r} in {now} of its results, where {usual} was expected."
    values = use.advised.values[use.advised.counted[:, index]][:, [index]]
    if scale := [each for each in outliers([column], values) if each.kind == "scale"]:
        return "unit", scale[0].message
    if kind == "spread":
        return "shift", f"The results of {name} vary {'more' if higher else 'less'} than expected."
    text = f"The results of {name} are {'higher' if higher else 'lower'} than expected"
    row = next(row for row in results_of(watch, task, use) if row.column == column.name)
    if row.value is not None and row.expected is not None and row.value != row.expected:
        text += f": their median is {row.value:.4g}, against {row.expected:.4g}"
    return "shift", f"{text}."
