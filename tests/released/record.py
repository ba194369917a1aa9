"""Record a release: `PYTHONPATH=tests python -m released.record FOLDER`, with it installed.

A folder is recorded once, from the commit that was released, and never again. The models
below are those of the latest release.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from released import observe
from samples import CLINIC_ROWS, clinic, clinic_menu

from workup import Cascade, MarkerStudy, NeuralCascade, Study


def models():
    X, y = clinic(150)
    quick = {"belief": "gaussian", "random_state": 0}
    errors = {"well": 100, "renal": 200, "tumour": {"well": 900, "renal": 300}}
    aside, terms = clinic(600, seed=2), {"min_sensitivity": {"tumour": 0.7}, "max_error": 0.2}
    panels = Cascade(clinic_menu(), error_cost=errors, refer_cost=60, max_cost=45, **quick)
    yield "panels", panels.set_params(belief="subgroups").fit(X, y)
    yield "certified", panels.certify(*aside, **terms)
    alone = [row for row in CLINIC_ROWS if "reveals" not in row]
    singles = Cascade(alone, error_cost=300, random_state=0).fit(X, y)
    yield "single_tests", singles
    yield "single_tests_certified", singles.certify(*aside, **terms)
    yield "mean_budget", Cascade(alone, mean_cost=15, **quick).fit(X, y)
    timed = [row | {"turnaround": 30 * place} for place, row in enumerate(CLINIC_ROWS)]
    rounds = Cascade(timed, error_cost=300, max_rounds=2, **quick).fit(X, y)
    yield "rounds", rounds
    yield "rounds_certified", rounds.certify(*aside, **terms)
    yield "waiting", Cascade(timed, error_cost=300, wait_cost=4, **quick).fit(X, y)
    dictionary = pd.DataFrame(
        [
            {"column": "Na+ [mmol/L]", "label": "Sodium", "unit": "mmol/L", "missing": "999"},
            {"column": "urine", "kind": "ordered", "levels": "None|trace|heavy"},
            {"column": "scan", "blank": "result"},
            {"column": "noise", "kind": "ignore"},
        ]
    )
    yield "dictionary", Cascade(alone, error_cost=300, dictionary=dictionary, **quick).fit(X, y)
    neural = NeuralCascade(clinic_menu(), error_cost=400, n_rounds=200, random_state=0)
    yield "neural", neural.fit(X, y)


def marker_study():
    X, y = clinic(40, seed=3)
    markers = X[["marker", "scan"]].round(2).assign(young=X["age<50"])
    study = MarkerStudy(prevalence={"ill": 0.2}, costs={"ill": 3}, random_state=0)
    study.add_table(markers, y.where(y == "well", "ill"))
    return study


def study():
    columns = {"marker": ["neg", "pos"], "age": {"cuts": [60]}}
    prior = {"healthy": [4, 2, 1, 1], "ill": [1, 1, 2, 3]}
    study = Study(prior, {"ill": 0.2}, prevalence_worth=10, columns=columns, costs={"ill": 2})
    study.add("healthy", {"marker": "neg", "age": 41}, drawn="random", note="freezer 2")
    study.add("ill", 0)
    study.undo()
    study.add("ill", {"marker": "pos", "age": 72})
    return study


def write(path, content):
    entries = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    path.write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")


def record(folder):
    folder.mkdir()
    X, y = clinic(60, seed=1)
    X.round(3).assign(outcome=y).to_csv(folder / "cases.csv", index=False)
    for name, model in models():
        model.save(path := folder / f"{name}.workup")
        write(path.with_suffix(".json"), observe.model_answers(path, folder / "cases.csv"))
    write(folder / "report.json", {"result": observe.report(folder / "certified.workup")})
    study().save(folder / "pilot.study.json")
    write(folder / "study.json", observe.study_answers(folder / "pilot.study.json"))
    marker_study().save(folder / "markers.study.json")
    write(folder / "markers.json", observe.marker_answers(folder / "markers.study.json"))
    for lock in folder.glob(".*.writing"):
        lock.unlink()
    write(folder / "routes.json", observe.route_answers(folder / "panels.workup"))
    write(
        folder / "single_tests_routes.json", observe.route_answers(folder / "single_tests.workup")
    )
    write(folder / "signatures.json", observe.signatures())
    write(folder / "flags.json", observe.flags())


if __name__ == "__main__":
    record(Path(sys.argv[1]))
