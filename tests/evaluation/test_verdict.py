import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.evidence import decisions
from benchmarks.evidence.decisions import QUICK, markers, two_wards
from workup import Cascade, InputError, Menu, load, validate
from workup.cascade.base import fitted_policy
from workup.cli import main
from workup.evaluation import claims, outer
from workup.evaluation.decision import Contest
from workup.evaluation.figures import Questions, figures
from workup.evaluation.metrics import Estimate
from workup.problem.terms import Term

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
SHIFTS = (2, 1.5, 1)


def draw(n, seed, shifts=SHIFTS):
    return markers(shifts, n, np.random.default_rng(seed))


def decided(X, y, full=True, margin=0.01, confirmed=(), **settings):
    fitted = fitted_policy(Cascade(**QUICK, random_state=0, **settings).fit(X, y))
    evaluation = outer.evaluate(fitted, fitted.goal.task.cases(X, y), full=full)
    return figures(fitted, evaluation, Questions(margin=margin, confirmed=confirmed), full)


@pytest.fixture(scope="module")
def model():
    return Cascade(max_cost=2, **QUICK, random_state=0).fit(*draw(1000, 0))


@pytest.mark.parametrize(
    ("lead", "as_good", "beaten"),
    [
        ((-30, -50, -12), False, True),
        ((-30, -70, 10), False, False),  # not significant is not equivalent
        ((-3, -9, 4), True, False),
        ((-5, -8, -2), True, False),
        ((30, 10, 50), True, False),
    ],
)
def test_a_rival_is_as_good_only_within_the_margin(lead, as_good, beaten):
    contest = Contest("fixed_panel", Estimate(*lead), "errors", 10, 1000, True, False)
    assert (contest.as_good, contest.beaten) == (as_good, beaten)


@pytest.mark.parametrize(
    ("errors", "holds"),
    [((0.05, 0.03, 0.08), True), ((0.08, 0.05, 0.12), None), ((0.2, 0.12, 0.3), False)],
)
def test_a_claim_needs_its_whole_interval(errors, holds):
    assert claims.holds(Term("error", 0.1), Estimate(*errors)) is holds


@pytest.mark.parametrize(
    ("measure", "lead", "said"),
    [
        ("tests", (-4964, -7000, -2000), "costs 4,964 less .* 2,000 to 7,000"),
        ("tests", (300, -700, 1200), "costs 300 more .* 700 less to 1,200 more"),
        (None, (12, 3, 20), "makes 12 more wrong diagnoses .* 3 to 20"),
        (None, (-3e-18, -18, 18), "makes no more wrong diagnoses"),
        (None, (-1, -5, 0), "makes 1 fewer wrong diagnosis .* 5 fewer to 0"),
    ],
)
def test_a_difference_says_its_direction_in_words(measure, lead, said):
    assert re.search(said, str(Contest("a panel", Estimate(*lead), measure, 10, 1000, True, False)))


@pytest.mark.slow
def test_a_policy_is_adopted_only_once_it_has_met_its_rivals():
    X, y = two_wards(0.1, 800, np.random.default_rng(0))
    settings = {"max_cost": 1, "menu": {"a": 1, "b": 1, "c": 0}}
    assert decided(X, y, **settings)["decision"]["outcome"] == "policy"
    assert decided(X, y, False, **settings)["decision"]["outcome"] == "undecided"
    assert decided(X, y, margin=0.3, **settings)["decision"]["outcome"] == "simpler"


def test_a_few_cases_leave_it_open_and_say_how_many_would_not():
    X, y = two_wards(0.03, 150, np.random.default_rng(0))
    result = decided(X, y, max_cost=1, menu={"a": 1, "b": 1, "c": 0})
    assert (result["decision"]["outcome"], result["panel_as_good"]) == ("undecided", False)
    assert "cases in all would settle it" in result["decision"]["reason"]


@pytest.mark.slow
def test_one_decisive_test_is_named_and_the_panel_chooses_its_own_spend():
    result = decided(*draw(1500, 0, (6, 0.5, 0.5)), confirmed=["a"], error_cost=50)
    assert result["decision"]["outcome"] == "simpler"
    assert "('a')" in result["decision"]["reason"]
    assert result["rivals"]["fixed_panel"]["mean_cost"]["value"] == 1


