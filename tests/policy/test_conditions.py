"""`not_if` and `needed_for`, checked on every case against the table itself."""

import numpy as np
import pandas as pd
import pytest
from samples import abdomen, abdomen_menu, walk

from workup import Cascade, InputError, Menu, load
from workup.cascade.base import fitted_policy
from workup.flowchart.distilling import distil
from workup.flowchart.table import rule_table

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")

QUICK = {"belief": "gaussian", "random_state": 0}
BARRED = {"not_if": "egfr < 30|pregnant = yes"}
NEEDED = {"needed_for": "ill"}
GOALS = [
    {"error_cost": 3000},
    {"error_cost": 3000, "refer_cost": 400},
    {"error_cost": 3000, "max_cost": 140},
    {"error_cost": 3000, "max_rounds": 2},
    {"error_cost": 3000, "max_rounds": 3, "refer_cost": 400, "max_cost": 200},
    {"mean_cost": 70, "planner": "lookahead"},
]


def new_cases(n=400):
    """Some lie a hair to either side of the cut, and some lack what a condition asks."""
    X, y = abdomen(n, seed=1)
    X.loc[: n // 4, "egfr"] = np.resize([29.999, 30.0, 30.001, np.nan], n // 4 + 1)
    X.loc[::13, "pregnant"] = None
    return X, y


def may_scan(X):
    return (X["egfr"] >= 30) & (X["pregnant"] == "no")


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("cells", [BARRED, NEEDED, BARRED | NEEDED], ids=str)
def test_a_replay_keeps_to_the_conditions(cells, goal):
    model = Cascade(abdomen_menu(ct=cells), **goal, **QUICK).fit(*abdomen(300))
    X, _ = new_cases()
    trail = model.replay(X)
    scanned = trail["tests"].map(lambda tests: "ct" in tests)
    possible = may_scan(X) if "not_if" in cells else pd.Series(True, X.index)
    assert scanned.any()
    assert not (scanned & ~possible).any()
    assert (trail["cost"] <= goal.get("max_cost", np.inf)).all()
    assert (model.predict(X) == trail["diagnosis"]).all()
    if "not_if" in cells:
        assert (scanned & (X["egfr"] == 30)).any()
        for rounds in trail.get("rounds", trail["tests"].map(lambda t: [*zip(t)]))[scanned]:
            place = {test: n for n, tests in enumerate(rounds) for test in tests}
            assert place["egfr"] < place["ct"]
    if "needed_for" in cells:
        without = (trail["diagnosis"] == "ill") & ~trail["referred"] & ~scanned
        assert not (without & possible).any()
        assert without.any() == ("not_if" in cells and "refer_cost" not in goal)


@pytest.mark.parametrize("goal", GOALS[:3])
def test_advice_follows_the_replay_and_survives_a_file(goal, tmp_path):
    model = Cascade(abdomen_menu(ct=BARRED | NEEDED), **goal, **QUICK).fit(*abdomen(300))
    model.save(tmp_path / "model")
    X, model = new_cases(60)[0], load(tmp_path / "model")
    for (_, case), (_, row) in zip(X.iterrows(), model.replay(X).iterrows(), strict=True):
        tests, advice = walk(model, case)
        assert (tests, advice.diagnosis) == (row["tests"], row["diagnosis"])
        assert (advice.action == "refer") == row["referred"]


def test_advice_says_what_a_condition_did():
    menu, (X, y) = abdomen_menu(ct=BARRED | NEEDED), abdomen(300)
    model = Cascade(menu, error_cost=3000, **QUICK).fit(X, y)
    sure = {"tenderness": 3, "wbc": 4, "crp": 4, "ultrasound": 4, "pregnant": "no"}
    assert model.advise(sure).test == "egfr"
    advice = model.advise(sure | {"egfr": 60})
    assert advice.test == "ct"
    assert "'ill' may only be diagnosed after ct" in advice.reason
    advice = model.advise(sure | {"egfr": "<30"})
    assert (advice.action, advice.diagnosis) == ("diagnose", "ill")
    assert "needs ct, which cannot be done" in advice.reason
    assert "ct must not be ordered, because egfr < 30." in advice.notices
    refers = Cascade(menu, error_cost=3000, refer_cost=400, **QUICK).fit(X, y)
    assert refers.advise(sure | {"egfr": 20}).action == "refer"
    assert refers.advise(sure | {"egfr": 60}, unavailable=["ct"]).action == "refer"
    assert refers.advise(sure | {"egfr": 60, "ct": None}).action == "refer"
    assert refers.advise(sure | {"egfr": 60, "ct": 4}).action == "diagnose"
    assert refers.advise(sure | {"egfr": 20, "ct": 4}).action == "diagnose"  # done regardless


@pytest.mark.parametrize(
    ("condition", "results", "barred", "entry"),
    [
        ("sign = yes", ["no", "yes", "Yes", "Y", "yes."], [0, 1, 1, 1, 1], None),
        ("sign != no", ["no", "No", "yes"], [0, 0, 1], None),
        ("sign = yes", [False, True], [0, 1], None),
        ("sign <= 30.1", np.float32([30.0, 30.1, 30.2]), [1, 1, 0], None),
        ("sign < 45", [90, 60, 30, 15], [0, 0, 1, 1], ("ordered", "90|60|30|15")),
        ("sign > mild", ["none", "mild", "severe"], [0, 0, 1], ("ordered", "none|mild|severe")),
    ],
)
def test_a_condition_means_what_it_says(condition, results, barred, entry):
    X, y = abdomen(200)
    X = X[["ct"]].assign(sign=np.resize(results, 200))
    menu = Menu([{"test": "sign", "cost": 0}, {"test": "ct", "cost": 1, "not_if": condition}])
    dictionary = entry and pd.DataFrame([("sign", *entry)], columns=["column", "kind", "levels"])
    model = Cascade(menu, max_cost=1, dictionary=dictionary, **QUICK).fit(X, y)
    assert [int(not tests) for tests in model.replay(X[: len(results)])["tests"]] == barred


def test_a_word_that_training_lacks_can_be_listed_in_a_dictionary():
    X, y = abdomen(200)
    levels = pd.DataFrame([{"column": "pregnant", "kind": "category", "levels": "no|yes"}])
    model = Cascade(abdomen_menu(ct=BARRED), error_cost=9000, dictionary=levels, **QUICK)
    scanned = model.fit(X.assign(pregnant="no"), y).replay(X)["tests"].map(lambda t: "ct" in t)
    assert scanned.any()
    assert not scanned[X["pregnant"] == "yes"].any()


def test_a_panel_that_would_get_round_a_bar_is_asked_about(tmp_path):
    rows, panel = abdomen_menu(ct=BARRED).tests, {"test": "imaging", "cost": 9, "reveals": "ct|crp"}
    with pytest.raises(InputError, match="'imaging' also gives column 'ct'"):
        Menu([*rows, panel])
    X, y = abdomen(200)
    for not_if, for_the_barred in ((BARRED["not_if"], False), ("None", True)):
        model = Cascade(Menu([*rows, panel | {"not_if": not_if}]), error_cost=3000, **QUICK)
        model.fit(X, y).save(tmp_path / "model")
        imaged = load(tmp_path / "model").replay(X)["tests"].map(lambda tests: "imaging" in tests)
        assert imaged[may_scan(X)].any()
        assert imaged[~may_scan(X)].any() == for_the_barred


def test_the_price_of_a_needed_test_is_counted():
    X, y = abdomen(600)
    menu = abdomen_menu(ct=NEEDED)
    # The scan will be done anyway and settles the matter, so nothing is bought to confirm first.
    model = Cascade(menu, error_cost=1000, **QUICK).fit(X, y)
    assert model.advise({"tenderness": 2, "wbc": 2, "crp": 2}).test == "ct"
    assert model.retarget(X, y, refer_cost=90).advise({"tenderness": 2, "wbc": 3}).action == "refer"


def test_a_condition_is_settled_by_any_test_that_gives_its_column():
    rows = [*abdomen_menu(ct=BARRED | NEEDED).tests]
    rows.append({"test": "chemistry", "cost": 9, "reveals": "egfr|crp"})
    model = Cascade(Menu(rows), error_cost=3000, **QUICK).fit(*abdomen(300))
    sure = {"tenderness": 3, "wbc": 4, "crp": 4, "egfr": 60, "pregnant": "no"}
    assert model.advise(sure, ordered=["wbc", "chemistry"]).test == "ct"


def follow_the_table(table, case):
    steps, ordered = table.set_index("step"), []
    step = steps.loc["1"]
    while step["action"] in ("order", "ask"):
        ordered += filter(None, step["tests"].split("|"))
        if step["action"] == "order" or pd.isna(result := case[step["column"]]):
            step = steps.loc[step["if_missing"]]
            continue
        if step["operator"] == "in":
            yes = result in step["value"].split("|")
        else:
            yes = pd.eval(f"{result} {step['operator']} {step['value']}")
        step = steps.loc[step["if_yes" if yes else "if_no"]]
    return ordered, step["diagnosis"]


@pytest.mark.slow
@pytest.mark.parametrize("goal", [GOALS[0], GOALS[1], GOALS[4]])
@pytest.mark.parametrize("cells", [BARRED, BARRED | NEEDED, BARRED | {"required": True}], ids=str)
def test_a_rule_table_keeps_to_the_conditions(cells, goal):
    X, y = abdomen(300)
    fitted = fitted_policy(Cascade(abdomen_menu(ct=cells), **goal, **QUICK).fit(X, y))
    table = rule_table(distil(fitted, fitted.goal.task.cases(X, y), 15))
    X, _ = new_cases(120)
    paths = [follow_the_table(table, case) for _, case in X.iterrows()]
    scanned = np.array(["ct" in tests for tests, _ in paths])
    assert scanned.any()
    assert not (scanned & ~may_scan(X)).any()
    if "required" in cells:
        assert (scanned == may_scan(X)).all()
    if "needed_for" in cells:
        without = np.array([said == "ill" for _, said in paths]) & ~scanned
        assert not (without & (may_scan(X) | ("refer_cost" in goal))).any()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"not_if": "egfr under 30"}, "'not_if' of test 'ct': Cannot read the condition"),
        ({"not_if": "egfr < 30 and pregnant = yes"}, "'not_if' of test 'ct': Cannot read"),
        ({"not_if": "gfr < 30"}, "row for 'ct'.*no other test gives column 'gfr'"),
        ({"not_if": "ct > 1"}, "row for 'ct'.*no other test gives"),
        ({"not_if": "egfr < low"}, "row for 'ct'.*holds numbers, not 'low'"),
        ({"not_if": "egfr = 300"}, "row for 'ct'.*outside the range"),
        ({"not_if": "pregnant = yse"}, "row for 'ct'.*has no result 'yse'"),
        ({"not_if": "pregnant > no"}, "row for 'ct'.*have no order"),
        ({"needed_for": "illl"}, "row for 'ct'.*Did you mean 'ill'"),
    ],
)
def test_a_condition_that_cannot_be_read_names_its_row(cells, message):
    with pytest.raises(InputError, match=message):
        Cascade(abdomen_menu(ct=cells), **QUICK).fit(*abdomen(60))


def test_limits_must_leave_room_for_a_needed_test():
    menu = abdomen_menu(ct=BARRED | NEEDED)
    with pytest.raises(InputError, match=r"needed tests .* cost 124, more than max_cost=100"):
        Cascade(menu, max_cost=100).fit(*abdomen(60))
    with pytest.raises(InputError, match="needed tests take 2 rounds"):
        Cascade(menu, max_rounds=1).fit(*abdomen(60))
    menu = abdomen_menu(ct=NEEDED, ultrasound={"needed_for": "well"})
    with pytest.raises(InputError, match="more than the budget of 20"):
        Cascade(menu, mean_cost=20, **QUICK).fit(*abdomen(100))


def test_a_file_may_spell_the_headings_with_spaces(tmp_path):
    (tmp_path / "prices.csv").write_text(
        "Test,Cost,Not if,Needed for\negfr,4,,\nct,120,egfr≤30,ill\n", encoding="utf-8"
    )
    ct = Menu.read(tmp_path / "prices.csv").tests[1]
    assert (ct.not_if, ct.needed_for) == (("egfr <= 30",), ("ill",))
