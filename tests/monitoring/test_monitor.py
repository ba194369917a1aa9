import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from workup import Cascade, InputError, NeuralCascade, load, monitor, write_monitoring_report
from workup.cascade.base import fitted_policy
from workup.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


def alarms(result):
    return [(a["kind"], a["column"] or a["label"]) for p in result["periods"] for a in p["alarms"]]


def test_figures_are_those_of_a_replay_and_unordered_results_change_none(ward):
    X, y, dates = ward.months(3)
    ordered, trail = ward.ordered(X), ward.model.replay(X[:300])
    assert 0.3 < ordered["marker"].notna().mean() < 0.7
    result, complete = (monitor(ward.model, each, y, time=dates) for each in (ordered, X))
    first, right = result["periods"][0], trail["diagnosis"] == y[:300]
    assert (first["period"], first["cases"], first["advice"]["followed"]) == ("2025-01", 300, 1)
    assert first["spend"]["actual"] == pytest.approx(trail["cost"].mean())
    assert first["spend"]["expected"] == pytest.approx(ward.model.replay(ward.X)["cost"].mean())
    assert first["diagnoses"]["ill"]["value"] == np.mean(trail["diagnosis"] == "ill")
    for name, label in (("sensitivity", "ill"), ("specificity", "well")):
        assert first["outcomes"][name]["value"] == pytest.approx(right[y[:300] == label].mean())
    assert first["results"][-1]["value"] == pytest.approx(ordered["marker"][:300].median(), 0.01)

    same = complete["periods"][0]
    assert same["spend"]["actual"] == 26
    assert same["advice"]["extra"] == ordered["marker"][:300].isna().mean()
    assert all(same[key] == first[key] for key in ("results", "diagnoses", "outcomes"))
    assert alarms(result) == alarms(complete) == []
    assert result["decision"]["outcome"] == "carry_on"


def test_tests_that_were_not_advised_need_a_look_unless_they_are_a_small_sample(ward):
    X, _, dates = ward.months(3)
    decision = monitor(ward.model, X, time=dates)["decision"]
    assert (decision["outcome"], decision["alarms"]) == ("look_into_it", [])
    assert "cost 26.00 a case" in decision["reason"]
    sampled = ward.ordered(X)
    sampled[::10] = X[::10]
    assert monitor(ward.model, sampled, time=dates)["decision"]["outcome"] == "carry_on"


def test_a_few_misdated_cases_neither_end_an_alarm_nor_make_it_last(ward):
    X, y, dates = ward.months(5)
    X.loc[600:, "marker"] += 2
    X, typos = ward.ordered(X), pd.DatetimeIndex(["2025-09-03", "2028-12-03", "2035-12-04"])
    decision = monitor(ward.model, X, y, time=dates[:-3].append(typos))["decision"]
    assert (decision["outcome"], decision["refit_since"]) == ("refit", "2025-03-01")
    assert "could miss it" not in str(decision["remarks"])
    typos = pd.DatetimeIndex(["2025-04-03", "2025-05-03"])
    assert (
        "three months"
        not in (monitor(ward.model, X[:902], time=dates[:900].append(typos))["decision"]["reason"])
    )


def test_a_shift_is_caught_at_once_and_calls_for_a_refit_once_it_lasts(ward):
    X, y, dates = ward.months(6)
    X.loc[900:, "marker"] -= X["marker"].std()
    early = monitor(ward.model, ward.ordered(X[:1200]), time=dates[:1200])
    assert [bool(period["alarms"]) for period in early["periods"]] == [False] * 3 + [True]
    assert alarms(early)[0] == ("shift", "marker")
    assert early["decision"]["outcome"] == "look_into_it"
    blind = monitor(ward.model, ward.ordered(X), time=dates)["decision"]
    assert blind["outcome"] == "look_into_it"
    assert "A refit needs the outcomes" in blind["next_step"]
    decision = monitor(ward.model, ward.ordered(X), y, time=dates)["decision"]
    assert (decision["outcome"], decision["refit_since"]) == ("refit", "2025-04-01")


@pytest.mark.parametrize(("factor", "kind"), [(10, "unit"), (np.nan, "missing")])
def test_a_fault_in_the_export_is_no_reason_to_refit_and_ends_when_it_is_mended(ward, factor, kind):
    X, y, dates = ward.months(9)
    X = ward.ordered(X)
    X.loc[300:2099, "marker"] *= factor
    during = monitor(ward.model, X[:2100], y[:2100], time=dates[:2100])
    assert during["periods"][0]["alarms"] == []
    assert alarms(during)[0] == (kind, "marker")
    assert during["decision"]["outcome"] == "look_into_it"
    assert monitor(ward.model, X, time=dates)["decision"]["outcome"] == "carry_on"


