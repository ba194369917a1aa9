"""Small made-up problems for the tests."""

import numpy as np
import pandas as pd

from workup import Menu
from workup.beliefs.training import BeliefSettings, TrainingSet
from workup.problem.task import Task

CLINIC_ROWS = [
    {"test": "age<50", "cost": 0},
    {"test": "Na+ [mmol/L]", "cost": 6, "group": "blood", "discounted_cost": 4},
    {"test": "marker", "cost": 9, "group": "blood", "discounted_cost": 7},
    {"test": "urine", "cost": 2},
    {"test": "renal panel", "cost": 7, "reveals": "Na+ [mmol/L]|urine|noise"},
    {"test": "scan", "cost": 30, "after": "urine"},
]


def clinic(n=300, seed=0, gaps=0.05):
    """Three classes; numbers, words and gaps."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    cases = pd.DataFrame(
        {
            "age<50": np.where(rng.random(n) < 0.3 + 0.2 * truth, "no", "yes"),
            "Na+ [mmol/L]": rng.normal(140 - 4 * (truth == 1), 3).round(1),
            "marker": np.exp(rng.normal(1.5 * (truth == 2), 1)),
            "urine": np.array(["None", "trace", "heavy"])[rng.binomial(2, 0.2 + 0.25 * truth)],
            "noise": rng.normal(size=n),
            "scan": rng.normal(2.5 * truth, 1),
        }
    )
    labels = pd.Series(np.array(["well", "renal", "tumour"])[truth])
    return cases.mask(rng.random(cases.shape) < gaps), labels


def clinic_menu():
    return Menu(CLINIC_ROWS)


def visits(n_patients=80, n_visits=8, seed=0, first=0, spread=0.05, shift=0):
    """Near-identical visits, whose six results are noise unless there is a `shift`."""
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(n_patients), n_visits)
    ill = rng.permutation(n_patients) % 2
    values = (rng.normal(size=(n_patients, 6)) + shift * ill[:, None])[patient]
    cases = pd.DataFrame(values + spread * rng.normal(size=values.shape), columns=list("abcdef"))
    labels = pd.Series(np.where(ill, "ill", "well")[patient])
    return cases.round(3), labels, patient + first


def training(X, y, seed=0):
    task = Task.learn(X, y, None)
    return TrainingSet.of(task, task.cases(X, y), BeliefSettings(seed))


def walk(model, case, *, tell_order=True, unavailable=()):
    """Follow `advise` to its end; return the tests ordered and the last advice."""
    tests = {test.name: test for test in model.menu_.tests}
    results = {name: case[name] for t in tests.values() if t.at_intake for name in t.reveals}
    ordered = []
    while True:
        advice = model.advise(
            results, ordered=ordered if tell_order else None, unavailable=unavailable
        )
        if advice.action != "order":
            return tuple(ordered), advice
        assert advice.test not in ordered
        ordered.append(advice.test)
        results |= {name: case[name] for name in tests[advice.test].reveals}


def abdomen(n=600, seed=0):
    """Suspected appendicitis. `egfr` and `pregnant` tell nothing of it."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.35
    shifts = {"tenderness": 0.8, "wbc": 1.0, "crp": 1.1, "ultrasound": 1.8, "ct": 3.5}
    cases = pd.DataFrame({name: rng.normal(shift * ill) for name, shift in shifts.items()})
    cases["egfr"] = rng.uniform(15, 70, n).round(1)
    cases["pregnant"] = np.where(rng.random(n) < 0.12, "yes", "no")
    return cases, pd.Series(np.where(ill, "ill", "well"))


def abdomen_menu(**changes):
    """Each keyword names a test, and has the cells to change in its row."""
    prices = {"tenderness": 0, "pregnant": 0, "egfr": 4, "wbc": 5, "crp": 8, "ultrasound": 40}
    rows = ({"test": test, "cost": cost} for test, cost in (prices | {"ct": 120}).items())
    return Menu([row | changes.get(row["test"], {}) for row in rows])
