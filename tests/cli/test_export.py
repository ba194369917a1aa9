import csv
import hashlib
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from workup import Cascade


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A model, and new cases, whose names look like markup and formulas."""
    folder, rng = tmp_path_factory.mktemp("odd"), np.random.default_rng(0)
    ill = rng.random(700) < 0.4
    words = np.where(ill & (rng.random(700) < 0.8), "=2+2", "$a$")
    X, y = pd.DataFrame({"<b>x</b>": words}), np.where(ill, "=1+1", "<i>well</i>")
    model = Cascade(error_cost=100, belief="gaussian", planner="greedy", random_state=0)
    model.fit(X[:400], y[:400]).save(folder / "model.workup")
    table = X.assign(**{"<u>y</u>": y})
    table[:400].to_csv(folder / "train.csv", index=False)
    table[400:].to_csv(folder / "new.csv", index=False)
    table[:5].to_csv(folder / "few.csv", index=False)
    return folder


def test_the_page_and_table_hold_the_rule_its_figures_and_users_text(workup, odd, tmp_path):
    code, out, err = workup(
        *("export", odd / "model.workup", odd / "train.csv", "--target", "<u>y</u>"),
        *("--score-on", odd / "new.csv", "-o", tmp_path / "chart.html"),
    )
    assert (code, err) == (0, "")
    new = pd.read_csv(odd / "new.csv")
    accuracy = ((new["<b>x</b>"] == "=2+2") == (new["<u>y</u>"] == "=1+1")).mean()
    assert re.search(f"Flowchart +{accuracy:.1%}", out)
    page = (tmp_path / "chart.html").read_text("utf-8")
    assert f"<td>{accuracy:.1%}</td>" in page
    assert "made from 400 cases, and tested on 300 others" in page
    assert "clearly less accurate" not in page
    assert not re.search("<[biu]>|<script", page)
    drawing = ElementTree.fromstring(re.search("<svg.*</svg>", page, re.DOTALL)[0])
    texts = set(drawing.itertext())
    assert {"<b>x</b> is =2+2?", "Diagnose =1+1", "Diagnose <i>well</i>"} <= texts
    assert any("no result" in text for text in texts)
    with (tmp_path / "chart-rules.csv").open(newline="") as stream:
        assert [",".join(row[:10]) for row in csv.reader(stream)] == [
            "step,action,tests,column,operator,value,if_yes,if_no,if_missing,diagnosis",
            "1,ask,<b>x</b>,<b>x</b>,in,'=2+2,2,3,3,",
            "2,diagnose,,,,,,,,'=1+1",
            "3,diagnose,,,,,,,,<i>well</i>",
        ]


@pytest.mark.parametrize(
    ("cases", "said"), [("train.csv", "model's training cases"), ("new.csv", "are optimistic")]
)
def test_it_says_what_the_model_may_have_seen(workup, odd, tmp_path, cases, said):
    chart = tmp_path / "chart.html"
    _, out, _ = workup(
        "export", odd / "model.workup", odd / cases, "--target", "<u>y</u>", "-o", chart
    )
    assert said in out
    assert said in chart.read_text("utf-8").replace("&#39;", "'")


@pytest.mark.parametrize(
    ("cases", "flags", "cause"),
    [
        ("few.csv", [], "needs 20 cases"),
        ("new.csv", ["--rules", "r.xlsx"], "Name it r.csv"),
        ("new.csv", ["-o", "c.pdf"], "Name it c.html"),
        ("new.csv", ["--rules", "c.html"], "two outputs"),
        ("new.csv", ["--refit", "--score-on", "other.csv"], "not both"),
    ],
)
def test_bad_input_writes_nothing(workup, odd, tmp_path, monkeypatch, cases, flags, cause):
    monkeypatch.chdir(tmp_path)
    code, _, err = workup(
        "export", odd / "model.workup", odd / cases, "--target", "<u>y</u>", "-o", "c.html", *flags
    )
    assert (code, cause in err, list(tmp_path.iterdir())) == (2, True, [])


def test_the_table_is_validated_edited_and_never_certified_on_its_own_cases(workup, odd, tmp_path):
    rules, sql, target = tmp_path / "c-rules.csv", tmp_path / "rule.sql", ("--target", "<u>y</u>")
    _, exported, _ = workup(
        *("export", odd / "model.workup", odd / "train.csv", *target, "-o", tmp_path / "c.html"),
        *("--score-on", odd / "new.csv", "--sql", sql, "--sql-table", 'lab.my "cases"'),
    )
    digest = f"sha256:{hashlib.sha256((odd / 'model.workup').read_bytes()).hexdigest()}"
    assert all(digest in path.read_text("utf-8") for path in (rules, sql, tmp_path / "c.html"))
    assert sql.read_text("utf-8").endswith('FROM "lab"."my ""cases""" AS c;\n')

    def validate(cases):
        flags = "--max-error", "0.2", "--json", "--sql", sql
        return json.loads(workup("validate", rules, odd / cases, *target, *flags)[1])

    new, seen = validate("new.csv"), validate("train.csv")
    assert re.search(f"Flowchart +{new['policy']['accuracy']['value']:.1%}", exported)
    assert (new["decision"]["outcome"], new["rule_table"]["as_exported"]) == ("holds", True)
    assert (seen["certificate"], seen["warnings"][0]["kind"]) == (None, "training_cases")

    rules.write_text(rules.read_text("utf-8").replace(",2,3,3,", ",2,3,2,"), "utf-8")
    edited = validate("new.csv")["rule_table"]
    assert (edited["as_exported"], edited["model_digest"]) == (False, digest)
    assert edited["digest"] != new["certificate"]["rule_digest"]
    assert "Edited after it was exported" in sql.read_text("utf-8")


def test_a_chart_that_is_clearly_worse_says_so_first(workup, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(700, 6))).add_prefix("x")
    y = np.where(X.sum(axis=1) > 0, "ill", "well")
    model = Cascade(dict.fromkeys(X, 0), belief="gaussian", planner="greedy", random_state=0)
    model.fit(X[:300], y[:300]).save(tmp_path / "m.workup")
    X.assign(y=y)[300:].to_csv(tmp_path / "new.csv", index=False)
    _, out, _ = workup(
        *("export", tmp_path / "m.workup", tmp_path / "new.csv", "--target", "y"),
        *("--max-boxes", 1, "-o", tmp_path / "c.html"),
    )
    page = (tmp_path / "c.html").read_text("utf-8")
    assert page.index("clearly less accurate") < page.index("Start at the top")
    assert out.index("clearly less accurate") < out.index("The flowchart has 1 question.")
