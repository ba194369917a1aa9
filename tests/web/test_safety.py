"""The bedside page, tried as a clinician would: no case is lost, or mixed up with another."""

import datetime

import numpy as np
import pandas as pd
import pytest
from samples import clinic
from web.clinician import visiting

from workup import Cascade

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")
SODIUM = "Na+ [mmol/L]"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def user(browser, clinic_address):
    with visiting(browser, clinic_address) as user:
        user.press("Continue")
        yield user


def give(user, test, value):
    user.open(test)
    user.enter({test: value})


@pytest.fixture(scope="module")
def wide_address(serving):
    """200 tests at 10 each, a panel of the first two, and a cap of 25."""
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = pd.DataFrame(rng.normal(size=(60, 200)) + 0.5 * y[:, None]).add_prefix("assay ")
    menu = [{"test": name, "cost": 10} for name in X]
    menu.append({"test": "pair", "cost": 30, "reveals": "assay 0|assay 1"})
    settings = {"belief": "gaussian", "covariance": "diagonal", "planner": "greedy"}
    with serving(Cascade(menu, max_cost=25, random_state=0, **settings).fit(X, y)) as address:
        yield address


def test_a_reload_keeps_the_case_and_its_label_is_never_sent(user):
    sent = []
    user.page.on("request", lambda request: sent.append(request.post_data or request.url))
    user.page.fill("#label", "Bed 12")
    give(user, SODIUM, 141)
    give(user, "marker", 3)
    before = user.read("history", "headline", "spent")
    user.reload()
    assert user.read("history", "headline", "spent") == before
    assert user.page.input_value("#label") == "Bed 12"
    assert "“Bed 12”, which was open in this tab" in user.read("notice")[0]
    assert len(sent) > 3
    assert not any("Bed" in each for each in sent)
    with user.page.context.expect_page() as other_tab:
        user.page.evaluate("open(location, '', 'noopener')")
    other_tab.value.wait_for_selector("main[aria-busy=false]")
    assert other_tab.value.inner_text("#history") == ""
    user.press("Undo")
    assert user.history() == [f"{SODIUM}: 141"]


@pytest.mark.parametrize("button", ["#failed", "#unavailable"])
def test_a_double_tap_is_one_action(browser, wide_address, button):
    with visiting(browser, wide_address, **PHONE) as user:
        user.page.locator(button).scroll_into_view_if_needed()
        box = user.page.locator(button).bounding_box()
        # A timestamp of our own, so that a slow machine cannot stretch the two taps apart.
        user.page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', {get: () => now})")
        for now in (0, 250):
            user.page.evaluate(f"now = {now}")
            user.page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
            user.page.wait_for_selector("#history li")
            user.wait()
        user.page.evaluate("now = 400")
        user.page.locator(button).dispatch_event(
            "click", {"detail": 1, "clientX": box["x"] + 20, "clientY": box["y"] + 20}
        )
        user.wait()
        assert len(user.history()) == 1
        user.page.evaluate("now = 2000")
        user.page.tap(button)
        user.page.wait_for_selector("#history li:nth-child(2)")


def test_an_empty_field_keeps_what_an_earlier_test_gave(user):
    give(user, SODIUM, 141)
    user.open("renal panel")
    assert f"Already known from {SODIUM}: 141" in user.read("field-0-hint")[0]
    user.press("Record")
    assert "Enter a result" in user.read("error")[0]
    user.page.select_option("#field-1", "trace")
    user.press("Record")
    assert user.history()[0] == f"{SODIUM}: 141"  # and is not replaced
    assert f"{SODIUM} no result, urine trace" in user.history()[1]


def test_a_result_goes_with_the_test_that_gave_it(user):
    give(user, SODIUM, 141)
    before = user.read("bars", "history")
    user.open("renal panel")
    user.page.fill("#field-0", "133")
    user.press("Record")
    assert user.history()[0] == f"{SODIUM}: 141 (replaced by 133)"
    assert user.read("bars") != before[:1]
    user.press("Remove renal panel")
    assert user.read("bars", "history") == before
    user.open("renal panel")
    user.page.select_option("#field-1", "trace")
    user.press("Record")
    user.press(f"Remove {SODIUM}")
    assert f"{SODIUM} no result, urine trace" in user.history()[0]


