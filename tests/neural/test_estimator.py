import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import clinic, walk
from sklearn.base import clone

from workup import InputError, Notice, load
from workup.neural.estimator import NeuralCascade
from workup.neural.fitted_network import architecture_of
from workup.neural.settings import NeuralSettings

FIXTURE = Path(__file__).with_name("neural-v1.workup")
X, y = clinic(200, seed=1)


def test_a_replay_keeps_the_rules_and_diagnoses_well(clinic_model):
    trail = clinic_model.replay(X)
    assert (trail["diagnosis"] == y).mean() > 0.8
    assert trail["cost"].max() <= 43
    assert all(tests[0] == "marker" for tests in trail["tests"])
    scanned = [tests for tests in trail["tests"] if "scan" in tests]
    assert 0 < len(scanned) < len(X)
    assert all("urine" in tests[: tests.index("scan")] for tests in scanned)


def test_advice_agrees_with_the_replay_and_batches_do_not_matter(clinic_model):
    trail, probs = clinic_model.replay(X), clinic_model.predict_proba(X)
    for row in range(12):
        tests, advice = walk(clinic_model, X.iloc[row])
        assert (tests, advice.diagnosis) == tuple(trail.loc[row, ["tests", "diagnosis"]])
        np.testing.assert_allclose(list(advice.probabilities.values()), probs[row], atol=1e-12)
        np.testing.assert_allclose(clinic_model.predict_proba(X[row : row + 1])[0], probs[row])


def test_a_failed_test_is_no_evidence_and_an_unavailable_one_is_not_ordered(clinic_model):
    failed, untried = clinic_model.advise({"marker": None}), clinic_model.advise({})
    assert (failed.probabilities, failed.spent) == (untried.probabilities, 9)
    assert not any(
        "scan" in walk(clinic_model, X.iloc[i], unavailable=["scan"])[0] for i in range(9)
    )


def test_the_graph_is_named_by_column(clinic_model):
    graph = clinic_model.partial_correlations_
    assert list(graph.index) == list(graph.columns) == list(X.columns)
    np.testing.assert_allclose(graph, graph.T, atol=1e-12)
    assert graph.loc["noise"].drop("noise").abs().max() < 0.1  # it is independent of everything


def test_a_saved_model_answers_alike(clinic_model, tmp_path):
    clinic_model.save(tmp_path / "model")
    opened = load(tmp_path / "model")
    pd.testing.assert_frame_equal(opened.replay(X), clinic_model.replay(X), check_exact=True)
    pd.testing.assert_frame_equal(opened.learning_curve_, clinic_model.learning_curve_)
    assert clone(opened).get_params()["covariance"] == "sparse"


def test_without_the_extra_a_file_of_format_1_works_and_fit_gives_the_command():
    script = f"""
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in ("jax", "optax"):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent())
import workup
advice = workup.load({str(FIXTURE)!r}).advise({{"age<50": "no", "marker": 2.0, "urine": "trace"}})
print(advice.test, round(advice.probabilities["tumour"], 6))
try:
    workup.NeuralCascade(error_cost=1).fit([[0], [1]], [0, 1])
except ImportError as error:
    print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    answer, message = done.stdout.splitlines()
    assert answer == "scan 0.081369"
    assert 'pip install ".[neural]"' in message


@pytest.mark.usefixtures("jax")
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"error_cost": None}, "needs error_cost"),
        ({"method": "shard"}, "Did you mean 'shared'"),
        ({"covariance": "dense"}, "Unknown covariance"),
        ({"density": "outside"}, "needs unlabelled cases or a prior"),
        ({"density": "outside", "method": "network"}, "needs the method"),
        ({"n_rounds": 2.5}, "whole number"),
        ({"learning_rate": 0}, "above 0"),
        ({"epsilon_decay": 2}, "at most 1"),
        ({"early_stopping": "yes"}, "True or False"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        NeuralCascade(**{"error_cost": 10} | settings).fit(X, y)


def test_a_covariance_that_the_method_lacks_is_announced():
    with pytest.warns(Notice, match="no sparse covariance"):
        architecture = architecture_of(NeuralSettings(method="network", covariance="sparse"))
    assert architecture.covariance == "diagonal"
