"""The page in real Chromium."""

import numpy as np
import pandas as pd
import pytest
from samples import CLINIC_ROWS, abdomen, abdomen_menu, clinic, walk
from web.clinician import visiting

from workup import Cascade
from workup.cascade.base import fitted_policy
from workup.report.wording import money, probability


@pytest.fixture(scope="module")
def cases():
    """New cases, with every result inside the training range."""
    X, trained = clinic(60, seed=3, gaps=0)[0].round(2), clinic()[0].select_dtypes("number")
    return X[
        ((X[trained.columns] > trained.min()) & (X[trained.columns] < trained.max())).all(axis=1)
    ]


def test_a_whole_case_with_undo_and_an_unavailable_test_follows_replay(
    browser, clinic_address, clinic_model, cases
):
    trail = clinic_model.replay(cases)
    longest = trail[~trail["referred"]]["tests"].map(len).idxmax()
    case, expected = cases.loc[longest], trail.loc[longest]
    assert len(expected["tests"]) >= 2
    with visiting(browser, clinic_address) as user:
        assert "Not an approved medical device" in user.page.inner_text("header")
        assert user.read("headline") == ["Known at the start"]
        user.enter(case)
        first = expected["tests"][0]
        assert user.read("headline") == [first]
        assert user.read("reason")[0].startswith(f"{first} costs")
        assert user.page.locator("#runner-rows tr").count() > 0

        user.press("Unavailable")
        detour, advice = walk(clinic_model, case, unavailable=[first])
        assert user.finish(case) == detour
        assert user.read("spent") == [money(advice.spent)]
        for _ in range(len(detour) + 1):
            user.press("Undo")

        assert user.finish(case) == expected["tests"]
        shown = user.read("kicker", "headline", "spent")
        assert shown == ["Diagnosis", expected["diagnosis"], money(expected["cost"])]
        chances = [expected[f"p_{label}"] for label in clinic_model.classes_]
        texts = user.page.locator(".chance span:last-child").all_text_contents()
        assert texts == list(map(probability, chances))
        widths = "bars => bars.map(bar => bar.offsetWidth / bar.parentNode.offsetWidth)"
        drawn = user.page.eval_on_selector_all(".chance .bar", widths)
        assert drawn == pytest.approx(chances, abs=0.01)

        user.press("New case")
        assert user.read("headline", "spent", "history") == ["Known at the start", "0.00", ""]
        user.click("No label")
        assert user.read("kicker", "headline", "spent") == shown


def test_any_result_can_be_entered_queried_failed_and_removed(browser, clinic_address):
    with visiting(browser, clinic_address) as user:
        page, open_test, history = user.page, user.open, user.history
        user.press("Continue")
        open_test("Na+ [mmol/L]")
        user.enter({"Na+ [mmol/L]": "high"})
        assert "needs a number" in page.inner_text("#error")
        page.fill("#field-0", "")
        user.enter({"Na+ [mmol/L]": 14.1})
        assert "is 14.1, but the model has only seen" in page.inner_text("#query")
        assert user.read("spent") == ["0.00"]
        page.keyboard.press("Enter")  # corrects it
        user.enter({"Na+ [mmol/L]": 141})
        open_test("marker")
        user.enter({"marker": 9999})
        user.press("It is right: keep it")
        assert "has only seen results from" in history()[1]
        assert user.read("spent") == [money(6 + 7)]

        user.press("Remove marker")
        open_test("renal panel")
        assert "Already known from Na+ [mmol/L]: 141" in page.inner_text("#field-0-hint")
        user.press("Failed")
        assert history() == ["Na+ [mmol/L]: 141", "renal panel: failed"]
        assert user.read("spent") == [money(6 + 7)]

        page.route("**/api/advise", lambda route: route.abort())
        user.press("Remove renal panel")
        assert "does not answer" in page.inner_text("#error")
        assert len(history()) == 2


def test_a_barred_test_is_not_advised_and_opening_it_warns(browser, serving):
    menu = abdomen_menu(ct={"not_if": "pregnant = yes"})
    model = Cascade(menu, error_cost=5000, belief="gaussian", random_state=0).fit(*abdomen(300))
    case = dict.fromkeys(["tenderness", "wbc", "crp", "ultrasound"], 0.7)
    case |= {"pregnant": "yes", "egfr": 50}
    barred = "ct must not be ordered, because pregnant = yes."
    with serving(model) as address, visiting(browser, address) as user:
        user.enter(case)
        assert "ct" not in user.finish(case)
        assert barred in user.read("warnings")[0]
        user.open("ct")
        assert user.read("warnings") == [barred]


