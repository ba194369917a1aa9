from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from samples import clinic

from workup.problem.settings import Settings
from workup.problem.task import Task
from workup.tables.dictionaries import dictionary_entries

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
DICTIONARY = [
    {"column": "marker", "blank": "result"},
    {"column": "grade", "kind": "ordered", "levels": "low|mid|high"},
]


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("as_type", [object, "category"])
def test_a_refit_learns_from_its_rows_what_it_would_from_a_table_of_just_those(grouped, as_type):
    """The rows left out hold a new word, a new level, the lowest number and most rare words."""
    X, y = clinic(200)
    X["grade"] = ["low", "high"] * 75 + ["mid"] * 50
    X["drug"] = ["a", "b"] * 72 + [f"rare {n}" for n in range(16)] + ["c", None] * 20
    X.loc[190, ["urine", "marker"]] = "cloudy", 1e-3
    X = X.astype(dict.fromkeys(["urine", "grade", "drug"], as_type))
    patients = pd.Series([f"p{n // 2}" for n in range(200)])
    settings = Settings(dictionary=dictionary_entries(DICTIONARY))

    def parsed(rows):
        groups = patients[rows] if grouped else False
        return Task.with_cases(settings, X[rows], y[rows], groups)

    (whole, everyone), (expected, alone) = parsed(slice(200)), parsed(slice(150))
    task, training = whole.relearned(everyone.take(np.arange(150)))
    for ours, theirs in zip(task.schema.columns, expected.schema.columns, strict=True):
        np.testing.assert_equal(asdict(ours), asdict(theirs))
    for name in ("class_counts", "grouped", "row_sketch", "patient_sketch", "digests"):
        np.testing.assert_equal(getattr(task, name), getattr(expected, name))
    for name in ("values", "truth", "groups", "identifiers"):
        np.testing.assert_equal(getattr(training, name), getattr(alone, name))
    held_out = task.recoded(everyone.take(np.arange(150, 200)))
    np.testing.assert_equal(held_out.values, expected.encode(X[150:]))
