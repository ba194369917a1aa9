"""The whole job on data that come with workup: a simulated clinic, or a table of biopsies."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from joblib import parallel_config

from workup._utils.atomic import write_file
from workup._utils.checks import one_of
from workup.cascade.base import fitted_policy
from workup.errors import InputError, without_notices
from workup.loading import load
from workup.policy.advice import Advice
from workup.tables.cases import read_table
from workup.tables.options import PivotOptions, TableOptions
from workup.tables.writing import write_csv
from workup.workflows.demos import anaemia, breast_cancer
from workup.workflows.export import export_flowchart
from workup.workflows.fit import fit_and_judge
from workup.workflows.options import CHART_BOXES, CasesFile, Compute, GoalOptions, ReportOptions
from workup.workflows.outputs import check_outputs
from workup.workflows.pivot import pivot_file

TARGET, CASES, PRICES, DICTIONARY = "diagnosis", "cases.csv", "costs.csv", "dictionary.csv"
EXPORT, PATIENTS, LATER = "results.csv", "patients.csv", "next-year.csv"
MODEL, REPORT, PROTOCOL, RULES = "demo.workup", "demo.html", "protocol.html", "protocol-rules.csv"


@dataclass(frozen=True)
class Demo:
    title: str
    note: str
    write: Callable[[Path], None]  # its input files, into an empty folder
    settings: Mapping[str, Any]  # of the fit, besides the price list
    healthy: str
    doctors: str | None = None  # the column with their diagnosis


class WorkedCase(NamedTuple):
    number: int  # from 1
    steps: list[Advice]
    results: list[dict[str, str]]  # of each step that orders, with their units
    truth: str


def _write_clinic(folder: Path) -> None:
    """The later year comes first, so that the export which stays is that of the cases."""
    columns = "patient", ["test"], "value", ["time"], ["diagnosed_at"]
    options = PivotOptions(*columns, unit="unit", where={"status": ["final"]})
    reading, patients = TableOptions(dictionary=anaemia.dictionary()), folder / PATIENTS
    write_csv([anaemia.price_list()], folder / PRICES)
    for year, name, dictionary in ((2025, LATER, None), (2024, CASES, folder / DICTIONARY)):
        for table, path in zip(anaemia.simulate(year), (folder / EXPORT, patients), strict=True):
            write_csv([table], path)
        with without_notices():
            pivot_file(
                [folder / EXPORT], options, reading, folder / name, patients, None, dictionary
            )


def _write_biopsies(folder: Path) -> None:
    for name, table in {CASES: breast_cancer.cases(TARGET), PRICES: breast_cancer.prices()}.items():
        write_file(folder / name, table.to_csv(index=False).encode())


DEMOS = {
    "anaemia": Demo(
        "Demo: a simulated anaemia clinic",
        "This clinic is simulated. Its patients, doctors and prices are made up, so its figures "
        "say nothing about real care.",
        _write_clinic,
        {"error_cost": 600, "max_rounds": 2, "belief": "gaussian"},
        anaemia.HEALTHY,
        "doctor_said",
    ),
    "breast-cancer": Demo(
        "Demo: diagnosing breast cancer",
        "The prices of tests and errors in this demo are illustrative, not real. The cases are the "
        "Wisconsin breast cancer data of Wolberg, Street and Mangasarian (CC BY 4.0).",
        _write_biopsies,
        {"error_cost": {"malignant": 2000.0, "benign": 1000.0}},
        "benign",
    ),
}


def named(name: str) -> Demo:
    one_of(name, tuple(DEMOS), "data for --data:")
    return DEMOS[name]


def write_inputs(demo: Demo, folder: Path) -> CasesFile:
    """A file that is already there is replaced only if it is a demo's own, unedited."""
    files = _files_of(demo)
    there = {name: (folder / name).read_bytes() for name in files if (folder / name).exists()}
    differing = [name for name in there if there[name] != files[name]]
    others = [_files_of(each) for each in DEMOS.values() if differing and each is not demo]
    for name in differing:
        if all(other.get(name) != there[name] for other in others):
            raise InputError(
                f"{folder / name} is not the demo's own file. Choose another folder with -o."
            )
    folder.mkdir(parents=True, exist_ok=True)
    check_outputs([folder / name for name in (*files, MODEL, REPORT, PROTOCOL, RULES)], [])
    for name, content in files.items():
        write_file(folder / name, content)
    reading = TableOptions(dictionary=folder / DICTIONARY if DICTIONARY in files else None)
    return CasesFile(folder / CASES, TARGET, reading=reading)


def _files_of(demo: Demo) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        demo.write(Path(folder))
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def run(demo: Demo, cases: CasesFile) -> dict[str, Any]:
    """Write the model, the report and a clinic's protocol beside the cases. Give the figures."""
    folder = cases.path.parent
    goal = GoalOptions({"menu": folder / PRICES, "random_state": 0, **demo.settings})
    report = ReportOptions(
        folder / REPORT,
        healthy=demo.healthy,
        title=demo.title,
        note=demo.note,
        compare=[demo.doctors] if demo.doctors else [],
    )
    # The report has the notices that matter. On a table this small, threads would only take turns.
    with without_notices(), parallel_config("loky"):
        result = fit_and_judge(cases, goal, folder / MODEL, report, Compute())
        if demo.doctors:
            export_flowchart(
                *(folder / MODEL, cases, folder / PROTOCOL, folder / RULES, CHART_BOXES, Compute()),
                score_on=folder / LATER,
                note=demo.note,
                title=demo.title,
            )
    return result


def worked_case(cases: CasesFile) -> WorkedCase:
    """The first case that needs more than one order, and has all those results on record."""
    model = load(cases.path.with_name(MODEL))
    table = read_table(cases.path, target=TARGET, dictionary=cases.reading.dictionary)
    task, trail = fitted_policy(model).goal.task, model.replay(table)
    orders = trail["rounds" if "rounds" in trail else "tests"]
    row = int(((orders.map(len) > 1) & (trail["gaps"].map(len) == 0)).argmax())
    reveals = {test.name: test.reveals for test in task.menu.tests}
    steps, results, known = [model.advise({})], [], dict[str, float]()
    while tests := steps[-1].tests:
        new = {name: table[name].iloc[row] for test in tests for name in reveals[test]}
        known |= new
        units = {name: task.schema.parsers[name].unit or "" for name in new}
        results.append({name: f"{new[name]:g} {units[name]}".strip() for name in new})
        steps.append(
            model.advise(known, ordered=[s.tests for s in steps] if "rounds" in trail else None)
        )
    return WorkedCase(row + 1, steps, results, table[TARGET].iloc[row])