def test_users_text_stays_text_and_a_referral_is_explained_on_a_phone(browser, serving):
    rng = np.random.default_rng(0)
    ill = rng.random(200) < 0.5
    words = np.where(rng.random(200) < 0.2, "$a$", np.where(ill, "<i>y</i>", "=1+1"))
    X = pd.DataFrame({"<b>x</b>": words, "__proto__": rng.normal(size=200)})
    labels = np.where(ill, "<b>ill</b>", "w" * 80)
    model = Cascade(
        error_cost=100, refer_cost=20, belief="forest", planner="greedy", random_state=0
    )
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    with (
        serving(model.fit(X, labels), name="<u>m</u>") as address,
        visiting(browser, address, **phone) as user,
    ):
        assert user.read("name", "headline") == ["<u>m</u>", "<b>x</b>"]
        assert (
            "If <b>x</b> is <i>y</i>, the best diagnosis becomes '<b>ill</b>'"
            in user.read("why")[0]
        )
        user.page.select_option("#field-0", "$a$")
        user.page.tap("#record")
        user.wait()
        user.page.select_option("#any-test", label="__proto__")
        user.press("Open")
        user.enter({"__proto__": 0.5})
        headline, reason, history = user.read("headline", "reason", "history")
        assert (headline, "A referral costs 20.00" in reason) == ("Refer this patient", True)
        assert "<b>x</b>: $a$" in history
        assert user.page.locator("i, u, b:not(.price b, #cases button > b)").count() == 0
        assert user.page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("paper", [{"format": "A4"}, {"format": "Letter", "landscape": True}])
def test_a_flowchart_prints_on_one_page_with_its_text_inside_its_boxes(browser, chart_page, paper):
    page = browser.new_page()
    page.set_content(chart_page)
    overflowing = """shapes => shapes.flatMap(shape => {
        const frame = shape.querySelector(".frame").getBBox();
        return [...shape.querySelectorAll("text:not(.step)")]
            .filter(text => text.getBBox().width > frame.width).map(text => text.textContent)
    })"""
    assert page.locator("svg g").count() > 10
    assert page.eval_on_selector_all("svg g", overflowing) == []
    assert page.pdf(**paper).count(b"/Type /Page\n") == 1
    page.close()


@pytest.fixture(scope="module")
def chart_page():
    from workup.evaluation.findings import Inputs
    from workup.flowchart.scoring import scored_flowchart
    from workup.flowchart.table import rule_table
    from workup.report.flowchart.page import flowchart_page

    def named(X, y):
        names = {"scan": "MAXIMUM WALL MOTION WITH DOBUTAMINE", "urine": "m" * 40}
        return X.rename(columns=names), y + " with a rather long name for a class"

    model = Cascade(max_cost=3, belief="gaussian", planner="greedy", random_state=0)
    fitted = fitted_policy(model.fit(*named(*clinic())))
    scored = scored_flowchart(fitted, fitted.goal.task.cases(*named(*clinic(seed=1))), 15)
    return flowchart_page(scored, rule_table(scored.chart), Inputs("a.csv", "m.workup", "y"))


def test_rounds_are_entered_together_under_the_dictionarys_labels(browser, serving, cases):
    X, y = clinic()
    rows = [row for row in CLINIC_ROWS if row["test"] in ("Na+ [mmol/L]", "marker", "urine")]
    dictionary = pd.DataFrame([{"column": "marker", "label": "CA 19-9", "unit": "U/mL"}])
    model = Cascade(rows, error_cost=900, max_rounds=1, dictionary=dictionary, random_state=0)
    with pytest.warns(match="has no price"):
        model.fit(X, y)
    case, expected = cases.iloc[0].rename({"marker": "CA 19-9 (U/mL)"}), model.replay(cases).iloc[0]
    with serving(model) as address, visiting(browser, address) as user:
        assert user.read("kicker") == ["Order together (round 1)"]
        assert set(user.read("headline")[0].split(" + ")) == {"Na+ [mmol/L]", "CA 19-9", "urine"}
        user.press("urine is unavailable")
        assert "urine" not in user.read("headline")[0]
        user.press("Undo")
        user.enter(case.mask(case.index == "urine"))
        assert user.read("kicker", "headline") == ["Waiting for", "urine"]
        user.press("Failed")
        assert "urine: failed" in user.read("history")[0]
        user.press("New case")
        user.enter(case)
        assert user.read("headline", "spent") == [expected["diagnosis"], money(expected["cost"])]
        assert f"Round 1 · CA 19-9: {cases['marker'].iloc[0]} U/mL" in user.read("history")[0]
