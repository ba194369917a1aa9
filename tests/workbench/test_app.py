"""The workbench in real Chromium."""

import shlex

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect
from samples import abdomen, clinic
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from workup import load
from workup.cli import main
from workup.workflows import demo

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


@pytest.mark.slow
def test_the_demos_two_files_become_a_report_in_ten_clicks(analyst, tmp_path):
    cases = demo.write_inputs(demo.DEMOS["breast-cancer"], tmp_path / "demo").path
    costs = cases.with_name(demo.PRICES)
    analyst.upload("cases", cases)
    analyst.pick("labels-target", "diagnosis")
    expect(analyst.step("1. Cases")).to_contain_text("benign (357), malignant (212)")
    analyst.upload("price_list", costs)
    expect(analyst.cell("Cost: row 2")).to_have_value("10")
    analyst.page.fill("#goal-error_cost", "1500")
    analyst.clicks += 1
    analyst.press("Fit")
    expect(analyst.step("5. Choose")).to_contain_text("scored on the same 569 cases")
    analyst.press("Make the report")
    report = analyst.download("Report").read_text(encoding="utf-8")
    assert analyst.clicks <= 10
    assert "cross-validation on 569 cases" in report
    assert "--error-cost 1500" in report
    assert str(tmp_path) not in report


@pytest.mark.slow
def test_the_demos_clinic_goes_through_to_a_report(analyst):
    analyst.press("Use the demo's files")
    expect(analyst.in_use("price_list")).to_have_text(demo.PRICES)
    analyst.press("Fit")
    expect(analyst.step("5. Choose")).to_contain_text("blood count → iron studies")
    analyst.press("Make the report")
    assert load(analyst.download("Model")).max_rounds == 2
    expect(analyst.step("6. Take away")).to_contain_text("Decision: Adopt the policy")


@pytest.fixture
def ward(tmp_path):
    """A small table with markup for names, and a code for a missing result."""
    X, y = clinic(160, gaps=0)
    table = pd.DataFrame(
        {"<b>Na</b>": X["Na+ [mmol/L]"], "=marker": X["marker"], "urine": X["urine"]}
    )
    table = table.round(1).assign(outcome=y.replace({"well": "<i>well</i>"}))
    table.loc[:9, "=marker"] = 999
    table.to_csv(path := tmp_path / "<u>ward's.csv", index=False)
    return path


