"""Carry on, look into it, or refit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from workup._utils.numerals import money, percent
from workup.errors import listed
from workup.evaluation.site_decision import CLASS_TOLERANCE
from workup.monitoring.alarms import Signal, Watch, Watched
from workup.monitoring.bounds import bounds
from workup.monitoring.findings import Alarm, AlarmKind, Decision, Figures
from workup.monitoring.use import UNKNOWN, Use
from workup.problem.task import Task
from workup.unrecorded.support import ENOUGH

# The manual advises every test for up to this share of the patients, which is no cause for concern.
_RANDOM_SHARE = 0.1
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
_SPEND_OFF_ADVICE = (
    f"{_NEXT_STEPS['followed']} If the policy did not guide the testing of these cases, as in a "
    "trial run on old records, this difference is to be expected."
)


class _Run(NamedTuple):
    """The latest alarm of one kind, with the first and last period in which it was raised."""

    alarm: Alarm
    first: int
    last: int


def decide(
    watch: Watch, task: Task, raised: Sequence[Mapping[Alarm, Signal]], overall: Figures
) -> Decision:
    """`raised` has the alarms of each period."""
    calendar, use = watch.calendar, watch.use
    standing, remarks = _standing(watch, raised), list(_remarks(watch, task, overall))
    if not standing:
        if reason := _spend_off_advice(watch):
            return Decision("look_into_it", reason, [], remarks, _SPEND_OFF_ADVICE)
        reason = "No alarm was raised."
        if past := [index for index, alarms in enumerate(raised) if alarms]:
            reason = f"No alarm stands now. The last one was in {calendar.name(past[-1])}."
        step = f"Run this again next {calendar.every}."
        return Decision("carry_on", reason, [], remarks, step)

    if (oldest := min(run.last for run in standing)) < calendar.main_span[1]:
        remarks.insert(
            0,
            "An alarm stands until later cases show that it is gone. The oldest one here was last "
            f"raised in {calendar.name(oldest)}.",
        )
    alarms = [alarm for alarm, _, _ in standing]
    reason = "One alarm stands." if len(alarms) == 1 else f"{len(alarms)} alarms stand."
    step = _NEXT_STEPS[alarms[0].kind]
    lasting = max(calendar.per_quarter, 2)
    causes = [
        (alarm, first)
        for alarm, first, last in standing
        if alarm.kind == "sensitivity" or (alarm.kind == "shift" and last - first + 1 >= lasting)
    ]
    if not causes or alarms[0].kind in ("unit", "missing"):  # a fault, which no refit mends
        return Decision("look_into_it", reason, alarms, remarks, step)

    # Of a cause and its effects, the cause is seen first.
    first = min(first for alarm, first, _ in standing if alarm.kind in ("sensitivity", "shift"))
    later, since = use.take(calendar.rows(first, len(raised))), calendar.start(first)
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
    if obstacle := _obstacle_to_refit(later, task, since):
        return Decision("look_into_it", reason, alarms, remarks, f"{step} {obstacle}")
    step = (
        f"{_ASK_THE_LABORATORY} Unless that finds a fault to mend, fit the model again on the "
        f"cases since the first alarm ({since})."
    )
    return Decision("refit", reason, alarms, remarks, step, since)


def _standing(watch: Watch, raised: Sequence[Mapping[Alarm, Signal]]) -> list[_Run]:
    """The alarms that later cases have not shown to be gone.

    A run goes on across a period with no alarm, if the next alarm's stretch reaches back over it.
    """
    runs: dict[object, _Run] = {}
    for index, alarms in enumerate(raised):
        for alarm, signal in alarms.items():
            run = runs.get(key := (alarm.kind, alarm.column, alarm.label))
            first = run.first if run and signal.first <= run.last + 1 else index
            runs[key] = _Run(alarm, first, index)
    standing = [r for r in runs.values() if not watch.is_gone(raised[r.last][r.alarm], r.last)]
    return sorted(standing, key=lambda run: list(_NEXT_STEPS).index(run.alarm.kind))


def _spend_off_advice(watch: Watch) -> str | None:
    """A reason, if departures from the advice are common and have changed the spend.

    It is no alarm, since it does not show that the patients or their results have changed.
    """
    rows, _ = watch.last_quarter()
    use, expected = watch.use.take(rows), watch.baseline.mean_spend
    most = bounds(watch.tallies(rows)[0], watch.chance)[1][
        watch.measures.index(Watched("followed"))
    ]
    # Some advised tests had no result in the cases that set what is expected, too.
    common = most < watch.expected.coverage[0] - _RANDOM_SHARE
    actual, advised = use.spend.mean(), use.advised.cost.mean()
    if not (common and abs(actual - advised) > _RANDOM_SHARE * expected and use.can_show()):
        return None
    return (
        f"In the last three months the tests on record cost {money(actual)} a case, where "
        f"{money(expected)} was expected. The advice was followed for "
        f"{percent(use.followed.mean())} of those cases."
    )


def _obstacle_to_refit(use: Use, task: Task, since: str) -> str | None:
    """A refit learns from the cases with an outcome, so they must be enough, and typical."""
    labels = task.labels.plain
    known = [len(np.unique(use.patients[use.truth == k])) for k in range(len(labels))]
    if few := [label for label, n in zip(labels, known, strict=True) if n < ENOUGH]:
        return (
            f"A refit needs the outcomes of at least {ENOUGH} patients of each class since "
            f"the first alarm ({since}), and there are fewer of {listed(few)}."
        )
    if use.outcomes_are_uneven(len(labels)):
        return (
            "A refit now would learn the wrong prevalence, because outcomes are known more often "
            "for some diagnoses than for others. First get the missing outcomes of the cases "
            f"since {since}, or refit on a random sample of them in which every outcome is known."
        )
    return None


def _remarks(watch: Watch, task: Task, overall: Figures) -> Iterator[str]:
    """What the decision could not take into account."""
    use = watch.use
    if not (known := use.truth != UNKNOWN).any():
        yield "No outcomes are known, so nothing here shows whether the diagnoses are right."
    elif not known.all():
        yield (
            f"Outcomes are known for {percent(known.mean())} of the cases. Where sensitivity or "
            "specificity depends on why the others are not known, it has a wide interval and no "
            "single value. If outcomes are known mostly for odd cases, both figures are biased."
        )
    if (advice := overall.advice) and (spend := overall.spend) and advice.followed < 1:
        yield (
            f"{percent(advice.skipped)} of the cases lack an advised test, and "
            f"{percent(advice.extra)} have one that was not advised. The tests on record cost "
            f"{money(spend.actual)} a case, and the advised ones {money(spend.advised)}."
        )
    seen = {
        measure.column
        for measure, caught in zip(watch.measures, watch.would_catch(), strict=True)
        if measure.kind in ("level", "category") and caught
    }
    common = np.flatnonzero(use.advised.picked.sum(axis=0) >= ENOUGH)
    if unseen := [task.schema.columns[index].title for index in common if index not in seen]:
        yield (
            f"If the laboratory's results for {listed(unseen)} became much higher or lower, this "
            "check could miss it for months, because too few patients have those results or the "
            "test is often skipped. Rely on the laboratory's own quality control for them."
        )