@pytest.mark.parametrize(("skipped", "named", "missing"), [(0, 0, 0), (3, 1, 0), (7, 1, 1)])
def test_a_test_that_is_often_skipped_is_named_and_then_is_missing(ward, skipped, named, missing):
    X, _, dates = ward.months(4)
    X = ward.ordered(X)
    result = monitor(
        ward.model, X.assign(marker=X["marker"].mask(X.index % 10 < skipped)), time=dates
    )
    assert ("results for 'marker' became" in result["decision"]["remarks"][-1]) == named
    assert set(alarms(result)) == ({("missing", "marker")} if missing else set())


def test_skipping_the_test_for_patients_of_one_kind_is_no_shift(ward):
    X, _, dates = ward.months(6, each=1000)
    X = ward.ordered(X)
    skipped = X["marker"] > X["marker"].quantile(0.7)
    result = monitor(ward.model, X.assign(marker=X["marker"].mask(skipped)), time=dates)
    assert alarms(result) == []
    assert result["overall"]["advice"]["skipped"] == pytest.approx(skipped.mean())
    assert result["overall"]["spend"]["actual"] == pytest.approx(
        1 + 25 * (X["marker"].notna() & ~skipped).mean()
    )
    X.loc[skipped & (X.index >= 4000), "marker"] = np.nan
    assert set(alarms(monitor(ward.model, X, time=dates))) == {("followed", None)}


def test_outcomes_that_are_sought_for_one_diagnosis_do_not_bias_the_figures(ward):
    X, y, dates = ward.months(2, each=3000)
    positive = ward.model.predict(X) == "ill"
    truth = monitor(ward.model, X, y, time=dates)["overall"]["outcomes"]
    known = positive | (X.index % 10 == 0)
    result = monitor(ward.model, X, y.where(known), time=dates)
    found = result["overall"]["outcomes"]
    assert found["share_known"] == known.mean()
    assert np.mean(~positive[known & (y == "well")]) < 0.8 < truth["specificity"]["value"]
    for name in ("sensitivity", "specificity"):
        assert found[name]["low"] < truth[name]["value"] < found[name]["high"]
    one_sided = monitor(ward.model, X, y.where(positive), time=dates)
    assert one_sided["overall"]["outcomes"]["specificity"] is None
    assert alarms(result) == alarms(one_sided) == []


@pytest.mark.parametrize("well_known", [np.arange(1800) < 900, np.arange(1800) % 5 == 0])
def test_outcomes_that_come_sooner_or_more_often_for_one_class_raise_no_alarm(ward, well_known):
    X, y, dates = ward.months(6)
    truth = np.mean(ward.model.predict(X)[y == "ill"] == "ill")
    result = monitor(ward.model, ward.ordered(X), y.where((y == "ill") | well_known), time=dates)
    assert (alarms(result), result["decision"]["outcome"]) == ([], "carry_on")
    for figures in (result["overall"], result["periods"][-1]):
        found = figures["outcomes"]["sensitivity"]
        assert found["low"] < truth < found["high"]
        assert found["value"] is None or found["value"] == pytest.approx(truth, abs=0.05)


def test_a_sensitivity_that_stays_twenty_points_low_is_caught_and_five_is_not(ward):
    X, y, dates = ward.months(6)
    missed = y.index[(y == "well") & (ward.model.predict(X) == "well")]
    found = np.sum((y == "ill") & (ward.model.predict(X) == "ill"))
    developed = fitted_policy(ward.model).development.sensitivity[0]
    for fall, expected in ((0.2, {("sensitivity", "ill")}), (0.05, set())):
        n = round(found / (developed - fall) - np.sum(y == "ill"))
        hidden = y.index.isin(np.random.default_rng(0).choice(missed, n, replace=False))
        result = monitor(ward.model, X, y.mask(hidden, "ill"), time=dates)
        assert set(alarms(result)) == expected


