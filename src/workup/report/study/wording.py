"""Sentences and tables about a study, shared by its report and the terminal."""

from collections.abc import Iterable, Mapping
from typing import Any

from workup.report.wording import money
from workup.study.sampling.advice import Recommendation
from workup.study.sampling.forecast import Forecast
from workup.study.study import Study, design_of

TextTable = list[list[str]]  # the header, then the rows

MAX_BINS_SHOWN = 16


def measure(study: Study) -> str:
    return "error" if design_of(study).counts_errors else "loss"


def level(study: Study, error: float, digits: int = 1) -> str:
    return f"{100 * error:.{digits}f}%" if design_of(study).counts_errors else f"{error:#.4g}"


def change(study: Study, difference: float) -> str:
    if not design_of(study).counts_errors:
        return f"{difference:.2g}"
    points = 100 * difference
    return f"{points:.2f} points" if abs(points) >= 0.01 else f"{points:.1g} points"


def either(labels: Iterable[Any]) -> str:
    return " or ".join(repr(str(label)) for label in labels)


def split(counts: Mapping[Any, float]) -> str:
    return ", ".join(f"{round(count, 1):g} of {str(label)!r}" for label, count in counts.items())


def headline(advice: Recommendation) -> str:
    if advice.stop:
        return "Stop."
    if advice.at_random:
        return "Collect at random: whoever comes next."
    if advice.tied:
        return f"Collect {either(advice.tied)} next."
    return f"Collect {either([advice.label])} next."


def next_step(advice: Recommendation) -> str:
    if advice.stop:
        return "Test the classifier on new cases."
    flag = " --random" if advice.at_random else ""
    return f"Record the specimen with workup study add{flag}, and ask again."


def cross_checks(study: Study, advice: Recommendation) -> list[str]:
    if advice.stop and not advice.balanced_choice:
        return []
    flat = "survives a flat prior" if advice.survives_flat else "rests on the stated prior"
    if not advice.survives_flat:
        flat += f": a flat one would choose {either(advice.flat_choice) or 'to stop'}"
    elif len(advice.flat_choice) > 1:
        flat += f", under which {either(advice.flat_choice)} would do equally well"
    return [
        f"This advice {flat}.",
        f"Balanced sampling would take {either(advice.balanced_choice)}; "
        "random sampling, whoever comes next.",
    ]


def prevalence_caveat(study: Study) -> list[str]:
    caveat = (
        "Only random specimens narrow the uncertain prevalence, which may be worth more: "
        "`workup study simulate` shows."
    )
    return [] if design_of(study).prevalence.worth is None else [caveat]


def gains_table(study: Study, advice: Recommendation) -> TextTable:
    return [["Class", "Specimens ahead", f"Expected fall in {measure(study)}"]] + [
        [str(label), str(advice.ahead[label]), change(study, gain)]
        for label, gain in advice.gains.items()
    ]


def classes_table(study: Study) -> TextTable:
    design, header = design_of(study), ["Class", "Specimens", "Prevalence", "Prior's worth", "Cost"]
    return [header] + [
        [str(label), str(sum(counts)), f"{share:.1%}", f"{alpha.sum():,.6g}", money(cost)]
        for (label, counts), share, alpha, cost in zip(
            study.counts.items(), study.prevalence.values(), design.alpha, design.costs, strict=True
        )
    ]


def bins_table(study: Study) -> TextTable:
    """All bins, or the fullest if there are many."""
    design, decisions = design_of(study), study.decisions
    bins, counts = design.bins, design.tally(list(study.specimens))
    shown = sorted((-counts.sum(axis=0)).argsort(kind="stable")[:MAX_BINS_SHOWN].tolist())
    title = "Bin" if len(shown) == len(decisions) else f"Bin (fullest of {len(decisions):,})"
    return [[title, *map(str, study.counts), "Decision"]] + [
        [
            f"{index}: {bins.describe(index)}" if bins else str(index),
            *(f"{count:.0f}" for count in counts[:, index]),
            str(decisions[index]),
        ]
        for index in shown
    ]


def specimens_table(study: Study, latest: int) -> TextTable:
    return [["No.", "Class", "Bin", "Drawn", "Recorded", "Note"]] + [
        [str(one.number), str(one.label), str(one.bin), one.drawn, one.recorded[:10], one.note]
        for one in study.specimens[-latest:]
    ]


def forecast_table(study: Study, forecast: Forecast) -> TextTable:
    first = next(iter(forecast.errors))
    table = [["Rule", f"Final {measure(study)}", f"Against {first}", "Mean specimens"]]
    for rule, errors in forecast.errors.items():
        gap, noise = forecast.differences[rule]
        against = f"{'+' * (gap > 0)}{change(study, gap)} (SE {change(study, noise).split()[0]})"
        bought = split(dict(zip(study.counts, forecast.bought[rule].tolist(), strict=True)))
        table.append([rule, level(study, errors[-1], 2), against * (rule != first), bought])
    return table


def settings(study: Study) -> str:
    design = design_of(study)
    guard = "The guard against a wrong prior is " + ("on." if design.guard else "off.")
    floors = zip(design.classes.texts, design.floor, strict=True)
    floor = ", ".join(f"{share:.1%} for {name!r}" for name, share in floors if share)
    known = "known" if design.prevalence.worth is None else "uncertain"
    return f"{guard} The prevalence is taken as {known}." + (f" Floor: {floor}." if floor else "")