@pytest.mark.slow
def test_a_chosen_point_is_the_model_that_the_command_gives(analyst, ward, monkeypatch):
    page = analyst.page
    analyst.upload("cases", ward)
    analyst.pick("labels-target", "outcome")
    expect(page.locator("#read-1")).to_contain_text("to 999")
    analyst.cell("Codes for missing: =marker").fill("999")
    expect(page.locator("#read-1")).to_contain_text("10 missing")
    analyst.cell("Cost: row 2").focus()
    for cost in ("4", "9", "2"):
        page.keyboard.type(f"{cost}\n")
    page.fill("#goal-error_cost", "900")
    page.get_by_role("button", name="Fit", exact=True).press("Enter")

    expect(page.locator("#point")).to_contain_text("the point that your goal picks")
    page.press("#place", "Home")
    expect(page.locator("#point")).to_contain_text("Spend 0.00")
    expect(page.locator("svg #choice-0 use")).to_be_visible()
    expect(page.locator("svg #choice-3 use")).to_be_hidden()
    page.fill("#place", "3")
    expect(page.locator("svg #choice-3 use")).to_be_visible()
    shown = float(page.inner_text("#point").split()[1])
    analyst.press("Make the report")
    files = [analyst.download(name) for name in ("Model", "Price list", "Dictionary")]
    model, command = load(files[0]), shlex.split(page.inner_text("#command"))
    assert model.frontier_.query("chosen")["mean_cost"].item() == pytest.approx(shown, abs=0.005)
    assert "chosen on a trade-off curve" in analyst.download("Report").read_text(encoding="utf-8")
    analyst.press("Make the flowchart")

    monkeypatch.chdir(analyst.folder)
    (analyst.folder / ward.name).write_bytes(ward.read_bytes())
    files[0].unlink()  # the command must write it again
    with pytest.raises(SystemExit, match="0"):
        main(command[1 : command.index("--report")])
    again, X = load(files[0]), pd.read_csv(ward).drop(columns="outcome")
    assert again.get_params() == model.get_params()
    pd.testing.assert_frame_equal(again.replay(X), model.replay(X))

    assert "<svg" in analyst.download("Flowchart").read_text(encoding="utf-8")
    assert page.locator("main :is(u, i, b b)").count() == 0
    page.set_viewport_size({"width": 640, "height": 400})  # 1280 pixels at 200%
    assert page.evaluate("document.documentElement.scrollWidth") <= 640
    with page.context.expect_page() as bedside:
        page.get_by_role("link", name="Try a case on the bedside page").click()
    expect(bedside.value.locator("#headline")).to_have_text(model.advise({}).test)

    page.fill("#goal-max_cost", "10")
    for title in ("4. Fit", "5. Choose", "6. Take away"):
        expect(analyst.step(title)).to_contain_text("Out of date")
    with page.context.expect_page() as bedside:
        page.get_by_role("link", name="Try a case on the bedside page (out of date)").click()
    expect(bedside.value.locator("body")).to_contain_text("model (out of date)")
    page.reload()
    expect(page.locator("#place")).to_have_value("3")
    page.fill("#goal-max_cost", "")
    expect(page.locator(".stale")).to_have_count(0)


@pytest.mark.slow
def test_a_pathway_with_a_barred_test_is_set_beside_a_score(analyst, tmp_path):
    X, y = abdomen(300)
    X = X[["tenderness", "egfr", "ct"]].assign(score=(5 + X["wbc"]).round(), outcome=y)
    X.round(2).to_csv(cases := tmp_path / "cases.csv", index=False)
    (prices := tmp_path / "costs.csv").write_text("test,cost\ntenderness,0\negfr,4\nct,120\n")
    page = analyst.page
    analyst.upload("cases", cases)
    analyst.pick("labels-target", "outcome")
    analyst.upload("price_list", prices)
    expect(analyst.cell("Cost: row 4")).to_have_value("120")
    analyst.cell("Not if: row 4").fill("egfr below 30")
    expect(analyst.step("2. Prices")).to_contain_text("'ct' in row 4: Cannot read the condition")
    analyst.cell("Not if: row 4").fill("egfr < 30")
    page.fill("#goal-refer_cost", "300")
    analyst.cell("Maximum missed (%): ill").fill("0.05")
    expect(analyst.step("3. Goal")).to_contain_text("add the sign")
    analyst.cell("Maximum missed (%): ill").fill("5")
    analyst.cell("Maximum missed (%): well").fill("10%")
    analyst.pick("goal-certify", "no")
    analyst.pick("goal-compare", "score")
    expect(analyst.step("4. Fit")).to_contain_text("nothing to choose here")
    analyst.press("Make the report")
    model = load(analyst.download("Model"))
    assert model.terms == {"max_missed": {"ill": 0.05, "well": 0.1}}
    assert model.menu_.tests[2].not_if == ("egfr < 30",)
    for text in ("Ruled out", "with a score in 'score'", "--certify-share 0", "--compare score"):
        expect(analyst.step("6. Take away")).to_contain_text(text)