def test_no_refit_is_advised_on_outcomes_that_would_give_it_the_wrong_prevalence(ward):
    X, y, dates = ward.months(4)
    X.loc[300:, "marker"] += 1.5
    positive = ward.model.replay(X, units={"marker": "U"})["diagnosis"] == "ill"
    uneven, even = (
        monitor(ward.model, ward.ordered(X), y.where(known), time=dates)["decision"]
        for known in (positive | (X.index % 10 == 0), X.index % 3 == 0)
    )
    assert (uneven["outcome"], even["outcome"]) == ("look_into_it", "refit")
    assert "wrong prevalence" in uneven["next_step"]


def test_a_fall_in_sensitivity_stands_although_the_latest_outcomes_are_not_in(ward):
    X, y, dates = ward.months(8)
    y[(X.index >= 900) & (X.index % 4 == 0)] = "ill"  # a form of the disease that no test shows
    result = monitor(ward.model, X, y.where(X.index < 1500), time=dates)
    assert set(alarms(result)) == {("sensitivity", "ill")}
    assert result["decision"]["outcome"] == "refit"


def test_a_model_expects_the_prevalence_that_it_was_fitted_for(ward):
    rare = Cascade(**ward.settings, prevalence={"ill": 0.03}).fit(ward.X, ward.y)
    X, _, dates = ward.months(3, prevalence=0.03)
    assert alarms(monitor(rare, X, time=dates)) == []
    assert alarms(monitor(rare, X, time=dates, reference=ward.X, reference_y=ward.y)) == []
    assert ("diagnoses", "ill") in alarms(monitor(rare, ward.months(3)[0], time=dates))
    with pytest.raises(InputError, match="outcomes too"):
        monitor(rare, X, time=dates, reference=ward.X)


def test_one_patients_many_rows_are_no_shift_and_few_patients_are_not_shown(ward):
    X, y, _ = ward.months(1)
    X["patient"], dates = [f"p{number}" for number in X.index], ["2024-12-30"] * 297
    X.loc[:149, "patient"], X.loc[:149, "screen"] = "often", np.linspace(3, 3.1, 150)
    dates += ["2025-01-19"] * 3
    assert alarms(monitor(ward.model, X, y, False, time=dates, every="week"))
    result = monitor(ward.model, X, y, "patient", time=dates, every="week")
    assert alarms(result) == []
    assert [(p["period"], p["cases"], p["spend"] is None) for p in result["periods"]] == [
        ("2025-W01", 297, False),
        ("2025-W02", 0, True),
        ("2025-W03", 3, True),
    ]
    assert (result["periods"][2]["results"], result["periods"][2]["outcomes"]) == ([], None)


@pytest.mark.parametrize(
    "kind", ["rounds", "certified", "redrawn", pytest.param("neural", marks=pytest.mark.slow)]
)
def test_every_kind_of_model_keeps_what_to_expect_in_its_file(ward, kind, tmp_path):
    if kind == "rounds":
        model = Cascade(**ward.settings, max_rounds=2).fit(ward.X[:300], ward.y[:300])
    elif kind == "certified":
        model = ward.model.certify(*ward.draw(600, seed=5), min_sensitivity={"ill": 0.85})
    elif kind == "redrawn":
        model = ward.model.retarget(ward.X, ward.y, error_cost=60)
    else:
        pytest.importorskip("jax")
        model = NeuralCascade(ward.settings["menu"], error_cost=400, n_rounds=20, random_state=0)
        model.fit(ward.X, ward.y)
    model.save(tmp_path / "model.workup")
    X, y, dates = ward.months(2)
    result = monitor(load(tmp_path / "model.workup"), X, y, time=dates)
    assert result == monitor(model, X, y, time=dates)
    assert alarms(result) == []
    assert ("shift", "sex") in alarms(monitor(model, X.assign(sex="f"), time=dates))


def test_a_model_that_cannot_say_what_to_expect_asks_for_a_reference(ward):
    X, _, dates = ward.months(2)
    cheaper = ward.model.retarget(error_cost=60)
    for model in (cheaper, load(Path(__file__).parents[1] / "model_file" / "cascade-v2.workup")):
        with pytest.raises(InputError, match="Give reference cases"):
            monitor(model, X, time=dates)
    result = monitor(cheaper, X, time=dates, reference=ward.X)
    assert alarms(result) == []
    spend = cheaper.replay(ward.X)["cost"].mean()
    assert result["overall"]["spend"]["expected"] == pytest.approx(spend)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"time": "day"}, "day"),
        ({"time": range(6)}, "needs each case's date"),
        ({"time": [None, *["2025-01-01"] * 5]}, "no date for 1 of the cases"),
        ({"time": ["1925-01-01", *["2025-01-01"] * 5]}, "limit is 20 years"),
        ({"every": "year"}, "quarter"),
        ({"y": ["il", *["well"] * 5]}, "Did you mean 'ill'"),
        ({"X": pd.DataFrame({"sex": ["f"] * 6, "screen": 1})}, "no column 'marker'"),
    ],
)
def test_bad_input_is_named(ward, changes, message):
    with pytest.raises(InputError, match=message):
        monitor(ward.model, **{"X": ward.X[:6], "time": ["2025-01-01"] * 6, **changes})


