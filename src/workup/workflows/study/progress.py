"""Add specimens to a study file, report on where it stands, and hand its specimens on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from workup.data.names import Names
from workup.errors import InputError, notify, without_notices
from workup.study import files
from workup.study.base import terms_of
from workup.study.design import Specimen
from workup.study.markers.study import MarkerStudy
from workup.study.study import Study, design_of
from workup.tables.cases import read_table
from workup.tables.writing import write_csv
from workup.workflows.options import SpecimenOptions
from workup.workflows.outputs import check_outputs, require_csv

StudyGoal = Mapping[str, Any]  # the arguments of `needed`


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
) -> Study | MarkerStudy:
    """The study, once any report is written with the advice that `recommend` gives."""
    check_outputs([report], [file])
    study = load_study(file)
    for warning in study.warnings:
        notify(warning)
    if report is not None:
        from workup.report.study.page import write_study_report  # Matplotlib is slow to import

        with without_notices():  # said above
            advice = study.recommend(rule, budget=budget, error_worth=error_worth)
        write_study_report(
            report, study, advice, budget, title or f"Study: {file.stem}", goal or {}
        )
    return study


def write_specimens(file: Path, output: Path) -> tuple[int, list[str]]:
    """Write the specimens as a table of cases. Returns their number, and the command to fit it."""
    check_outputs([output], [file])
    require_csv(output, "table of cases")
    if not (specimens := (study := load_study(file)).specimens):
        raise InputError(f"{file} has no specimens yet.")
    cases = pd.DataFrame([each.results or {"bin": each.bin} for each in specimens])
    if isinstance(study, Study) and "bin" in cases and len(cases.columns) > 1:
        cases = pd.DataFrame({"bin": [each.bin for each in specimens]})
        notify("Some specimens were given only by their bin, so the table has only the bins.")
    target = "class"
    while Names(cases.columns).find(target) is not None:
        target += "_"
    write_csv([cases.assign(**{target: [each.label for each in specimens]})], output)
    words = ["workup", "fit", str(output), "--target", target]
    words += ["--categorical", "bin"] * (isinstance(study, Study) and list(cases) == ["bin"])
    if terms_of(study).prevalence.worth == len(study.prevalence) and "random" not in {
        s.drawn for s in specimens
    }:
        notify("The study was given no prevalence, so the command has equal shares. Correct them.")
    if not terms_of(study).counts_errors:
        notify("The study's losses are not money, so the command lacks them. Add --error-cost.")
    for label, share in study.prevalence.items():
        words += ["--prevalence", f"{label}={share:.6g}"]
    return len(cases), [*words, "-o", str(output.with_suffix(".workup"))]
