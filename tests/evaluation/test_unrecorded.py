"""Where doctors chose the tests. The truth is a replay on new cases that have every result."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm

from benchmarks.unrecorded import clinic, report
from workup import Cascade, InputError, validate, write_report
from workup.cascade.base import fitted_policy
from workup.flowchart.scoring import scored_flowchart
from workup.report.policy.text import decision_lines, figure_lines

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
SHIFTS, MENU = {"sign": 0.5, "a": 1.5, "b": 1.5, "c": 3}, {"sign": 0, "a": 10, "b": 10, "c": 60}
TESTS, NEW = ["a", "b", "c"], clinic(20_000, 99, SHIFTS)


def fit(X, y, menu=MENU):
    return Cascade(menu, error_cost=500, belief="gaussian", random_state=0).fit(X, y)


def in_use(model, X, y):
    trail = model.replay(X)
    return (trail["diagnosis"] == y).mean(), trail["cost"].mean()


def without(X, undone, tests=TESTS):
    return X.assign(**{test: X[test].mask(undone) for test in tests})


def covers(estimate, truth):
    return estimate["low"] <= truth <= estimate["high"]


@pytest.fixture(scope="module")
def model():
    return fit(*clinic(2000, 0, SHIFTS))


@pytest.fixture(scope="module")
def sparse():
    X, y = clinic(2000, 0, SHIFTS)
    X = without(X, np.arange(2000) % 5 > 0)
    return X, y, (model := fit(X, y)), report(model, X, y, full=True)


def test_testing_wins_though_four_in_five_were_not_tested(sparse):
    *_, model, result = sparse
    accuracy, spend = in_use(model, *NEW)
    assert spend + 500 * (1 - accuracy) < 64
    assert result["decision"]["outcome"] in ("policy", "undecided")
    assert result["rivals"]["intake_only"]["difference"]["per_1000"]["total"]["high"] < 0
    assert covers(result["policy"]["accuracy"], accuracy)
    assert covers(result["policy"]["mean_cost"], spend)
    assert result["gaps"]["estimated_results"] == pytest.approx(0.8, abs=0.03)
    assert result["gaps"]["replay"]["accuracy"]["high"] < 0.8
    assert [row["cases"] for row in result["classes"]] == np.bincount(sparse[1]).tolist()


def test_the_decision_gives_the_doctors_bill_and_no_accuracy_for_them(sparse, tmp_path):
    result = sparse[-1]
    decision = " ".join(decision_lines(result))
    extra = 1000 * (result["policy"]["mean_cost"]["value"] - 16)  # a fifth had all, at 80
    assert f"spends {abs(extra):,.0f} {'more' if extra > 0 else 'less'} per 1,000 cases" in decision
    assert "assumes that doctors chose tests only by what is in the table" in decision
    assert ["The", "doctors'", "tests", "16.00"] in map(str.split, figure_lines(result, False))
    write_report(result, tmp_path / "report.html")
    assert "not known" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_flowchart_is_drawn_and_scored_for_use(sparse):
    X, _, model, _ = sparse
    task = (fitted := fitted_policy(model)).goal.task
    other = clinic(2000, 1, SHIFTS)
    scored = scored_flowchart(fitted, task.cases(without(other[0], X["a"].isna()), other[1]), 8)
    truth = (scored.chart.outcomes(task.encode(NEW[0])).diagnosis == NEW[1]).mean()
    assert scored.score.accuracy.low <= truth <= scored.score.accuracy.high
    assert truth > 0.9


@pytest.mark.slow
def test_noise_that_only_the_ill_have_on_record_is_not_used():
    X, y = clinic(2000, 0, {"screen": 1.5, "noise": 0})
    X = without(X, np.random.default_rng(1).random(2000) > np.where(y, 0.95, 0.02), ["noise"])
    result = report(model := fit(X, y, None), X, y, full=True)
    cut = 0.75 + np.log(0.7 / 0.3) / 1.5
    best = 0.7 * norm.cdf(cut) + 0.3 * norm.sf(cut - 1.5)
    assert in_use(model, *clinic(20_000, 9, {"screen": 1.5, "noise": 0}))[0] > best - 0.01
    for strategy in (result["policy"], result["rivals"]["fixed_panel"]):
        assert strategy["accuracy"]["value"] == pytest.approx(best, abs=0.025)


@pytest.mark.slow
def test_intervals_cover_where_a_wrong_model_draws_the_results():
    """The two tests err together, though they are uncorrelated, so draws make them look better."""

    def draw(n, seed):
        rng = np.random.default_rng(seed)
        y, unreliable = rng.random(n) < 0.5, rng.random(n) < 0.3
        noise = rng.normal(size=(n, 3)) * np.where(unreliable, 4, 0.3)[:, None]
        return pd.DataFrame(noise + y[:, None], columns=TESTS), y

    model, errors, missed = Cascade(max_cost=3, random_state=0).fit(*draw(1500, 0)), [], 0
    truth = in_use(model, *draw(30_000, 1))[0]
    for seed in range(2, 22):
        X, y = draw(600, seed)
        X = without(X, np.arange(600) % 10 < np.where(y, 3, 7))
        found = validate(model, X, y, fixed_panel=False)["policy"]["accuracy"]
        errors.append(found["value"] - truth)
        missed += not covers(found, truth)
    assert abs(np.mean(errors)) < 0.01
    assert missed <= binom.ppf(0.99, 20, 0.05)


def test_a_test_never_done_at_low_risk_means_that_the_data_cannot_answer(model):
    X, y = clinic(2000, 3, SHIFTS)
    decision = validate(model, without(X, X["sign"] < 0.8), y)["decision"]
    assert decision["outcome"] == "undecided"
    assert decision["reason"].startswith("Too many results are missing")
    assert "'a'" in decision["next_step"]
    assert "randomly chosen patients" in decision["next_step"]


def test_two_assays_that_nobody_had_together_cannot_be_judged_together(model):
    X, y = clinic(2000, 3, SHIFTS)
    odd = np.arange(2000) % 2 == 1
    result = validate(model, without(without(X, odd, ["a"]), ~odd, ["b"]), y)
    assert result["decision"]["outcome"] == "undecided"
    assert {*result["gaps"]["too_few"][0]["tests"]} == {"a", "b"}


def test_gaps_at_random_hide_no_shift(model):
    X, y = clinic(1500, 3, SHIFTS)
    X = without(X.assign(a=X["a"] + 1), np.arange(1500) % 2 == 1)
    columns = validate(model, X, y, fixed_panel=False)["shift"]["columns"]
    assert [row["column"] for row in columns if row["shifted"]] == ["a"]


def test_a_flowchart_says_when_the_policy_cannot_be_scored(model):
    (X, y), fitted = clinic(600, 3, SHIFTS), fitted_policy(model)
    cases = fitted.goal.task.cases(X.assign(c=np.nan), y)
    assert scored_flowchart(fitted, cases, 4).too_few == ["c"]


def test_a_few_results_that_copy_a_common_test_do_not_become_a_perfect_one():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.5
    values = rng.normal(y)[:, None] + 0.1 * rng.normal(size=(3000, 16))
    rare = rng.random(values.shape) > np.resize([0.95, 0.05], 16)
    model = fit(np.where(rare, np.nan, values)[:700], y[:700], None)
    assert model.frontier_["accuracy"].max() < norm.cdf(0.5) + 0.05
    assert in_use(model, values[700:], y[700:])[0] > norm.cdf(0.5) - 0.03


@pytest.mark.parametrize("tested", [[True], []], ids=["the ill", "nobody"])
def test_no_test_is_called_useless_for_want_of_results(tested):
    X, y = clinic(400, 0, {"sign": 1, "a": 3})
    X = without(X, ~np.isin(y, tested), ["a"])
    result = report(fit(X, y, {"sign": 0, "a": 5}), X, y, full=True)
    assert (result["decision"]["outcome"], result["gaps"]["left_out"]) == ("undecided", ["a"])
    assert result["decision"]["next_step"].startswith("Do 'a' on about")


@pytest.mark.slow
def test_cases_that_the_policy_ordered_give_its_own_figures_and_no_contest(model, tmp_path):
    X, y = clinic(3000, 4, SHIFTS)
    trail = model.replay(X)
    for test in TESTS:
        X[test] = X[test].where([test in tests for tests in trail["tests"]])
    result = validate(model, X, y)
    assert result["policy"]["accuracy"]["value"] == pytest.approx((trail["diagnosis"] == y).mean())
    assert result["policy"]["mean_cost"]["value"] == pytest.approx(trail["cost"].mean())
    assert set(result["rivals"]) == {"intake_only", "recorded_practice"}
    assert not any(row["shifted"] for row in result["shift"]["columns"])
    assert result["decision"]["outcome"] == "holds"
    write_report(result, tmp_path / "report.html")
    X["a"] += 2  # a real shift still shows
    shifted = validate(model, X, y)["shift"]["columns"]
    assert [row["column"] for row in shifted if row["shifted"]] == ["a"]


def test_a_certificate_counts_an_unrecorded_test_as_a_miss(model):
    X, y = clinic(1500, 5, SHIFTS)
    few, floor = without(X, np.arange(1500) % 20 == 0), {"min_sensitivity": {True: 0.8}}
    certified = model.certify(few, y, **floor)
    trail = certified.replay(few)
    found = y & trail["diagnosis"] & (trail["gaps"].map(len) == 0)
    assert certified.certificate_.claims[0].count == found.sum()
    assert trail["gaps"][y].map(len).any()
    floor["min_sensitivity"][False] = 0.8
    with pytest.raises(InputError, match=r"assume the worst.*all have 'a'"):
        model.certify(without(X, np.arange(1500) % 2 == 0, ["a"]), y, **floor)


def test_results_of_the_ill_alone_are_not_taken_for_another_unit():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.3
    X = pd.DataFrame({"troponin": np.exp(rng.normal(3.5 * y, 1))})
    model = fit(without(X, ~y & (np.arange(2000) % 10 > 0), ["troponin"]), y, None)
    assert in_use(model, X, y)[0] > 0.93
    with pytest.raises(InputError, match="change of unit"):
        model.replay(X / 1000)