@pytest.mark.slow
def test_an_error_stands_beside_its_cause_and_nothing_is_lost(analyst, running, tmp_path):
    page = analyst.page
    analyst.press("Fit")
    expect(analyst.step("4. Fit")).to_contain_text("Finish steps 1 to 3")
    analyst.press("Use the demo's files")
    mistakes = {
        "3. Goal": (page.locator("#goal-mean_cost"), "1,500", "the average case”: write"),
        "2. Prices": (analyst.cell("Cost: row 4"), "twelve", "prices.csv, row 4, column 'cost'"),
        "1. Cases": (analyst.cell("Levels: CRP"), "a|a", "'a' twice"),
    }
    for title, (control, text, message) in mistakes.items():
        control.fill(text)
        expect(analyst.step(title).locator(".error:visible")).to_contain_text(message)
    (wrong := tmp_path / "wrong.csv").write_text("name,price\nradius,3\n")
    analyst.upload("price_list", wrong)
    expect(analyst.step("2. Prices")).to_contain_text("wrong.csv has no column 'test'")
    assert str(running.temporary) not in page.inner_text("main")

    page.reload()
    for control, text, _ in mistakes.values():
        expect(control).to_have_value(text)
        control.fill("")
    expect(analyst.step("2. Prices")).to_contain_text("'ferritin', 'saturation'")
    analyst.press("Fit")
    expect(page.locator("progress")).to_be_visible()
    page.fill("#goal-max_rounds", "0")
    expect(analyst.step("3. Goal")).to_contain_text("“Maximum rounds of tests”")
    page.locator("#fit .cancel").click()
    expect(page.locator("progress")).to_have_count(0)
    assert page.locator("#point").count() == 0

    assert "Replace your cases" in analyst.answer("Use the demo's files", yes=False)
    analyst.cell("Unit: CRP").fill("mm2")
    expect(page.locator("#goal-max_rounds")).to_have_value("0")
    wrong.write_text("CRP,diagnosis\n" + "1,a\n2,b\n" * 20)
    analyst.upload("cases", wrong)
    expect(analyst.step("1. Cases")).to_contain_text("earlier file still apply to 'CRP'")
    expect(analyst.step("2. Prices")).to_contain_text("Unknown column in the price list")
    expect(analyst.step("4. Fit")).not_to_contain_text("Finish steps")
    analyst.answer("Clear the table", yes=True)
    expect(analyst.step("2. Prices")).to_contain_text("each column costs 1")

    page.context.new_page().goto(running.address)
    expect(page.locator("#disconnected")).to_be_visible()


@pytest.mark.slow
def test_an_export_is_pivoted_and_a_saved_model_validated(analyst, tmp_path, model):
    X, y = clinic(120, seed=5, gaps=0)
    X.assign(outcome=y).to_csv(site := tmp_path / "site.csv", index=False)
    long = X[["marker", "scan"]].reset_index().melt("index").assign(status="final", u="g/L")
    long = pd.concat([long.assign(status="cancelled", value=0), long])
    long.to_csv(export := tmp_path / "export.csv", index=False)
    y.rename("outcome").reset_index().to_csv(stays := tmp_path / "stays.csv", index=False)
    analyst.upload("cases", export)
    analyst.page.get_by_text("a row for each result").click()
    for field, column in {"id": "index", "test": "variable", "value": "value", "unit": "u"}.items():
        analyst.pick(f"export-{field}", column)
    analyst.upload("join", stays)
    expect(analyst.in_use("join")).to_have_text("stays.csv")
    analyst.press("Pivot")
    expect(analyst.page.locator("#pivot .error")).to_contain_text(
        "as in 'status=final' under “Keep only rows where”"
    )
    analyst.page.get_by_label("Keep only rows where").fill("status=final")
    analyst.press("Pivot")
    analyst.pick("labels-target", "outcome")
    expect(analyst.cell("Unit: scan")).to_have_value("g/L")
    expect(analyst.step("1. Cases")).to_contain_text("120 cases, 4 columns")
    assert pd.read_csv(analyst.download("Pivoted cases"))["scan"].tolist() == pytest.approx(
        X["scan"].tolist()
    )

    analyst.upload("cases", site)
    expect(analyst.page.get_by_role("link", name="Pivoted cases")).to_have_count(0)
    analyst.upload("cases", export)
    expect(analyst.step("1. Cases")).to_contain_text("120 cases, 4 columns")
    project = analyst.download("Save the project", "button")
    analyst.answer("Use the demo's files", yes=True)
    expect(analyst.in_use("price_list")).to_have_text("costs.csv")
    analyst.open(project)
    expect(analyst.step("1. Cases")).to_contain_text("120 cases, 4 columns")

    analyst.page.get_by_role("tab", name="Validate a saved model").click()
    analyst.upload("model", site)
    expect(analyst.step("1. Model").locator(".error:visible")).to_contain_text("site.csv")
    model.save(saved := tmp_path / "clinic.workup")
    analyst.upload("model", saved)
    expect(analyst.step("1. Model")).to_contain_text("bedside page")
    analyst.upload("site_cases", site)
    analyst.pick("site-labels-target", "outcome")
    analyst.press("Validate")
    report = analyst.download("Validation report").read_text(encoding="utf-8")
    assert f"{100 * model.score(X, y):.1f}%" in report