def test_noise_is_unusable():
    assert decided(*draw(200, 0, (0, 0)), max_cost=1)["decision"]["outcome"] == "unusable"


@pytest.mark.parametrize(("fall", "outcome"), [(0, "holds"), (0.2, "fails")])
def test_a_new_site_is_judged_against_home(fall, outcome):
    assert list(decisions.common(fall, 2)) == [outcome] * 2


def test_a_few_new_cases_or_the_old_ones_decide_nothing(model):
    for cases in (draw(15, 1), draw(1000, 0)):
        assert validate(model, *cases, fixed_panel=False)["decision"]["outcome"] == "undecided"


def test_it_fails_where_one_diagnosis_for_everyone_does_as_well(model):
    X, y = draw(4000, 1)
    keep = (y == 1) | (np.arange(len(y)) < 200)
    decision = validate(model, X[keep], y[keep], fixed_panel=False)["decision"]
    assert decision["outcome"] == "fails"
    assert "calling everyone '1'" in decision["reason"]


def test_a_subgroup_that_does_worse_is_named(model):
    X, y = draw(1500, 1)
    women = np.arange(len(y)) < 200
    X.loc[women] -= np.outer(y[women], SHIFTS)
    X["sex"] = np.where(women, "F", "M")
    (remark,) = validate(model, X, y, fixed_panel=False)["decision"]["remarks"]
    assert "sex is F: sensitivity" in remark


def test_diagnoses_on_record_are_compared_case_by_case(model):
    X, y = draw(400, 1)
    doctor = pd.Series(y ^ (np.arange(400) < 120), dtype="Int64").mask(np.arange(400) >= 300)
    result = validate(model, X.assign(doctor=doctor), y, compare="doctor", fixed_panel=False)
    record, ours = result["compared"]["doctor"], (model.predict(X) != y)[:300].mean()
    assert (record["cases"], record["accuracy"]["value"]) == (300, pytest.approx(0.6))
    assert record["difference"]["per_1000"]["errors"]["value"] == pytest.approx(1000 * (ours - 0.4))
    assert "fewer wrong diagnoses per 1,000 cases" in result["decision"]["remarks"][0]
    with pytest.raises(InputError, match="'a' is a test"):
        validate(model, X, y, compare="a")
    with pytest.raises(InputError, match="name of a column"):
        validate(model, X, y, compare=doctor)


def test_a_guessed_healthy_class_gives_no_talk_of_disease():
    def named(seed):
        X, y = draw(200, seed)
        return X, np.array(["viral", "bacterial"])[y]

    result = validate(Cascade(max_cost=1, **QUICK).fit(*named(0)), *named(1))
    assert not result["healthy_is_known"]
    assert "ill patient" not in " ".join(result["verdict"])


def test_the_figure_at_home_is_saved_and_a_retarget_forgets_it(tmp_path):
    X, y = draw(200, 0)
    X.assign(y=y).to_csv(cases := tmp_path / "cases.csv", index=False)
    flags = ["--target", "y", "--max-cost", "1", "--belief", "gaussian"]
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(cases), *flags, "-o", str(tmp_path / "m")])
    loaded, new = load(tmp_path / "m"), draw(50, 1)
    assert validate(loaded, *new, fixed_panel=False)["at_home"]["source"] == "outer folds"
    assert validate(loaded.retarget(max_cost=2), *new, fixed_panel=False)["at_home"] is None


@pytest.mark.parametrize("site", ["heart_va", "heart_hungarian"])
def test_heart_at_other_hospitals(data_folder, site):
    home, away = (pd.read_csv(data_folder / name / "data.csv") for name in ("heart", site))
    model = Cascade(Menu.read(data_folder / "heart" / "costs.csv"), error_cost=1000, random_state=0)
    model.fit(home.drop(columns="target"), home["target"])
    decision = validate(model, away, away["target"], fixed_panel=False)["decision"]
    if site == "heart_va":
        assert decision["outcome"] == "fails"
    else:
        assert any("where sex is" in remark for remark in decision["remarks"])


def test_referrals_are_named_in_the_cost_and_are_not_called_misses():
    result = decided(*draw(200, 0), error_cost=100, refer_cost=12)
    said = " ".join(result["verdict"])
    assert "With no paid tests, the model would refer 1,000 cases." in said
    assert "Counting tests, referrals and errors" in said