def test_the_printed_command_refits_on_the_cases_since_the_shift(
    ward, tmp_path, monkeypatch, capsys
):
    def run(*words):
        with pytest.raises(SystemExit, match="0"):
            main(list(words))
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    X, y, dates = ward.months(5, each=200)
    X.loc[400:, "marker"] += 3
    table = ward.ordered(X).assign(**{"seen on": dates, "outcome": y.where(X.index % 3 > 0)})
    table.to_csv("in use.csv", index=False)
    ward.model.save("model.workup")
    asked = "monitor", "model.workup", "in use.csv", "--time", "seen on", "--target", "outcome"
    result = json.loads(run(*asked, "--json", "--report", "page.html"))
    command, page = result["decision"]["command"], Path("page.html").read_text(encoding="utf-8")
    assert page.index("<h2>") == page.index("<h2>Refit.")
    assert page.count("<svg") == 4
    assert command in run(*asked)

    assert "cross-validation on 400 cases" in run(*shlex.split(command)[1:], "--jobs", "1")
    new = load("model-2025-03-01.workup")
    assert (new.error_cost, new.menu_.tests) == (400, ward.model.menu_.tests)
    X, _, dates = ward.months(2, seed=9)
    assert alarms(monitor(new, X.assign(marker=X["marker"] + 3), time=dates)) == []


def test_names_stay_text_on_the_page(ward, tmp_path):
    names, labels = {"screen": "<b>$x^$"}, {"ill": "<i>ill"}
    model = Cascade(max_cost=1, belief="gaussian", random_state=0)
    model.fit(ward.X[:200].rename(columns=names).iloc[:, [1]], ward.y[:200].replace(labels))
    X, y, dates = ward.months(2)
    X = X.assign(screen=X["screen"] + 1).rename(columns=names)
    write_monitoring_report(monitor(model, X, y.replace(labels), time=dates), tmp_path / "p.html")
    page = (tmp_path / "p.html").read_text(encoding="utf-8")
    assert "Median of &lt;b&gt;$x^$" in page
    assert "<b>" not in page
    assert "<i>" not in page


@pytest.mark.slow
def test_a_refit_keeps_the_terms_of_a_certificate_and_learns_a_new_word(ward, tmp_path):
    certified = ward.model.certify(*ward.draw(600, seed=5), min_sensitivity={"ill": 0.8})
    certified.save(old := tmp_path / "old.workup")
    X, y = ward.draw(900, seed=6)
    X.assign(sex=X["sex"].replace("m", "male"), y=y).to_csv(cases := tmp_path / "c.csv")
    with pytest.raises(SystemExit, match="0"):
        main(["refit", str(old), str(cases), "--target", "y", "-o", str(tmp_path / "new.workup")])
    new = load(tmp_path / "new.workup")
    assert [(c.kind, c.label, c.limit) for c in new.certificate_.claims] == [
        ("sensitivity", "ill", 0.8)
    ]
    assert fitted_policy(new).goal.task.schema.columns[0].categories == ("f", "male")


def test_a_blank_that_is_a_result_is_no_extra_test_and_dates_go_by_the_wall_clock(ward):
    def blanked(X):
        return X.assign(marker=X["marker"].where(X["marker"] > 19))

    dictionary = pd.DataFrame({"column": ["marker"], "blank": ["result"]})
    model = Cascade(**ward.settings, dictionary=dictionary).fit(blanked(ward.X), ward.y)
    X = blanked(ward.draw(300, seed=2)[0])
    X["marker"] = X["marker"].where(model.replay(X)["tests"].map(lambda path: "marker" in path))
    dates = pd.DatetimeIndex(["2025-04-01 00:30"] * 300, tz="Europe/Oslo")
    (period,) = monitor(model, X, time=dates, every="quarter")["periods"]
    assert (period["period"], period["advice"]["followed"], period["alarms"]) == ("2025-Q2", 1, [])
