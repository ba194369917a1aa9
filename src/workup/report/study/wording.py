"""Sentences and tables about a study, shared by its report and the terminal."""

import numpy as np
import pandas as pd

from workup.report.wording import money
from workup.study.base import BaseStudy, class_settings
from workup.study.markers.results import marker_values
from workup.study.markers.study import MarkerStudy
from workup.study.sampling.advice import Recommendation, either
from workup.study.sampling.decision import StudyDecision
from workup.study.sampling.forecast import Forecast
from workup.study.study import Study, design_of

TextTable = list[list[str]]  # the header, then the rows

MAX_BINS_SHOWN = 16
_CLASSES_ACROSS = 3  # in one table, so that long labels fit on a printed page


def measure(study: BaseStudy) -> str:
    return "error" if class_settings(study).counts_errors else "loss"


def level(study: BaseStudy, error: float, digits: int = 1) -> str:
    return f"{100 * error:.{digits}f}%" if class_settings(study).counts_errors else f"{error:#.4g}"


def change(study: BaseStudy, difference: float) -> str:
    if not class_settings(study).counts_errors:
        return f"{difference:.2g}"
    points = 100 * difference
    return f"{points:.2f} points" if abs(points) >= 0.01 else f"{points:.1g} points"


def least_error(study: BaseStudy, decision: StudyDecision) -> float | None:
    """The prior's own figure is not shown beside a goal that the pilot cannot judge."""
    return None if decision.size and decision.size.ceiling is None else study.least_error


def cross_checks(study: BaseStudy, advice: Recommendation) -> list[str]:
    if advice.stop and not advice.balanced_choice:
        return []
    if not advice.survives_flat:
        other = f"collect {either(advice.flat_choice)}" if advice.flat_choice else "stop"
        flat = f"This advice depends on your prior. Without it, the advice would be to {other}."
    elif len(advice.flat_choice) > 1 and not advice.stop:
        flat = f"Without your prior, {either(advice.flat_choice)} would do equally well."
    else:
        flat = "The advice would be the same without your prior."
    checks = [flat] if isinstance(study, Study) or not advice.survives_flat else []
    if not advice.stop:
        is_any = len(advice.balanced_choice) == len(advice.gains)
        balanced = "any class" if is_any else either(advice.balanced_choice)
        checks.append(f"Balanced sampling would take {balanced}.")
    return checks


def gains_table(study: BaseStudy, advice: Recommendation) -> TextTable:
    """The largest gain comes first."""
    return [["Class", "Specimens added", f"Expected fall in {measure(study)}"]] + [
        [str(label), str(advice.ahead[label]), change(study, gain)]
        for label, gain in sorted(advice.gains.items(), key=lambda each: -each[1])
    ]


def classes_table(study: BaseStudy) -> TextTable:
    design = class_settings(study)
    columns = {
        "Class": design.classes.texts,
        "Specimens": [f"{size:.0f}" for size in design.sizes(study.specimens)],
        "Prevalence": [f"{share:.1%}" for share in study.prevalence.values()],
    }
    if isinstance(study, Study):
        columns["Prior, in cases"] = [f"{alpha.sum():,.6g}" for alpha in design_of(study).alpha]
    columns["Price"] = list(map(money, design.costs))
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def classifier_tables(study: Study | MarkerStudy) -> list[TextTable]:
    """A table's first and last columns, with a few of the classes' columns between them."""
    table = bins_table(study) if isinstance(study, Study) else markers_table(study)
    return [
        [[row[0], *row[1:-1][first : first + _CLASSES_ACROSS], row[-1]] for row in table]
        for first in range(0, len(table[0]) - 2, _CLASSES_ACROSS)
    ]


def markers_table(study: MarkerStudy) -> TextTable:
    """Each marker's median in each class, and its missing results."""
    rows = [specimen.results or {} for specimen in study.specimens]
    results = pd.DataFrame(marker_values(rows, study.markers), columns=study.markers)
    medians = results.groupby(np.array([str(each.label) for each in study.specimens])).median()
    return [["Marker", *(f"Median of {label}" for label in medians.index), "Missing results"]] + [
        [str(name), *(f"{median:.4g}" for median in medians[name]), str(cells.isna().sum())]
        for name, cells in results.items()
    ]


def bins_table(study: Study) -> TextTable:
    """All bins, or the fullest if there are many."""
    design, decisions = design_of(study), study.decisions
    bins, counts = design.bins, design.tally(list(study.specimens))
    shown = sorted((-counts.sum(axis=0)).argsort(kind="stable")[:MAX_BINS_SHOWN].tolist())
    title = "Bin" if len(shown) == len(decisions) else f"Bin (the fullest of {len(decisions):,})"
    return [[title, *map(str, study.counts), "Diagnosis"]] + [
        [
            f"{index}: {bins.describe(index)}" if bins else str(index),
            *(f"{count:.0f}" for count in counts[:, index]),
            str(decisions[index]),
        ]
        for index in shown
    ]


def forecast_table(study: BaseStudy, forecast: Forecast) -> TextTable:
    """A column for each rule."""
    first, *others = rules = list(forecast.errors)
    differences = [forecast.differences[rule] for rule in others]
    return [
        ["Rule", *rules],
        [f"Final {measure(study)}", *(level(study, e[-1], 2) for e in forecast.errors.values())],
        [f"Compared with {first}", "", *("+" * (d > 0) + change(study, d) for d, _ in differences)],
        ["Standard error of that", "", *(change(study, noise) for _, noise in differences)],
    ] + [
        [f"Specimens of {label!r}", *(f"{forecast.bought[rule][index]:.1f}" for rule in rules)]
        for index, label in enumerate(class_settings(study).classes.texts)
    ]


def settings(study: BaseStudy) -> str:
    design = class_settings(study)
    sentences = [
        f"The prevalence is {'known' if design.prevalence.worth is None else 'uncertain'}."
    ]
    if isinstance(study, Study):
        guard = "on" if design_of(study).guard else "off"
        sentences.append(f"The guard against a wrong prior is {guard}.")
    floors = zip(design.classes.texts, design.floor, strict=True)
    if floor := ", ".join(f"{share:.1%} for {name!r}" for name, share in floors if share):
        sentences.append(f"The minimum share of the specimens is {floor}.")
    return " ".join(sentences)
