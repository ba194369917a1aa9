import hashlib
import json
import re
import shlex
import shutil

import pytest

from workup import NeuralCascade, load

QUICK = "--belief", "gaussian", "--planner", "greedy"


@pytest.fixture
def fit(workup, clinic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("cases.csv", "costs.csv"):
        shutil.copy(clinic / name, name)
    return lambda *flags: workup("fit", "cases.csv", "--target", "outcome", *flags)


def test_fit_saves_reports_and_sums_up(fit, tmp_path):
    flags = ("--menu", "costs.csv", "--error-cost", "500", "--refer-cost", "40", *QUICK)
    code, out, err = fit(*flags, "-o", "m.workup", "--report", "m.html")
    assert (code, err.count("\n"), "'id' is taken to identify the patient" in err) == (0, 1, True)
    assert re.search(r"All tests +\S+% \(\S+ to \S+\) .* 32\.00\n", out)
    assert "are referred. Accuracy and misses use" in out
    accuracy = re.search(r"This policy +(\S+)", out)[1]
    assert f"<strong>{accuracy}</strong>" in (tmp_path / "m.html").read_text("utf-8")
    assert load("m.workup").refer_cost == 40


def test_a_certificate_in_json_and_in_the_report(fit, workup, tmp_path):
    flags = ("--menu", "costs.csv", "--min-sensitivity", "=ill=0.7", "--by", "age>=50", *QUICK)
    code, out, error = fit(*flags, "-o", "m.workup", "--json", "--report", "m.html")
    assert code == 0, error
    result, (claim,) = json.loads(out), load("m.workup").certificate_.claims
    assert (claim.label, claim.limit) == ("=ill", 0.7)
    assert result["certificate"]["claims"] == [vars(claim)]
    assert result["method"]["scored"] == 76  # whole patients, of two cases each
    assert f"{claim.count} of {claim.cases}" in (tmp_path / "m.html").read_text("utf-8")
    digest = hashlib.sha256((tmp_path / "cases.csv").read_bytes()).hexdigest()
    assert result["source"]["sha256"]["cases.csv"] == digest
    command = shlex.split(result["source"]["command"])
    assert json.loads(workup(*command[1:])[1]) == result
    assert "has no certificate" in workup("retarget", "m.workup", "--max-cost", 9, "-o", "n")[2]
    assert load("n").certificate_ is None


def test_unlabelled_cases_and_covariance_reach_the_estimator(fit, tmp_path, monkeypatch):
    (tmp_path / "more.csv").write_text("SCAN,age>=50,Na+ [mmol/L]\n1.5,yes,140\n2.5,no,\n")
    given = []

    def stop(settings, task, cases, unlabelled, strict):
        given.append((settings.covariance, unlabelled["scan"].tolist()))
        raise SystemExit(0)

    monkeypatch.setattr("workup.fitting.fitted_planner.FittedPlanner.fit_with_trials", stop)
    fit("--menu", "costs.csv", "--unlabelled", "more.csv", "--covariance", "sparse", "-o", "m")
    assert given == [("sparse", [1.5, 2.5])]


def test_group_drop_and_intake_shape_the_menu(fit):
    flags = ("--group", "ID", "--drop", "scan", "--intake", "age>=50", *QUICK)
    code, out, _ = fit(*flags, "-o", "m.workup")
    assert code == 0
    assert "each patient's cases together" in out
    prices = {test.name: test.cost for test in load("m.workup").menu_.tests}
    assert prices == {"age>=50": 0, "Na+ [mmol/L]": 1}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "cases.csv"], "is an input"),
        (["-o", "m", "--menu", "costs.csv", "--report", "./costs.csv"], "is an input"),
        (["-o", "m", "--report", "m"], "two outputs"),
        (["-o", "m", "--report", "absent/m.html"], "no folder absent"),
        (["-o", "."], "is a folder"),
        (["-o", "m", "--drop", "scam"], "Did you mean 'scan'"),
        (["-o", "m", "--intake", "scam"], "Did you mean 'scan'"),
        (["-o", "m", "--group", "outcome"], "--group"),
        (["-o", "m", "--error-cost", "wel=5"], "Did you mean 'well'"),
        (["-o", "m", "--belief", "forrest"], "forest"),
        (["-o", "m", "--jobs", "0"], "jobs"),
        (["-o", "m", "--by", "scam"], "Did you mean 'scan'"),
        (["-o", "m", "--healthy", "wel"], "Did you mean 'well'"),
        (["-o", "m", "--drop", "id", "--min-sensitivity", "well=90"], "write 90% as 0.9"),
        (
            ["-o", "m", "--drop", "id", "--min-sensitivity", "well=0.99", *QUICK],
            "needs 299 patients",
        ),
        (["-o", "m", "--max-referral", "0.2"], "is for a certificate"),
        (["-o", "m", "--max-error", "0.2", "--certify-share", "50"], "--certify-share"),
        (["-o", "m", "--method", "shared"], "needs --error-cost"),
        (["-o", "m", "--method", "shared", "--mean-cost", "3"], "--mean-cost does not apply"),
        (["-o", "m", "--method", "shared", "--max-error", "0.1"], "--max-error does not apply"),
        (["-o", "m", "--covariance", "spars"], "Did you mean 'sparse'"),
        (["-o", "m", "--unlabelled", "costs.csv"], "costs.csv: Unknown column"),
    ],
)
def test_bad_input_is_one_message_and_touches_no_file(fit, tmp_path, flags, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, out, err = fit("--group", "id", *flags)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_link_to_an_input_is_an_input(fit, tmp_path):
    (tmp_path / "link").symlink_to("cases.csv")
    assert "is an input" in fit("-o", "link")[2]


@pytest.mark.slow
def test_a_method_trains_a_neural_cascade(fit, workup):
    pytest.importorskip("jax")
    flags = ("--menu", "costs.csv", "--method", "diagonal", "--error-cost", "500")
    code, out, _ = fit(*flags, "--max-cost", "30", "-o", "m.workup", "--json")
    model, result = load("m.workup"), json.loads(out)
    assert (code, type(model), model.method, model.max_cost) == (0, NeuralCascade, "diagonal", 30)
    assert result["policy"]["accuracy"]["low"] > 0.65  # guessing gives 0.6
    assert 0 < result["policy"]["mean_cost"]["value"] <= 30
    assert workup("next", "m.workup", "age>=50=no")[1].startswith("Order: ")


def test_a_scheduler_does_the_work_and_changes_no_figure(fit):
    distributed = pytest.importorskip("distributed")
    flags = ("--menu", "costs.csv", "--error-cost", "500", *QUICK, "-o", "m.workup")
    cluster = distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        dashboard_address=None,
        host="127.0.0.1",
        protocol="tcp",
    )
    with cluster, distributed.Client(cluster) as client, distributed.get_task_stream(client) as log:
        spread = fit(*flags, "--scheduler", cluster.scheduler_address)
    assert len(log.data) >= 5
    assert spread[:2] == (0, fit(*flags)[1])