@pytest.mark.slow
def test_a_rule_table_is_certified_and_offered_as_sql(analyst, tmp_path):
    X, y = clinic(120, seed=5, gaps=0)
    X.assign(outcome=y).to_csv(site := tmp_path / "site.csv", index=False)
    (rules := tmp_path / "rules.csv").write_text(
        "step,action,tests,column,operator,value,if_yes,if_no,if_missing,diagnosis\n"
        "1,ask,scan,scan,<,1,2,3,3,\n2,diagnose,,,,,,,,well\n3,refer,,,,,,,,\n"
    )
    analyst.page.get_by_role("tab", name="Validate a saved model").click()
    analyst.upload("model", rules)
    analyst.upload("site_cases", site)
    analyst.pick("site-labels-target", "outcome")
    analyst.cell("Maximum missed (%): tumour").fill("20")
    analyst.press("Validate")
    expect(analyst.step("3. Validate")).to_contain_text("misses of 'tumour' of at most 20% (0 of")
    analyst.open(analyst.download("Save the project", "button"))
    expect(analyst.in_use("project")).to_contain_text("workup-project")
    assert 'c."scan"' in analyst.download("SQL query").read_text(encoding="utf-8")


@pytest.mark.slow
def test_only_this_machines_page_is_served_and_uploads_go_at_the_end(analyst, running, ward):
    analyst.upload("cases", ward)
    analyst.page.wait_for_selector("#labels-target")
    with httpx.Client(base_url=running.origin, trust_env=False) as client:
        for route in ("/", "/?token=guessed", "/files/report/cases.csv", "/bedside/fitted/"):
            assert client.get(route).status_code == 403
        assert client.get(running.address).status_code == 200
        assert client.get("/", headers={"Host": "other.example"}).status_code == 400
        assert client.post("/", headers={"Origin": "http://localhost:1"}).status_code == 403
        assert client.get("/files/report/..%2F..%2Fx").status_code == 404
    socket = running.origin.replace("http", "ws") + "/websocket/"
    with_token = socket + running.address.removeprefix(f"{running.origin}/")
    for address, origin in ((with_token, "http://other.example"), (socket, running.origin)):
        with pytest.raises(InvalidStatus, match="403"):
            connect(address, origin=origin)
    with connect(with_token, origin=running.origin) as own:
        assert own.response.status_code == 101

    with (large := ward.with_name("large.csv")).open("wb") as stream:
        stream.truncate(500_000_001)
    analyst.upload("cases", large)
    expect(analyst.step("1. Cases").locator(".error:visible")).to_contain_text("limit of 500 MB")

    assert [file.name for file in running.temporary.rglob("*.csv")] == [ward.name]
    running.process.terminate()
    assert running.process.wait(30) == 0
    assert list(running.temporary.iterdir()) == []
