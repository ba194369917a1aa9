"""A command's summary fits on one screen, and keeps what guards against a wrong conclusion."""

import re
from textwrap import wrap

import pandas as pd
import pytest

QUICK = "--belief", "gaussian", "--planner", "greedy"


def height(text):
    return sum(len(wrap(line, 100)) or 1 for line in text.splitlines())


@pytest.fixture
def hospital(clinic, tmp_path, monkeypatch):
    """The clinic, where a fifth had no scan, and a doctor gave a diagnosis."""
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(clinic / "cases.csv").drop(columns="id")
    table["doctor"] = table["outcome"].mask(table.index % 4 == 0, "well")
    table["scan"] = table["scan"].mask(table.index % 5 == 0)
    table.to_csv("cases.csv", index=False)
    return "cases.csv", "--target", "outcome"


@pytest.mark.slow
def test_each_command_fits_on_one_screen(workup, clinic, hospital):
    goal = "--menu", clinic / "costs.csv", "--error-cost", 500, *QUICK
    more = "--compare", "doctor", "--report", "r.html"
    fit = workup("fit", *hospital, *goal, "-o", "m.workup", *more)[1]
    validated = workup("validate", "m.workup", *hospital, *more)[1]
    exported = workup("export", "m.workup", *hospital, "-o", "c.html", "--max-boxes", 2)[1]
    assert max(map(height, (fit, validated, exported))) <= 24
    table = pd.read_csv("cases.csv")
    right = (table["doctor"] == table["outcome"]).mean()
    for out in (fit, validated):
        assert re.match(r"Decision: .*\nNext: .*Missed per 1,000", out, re.S)
        assert re.search(f"Column 'doctor' +{right:.1%}", out)
        assert re.search(r"The doctors' tests +26\.00\n", out)
        assert "missing and were estimated" in out
    assert "5-fold cross-validation on 150 cases" in fit
    assert fit.endswith("the report to r.html\n")
    assert "fitted on these cases" in validated
    assert exported.endswith("Saved the flowchart to c.html, the rule table to c-rules.csv\n")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--min-sensitivity", "well=0.5"], "Specificity of at least 50%: certified at 95%"),
        (["--min-sensitivity", "well=0.5", "--certify-share", 0], "an aim, not certified"),
        (["--intake", "copy"], "can be read almost directly from 'copy'"),
    ],
)
def test_it_keeps_a_certificate_a_requirement_and_a_giveaway(workup, clinic, tmp_path, flags, said):
    table = pd.read_csv(clinic / "cases.csv").drop(columns="id")
    if "copy" in flags:
        table["copy"] = table["outcome"]
    table.to_csv(cases := tmp_path / "cases.csv", index=False)
    code, out, err = workup(
        "fit", cases, "--target", "outcome", *QUICK, *flags, "-o", tmp_path / "m"
    )
    assert (code, said in out, height(out) <= 24) == (0, True, True), err
