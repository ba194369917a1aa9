import json
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binom
from sklearn.metrics import roc_auc_score

from benchmarks.evidence import intervals
from benchmarks.evidence.decisions import markers
from benchmarks.evidence.world import PRICES, draw, estimator
from workup import Cascade, InputError, Menu, Notice, validate, write_report
from workup.cascade.base import fitted_policy
from workup.data.oddities import is_record_number
from workup.evaluation.metrics import Sample
from workup.evaluation.rivals import recorded_bills
from workup.evaluation.sections.comparison import healthy_class
from workup.evaluation.sections.probabilities import calibration, net_benefit
from workup.evaluation.spending import sample_of
from workup.policy.trail import Outcomes
from workup.problem.cover import charge
from workup.problem.labels import Labels
from workup.problem.ordering import OrderingRules

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


@pytest.fixture(scope="module")
def model():
    return estimator(0).fit(*draw(300, 0))


def quickly(*arguments, **options):
    return validate(*arguments, fixed_panel=False, **options)


def kinds(result):
    return [(warning["kind"], warning.get("column")) for warning in result["warnings"]]


def test_figures_are_those_of_a_replay_with_columns_matched_by_name(model):
    X, y = draw(200, 1)
    X = X.fillna({"scan": 1.0})
    X["sex"] = np.where(np.arange(200) % 4, "f", None)
    result, trail = validate(model, X.iloc[:, ::-1], y, by="SEX"), model.replay(X)
    right = trail["diagnosis"] == y
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert result["policy"]["accuracy"]["value"] == pytest.approx(right.mean())
    assert result["policy"]["mean_cost"]["value"] == pytest.approx(trail["cost"].mean())
    assert result["policy"]["per_1000"]["misses"]["value"] == 5 * (~right & (y == "ill")).sum()
    by_sex = {row["level"]: row["accuracy"]["value"] for row in result["subgroups"]}
    assert by_sex == pytest.approx(
        {"f": right[X["sex"] == "f"].mean(), "not recorded": right[::4].mean()}
    )
    assert result["rivals"]["fixed_panel"]["accuracy"]["low"] > 0.7
    assert not result["warnings"]
    assert not any(row["shifted"] for row in result["shift"]["columns"])


def test_arrays_and_polars_frames_give_the_same_figures(model):
    X, y = draw(60, 1)
    expected = quickly(model, X, y)
    assert quickly(model, X.to_numpy(), y.to_numpy()) == expected
    assert quickly(model, pl.DataFrame(X.to_dict("list")), list(y)) == expected


def test_shifted_results_gaps_and_classes_are_named(model):
    X, y = draw(300, 1, share=0.1)
    X["noise"] *= 40
    X.loc[::2, "enzyme"] = np.nan
    shift = quickly(model, X, y, units={"noise": "U"})["shift"]
    moved = {r["column"]: (r["results_shifted"], r["gaps_shifted"]) for r in shift["columns"]}
    assert (moved["noise"], moved["enzyme"][1], moved["age"]) == (
        (True, False),
        True,
        (False, False),
    )
    assert shift["columns"][0]["outside_range"] > 0.8
    assert shift["classes_shifted"]


def test_trained_at_30_percent_and_used_at_5():
    y = pd.Series([1] * 90 + [0] * 210)
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(3 * y, 1)})
    trained = Cascade(belief="gaussian", max_cost=1, random_state=0).fit(X, y)
    used = trained.retarget(prevalence={1: 0.05})
    before, after = (np.sort(each.predict_proba(X)[:, 1]) for each in (trained, used))
    odds = np.interp(9, before / (1 - before), after / (1 - after))
    assert odds / (1 + odds) == pytest.approx(0.525, abs=5e-4)
    result = quickly(trained, X, y, prevalence={1: 0.05})
    assert result["policy"]["accuracy"]["value"] == pytest.approx(
        np.average(used.predict(X) == y, weights=np.where(y, 0.05 / 0.3, 0.95 / 0.7))
    )
    assert kinds(result) == [("training_cases", None)]


def test_a_sites_menu_needs_no_frontier_and_no_column_that_it_lacks(model):
    X, y = draw(100, 1)
    menu = {name: 2 * price for name, price in PRICES.items() if name != "scan"}
    with pytest.warns(Notice, match="keeps its rule for when to stop"):
        result = quickly(model.retarget(mean_cost=8), X.drop(columns="scan"), y, menu=menu)
    assert result["rivals"]["all_tests"]["mean_cost"]["value"] == 14


