"""What the study commands print."""

from collections.abc import Sequence
from pathlib import Path

from workup.errors import counted, listed
from workup.report.study import wording as say
from workup.report.wording import money
from workup.study.base import BaseStudy
from workup.study.design import Specimen
from workup.study.markers.study import MarkerStudy
from workup.study.sampling.advice import WHY_AT_RANDOM, Plan, mix
from workup.study.sampling.decision import StudyDecision
from workup.study.sampling.forecast import Forecast
from workup.study.sampling.sizing import CANNOT_TELL
from workup.study.study import Study, design_of

_MAX_ROWS = 7  # of a table, so that a summary fits on one screen


def started(study: Study | MarkerStudy, file: Path) -> str:
    if isinstance(study, Study):
        measured = counted(len(study.decisions), "bin")
    else:
        measured = counted(len(study.markers), "marker")
    specimens = counted(len(study.specimens), "specimen")
    return f"Started {file}: classes {listed(study.counts)}, {measured}, {specimens}."


def recorded(study: BaseStudy, specimens: Sequence[Specimen]) -> str:
    (first, *others), bins = specimens, design_of(study).bins if isinstance(study, Study) else None
    if others:
        what = f"specimens {first.number} to {others[-1].number}"
    elif first.bin is None:
        what = f"specimen {first.number}: {first.label}"
    else:
        place = f" ({bins.describe(first.bin)})" if bins else ""
        what = f"specimen {first.number}: {first.label}, bin {first.bin}{place}"
    return f"Recorded {what}.\nExpected {say.measure(study)}: {say.level(study, study.error)}."


def next_specimen(study: BaseStudy, decision: StudyDecision) -> str:
    parts = [_decided(decision)]
    if (advice := decision.advice) and any(advice.ahead.values()):
        parts += [
            _aligned(say.gains_table(study, advice)),
            "\n".join(say.cross_checks(study, advice)),
        ]
    return "\n\n".join(filter(None, parts))


def batch(study: BaseStudy, plan: Plan) -> str:
    lines = [f"Collect {mix(plan.counts)}, at a cost of {money(plan.cost)}."]
    if plan.at_random:
        why = f"{WHY_AT_RANDOM} If you must choose the classes:"
        lines[:0] = ["Collect at random: whoever comes next.", why]
    if others := [counts for counts in plan.tied if counts != plan.counts]:
        among = f"{len(others):,} other batches are just as good, such as"
        lines.append(f"{among if others[1:] else 'Just as good is'} {mix(others[0])}.")
    now, after, balanced, by_prevalence = (
        say.level(study, error, 2)
        for error in (study.error, plan.error, plan.balanced_error, plan.proportional_error)
    )
    lines += [
        f"The expected {say.measure(study)} is {now} now, and {after} after this batch.",
        f"A balanced batch would leave {balanced}, and one split by prevalence {by_prevalence}.",
    ]
    if not plan.survives_flat:
        best = mix(plan.flat_counts)
        lines.append(f"This plan depends on your prior. Without it, the best batch is {best}.")
    elif isinstance(study, Study):
        lines.append("This batch would also be a good one without your prior.")
    return "\n".join(lines)


def sample_size(decision: StudyDecision) -> str:
    return _decided(decision) + (f"\n\n{decision.size.reason}" if decision.size else "")


def status(study: BaseStudy, decision: StudyDecision) -> str:
    estimate, least = study.estimate_error(), say.least_error(study, decision)
    lines = [
        f"Expected {say.measure(study)}: {say.level(study, estimate.error)}, give or take "
        f"{say.change(study, estimate.rmse)}.",
        CANNOT_TELL if least is None else f"With unlimited specimens: {say.level(study, least)}.",
    ]
    for latest in study.specimens[-1:]:
        note = f" ({latest.note})" if latest.note else ""
        lines.append(f"The latest specimen is number {latest.number}: {latest.label}{note}.")
    lines.append("Add --report FILE.html to see the classifier, or --json to list the specimens.")
    return "\n\n".join([_decided(decision), "\n".join(lines), _aligned(say.classes_table(study))])


def simulation(study: BaseStudy, forecast: Forecast, truth: str) -> str:
    source = "your prior and the specimens so far" if truth == "prior" else "the specimens alone"
    return (
        f"The means of {forecast.repetitions:,} simulations, based on {source}. A lower "
        f"{say.measure(study)} is better. A difference under twice its standard error may be "
        f"chance.\n\n{_aligned(say.forecast_table(study, forecast))}"
    )


def _decided(decision: StudyDecision) -> str:
    return f"{decision.headline}\n{decision.reason}\nNext step: {decision.next_step}"


def _aligned(table: say.TextTable) -> str:
    shown, rest = table[: _MAX_ROWS + 1], table[_MAX_ROWS + 1 :]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in shown]
    if rest:
        lines.append(f"... and {counted(len(rest), 'more row')}. Add --json to see every class.")
    return "\n".join(lines)
