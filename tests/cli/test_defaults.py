"""What must be neither false nor shown to someone who gives no more flags than these."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import visits

from workup.loading import load_policy
from workup.web.bedside import Bedside
from workup.web.messages import Case

QUICK = ("--belief", "gaussian", "--planner", "greedy", "--error-cost", 200)


@pytest.fixture
def fit(workup, tmp_path):
    def run(cases, *flags):
        cases.to_csv(tmp_path / "cases.csv", index=False)
        return workup(
            "fit", tmp_path / "cases.csv", "--target", "state", "-o", tmp_path / "m", *flags
        )

    return run


def test_visits_of_noise_get_no_certificate(fit):
    X, y, patients = visits()
    floors = ("--min-sensitivity", "ill=0.8", "--min-sensitivity", "well=0.8")
    code, out, err = fit(X.assign(patient_id=patients, state=y), "--error-cost", 200, *floors)
    assert (code, out) == (2, "")
    assert "'patient_id' is taken to identify the patient" in err


@pytest.mark.slow
def test_a_question_about_the_patients_has_an_answer(fit):
    X, y, patients = visits(30, 4)
    cases = X.assign(code=patients, state=y)
    assert "--group none" in fit(cases, *QUICK)[2]
    for group, n_patients in (("none", None), ("code", 30)):
        out = fit(cases, *QUICK, "--group", group, "--json")[1]
        assert json.loads(out)["method"]["patients"] == n_patients


def test_no_page_shows_a_name_or_a_rare_category(fit, workup, tmp_path):
    X, y, patients = visits(shift=0.3)
    few = np.isin(patients, np.unique(patients[y == "ill"])[:4])
    job = np.where(few, "Secret", np.where(patients % 2, "clerk", "nurse"))
    names = [f"Secret{number}" for number in patients]
    cases = X.assign(patient_id=patients, name=names, job=job, state=y)
    flags = "--group", "patient_id", "--by", "job", "--report", tmp_path / "report.html"
    assert fit(cases, *QUICK, *flags)[0] == 0
    chart = "--target", "state", "-o", tmp_path / "chart.html", "--group", "patient_id"
    assert workup("export", tmp_path / "m", tmp_path / "cases.csv", *chart)[0] == 0
    bedside = Bedside(load_policy(tmp_path / "m"), "model")
    pages = [
        (tmp_path / name).read_text() for name in ("report.html", "chart.html", "chart-rules.csv")
    ]
    only_job = Case(unavailable=list("abcdef"))
    pages += [each.model_dump_json() for each in (bedside.facts, bedside.answer(only_job))]
    assert "clerk" in pages[0]
    assert not any("Secret" in page for page in pages)
    assert bedside.answer(Case(results={"job": "Secret"})).spent == 1


@pytest.mark.slow
@pytest.mark.parametrize("leak", [["code"], ["kind_1", "kind_2"]])
def test_a_giveaway_leaves_it_undecided_until_it_is_dropped_or_confirmed(
    fit, workup, tmp_path, leak
):
    X, y, _ = visits(200, 1, shift=0.7)
    ill, odd = y == "ill", np.arange(200) % 2 == 1
    leaks = {"code": ill * 1, "kind_1": (ill & odd) * 1, "kind_2": (ill & ~odd) * 1}
    cases = X[["a"]].assign(state=y, **{name: leaks[name] for name in leak})
    result = json.loads(fit(cases, *QUICK, "--json")[1])
    assert result["decision"]["outcome"] == "undecided"
    assert all(name in result["decision"]["reason"] for name in leak)
    checked = workup("check", tmp_path / "cases.csv", "--target", "state", "--json")
    assert [warning["columns"] for warning in json.loads(checked[1])["warnings"]] == [leak]
    for flag in ("--drop", "--confirm"):
        result = json.loads(fit(cases, *QUICK, "--json", flag, leak[0])[1])
        assert result["warnings"] == []


def test_another_unit_is_refused_unless_a_dictionary_for_those_cases_states_it(
    fit, workup, tmp_path
):
    X, y, _ = visits(200, 1, shift=1)
    (dictionary := tmp_path / "units.csv").write_text("column,unit\na,mg/dL\n")
    assert fit((X + 10).assign(state=y), *QUICK, "--dictionary", dictionary)[0] == 0
    (X + 10).assign(a=(X["a"] + 10) * 18, state=y).to_csv(
        site := tmp_path / "site.csv", index=False
    )
    for command in (("validate", "--target", "state"), ("replay", "-o", tmp_path / "trail.csv")):
        code, out, err = workup(*command, tmp_path / "m", site)
        assert (code, out, "'a' are about 18 times as large" in err) == (2, "", True)
        assert workup(*command, tmp_path / "m", site, "--dictionary", dictionary)[0] == 0


@pytest.mark.parametrize(
    ("last", "n_cases"),
    [
        (["SD"] * 30, 120),
        (["SD"], 91),
        (["SD", "SD", "Total"], 92),
        (["Mean", "SD"], 90),
        (["total"] * 9, 99),
    ],
)
def test_sorted_labels_are_not_taken_for_totals(workup, tmp_path, last, n_cases):
    labels = [*np.repeat(["CR", "PD", "PR"], 30), *last]
    cases = pd.DataFrame({"response": labels, "size": np.arange(len(labels)) / 7})
    cases.to_csv(tmp_path / "cases.csv", index=False)
    out = workup("check", tmp_path / "cases.csv", "--target", "response", "--json")[1]
    assert json.loads(out)["rows"] == n_cases


@pytest.mark.slow
def test_the_exports_of_visits_and_of_dummies(workup, raw_folder, tmp_path):
    for name, target, outcome in (
        ("repeated-record", "disease", "unusable"),
        ("label-in-dummies", "state", "undecided"),
    ):
        path = raw_folder / "exports" / f"{name}.csv"
        out = workup("fit", path, "--target", target, "-o", tmp_path / "m", "--json")[1]
        assert json.loads(out)["decision"]["outcome"] == outcome