def test_what_was_typed_survives_another_test_an_undo_and_a_reload(user):
    user.open("marker")
    user.page.fill("#field-0", "3.25")
    user.open(SODIUM)
    assert "not recorded: marker 3.25" in user.read("drafts")[0]
    user.enter({SODIUM: 141})
    user.press("Undo")
    user.reload()
    user.open("marker")
    assert user.page.input_value("#field-0") == "3.25"
    user.press("Record")
    assert (user.history(), user.read("drafts")) == (
        ["marker: 3.25"],
        [f"Typed, but not recorded: {SODIUM} 141Discard"],
    )


def test_each_unusual_value_is_corrected_in_its_own_field(browser, wide_address):
    with visiting(browser, wide_address) as user:
        user.open("pair")
        user.enter({"assay 0": 50, "assay 1": 60})
        user.page.get_by_role("button", name="Correct it").nth(1).click()
        assert user.page.evaluate("document.activeElement.value") == "60"


def test_a_test_is_found_by_typing_and_shows_what_it_does_to_the_cap(browser, wide_address):
    with visiting(browser, wide_address) as user:
        give(user, "assay 7", 0.5)
        user.page.fill("#search", "ASSAY 19")
        assert user.read("found") == ["12 of 201 tests match."]
        user.page.press("#search", "Enter")
        user.wait()
        assert user.read("headline", "price", "reason") == ["assay 19", "Price 10.00", ""]
        user.page.fill("#search", "pai")
        user.page.press("#search", "Enter")
        user.wait()
        excess = "This takes the case 15.00 over the spending cap of 25.00."
        assert user.read("price", "warnings", "spent") == ["Price 30.00", excess, "10.00"]


@pytest.mark.slow
def test_a_request_that_hangs_shows_a_wait_and_then_a_retry(user):
    user.open("marker")
    user.page.route("**/api/advise", lambda route: None, times=1)
    user.page.fill("#field-0", "3")
    user.page.press("#field-0", "Enter")
    user.page.get_by_text("Waiting for the server").wait_for()
    user.press("Try again")
    assert (user.history(), user.read("waiting")) == (["marker: 3"], [""])


def test_a_number_that_reads_two_ways_is_offered_both_ways(user):
    give(user, "marker", "1,234")
    assert "could be 1234 or 1.234" in user.read("error")[0]
    assert user.page.input_value("#field-0") == "1,234"
    assert user.page.locator("#entry #error").is_visible()


def test_a_finished_case_has_its_evidence_and_a_summary_to_copy_and_print(user, clinic_model):
    user.page.fill("#label", "Bed 12")
    give(user, "scan", 4)
    user.finish(pd.Series({SODIUM: 140, "marker": 9, "urine": "trace", "noise": 0}))
    assert "no certificate" in user.read("certificate")[0]
    amounts = user.page.locator("#evidence td:nth-child(2)").all_text_contents()
    *moves, now = (float(text.replace("\u2212", "-")) for text in amounts)
    assert len(moves) == 2 + len(user.history())
    assert sum(moves) == pytest.approx(now, abs=0.03)

    summary = user.copied()
    diagnosis, spent = user.read("headline", "spent")
    for part in (
        "Bed 12",
        f"Diagnosis: {diagnosis}",
        "scan: 4",
        f"Spent: {spent}",
        "Model: clinic",
    ):
        assert part in summary
    assert f"Date: {datetime.date.today().year}-" in summary
    user.page.emulate_media(media="print")
    assert user.page.inner_text("body").split() == user.read("summary")[0].split()


def test_a_certificates_claims_are_shown(browser, serving, clinic_model):
    X, y = clinic(600, seed=2)
    model = clinic_model.retarget(*clinic(), refer_cost=None).certify(
        X, y, min_sensitivity={"tumour": 0.6}
    )
    with serving(model) as address, visiting(browser, address) as user:
        assert "sensitivity for 'tumour' of at least 60%" in user.read("certificate")[0]
