import shlex

import pandas as pd
import pytest

from workup import load, read_table
from workup.workflows import demo
from workup.workflows.demos import anaemia


@pytest.mark.slow
def test_the_clinic_saves_what_it_says_and_its_last_command_runs(workup, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, err = workup("demo")
    assert (code, err, len(out.splitlines()) <= 24) == (0, "", True)
    for text in (out, *(page.read_text("utf-8") for page in tmp_path.glob("*/*.html"))):
        assert "simulated" in text
    code, advice, _ = workup(*shlex.split(out.splitlines()[-1])[1:])
    second_round = out.split("  Order ")[2].split(".")[0].split(" and ")
    assert (code, [test for test in second_round if test not in advice]) == (0, [])

    model = load("workup-demo/demo.workup")
    later = read_table("workup-demo/next-year.csv")
    ordered = [
        [test.name for test in model.menu.tests if row[list(test.reveals)].notna().all()]
        for _, row in later.iterrows()
    ]
    saving = pd.Series(map(model.menu.price, ordered)).mean() - model.replay(later)["cost"].mean()
    assert float(out.split("the policy saves ")[1].split()[0]) == pytest.approx(saving, rel=0.15)


def test_the_clinics_cases_hold_no_cancelled_result_and_none_from_after_the_diagnosis(tmp_path):
    cases = pd.read_csv(demo.write_inputs(demo.DEMOS["anaemia"], tmp_path).path)
    export = pd.read_csv(tmp_path / demo.EXPORT).merge(cases[["patient", "diagnosed_at"]])
    counts = (export["status"] == "final") & (export["time"] < export["diagnosed_at"])
    expected = export[counts].pivot(index="patient", columns="test", values="value")
    assert (len(cases), counts.all()) == (anaemia.N_PATIENTS, False)
    assert cases.set_index("patient")[expected.columns].equals(expected)


def test_one_demo_replaces_anothers_files_but_leaves_a_users_alone(workup, tmp_path):
    for each in reversed(demo.DEMOS.values()):
        demo.write_inputs(each, tmp_path)
    (tmp_path / "costs.csv").write_text("mine")
    assert workup("demo", "-o", tmp_path)[0] == 2
    assert (tmp_path / "costs.csv").read_text() == "mine"
