"""Carry on, look into it, or refit."""

from collections.abc import Iterator, Sequence

import numpy as np

from workup._utils.numerals import money, percent
from workup.errors import listed
from workup.evaluation.site_decision import CLASS_TOLERANCE
from workup.monitoring.alarms import Watch
from workup.monitoring.findings import Alarm, AlarmKind, Decision, Figures, Period
from workup.monitoring.use import UNKNOWN
from workup.problem.task import Task
from workup.unrecorded.support import ENOUGH

_RECENT = 2  # periods with cases, since the last one may have only begun
# How far a shift of one standard deviation moves the mean rank of normal results, Φ(1/√2) - 1/2.
_ONE_SD = 0.26
_ASK_THE_LABORATORY = "Ask the laboratory whether a method, a unit or the export has changed."
_OTHER_PATIENTS = "Find out whether other kinds of patient are being sent for this work-up."
_NEXT_STEPS: dict[AlarmKind, str] = {
    "unit": "Convert those results to the unit that the model was fitted in, in the records too.",
    "missing": "Find out whether the test is still done, and is exported under the same name and "
    "in the same words.",
    "sensitivity": "Review the cases that got a wrong diagnosis.",
    "shift": f"{_ASK_THE_LABORATORY} If not, the patients have changed.",
    "followed": "Ask the doctors why they depart from the advice.",
    "spend": _OTHER_PATIENTS,
    "diagnoses": _OTHER_PATIENTS,
    "referrals": _OTHER_PATIENTS,
}


def decide(watch: Watch, task: Task, periods: Sequence[Period], overall: Figures) -> Decision:
    calendar, use = watch.calendar, watch.use
    standing, remarks = _standing(watch, task, periods), list(_remarks(watch, task, overall))
    if not standing:
        reason = "Nothing differs clearly from what was expected."
        if past := [period.period for period in periods if period.alarms]:
            reason = f"No alarm stands now. The last one was in {past[-1]}."
        step = f"Run this again next {calendar.every}."
        return Decision("carry_on", reason, [], remarks, step)

    alarms = [alarm for alarm, _, _ in standing]
    reason = "One alarm stands." if len(alarms) == 1 else f"{len(alarms)} alarms stand."
    step = _NEXT_STEPS[alarms[0].kind]
    lasting = max(calendar.per_quarter, _RECENT)
    causes = [
        (alarm, first)
        for alarm, first, last in standing
        if alarm.kind == "sensitivity" or (alarm.kind == "shift" and last - first + 1 >= lasting)
    ]
    if not causes or alarms[0].kind in ("unit", "missing"):  # a fault, which no refit mends
        return Decision("look_into_it", reason, alarms, remarks, step)

    # Of a cause and its effects, the cause is seen first.
    first = min(first for alarm, first, _ in standing if alarm.kind in ("sensitivity", "shift"))
    later, since = use.take(calendar.rows(first, len(periods))), calendar.start(first)
    skipped = watch.expected.coverage[0] - later.advised.on_course.mean()
    if all(alarm.kind == "sensitivity" for alarm, _ in causes) and skipped > CLASS_TOLERANCE:
        reason += " The policy often had to diagnose without a test that it advised."
        return Decision("look_into_it", reason, alarms, remarks, _NEXT_STEPS["followed"])
    fallen = causes[0][0].kind == "sensitivity"
    reason = (
        "The policy gives the right diagnosis clearly less often than it should."
        if fallen
        else "The results have differed from what was expected for three months or more."
    )
    known = [len(np.unique(later.patients[later.truth == k])) for k in range(len(task.labels))]
    if few := [label for label, n in zip(task.labels.plain, known, strict=True) if n < ENOUGH]:
        step += (
            f" A refit needs the outcomes of at least {ENOUGH} patients of each class since "
            f"the first alarm ({since}), and there are fewer of {listed(few)}."
        )
        return Decision("look_into_it", reason, alarms, remarks, step)
    step = (
        f"{_ASK_THE_LABORATORY} Unless that finds a fault to mend, fit the model again on the "
        f"cases since the first alarm ({since})."
    )
    return Decision("refit", reason, alarms, remarks, step, since)


def _standing(watch: Watch, task: Task, periods: Sequence[Period]) -> list[tuple[Alarm, int, int]]:
    """The recent alarms, each with the first and last period of its run.

    Outcomes come late, so for a sensitivity the recent periods are the last that have its outcomes.
    A run goes on across a period with no alarm, if the next alarm's stretch reaches back over it.
    """
    of_case, names = watch.calendar.of_case, [period.period for period in periods]
    runs: dict[object, tuple[Alarm, int, int]] = {}
    for index, period in enumerate(periods):
        for alarm in period.alarms:
            _, first, last = runs.get(key := (alarm.kind, alarm.column, alarm.label), (0, 0, -2))
            goes_on = last >= 0 and names.index(alarm.since) <= last + 1
            runs[key] = alarm, first if goes_on else index, index

    def is_recent(alarm: Alarm, last: int) -> bool:
        told = of_case
        if alarm.kind == "sensitivity":
            told = of_case[watch.use.truth == task.labels.index(alarm.label)]
        return bool(last >= np.unique(told)[-_RECENT:][0])

    recent = [run for run in runs.values() if is_recent(run[0], run[2])]
    return sorted(recent, key=lambda run: list(_NEXT_STEPS).index(run[0].kind))


def _remarks(watch: Watch, task: Task, overall: Figures) -> Iterator[str]:
    """What the decision could not take into account."""
    use = watch.use
    if not (known := use.truth != UNKNOWN).any():
        yield "No outcomes are known, so nothing here shows whether the diagnoses are right."
    elif not known.all():
        yield (
            f"Outcomes are known for {percent(known.mean())} of the cases. Each stands for the "
            "others with the same diagnosis from the policy. If they are known mostly for odd "
            "cases, sensitivity and specificity are biased."
        )
    if (advice := overall.advice) and (spend := overall.spend) and advice.followed < 1:
        yield (
            f"{percent(advice.skipped)} of the cases lack an advised test, and "
            f"{percent(advice.extra)} have one that was not advised. The tests on record cost "
            f"{money(spend.actual)} a case, and the advised ones {money(spend.advised)}."
        )
    calendar, last = watch.calendar, len(watch.calendar.periods) - 1
    now = watch.tallies(calendar.rows(last - calendar.per_quarter, last))
    seen = {
        measure.column
        for measure, rise in zip(watch.measures, watch.least_rise(now), strict=True)
        if measure.kind in ("level", "category") and rise < _ONE_SD
    }
    common = np.flatnonzero(use.advised.picked.sum(axis=0) >= ENOUGH)
    if unseen := [task.schema.columns[index].title for index in common if index not in seen]:
        yield (
            f"Even a large shift in {listed(unseen)} could go unnoticed for months. Too few "
            "patients have that result, either here or in the cases that set what is expected."
        )