def test_repeated_patients_add_no_certainty(model):
    X, y = draw(80, 1)
    rows = np.repeat(np.arange(80), 4)
    once, often = quickly(model, X, y), quickly(model, X.iloc[rows].assign(id=rows), y[rows], "id")
    assert often["policy"]["accuracy"] == pytest.approx(once["policy"]["accuracy"])
    assert often["method"]["patients"] == 80


def test_the_range_for_gaps_holds_what_the_results_would_have_given(model):
    X, y = draw(200, 1)
    X, y = X.dropna(), y[X["scan"].notna()]
    holed = X.assign(enzyme=X["enzyme"].where(np.arange(len(X)) % 3 > 0))
    whole, gaps = quickly(model, X, y), quickly(model, holed, y)["gaps"]
    assert whole["gaps"]["cases"] == 0
    for name in ("accuracy", "mean_cost"):
        low, high = gaps[f"{name}_range"]
        assert low < whole["policy"][name]["value"] < high
    (enzyme,) = gaps["tests"]
    trail = model.replay(holed)
    asked = trail["tests"].map(lambda tests: "enzyme" in tests)
    assert enzyme["share_of_orders"] == pytest.approx(holed["enzyme"][asked].isna().mean())


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (lambda y, rng: rng.permutation(len(y)) + 1000, "identifier"),
        (lambda y, rng: np.cumsum(rng.integers(1, 99, len(y))), "identifier"),
        (lambda y, rng: rng.integers(10**5, 10**6, len(y)), None),  # a count of cells
        (lambda y, rng: (y == "ill") * 5 + rng.random(len(y)), "giveaway"),
        (lambda y, rng: np.where(y == "well", np.nan, rng.random(len(y))), "gaps"),
        (lambda y, rng: np.where(rng.random(len(y)) < 0.5, np.nan, 0.5), None),
    ],
)
def test_warnings(model, cells, kind):
    X, y = draw(200, 1)
    X["noise"] = cells(y, np.random.default_rng(0))
    found = kinds(quickly(model, X, y, units={"noise": "U"}))
    assert [each for each in found if each[0] != "scale"] == ([(kind, "noise")] if kind else [])


@pytest.mark.parametrize(
    ("name", "is_one"),
    [
        ("patient_id", True),
        ("PatientID", True),
        ("Patient File No.", True),
        ("index", True),
        ("body mass index", False),
        ("lipid", False),
    ],
)
def test_repeated_identifiers_are_known_by_name(name, is_one):
    values = np.arange(200.0) // 4
    assert is_record_number(name, values, np.zeros(200, int), worded=False) == is_one


def test_the_gaps_in_ckd_predict_its_label(data_folder):
    X = pd.read_csv(data_folder / "ckd" / "data.csv")
    y = X.pop("target")
    model = Cascade(belief="gaussian", planner="greedy", max_cost=1).fit(X[::2], y[::2])
    with pytest.warns(Notice, match="missing results alone predict the diagnosis"):
        quickly(model, X[1::2], y[1::2])


@pytest.mark.parametrize("n", [1, 40])
def test_cases_of_one_class_show_no_skill(model, n):
    result = validate(model, *draw(n, 1, share=1))
    assert not result["skill"]
    assert result["classes"][1]["sensitivity"] is None


@pytest.mark.slow
def test_intervals_cover_the_truth(monkeypatch):
    monkeypatch.setattr(intervals, "POPULATION", 6000)
    monkeypatch.setattr(intervals, "N_CASES", 100)
    covered = pd.DataFrame(intervals.validations(0, 120, hard=True)).sum()
    least = binom.ppf(0.01 / len(covered), 120, 0.95)
    assert covered[covered < least].to_dict() == {}
    assert covered.median() < 120  # as intervals that are far too wide would


@pytest.mark.parametrize(
    ("labels", "healthy"),
    [
        (["ill", "Well"], "Well"),
        (["hyper", "hypo", "normal"], "normal"),
        (["non-small cell carcinoma", "small cell carcinoma"], None),
        ([0, 1], None),
        (["no", "yes"], None),
        (["benign", "malignant", "normal"], None),
    ],
)
def test_the_healthy_class_is_named_or_has_a_label_that_says_so(labels, healthy):
    known = Labels.learn(labels)
    assert healthy_class(known) == (healthy and known.index(healthy))
    assert healthy_class(known, labels[0]) == known.index(labels[0])


