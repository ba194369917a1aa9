"""Sentences and tables about a study, shared by its report and the terminal."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workup.report.wording import money
from workup.study.base import BaseStudy, terms_of
from workup.study.markers.results import marker_values
from workup.study.markers.study import MarkerStudy
from workup.study.sampling.advice import Recommendation
from workup.study.sampling.forecast import Forecast
from workup.study.sampling.sizing import SampleSize
from workup.study.study import Study, design_of

TextTable = list[list[str]]  # the header, then the rows

MAX_BINS_SHOWN = 16


def measure(study: BaseStudy) -> str:
    return "error" if terms_of(study).counts_errors else "loss"


def level(study: BaseStudy, error: float, digits: int = 1) -> str:
    return f"{100 * error:.{digits}f}%" if terms_of(study).counts_errors else f"{error:#.4g}"


def change(study: BaseStudy, difference: float) -> str:
    if not terms_of(study).counts_errors:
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


def cross_checks(study: BaseStudy, advice: Recommendation) -> list[str]:
    if advice.stop and not advice.balanced_choice:
        return []
    flat = "survives a flat prior" if advice.survives_flat else "rests on the stated prior"
    if not advice.survives_flat:
        flat += f": a flat one would choose {either(advice.flat_choice) or 'to stop'}"
    elif len(advice.flat_choice) > 1:
        flat += f", under which {either(advice.flat_choice)} would do equally well"
    return [
        *[f"This advice {flat}."] * (isinstance(study, Study) or not advice.survives_flat),
        f"Balanced sampling would take {either(advice.balanced_choice)}; "
        "random sampling, whoever comes next.",
    ]


def gains_table(study: BaseStudy, advice: Recommendation) -> TextTable:
    return [["Class", "Specimens ahead", f"Expected fall in {measure(study)}"]] + [
        [str(label), str(advice.ahead[label]), change(study, gain)]
        for label, gain in advice.gains.items()
    ]


def classes_table(study: BaseStudy) -> TextTable:
    design = terms_of(study)
    columns = {
        "Class": design.classes.texts,
        "Specimens": [f"{size:.0f}" for size in design.sizes(study.specimens)],
        "Prevalence": [f"{share:.1%}" for share in study.prevalence.values()],
    }
    if isinstance(study, Study):
        columns["Prior's worth"] = [f"{alpha.sum():,.6g}" for alpha in design_of(study).alpha]
    columns["Cost"] = list(map(money, design.costs))
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def classifier_table(study: Study | MarkerStudy) -> TextTable:
    return bins_table(study) if isinstance(study, Study) else markers_table(study)


def markers_table(study: MarkerStudy) -> TextTable:
    """Each marker's median in each class, and its gaps."""
    rows = [specimen.results or {} for specimen in study.specimens]
    results = pd.DataFrame(marker_values(rows, study.markers), columns=study.markers)
    medians = results.groupby(np.array([str(each.label) for each in study.specimens])).median()
    return [["Marker", *(f"Median of {label}" for label in medians.index), "Gaps"]] + [
        [str(name), *(f"{median:.4g}" for median in medians[name]), str(cells.isna().sum())]
        for name, cells in results.items()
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


def specimens_table(study: BaseStudy, latest: int) -> TextTable:
    table = [["No.", "Class", "Bin", "Drawn", "Recorded", "Note"]] + [
        [str(one.number), str(one.label), str(one.bin), one.drawn, one.recorded[:10], one.note]
        for one in study.specimens[-latest:]
    ]
    return table if isinstance(study, Study) else [row[:2] + row[3:] for row in table]


def size_headline(size: SampleSize) -> str:
    if size.chance is None:
        return "This pilot cannot tell."
    if size.counts is None or size.cost is None:
        return "No size can be promised for this goal."
    if not size.specimens:
        return "The specimens meet the goal already."
    return f"Collect {size.specimens:,} more: {split(size.counts)}, for {money(size.cost)}."


def forecast_table(study: BaseStudy, forecast: Forecast) -> TextTable:
    first = next(iter(forecast.errors))
    table = [["Rule", f"Final {measure(study)}", f"Against {first}", "Mean specimens"]]
    for rule, errors in forecast.errors.items():
        gap, noise = forecast.differences[rule]
        against = f"{'+' * (gap > 0)}{change(study, gap)} (SE {change(study, noise).split()[0]})"
        bought = split(dict(zip(study.prevalence, forecast.bought[rule].tolist(), strict=True)))
        table.append([rule, level(study, errors[-1], 2), against * (rule != first), bought])
    return table


def settings(study: BaseStudy) -> str:
    design = terms_of(study)
    guard = "The priors are weighed by the specimens."
    if isinstance(study, Study):
        guard = "The guard against a wrong prior is " + (
            "on." if design_of(study).guard else "off."
        )
    floors = zip(design.classes.texts, design.floor, strict=True)
    floor = ", ".join(f"{share:.1%} for {name!r}" for name, share in floors if share)
    known = "known" if design.prevalence.worth is None else "uncertain"
    return f"{guard} The prevalence is taken as {known}." + (f" Floor: {floor}." if floor else "")
