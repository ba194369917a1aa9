"""What the study commands print."""

from collections.abc import Sequence

from workup.report.study import wording as say
from workup.report.wording import money
from workup.study.base import BaseStudy
from workup.study.design import Specimen
from workup.study.markers.study import MarkerStudy
from workup.study.sampling.advice import Plan, Recommendation
from workup.study.sampling.forecast import Forecast
from workup.study.sampling.sizing import CANNOT_TELL, SampleSize
from workup.study.study import Study, design_of

_LATEST_SHOWN = 5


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


def next_specimen(study: BaseStudy, advice: Recommendation) -> str:
    gains, checks = _aligned(say.gains_table(study, advice)), say.cross_checks(study, advice)
    return "\n".join([say.headline(advice), advice.reason, "", gains, "", *checks])


def batch(study: BaseStudy, plan: Plan) -> str:
    lines = [f"Collect {say.split(plan.counts)}, for {money(plan.cost)}."]
    if plan.at_random:
        lines[:0] = [
            "Collect at random: whoever comes next.",
            "Only random specimens narrow the uncertain prevalence, and in simulation they lower "
            "the error more. If you must choose the classes:",
        ]
    if others := [say.split(counts) for counts in plan.tied if counts != plan.counts]:
        more = f"; and {len(others) - 3} more" if len(others) > 3 else ""
        lines.append(f"A tie. Just as good: {'; '.join(others[:3])}{more}.")
    now, after, balanced, by_prevalence = (
        say.level(study, error, 2)
        for error in (study.error, plan.error, plan.balanced_error, plan.proportional_error)
    )
    verdict = "survives a flat prior" if plan.survives_flat else "rests on the stated prior"
    lines += [
        f"Expected {say.measure(study)}: {now} now, {after} afterwards.",
        f"A balanced batch would leave {balanced}, and one split by prevalence {by_prevalence}.",
    ]
    if isinstance(study, Study) or not plan.survives_flat:
        lines.append(f"This plan {verdict}; a flat one would choose {say.split(plan.flat_counts)}.")
    return "\n".join(lines)


def sample_size(study: BaseStudy, size: SampleSize) -> str:
    return f"{say.size_headline(size)}\n{size.reason}"


def status(study: Study | MarkerStudy) -> str:
    estimate, histogram = study.estimate_error(), ""
    if isinstance(study, Study):
        by_majority = study.estimate_error("histogram").error
        histogram = f"The histogram rule: {say.level(study, by_majority)}. "
    least = study.least_error
    ceiling = (
        CANNOT_TELL if least is None else f"With endless specimens: {say.level(study, least)}."
    )
    errors = (
        f"Expected {say.measure(study)}: {say.level(study, estimate.error)}, give or take "
        f"{say.change(study, estimate.rmse)} (root MSE).\n"
        f"{histogram}{ceiling}\n"
        f"{say.settings(study)}"
    )
    latest = say.specimens_table(study, _LATEST_SHOWN)
    tables = [say.classes_table(study), say.classifier_table(study), latest]
    return "\n\n".join([errors, *(_aligned(table) for table in tables if table[1:])])


def simulation(study: BaseStudy, forecast: Forecast, truth: str) -> str:
    source = "what the study believes" if truth == "prior" else "a flat prior and the specimens"
    table = _aligned(say.forecast_table(study, forecast))
    return f"{forecast.repetitions:,} continuations, with truths drawn from {source}.\n\n{table}"


def _aligned(table: say.TextTable) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
