"""The whole job on scikit-learn's copy of the Wisconsin breast cancer data."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from sklearn.datasets import load_breast_cancer

from workup._utils.atomic import write_file
from workup.errors import InputError
from workup.loading import load
from workup.policy.advice import Advice
from workup.workflows.fit import fit_and_judge
from workup.workflows.options import CasesFile, Compute, GoalOptions, ReportOptions
from workup.workflows.outputs import check_outputs

TITLE = "Demo: diagnosing breast cancer"
NOTE = (
    "The prices of tests and errors in this demo are illustrative, not real.\n"
    "The cases are the Wisconsin breast cancer data of Wolberg, Street and Mangasarian (CC BY 4.0)."
)
ERROR_COST = {"malignant": 2000.0, "benign": 1000.0}
# Ten properties of the cell nuclei. Of the three figures for each, the demo uses the worst value.
PRICES = {
    "radius": 10,
    "texture": 8,
    "perimeter": 12,
    "area": 12,
    "smoothness": 8,
    "compactness": 15,
    "concavity": 20,
    "concave_points": 20,
    "symmetry": 10,
    "fractal_dimension": 25,
}
TARGET, MODEL, REPORT = "diagnosis", "demo.workup", "demo.html"


class WorkedCase(NamedTuple):
    number: int  # from 1
    steps: list[Advice]
    results: dict[str, float]
    truth: str


def run(folder: Path) -> dict[str, Any]:
    """Write the cases, the price list, the model and the report, and return the figures."""
    cases, menu = write_inputs(folder)
    goal = GoalOptions({"menu": menu, "error_cost": ERROR_COST, "random_state": 0})
    report = ReportOptions(folder / REPORT, title=TITLE, note=NOTE)
    return fit_and_judge(CasesFile(cases, TARGET), goal, folder / MODEL, report, Compute())


def write_inputs(folder: Path) -> tuple[Path, Path]:
    """The files of cases and of prices."""
    cases, menu = folder / "cases.csv", folder / "costs.csv"
    tables = {cases: _cases(), menu: pd.DataFrame(PRICES.items(), columns=["test", "cost"])}
    texts = {path: table.to_csv(index=False).encode() for path, table in tables.items()}
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text:
            raise InputError(f"{path} is not the demo's own file. Choose another folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    check_outputs([*texts, folder / MODEL, folder / REPORT], [])
    for path, text in texts.items():
        write_file(path, text)
    return cases, menu


def worked_case(folder: Path) -> WorkedCase:
    """The first case that needs several tests."""
    model, cases = load(folder / MODEL), _cases()
    row = int((model.replay(cases)["tests"].map(len) > 1).argmax())
    steps, results = [model.advise({})], {}
    while (test := steps[-1].test) is not None:
        results[test] = cases[test].iloc[row]
        steps.append(model.advise(results))
    return WorkedCase(row + 1, steps, results, cases[TARGET].iloc[row])


def _cases() -> pd.DataFrame:
    data = load_breast_cancer(as_frame=True)
    results = {name: data.data[f"worst {name}".replace("_", " ")] for name in PRICES}
    return pd.DataFrame(results | {TARGET: data.target_names[data.target]})
