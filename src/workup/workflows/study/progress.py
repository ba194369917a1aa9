"""Add specimens to a study file, and report on where it stands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from workup.errors import InputError
from workup.study import files
from workup.study.design import Specimen
from workup.study.markers.study import MarkerStudy
from workup.study.sampling.decision import StudyDecision
from workup.study.study import Study, design_of
from workup.tables.cases import read_table
from workup.workflows.options import SpecimenOptions
from workup.workflows.outputs import check_outputs

StudyGoal = Mapping[str, Any]  # the goal's arguments of `decide`


def kind_of_study(file: Path) -> type[Study | MarkerStudy]:
    return MarkerStudy if isinstance(files.read(file), files.StoredMarkerStudy) else Study


def load_study(file: Path) -> Study | MarkerStudy:
    return kind_of_study(file).load(file)


def record_specimens(
    file: Path, options: SpecimenOptions, label: str | None, found: Any, note: str
) -> tuple[Study | MarkerStudy, Sequence[Specimen]]:
    """Add the table in `options`, or else one specimen. Returns the study and its new specimens."""
    with kind_of_study(file).editing(file) as study:
        before = len(study.specimens)
        if options.path is None:
            study.add(label, found, drawn=options.drawn, note=note)
        else:
            bins = design_of(study).bins if isinstance(study, Study) else None
            worded = [c.name for c in bins.columns if c.cuts is None] if bins else []
            table = read_specimens(options.path, options, worded)
            study.add_table(table, str(options.target), drawn=options.drawn)
    return study, study.specimens[before:]


def read_specimens(path: Path, options: SpecimenOptions, worded: Sequence[str]) -> pd.DataFrame:
    """`worded` names the columns whose levels must keep their spelling, as 01 must."""
    if options.target is None:
        raise InputError(f"Name the column of {path} that holds the class, with --target.")
    reading = replace(options.reading, categorical=worded)
    return read_table(path, target=options.target, **vars(reading))


def report_on_study(
    file: Path,
    report: Path | None,
    budget: float | None = None,
    rule: str | None = None,
    error_worth: float | None = None,
    title: str | None = None,
    goal: StudyGoal | None = None,
) -> tuple[Study | MarkerStudy, StudyDecision]:
    """The study and its decision, which any report shows too."""
    check_outputs([report], [file])
    study, goal = load_study(file), goal or {}
    decision = study.decide(**goal, budget=budget, error_worth=error_worth, rule=rule)
    if report is not None:
        from workup.report.study.page import write_study_report  # Matplotlib is slow to import

        title = title or f"Study: {file.stem}"
        write_study_report(report, study, decision, budget, title, goal.get("accuracy"))
    return study, decision
