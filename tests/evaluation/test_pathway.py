"""A report describes one policy, and whatever it advises can be used."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import abdomen, abdomen_menu
from sklearn.metrics import roc_auc_score

from workup import Cascade, InputError, Menu, load, read_table, validate
from workup.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")

PRICES = "test,cost,not_if\ntenderness,0,\negfr,0,\nwbc,5,\ncrp,8,\nct,120,egfr < 30\n"
TERMS = ("--max-missed", "ill=0.05", "--max-missed", "well=0.1", "--refer-cost", 200)


def run(capsys, folder, X, y, prices, *flags):
    X.assign(truth=y).to_csv(folder / "cases.csv", index=False)
    (folder / "prices.csv").write_text(prices)
    files = (
        "--menu",
        folder / "prices.csv",
        "-o",
        folder / "m.workup",
        "--report",
        folder / "r.html",
    )
    words = "fit", folder / "cases.csv", "--target", "truth", "--belief", "gaussian", "--json"
    with pytest.raises(SystemExit, match="0"):
        main([*map(str, (*words, *files, *flags))])
    return json.loads(capsys.readouterr().out)


def value(estimate):
    return estimate["value"] if estimate else 0.0


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        ("--error-cost", 1000, "--refer-cost", 200),
        ("--error-cost", 1000, "--min-sensitivity", "ill=0.85"),
        TERMS,
        (*TERMS, "--certify-share", 0),
    ],
    ids=["prices", "floor", "certified", "uncertified"],
)
def test_every_table_adds_up_to_the_headline_figures(flags, capsys, tmp_path):
    X, y = abdomen(500)
    X = X.assign(sex=np.resize(["f", "m", "m"], len(X)))
    result = run(capsys, tmp_path, X, y, PRICES, *flags)
    policy, n = result["policy"], result["method"]["scored"]
    spend, tests = value(policy["mean_cost"]), value(policy["mean_tests"])

    def same(*figures):
        assert figures[1:] == pytest.approx(figures[:-1], abs=1e-6)

    same(spend, result["saved_model"]["mean_cost"], value(policy["per_1000"]["spend"]) / 1000)
    same(spend, sum(row["cost"] * row["ordered"] for row in result["tests"]))
    same(tests, sum(row["ordered"] for row in result["tests"]))
    routes = [*result["routes"], *filter(None, [result["other_routes"]])]
    same(1, sum(row["share"] for row in routes))
    same(spend, sum(row["share"] * row["cost"] for row in routes))
    same(spend, sum(value(row["share"]) * value(row["mean_cost"]) for row in result["outcomes"]))
    same(
        1,
        *(sum(value(r[key]) for r in result["outcomes"]) for key in ("share", "share_of_disease")),
    )
    for key in ("accuracy", "mean_cost", "referred"):
        same(value(policy[key]), sum(r["cases"] * value(r[key]) for r in result["subgroups"]) / n)
    same(value(policy["accuracy"]), sum(r["share"] * r["accuracy"] for r in routes))
    (ill, well), (out, _, referred) = result["classes"], result["outcomes"]
    same(
        value(policy["referred"]),
        value(referred["share"]),
        (ill["referred"] + well["referred"]) / n,
    )
    same(value(out["share_of_disease"]), ill["diagnosed"][1] / ill["cases"])
    right = ill["diagnosed"][0] + well["diagnosed"][1]
    same(value(policy["accuracy_diagnosed"]), right / (n - ill["referred"] - well["referred"]))
    specificities = [value(row["specificity"]) for row in result["subgroups"]]
    assert min(specificities) <= value(well["sensitivity"]) <= max(specificities)

    model, page = load(tmp_path / "m.workup"), (tmp_path / "r.html").read_text("utf-8")
    if model.certificate_:
        assert "helped to choose the policy" in page
        for claim, term in zip(model.certificate_.claims, result["terms"], strict=True):
            same(claim.count / claim.cases, value(term["observed"]["policy"]))
    else:
        same(spend, (trail := model.replay(X))["cost"].mean())
        same(result["saved_model"]["referred"], trail["referred"].mean())
        assert policy["referred"]["low"] < trail["referred"].mean() < policy["referred"]["high"]
    if result["terms"]:
        same(value(policy["per_1000"]["misses"]), 1000 * ill["diagnosed"][1] / n)
        assert "What happens to the patients" in page


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shifts", "prices", "rival", "name"),
    [
        ((3, 0, 0), "test,cost\na,1\nb,5\nc,5\n", "fixed_panel", "m-panel.workup"),
        ((2, 3, 0), "test,cost\na,1\nb,40\nc,5\n", "reflex", "m-reflex.workup"),
    ],
)
def test_a_rule_that_wins_is_saved_with_the_reports_figures(
    shifts, prices, rival, name, capsys, tmp_path
):
    def draw(n, seed):
        ill = np.random.default_rng(seed).random(n) < 0.4
        noise = np.random.default_rng(seed + 1).normal(size=(n, 3))
        return pd.DataFrame(noise + np.outer(ill, shifts), columns=[*"abc"]), np.where(
            ill, "ill", "well"
        )

    X, y = draw(2000, 0)
    result = run(capsys, tmp_path, X, y, prices, "--error-cost", 500)
    decision, figures = result["decision"], result["rivals"][rival]
    assert (decision["outcome"], decision["rival"]) == ("simpler", rival)
    assert [path.name for path in tmp_path.glob("m-*")] == [name]
    rule = load(decision["model_file"])
    trail, stages = rule.replay(X), [tuple(stage) for stage in figures["stages"]]
    assert trail["cost"].mean() == pytest.approx(value(figures["mean_cost"]))
    assert set(trail["tests"]) == {stages[0], sum(stages, ())}
    X, y = draw(5000, 9)
    assert figures["accuracy"]["low"] < (rule.predict(X) == y).mean() < figures["accuracy"]["high"]
    assert validate(rule, X, y, fixed_panel=False)["decision"]["outcome"] == "holds"
    assert rule.certify(X, y, max_error=0.1).certificate_


@pytest.mark.parametrize("max_rounds", [None, 2])
def test_the_reflex_planner_orders_all_of_its_second_stage_or_none(max_rounds):
    rows = [{"test": t, "cost": 5, "required": t == "wbc"} for t in ("wbc", "crp", "ultrasound")]
    settings = {"planner": "reflex", "error_cost": 100, "max_rounds": max_rounds}
    X, y = abdomen(400)
    trail = Cascade(Menu(rows), **settings, belief="gaussian", random_state=0).fit(X, y).replay(X)
    assert set(trail["tests"]) == {("wbc",), ("wbc", "crp", "ultrasound")}


def test_a_second_stage_that_cannot_pay_is_no_error(capsys, tmp_path):
    X, y = abdomen(200)
    flags = "--error-cost", 100, "--mean-cost", 60
    result = run(capsys, tmp_path, X, y, "test,cost\nultrasound,1\nct,55\n", *flags)
    assert value(result["rivals"]["reflex"]["mean_cost"]) <= 1


def test_the_rivals_keep_to_the_conditions():
    menu = abdomen_menu(ct={"not_if": "pregnant = yes", "needed_for": "ill"})
    model = Cascade(menu, error_cost=2000, belief="gaussian", random_state=0).fit(*abdomen(300))
    X, y = abdomen(300, seed=1)
    rivals = validate(model, X, y)["rivals"]
    spared = 120 * (X["pregnant"] == "yes").mean()
    assert value(rivals["all_tests"]["mean_cost"]) == pytest.approx(177 - spared)
    (panel,) = rivals["fixed_panel"]["stages"]
    assert "ct" in panel
    assert value(rivals["fixed_panel"]["mean_cost"]) <= 177 - spared + 1e-9
    # Without the scan, only those who may not have it can be called ill.
    found = 1 - value(rivals["intake_only"]["errors_by_class"][0]) / 1000 / (y == "ill").mean()
    assert found <= (X["pregnant"][y == "ill"] == "yes").mean()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_score_is_cut_where_it_finds_as_many(sign):
    model = Cascade(abdomen_menu(), error_cost=400, belief="gaussian", random_state=0)
    model.fit(*abdomen(300))
    X, y = abdomen(800, seed=1)
    X["score"] = (sign * (5 + X["tenderness"] + X["wbc"]).round(1)).mask(X.index % 10 == 0)
    X["doctor"] = y.mask(X["crp"].abs() < 0.3, "well")
    found = validate(model, X, y, compare=["score", "doctor"], fixed_panel=False)["compared"]
    assert value(found["doctor"]["sensitivity"]) == pytest.approx(
        (X["doctor"] == y)[y == "ill"].mean()
    )
    assert value(found["doctor"]["specificity"]) == 1

    X, ill, figures = X.dropna(), (y == "ill")[X["score"].notna()], found["score"]
    score, said = sign * X["score"], model.predict(X) == "ill"
    cut = max(c for c in score if (score >= c)[ill].sum() >= said[ill].sum())
    assert (figures["cases"], figures["cut"], figures["higher_is_ill"]) == (
        720,
        sign * cut,
        sign > 0,
    )
    assert value(figures["auc"]) == pytest.approx(roc_auc_score(ill, score))
    assert value(figures["specificity"]) == pytest.approx((score < cut)[~ill].mean())
    lead = figures["difference"]["specificity"]
    assert lead["value"] == pytest.approx((~said)[~ill].mean() - (score < cut)[~ill].mean())
    assert 0 < lead["low"] < lead["value"] < lead["high"]


def test_a_score_needs_the_healthy_class():
    X, y = abdomen(100)
    y = y.map({"ill": "a", "well": "b"})
    model = Cascade(abdomen_menu(), belief="gaussian", random_state=0).fit(X, y)
    with pytest.raises(InputError, match=r"taken as a score.*--healthy"):
        validate(model, X.assign(score=X["wbc"]), y, compare="score")


@pytest.mark.slow
def test_the_best_panel_is_no_worse_than_no_tests(data_folder, capsys, tmp_path):
    X = read_table(data_folder / "dermatology" / "data.csv", target="target")
    prices = (data_folder / "dermatology" / "costs.csv").read_text()
    y, flags = X.pop("target"), ("--error-cost", 1000, "--belief", "auto")
    rivals = run(capsys, tmp_path, X, y, prices, *flags)["rivals"]
    panel, none = (rivals[name]["per_1000"]["total"] for name in ("fixed_panel", "intake_only"))
    assert panel["value"] < none["high"]
