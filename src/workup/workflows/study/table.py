"""Hand a study's specimens on to `workup fit`, in the words in which they were given."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workup.data.names import Names
from workup.data.values import number_text
from workup.errors import InputError, notify
from workup.study.base import BaseStudy, class_settings
from workup.study.bins import Bins
from workup.study.design import ClassSettings, Specimen
from workup.study.markers.results import in_one_spelling
from workup.study.study import Study, design_of
from workup.tables.writing import write_csv
from workup.workflows.outputs import check_outputs, require_csv
from workup.workflows.study.progress import load_study


def write_specimens(file: Path, output: Path) -> tuple[int, list[str], list[str]]:
    """Write the specimens as a table of cases.

    Returns their number, the command to fit it, and a sentence for each kind of blank in that
    command. A blank stands for what the study does not know, and `fit` stops at it.
    """
    check_outputs([output], [file])
    require_csv(output, "table of cases")
    if not (specimens := (study := load_study(file)).specimens):
        raise InputError(f"{file} has no specimens yet.")
    if isinstance(study, Study):
        columns, categories = _binned_columns(design_of(study).bins, specimens)
    else:
        rows, categories = [each.results or {} for each in specimens], []
        columns = {name: in_one_spelling([row[name] for row in rows]) for name in study.markers}
    target = "class"
    while Names(columns).find(target) is not None:
        target += "_"
    write_csv([pd.DataFrame({**columns, target: [each.label for each in specimens]})], output)

    shares, blanks = {label: f"{share:.6g}" for label, share in study.prevalence.items()}, []
    if not _knows_prevalence(study):
        shares = dict.fromkeys(shares, "SHARE")
        blanks.append("Replace each SHARE with the class's share of the population.")
    if prices := _error_prices(class_settings(study)):
        blanks.append("Replace each PRICE with what that wrong diagnosis costs, in money.")
    flags = [
        ("--target", target),
        *(("--categorical", name) for name in categories),
        *(("--prevalence", f"{label}={share}") for label, share in shares.items()),
        *(("--error-cost", price) for price in prices),
        ("-o", str(output.with_suffix(".workup"))),
    ]
    return len(specimens), ["workup", "fit", str(output), *sum(flags, ())], blanks


def _binned_columns(
    bins: Bins | None, specimens: Sequence[Specimen]
) -> tuple[dict[str, Any], list[str]]:
    """The cells by column, and the columns that hold levels."""
    numbers = [each.bin or 0 for each in specimens]
    if bins is None:
        return {"bin": numbers}, ["bin"]
    columns: dict[str, Any] = {}
    categories = []
    for column, levels in zip(bins.columns, np.unravel_index(numbers, bins.shape), strict=True):
        results = [(each.results or {}).get(column.name) for each in specimens]
        if column.cuts is None or set(results) == {None}:
            columns[column.name] = [column.levels.texts[level] for level in levels]
            categories.append(column.name)
            continue
        columns[column.name] = [None if each is None else number_text(each) for each in results]
        if None in results:
            notify(f"Column {column.name!r} is empty where a specimen was given only by its bin.")
    return columns, categories


def _knows_prevalence(study: BaseStudy) -> bool:
    prior = class_settings(study).prevalence
    is_flat = prior.worth is not None and np.allclose(prior.shares * prior.worth, 1)
    return not is_flat or any(each.drawn == "random" for each in study.specimens)


def _error_prices(settings: ClassSettings) -> list[str]:
    """A blank for each true class, or for each error where the class's losses differ."""
    if settings.counts_errors:
        return []
    names, errors = settings.classes.texts, settings.loss[~np.eye(len(settings.loss), dtype=bool)]
    if not np.ptp(errors.reshape(len(names), -1), axis=1).any():
        return [f"{truth}=PRICE" for truth in names]
    return [f"{truth}:{said}=PRICE" for truth, said in product(names, names) if truth != said]
