"""The monitoring tab in real Chromium."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from workup import Cascade, load


@pytest.mark.slow
def test_a_lasting_shift_leads_to_a_new_model(analyst, tmp_path):
    rng = np.random.default_rng(0)
    y = pd.Series(rng.choice(["ill", "well"], 700))
    X = pd.DataFrame({"marker": rng.normal(10 + 2 * (y == "ill"))})
    model = Cascade(error_cost=50, belief="gaussian", random_state=0).fit(X[:300], y[:300])
    model.retarget(error_cost=55).save(tmp_path / "ward.workup")
    X[:300].to_csv(tmp_path / "past.csv", index=False)
    dates = pd.date_range("2025-01-01", periods=4, freq="MS").repeat(100)
    use = X[300:].assign(date=dates, outcome=y.where(y.index % 4 > 0))
    use.loc[400:, "marker"] += 2.5
    use.to_csv(tmp_path / "use.csv", index=False)

    analyst.page.get_by_role("tab", name="Monitor a model in use").click()
    analyst.upload("use_model", tmp_path / "ward.workup")
    expect(analyst.step("1. The model in use")).to_contain_text("does not say what to expect")
    analyst.upload("use_reference", tmp_path / "past.csv")
    analyst.upload("use_cases", tmp_path / "use.csv")
    analyst.pick("use-time", "date")
    analyst.pick("use-target", "outcome")
    analyst.press("Monitor")
    expect(analyst.step("3. Monitor")).to_contain_text("Decision: Refit.")
    report = analyst.download("Monitoring report, with charts").read_text(encoding="utf-8")
    assert "workup refit ward.workup use.csv --target outcome --time date --since 2025-02" in report
    analyst.open(analyst.download("Save the project", "button"))
    expect(analyst.in_use("project")).to_contain_text("workup-project")
    analyst.press("Refit")
    assert load(analyst.download("New model")).error_cost == 55
