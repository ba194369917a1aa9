"""A user's slips, in real Chromium, at one shared workbench."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect
from samples import clinic

from workup import load

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::workup.Notice")]
SAVED = Path(__file__).with_name("project-v1.workup-project")


def written(folder, name, text):
    (path := folder / name).write_text(text)
    return path


@pytest.fixture
def analyst(regular):
    """With forty cases of the columns a, b and c, and a price of 7 for the first."""
    regular.open(SAVED)
    expect(regular.cell("Cost: row 2")).to_have_value("7")
    return regular


def prices(analyst):
    table = pd.read_csv(analyst.download("Download the prices", "button"), dtype=str)
    return dict(zip(table["test"], table["cost"].fillna(""), strict=True))


def test_a_project_of_version_1_opens(analyst):
    expect(analyst.in_use("cases")).to_have_text("ward.csv")
    expect(analyst.step("1. Cases")).to_contain_text("ill (20), well (20)")
    expect(analyst.cell("Unit: a")).to_have_value("g/L")
    expect(analyst.cell("Prevalence (%): ill")).to_have_value("10")
    expect(analyst.page.locator("#goal-error_cost")).to_have_value("500")


def test_a_click_on_a_buttons_words_asks_first(analyst):
    assert analyst.answer("Clear the table", yes=False) == "Clear all prices?"
    assert "Replace your cases" in analyst.answer("Use the demo's files", yes=False)
    assert prices(analyst) == {"a": "7", "b": "", "c": ""}
    analyst.answer("Clear the table", yes=True)
    assert prices(analyst) == {"a": "", "b": "", "c": ""}


def test_another_studys_files_are_refused_and_each_box_names_the_file_in_use(analyst, tmp_path):
    for box, title, own, other in (
        ("price_list", "2. Prices", "test,cost\na,8\n", "test,cost\na,1\nTSH,22\n"),
        ("described", "1. Cases", "column,unit\nb,mm\n", "column,unit\na,years\nTSH,mU/L\n"),
    ):
        analyst.upload(box, written(tmp_path, "own.csv", own))
        expect(analyst.in_use(box)).to_have_text("own.csv")
        analyst.upload(box, written(tmp_path, "other.csv", other))
        expect(analyst.step(title).first).to_contain_text("other.csv was not used")
        expect(analyst.in_use(box)).to_have_text("own.csv")
    expect(analyst.cell("Unit: a")).to_have_value("g/L")
    expect(analyst.cell("Unit: b")).to_have_value("mm")
    analyst.cell("Cost: row 3").fill("not sure")
    assert prices(analyst) == {"a": "8", "b": "not sure", "c": ""}


def test_a_price_lands_on_its_test_while_the_rows_move(analyst):
    page, cost = analyst.page, analyst.cell("Cost: row 3")
    analyst.cell("Cost: row 2").fill("")
    cost.click()
    page.keyboard.type("1")
    # Without moving the focus, so that the table is surely redrawn in the middle of the typing.
    analyst.cell("Kind: a").select_option("ignore")
    page.keyboard.type("2")
    expect(analyst.cell("Test: row 2")).to_have_value("b")
    page.keyboard.type("3")
    expect(analyst.cell("Cost: row 2")).to_have_value("123")
    assert prices(analyst) == {"b": "123", "c": ""}


def test_a_new_row_has_the_focus_and_a_reload_keeps_the_tab(analyst):
    analyst.press("Add a row")
    expect(analyst.cell("Test: row 5")).to_be_focused()
    analyst.page.get_by_role("tab", name="Monitor a model in use").click()
    analyst.page.reload()
    expect(analyst.step("3. Monitor")).to_be_visible()


def test_messages_name_the_controls(analyst, tmp_path):
    goal = analyst.step("3. Goal")
    analyst.cell("Prevalence (%): well").fill("50")
    expect(goal).to_contain_text("“Prevalence (%)” adds up to 60%")
    analyst.cell("Prevalence (%): well").fill("")
    analyst.page.fill("#goal-error_cost", "")
    analyst.page.fill("#goal-refer_cost", "5")
    expect(goal.locator(".error")).to_contain_text("“Price of a wrong diagnosis”")
    rows = "".join(f"{999 if n < 5 else n / 10},{'ill' if n % 2 else 'well'}\n" for n in range(60))
    analyst.upload("cases", written(tmp_path, "coded.csv", f"a,outcome\n{rows}"))
    expect(analyst.step("1. Cases")).to_contain_text("under “Codes for missing” in the row of 'a'")
    assert "--" not in analyst.page.inner_text("main")


def test_a_wrong_project_file_changes_nothing(analyst, tmp_path):
    with zipfile.ZipFile(SAVED) as archive:
        document = json.loads(archive.read("project.json"))
    document["typed"]["prices"] = {}
    with zipfile.ZipFile(partial := tmp_path / "partial.zip", "w") as archive:
        archive.writestr("project.json", json.dumps(document))
    for wrong in (partial, written(tmp_path, "notes.txt", "a,b\n")):
        analyst.open(wrong)
        expect(analyst.page.locator("main")).to_contain_text(f"{wrong.name} is not a saved project")
    expect(analyst.in_use("project")).to_have_text(SAVED.name)
    assert prices(analyst)["a"] == "7"


def test_results_outlast_a_wrong_file_and_come_back_with_the_project(regular, tmp_path):
    analyst, page = regular, regular.page
    X, y = clinic(600, gaps=0)
    X[["marker", "scan"]].assign(outcome=y).to_csv(cases := tmp_path / "cases.csv", index=False)
    analyst.upload("cases", cases)
    analyst.pick("labels-target", "outcome")
    for field, text in {"error_cost": "100", "refer_cost": "10", "max_rounds": "1"}.items():
        page.fill(f"#goal-{field}", text)
    analyst.pick("goal-belief", "gaussian")
    shares = dict(zip(sorted(set(y))[1:], (0.2, 0.3), strict=False))
    for label, share in shares.items():
        analyst.cell(f"Prevalence (%): {label}").fill(f"{100 * share:g}")
    analyst.press("Fit")
    expect(analyst.step("5. Choose")).to_contain_text("scored on the same 500 of your 600 cases")
    page.press("#place", "Home")
    expect(analyst.step("5. Choose")).to_contain_text("100.0% of cases are referred")
    counts = page.locator(".figures").first
    assert counts.locator("th").all_inner_texts()[2:] == ["Missed", "Referred"]
    assert set(counts.locator("td:nth-child(3)").all_inner_texts()) == {"0 (0.0%)"}
    page.press("#place", "End")
    analyst.press("Make the report")
    model, point = analyst.download("Model"), page.inner_text("#point")
    assert load(model).prevalence == shares
    assert "--healthy" not in analyst.step("6. Take away").text_content()

    analyst.upload("cases", written(tmp_path, "wrong.csv", "x,y\n1,2\n"))
    expect(analyst.step("5. Choose")).to_contain_text("Out of date")
    analyst.upload("cases", cases)
    expect(page.locator(".stale")).to_have_count(0)

    project, content = analyst.download("Save the project", "button"), model.read_bytes()
    for file, n_points in ((SAVED, 0), (project, 1)):
        analyst.open(file)
        expect(page.locator("#point")).to_have_count(n_points)
    expect(page.locator("#point")).to_have_text(point)
    assert analyst.download("Model").read_bytes() == content
    expect(page.locator(".stale")).to_have_count(0)

    with (
        zipfile.ZipFile(project) as old,
        zipfile.ZipFile(other := tmp_path / "old.zip", "w") as new,
    ):
        document = json.dumps(json.loads(old.read("project.json")) | {"workup": "0.0.0"})
        for name in old.namelist():
            new.writestr(name, old.read(name) if "/" in name else document)
    analyst.open(other)
    expect(page.locator("main")).to_contain_text("Another version of workup saved this project")
    expect(page.locator("#point")).to_have_count(0)
    expect(page.locator("#goal-refer_cost")).to_have_value("10")


def test_a_second_export_brings_its_own_unit_and_keeps_what_was_typed(analyst, tmp_path):
    analyst.answer("Clear the table", yes=True)
    rows = "".join(f"{n},hb,{n % 7 + 0.5},UNIT\n{n},dx,{n % 2},\n" for n in range(40))
    for unit in ("g/dL", "g/L"):
        text = "who,test,value,u\n" + rows.replace("UNIT", unit)
        analyst.upload("cases", written(tmp_path, "export.csv", text))
        if unit == "g/dL":
            analyst.page.get_by_text("a row for each result").click()
        for field, column in {"id": "who", "test": "test", "value": "value", "unit": "u"}.items():
            analyst.pick(f"export-{field}", column)
        analyst.press("Pivot")
        analyst.pick("labels-target", "dx")
        expect(analyst.cell("Unit: hb")).to_have_value(unit)
        if unit == "g/dL":
            analyst.cell("Turnaround: row 2").fill("2 h")
    expect(analyst.cell("Turnaround: row 2")).to_have_value("2 h")


def test_prices_are_kept_while_no_cases_can_be_read(analyst, tmp_path):
    analyst.upload("cases", written(tmp_path, "empty.csv", " "))
    expect(analyst.step("1. Cases")).to_contain_text("is empty")
    analyst.upload("price_list", written(tmp_path, "other.csv", "test,cost\nTSH,22\n"))
    expect(analyst.step("2. Prices")).to_contain_text("other.csv was not used")
    expect(analyst.cell("Cost: row 2")).to_have_value("7")
