import numpy as np
import pandas as pd
import pytest
from samples import visits
from scipy.stats import binom

from workup import InputError, validate, write_report
from workup.certification.frozen import certified_rule
from workup.data.frames import as_table
from workup.policy.rule_table.model import RuleModel
from workup.policy.rule_table.steps import STEP_COLUMNS, RuleTable

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
MENU = {"x": 3, "other": 10}
FLOOR = {"min_sensitivity": {"ill": 0.9}}


def rule(high=("diagnose", "ill"), cut=0, column="x"):
    rows = [[1, "ask", column, column, ">", cut, 2, 3, 2, ""], [3, "diagnose", *[""] * 7, "well"]]
    return pd.DataFrame([*rows, [2, high[0], *[""] * 7, high[1]]], columns=STEP_COLUMNS)


def cases(missed, n_ill=100, unrecorded=0):
    """Of 100 well cases, the rule takes 10 for ill."""
    x = np.r_[[-1] * missed, [1] * (n_ill - missed), [1] * 10, [-1] * 90]
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": x * rng.uniform(1, 2, len(x)), "other": rng.normal(size=len(x))})
    X.loc[n_ill - unrecorded : n_ill - 1, "x"] = np.nan
    return X, np.array(["ill"] * n_ill + ["well"] * 100)


def test_without_terms_it_gives_the_figures_and_claims_nothing(tmp_path):
    result = validate(rule(), *cases(8), menu=MENU)
    assert (result["decision"]["outcome"], result["certificate"]) == ("undecided", None)
    assert [row["sensitivity"]["value"] for row in result["classes"]] == [0.92, 0.9]
    assert result["policy"]["mean_cost"]["value"] == 3
    assert result["rivals"]["recorded_practice"]["mean_cost"]["value"] == 13
    write_report(result, tmp_path / "r.html")
    assert result["rule_table"]["digest"] in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(("missed", "outcome"), [(4, "holds"), (5, "undecided"), (20, "fails")])
def test_the_certificate_is_the_exact_binomial_test(missed, outcome):
    result = validate(rule(), *cases(missed), menu=MENU, terms=FLOOR)
    assert result["decision"]["outcome"] == outcome
    assert bool(result["certificate"]) == (binom.cdf(missed, 100, 0.1) <= 0.05)


def test_an_unrecorded_result_counts_at_its_worst():
    """The rule's own branch for no result would have found these cases."""
    passed, refused = (validate(rule(), *cases(2, 100, n), menu=MENU, terms=FLOOR) for n in (2, 3))
    assert passed["certificate"]["claims"][0]["count"] == 96
    assert refused["certificate"] is None
    assert "who all have 'x' on record" in refused["decision"]["reason"]


def test_each_patient_counts_once():
    X, y, patients = visits(40, 8, shift=9)
    table = RuleTable.read(rule(cut=4, column="a"))

    def certified(groups):
        made = RuleModel.with_cases(table, as_table(X), y, groups, None, None, FLOOR)
        return certified_rule(*made, FLOOR)

    assert certified(False).certificate.n_cases == 320
    assert "needs 29 patients of that class" in certified(patients).refusal


def test_a_referral_is_no_diagnosis_and_no_miss(tmp_path):
    result = validate(
        rule(("refer", "")), *cases(1), menu=MENU, terms={"max_missed": {"ill": 0.05}}
    )
    assert result["decision"]["outcome"] == "holds"
    policy = result["policy"]
    assert (policy["accuracy"]["value"], policy["per_1000"]["misses"]["value"]) == (0.45, 5)
    write_report(result, tmp_path / "r.html")
    assert "neither errors nor misses" in (tmp_path / "r.html").read_text("utf-8")


def test_calling_everyone_ill_earns_nothing():
    result = validate(rule(cut=-9), *cases(0), menu=MENU, terms=FLOOR)
    assert (result["decision"]["outcome"], result["certificate"]) == ("unusable", None)


def test_a_test_that_was_never_done_cannot_be_judged():
    X, y = cases(0)
    result = validate(rule(), X.assign(x=np.nan), y, menu=MENU, terms=FLOOR)
    assert result["decision"]["reason"].startswith("Too many results are missing")


def test_a_model_file_is_not_taken_for_a_rule_table():
    with pytest.raises(InputError, match=r"workup\.load"):
        validate("model.workup", *cases(0))
