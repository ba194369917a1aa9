"""Record a release: `PYTHONPATH=tests python -m released.record FOLDER`, with it installed.

A folder is recorded once, from the commit that was released, and never again.
"""

import json
import sys
from pathlib import Path

from released import observe
from samples import CLINIC_ROWS, clinic, clinic_menu

from workup import Cascade, Menu, NeuralCascade, Study


def models():
    X, y = clinic(150)
    quick = {"belief": "gaussian", "random_state": 0}
    errors = {"well": 100, "renal": 200, "tumour": {"well": 900, "renal": 300}}
    required = Menu([row | {"required": row["test"] == "marker"} for row in CLINIC_ROWS])
    yield "plain", Cascade(random_state=0).fit(X, y)
    panels = Cascade(clinic_menu(), error_cost=errors, refer_cost=60, max_cost=45, **quick)
    yield "panels", panels.set_params(belief="subgroups", planner="greedy").fit(X, y)
    shares = {"well": 0.7, "renal": 0.2}
    ahead = Cascade(clinic_menu(), mean_cost=15, prevalence=shares, planner="lookahead", **quick)
    yield "lookahead", ahead.fit(X, y)
    # The second of these two is worth more than the first, so the mean budget acts as a cap.
    pair = X.assign(marker=2 + (y == "well") + X["noise"] + X["Na+ [mmol/L]"] % 1)
    prices = dict.fromkeys(X, 50) | {"marker": 1, "noise": 1}
    yield "small_budget", Cascade(prices, mean_cost=1, planner="greedy", **quick).fit(pair, y)
    yield "sparse", Cascade(max_cost=2, covariance="sparse", **quick).fit(X, y)
    fitted = Cascade(required, error_cost=300, refer_cost=70, planner="greedy", **quick).fit(X, y)
    terms = {"min_sensitivity": {"tumour": 0.7}, "max_error": 0.2}
    yield "certified", fitted.certify(*clinic(600, seed=2), **terms)
    alone = [row for row in CLINIC_ROWS if "reveals" not in row]
    alone[1:3] = [row | {"discounted_cost": 1} for row in alone[1:3]]  # a fee worth a bundle
    singles = Cascade(alone, error_cost=300, planner="lookahead", **quick).fit(X, y)
    yield "single_tests", singles
    yield "single_tests_certified", singles.certify(*clinic(600, seed=2), **terms)
    neural = NeuralCascade(clinic_menu(), error_cost=400, n_rounds=200, random_state=0)
    yield "neural", neural.set_params(covariance="full", density="outside").fit(X, y, None, X[:50])
    yield (
        "neural_network",
        neural.set_params(method="network", covariance="diagonal", density="conditioned").fit(X, y),
    )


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
    (folder / ".pilot.study.json.lock").unlink(missing_ok=True)
    write(folder / "study.json", observe.study_answers(folder / "pilot.study.json"))
    write(folder / "routes.json", observe.route_answers(folder / "panels.workup"))
    write(
        folder / "single_tests_routes.json", observe.route_answers(folder / "single_tests.workup")
    )
    write(folder / "signatures.json", observe.signatures())
    write(folder / "flags.json", observe.flags())


if __name__ == "__main__":
    record(Path(sys.argv[1]))