def test_without_a_healthy_class_errors_are_given_by_class(tmp_path):
    (X, y), (new, truth) = draw(300, 0), draw(200, 1)
    model = estimator(0, error_cost={0: 90, 1: 9}).fit(X, (y == "well") * 1)
    result = validate(model, new, truth := (truth == "well") * 1, fixed_panel=False)
    policy, wrong = result["policy"], model.predict(new) != truth
    assert [result["healthy"], policy["per_1000"]["misses"], result["net_benefit"]] == [None] * 3
    counted = [1000 * np.mean(wrong & (truth == k)) for k in (0, 1)]
    assert [each["value"] for each in policy["errors_by_class"]] == pytest.approx(counted)
    assert f"{counted[1]:.0f} of class '1'" in " ".join(result["verdict"])
    write_report(result, tmp_path / "report.html")
    assert "by true class" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("panel", [[], [{"test": "both", "cost": 9, "reveals": "b|d"}]])
def test_recorded_practice_pays_the_cheapest_bill(panel):
    rows = [
        {"test": "b", "cost": 6, "group": "blood", "discounted_cost": 4},
        {"test": "c", "cost": 9, "group": "blood", "discounted_cost": 8},
    ]
    menu = Menu([{"test": "a", "cost": 0}, *rows, {"test": "d", "cost": 5}, *panel])
    rules, recorded = (
        OrderingRules(menu, "abcd"),
        np.arange(16)[:, None] >> np.arange(4) & 1 > 0,
    )
    cost, n_tests, *_ = recorded_bills(rules, recorded).T
    assert cost.tolist() == [charge(rules, row, []).spent[0] for row in recorded]
    assert (cost[[1, 6, 10]].tolist(), n_tests[[1, 6]].tolist()) == (
        [0, 13, 9 if panel else 11],
        [0, 2],
    )


def test_calibration_and_net_benefit_by_hand():
    ill = np.array([0.85] * 10 + [0.25] * 10)
    truth = np.array([1] * 6 + [0] * 4 + [1] * 2 + [0] * 8)
    sample, probs = Sample(truth, np.ones(20), np.arange(20)), np.column_stack([1 - ill, ill])
    assert calibration(sample, probs, [0, 1])["ece"] == pytest.approx((0.25 + 0.05) / 2)
    curves = net_benefit(sample, {"policy": Outcomes(*[truth] * 4, probs, truth, truth)}, 0)
    at = {round(threshold, 2): index for index, threshold in enumerate(curves["thresholds"])}
    expected = [(8 - 12 / 4) / 20, (6 - 4) / 20, 0]
    assert curves["policy"][[at[0.2], at[0.5], at[0.9]]] == pytest.approx(expected)
    assert curves["treat_all"][at[0.5]] == pytest.approx((8 - 12) / 20)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: {"X": X.drop(columns="scan")}, "no column 'scan'"),
        (lambda X, y: {"y": y.replace("ill", "sick")}, "Unknown label 'sick'"),
        (lambda X, y: {"X": X[:0], "y": y[:0]}, "no cases"),
        (lambda X, y: {"by": "agee"}, "Did you mean 'age'"),
        (lambda X, y: {"X": X.assign(name=X["age"].astype(str)), "by": "name"}, "limit is 20"),
        (lambda X, y: {"model": "heart.workup"}, "workup.load"),
    ],
)
def test_bad_input(model, change, message):
    X, y = draw(50, 1)
    with pytest.raises(InputError, match=message):
        validate(**{"model": model, "X": X, "y": y} | change(X, y))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_brier_and_auc_are_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=400)
    X = pd.DataFrame(rng.normal(size=(400, 2)) + y[:, None], columns=["a", "b"])
    model = Cascade(max_cost=1, belief="gaussian", random_state=0).fit(X[:200], y[:200])
    result, probs = (
        validate(model, X[200:], y[200:], fixed_panel=False),
        model.predict_proba(X[200:]),
    )
    squares = (probs - np.eye(n_classes)[y[200:]]) ** 2
    brier = squares.sum(axis=1).mean() if n_classes > 2 else squares[:, 1].mean()
    assert result["calibration"]["brier"] == pytest.approx(brier)
    auc = roc_auc_score(y[200:], probs if n_classes > 2 else probs[:, 1], multi_class="ovr")
    assert result["policy"]["auc"]["value"] == pytest.approx(auc)


def test_the_predictive_value_of_a_rare_disease_is_covered():
    rng, draw = np.random.default_rng(0), partial(markers, (2.5, 1.5, 1))
    model = Cascade(error_cost=1000, prevalence={1: 0.02}, belief="gaussian", random_state=0)
    fitted = fitted_policy(model.fit(*draw(1000, rng)))

    def estimate(n):
        X, y = draw(n, rng)
        return sample_of(fitted, fitted.goal.task.cases(X, y)).share_of_class(
            1, model.predict(X) == 1
        )

    true = estimate(100_000).value
    assert sum(e.low <= true <= e.high for e in map(estimate, [120] * 60)) >= 55
