import json

import pandas as pd
import pytest

from workup import load, read_table
from workup.cascade.base import estimator_of, fitted_policy


@pytest.fixture
def site(clinic, tmp_path):
    """The clinic's cases, with sodium in another unit and the columns in another order."""
    table = pd.read_csv(clinic / "cases.csv", dtype={"id": str})
    table["Na+ [mmol/L]"] *= 2.3
    table.iloc[:, ::-1].to_csv(tmp_path / "site.csv", sep=";", decimal=",", index=False)
    return tmp_path / "site.csv"


@pytest.fixture
def validate(workup, clinic, site):
    return lambda *more: workup(
        "validate", clinic / "model.workup", site, "--target", "outcome", *more
    )


@pytest.mark.slow
def test_the_summary_names_the_shift_and_the_subgroups(validate, tmp_path):
    (units := tmp_path / "units.csv").write_text("column,unit\nNa+ [mmol/L],mmol/L\n")
    code, out, err = validate(
        "--by", "age>=50", "--dictionary", units, "--report", tmp_path / "r.html"
    )
    assert code == 0
    assert "gives nearly everyone the diagnosis '=ill'" in err
    assert "150 cases of 75 patients" in out
    assert "differ from the development data: 'Na+ [mmol/L]'." in out
    assert "'age>=50' 'yes'" in out
    assert "differ from the development data</h2>" in (tmp_path / "r.html").read_text("utf-8")


def test_json_with_the_sites_menu_and_prevalence(validate, clinic, site, tmp_path):
    (tmp_path / "costs.csv").write_text("test,cost\nage>=50,0\nscan,7\n")
    code, out, _ = validate("--menu", tmp_path / "costs.csv", "--prevalence", "well=0.9", "--json")
    result, table = json.loads(out), read_table(site, target="outcome")
    assert (code, result["rivals"]["all_tests"]["mean_cost"]["value"]) == (0, 7)
    home = load(clinic / "model.workup")
    changes = {"menu": {"age>=50": 0, "scan": 7}, "prevalence": {"well": 0.9}}
    with pytest.warns(match="left out|when to stop testing"):
        local = estimator_of(home, fitted_policy(home).at_site(changes))
    hits = pd.Series(local.predict(table) == table["outcome"]).groupby(table["outcome"]).mean()
    assert result["policy"]["accuracy"]["value"] == pytest.approx(hits @ [0.1, 0.9])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--by", "scam"], "site.csv: Unknown column"),
        (["--group", "patient"], "--group"),
        (["--prevalence", "well=2"], "sum to 1"),
        (["--max-error", "0.1"], "only a rule table can be certified"),
    ],
)
def test_bad_input_is_one_message(validate, flags, message):
    code, out, err = validate(*flags)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_report_may_not_replace_an_input(validate, site):
    assert "is an input" in validate("--report", site)[2]
