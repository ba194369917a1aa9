"""Start a study of markers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workup.data.oddities import is_record_number
from workup.errors import InputError, about, listed, notify
from workup.study.base import class_settings
from workup.study.markers.study import MarkerStudy
from workup.study.settings import as_classes
from workup.workflows.cases import spelled
from workup.workflows.options import PriorOptions, SpecimenOptions
from workup.workflows.study.priors import losses
from workup.workflows.study.progress import read_specimens
from workup.workflows.study.start import create, refuse_existing


def start_marker_study(
    file: Path,
    markers: Sequence[str],
    priors: PriorOptions,
    specimens: SpecimenOptions,
    settings: Mapping[str, Any],
) -> MarkerStudy:
    """With no `markers`, all columns are. `loss` in the `settings` is by TRUTH[:DECISION]."""
    refuse_existing(file)
    paths = [path for path in (specimens.path, priors.earlier) if path is not None]
    if not paths:
        raise InputError("A study of markers starts from a pilot: give --specimens and --target.")
    tables = [read_specimens(path, specimens, ()) for path in paths]
    labels = [table.pop(str(specimens.target)) for table in tables]
    names = markers or _without_identifiers(tables[0], labels[0])
    tables = [
        t[spelled(p, "--marker", names, t.columns)] for t, p in zip(tables, paths, strict=True)
    ]
    classes = as_classes(np.unique(pd.concat(labels)))
    matrix = zip(classes.texts, losses(classes, settings["loss"]).tolist(), strict=True)
    loss = {truth: dict(zip(classes.texts, row, strict=True)) for truth, row in matrix}
    earlier = None if priors.earlier is None else (tables[-1], labels[-1])
    study = MarkerStudy(**{**settings, "loss": loss}, earlier=earlier, discount=priors.discount)
    if specimens.path is not None:
        with about(specimens.path):
            study.add_table(tables[0], labels[0], drawn=specimens.drawn)
    class_settings(study)
    create(file, study, settings)
    return study


def _without_identifiers(table: pd.DataFrame, labels: pd.Series) -> list[str]:
    truth = pd.factorize(labels)[0]

    def names_the_specimens(name: str) -> bool:
        if (cells := table[name]).dtype != float:
            return bool(cells.nunique() == len(cells) > 2)
        return is_record_number(name, cells.to_numpy(), truth, worded=False)

    if found := list(filter(names_the_specimens, table.columns)):
        notify(
            f"A column that looks like an identifier is left out: {listed(found)}. To use it, "
            "name it with --marker."
        )
    return [name for name in table.columns if name not in found]
