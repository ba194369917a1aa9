import re
import shutil

import pytest

from workup import load


@pytest.fixture
def fit(workup, clinic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("cases.csv", "costs.csv"):
        shutil.copy(clinic / name, name)
    return lambda *flags: workup("fit", "cases.csv", "--target", "outcome", *flags)


def test_fit_saves_reports_and_sums_up(fit, tmp_path):
    flags = ("--menu", "costs.csv", "--error-cost", "500", "--refer-cost", "40")
    code, out, err = fit(*flags, "-o", "m.workup", "--report", "m.html")
    assert (code, err) == (0, "Note: Left out for want of a price: column 'id'.\n")
    assert re.search(r"All tests +accuracy .*95% interval.*mean spend 32\.00 on 2\.0 tests", out)
    assert "are referred. Accuracy counts each" in out
    accuracy = re.search(r"This policy +accuracy (\S+)", out)[1]
    assert f"<strong>{accuracy}</strong>" in (tmp_path / "m.html").read_text("utf-8")
    assert load("m.workup").refer_cost == 40


def test_group_drop_and_intake_shape_the_menu(fit):
    flags = ("--group", "ID", "--drop", "scan", "--intake", "age>=50", "--belief", "gaussian")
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
    ],
)
def test_bad_input_is_one_message_and_touches_no_file(fit, tmp_path, flags, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, out, err = fit(*flags)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_link_to_an_input_is_an_input(fit, tmp_path):
    (tmp_path / "link").symlink_to("cases.csv")
    assert "is an input" in fit("-o", "link")[2]
