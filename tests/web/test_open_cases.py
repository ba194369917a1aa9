"""The browser keeps each case until it is closed."""

import pytest
from playwright.sync_api import expect
from web.clinician import Clinician, visiting

pytestmark = pytest.mark.slow


def begin(user, label, lactate="10"):
    user.page.get_by_placeholder("Case label").fill(label)
    user.type("lactate", lactate, "lactate")
    user.click("Record")


def another_tab(user):
    other = Clinician(user.page.context.new_page())
    other.page.goto(user.page.url)
    other.wait()
    return other


def test_an_unfinished_case_stays_in_the_list_until_it_is_closed(browser, ward_address):
    with visiting(browser, ward_address) as user:
        begin(user, "Bed 12")
        first = user.history()
        user.click("New case")
        user.page.get_by_placeholder("Case label").press("B")
        assert (user.cases(), user.history()) == (["Bed 12", "B"], [])
        assert user.page.is_disabled("#undo")
        user.reload()
        user.click("Bed 12")
        assert user.history() == first
        summary = user.copied()
        assert summary.startswith(
            "Case: Bed 12\nThis case is not finished.\nWaiting for: chemistry"
        )

        asked = user.answer(yes=False)
        user.click("Close case")
        assert ("“Bed 12”" in asked[0], user.history()) == (True, first)
        user.answer(yes=True)
        user.click("Close case")
        assert (user.cases(), user.history()) == (["B"], [])
        user.answer(yes=True)
        user.click("Close all cases")
        assert (user.cases(), user.page.evaluate("localStorage.length")) == ([], 0)


def test_two_tabs_share_the_list_and_follow_each_other(browser, ward_address):
    with visiting(browser, ward_address) as user:
        begin(user, "Bed 1")
        other = another_tab(user)
        begin(other, "Bed 2", "11")
        expect(user.page.locator("#cases b")).to_have_text(["Bed 1", "Bed 2"])
        assert "lactate: 10" in user.read("history")[0]
        other.click("Bed 1")
        other.click("Failed")
        expect(user.page.locator("#history")).to_contain_text("chemistry: failed")
        assert "changed in another tab" in user.read("notice")[0]
        other.answer(yes=True)
        other.click("Close case")
        expect(user.page.locator("#notice")).to_contain_text("closed in another tab")
        assert (user.cases(), user.history()) == (["Bed 2"], [])


def test_changes_in_two_tabs_at_once_are_both_kept(browser, ward_address):
    with visiting(browser, ward_address) as user:
        begin(user, "Bed 1")
        other, held = another_tab(user), []
        other.click("Bed 1")
        user.page.route("**/api/advise", lambda route: held.append(route), times=1)
        user.page.click("#failed")
        other.type("urea", "11")
        other.click("Record")
        held[0].continue_()
        user.wait()
        assert user.cases() == ["Bed 1", "Bed 1"]
        assert "saved as a second case" in user.read("notice")[0]
        assert "chemistry: failed" in user.read("history")[0]
        assert "chemistry: urea 11" in other.read("history")[0]


def test_a_case_of_another_model_can_be_read_and_closed_but_not_continued(
    browser, serving, ward_model
):
    with serving(ward_model, digest="first") as address:
        user = Clinician(browser.new_page())
        user.page.goto(address)
        begin(user, "Bed 1")
        user.type("urea", "11")
    with serving(ward_model, digest="second", port=int(address[:-1].split(":")[2])):
        user.click("Record")
        assert "model has changed" in user.read("error")[0]
        user.page.get_by_role("button", name="Use the new model").click()
        expect(user.page.locator("#old")).to_contain_text("lactate: 10")
        assert ("urea 11" in user.read("old")[0], user.history()) == (True, [])
        user.click("Hide")
        user.click("made with another model")
        user.answer(yes=True)
        user.click("Close this old case")
        assert user.cases() == []
    user.page.close()


def test_without_storage_the_cases_last_as_long_as_the_tab(browser, ward_address):
    off = """for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, {get() { throw new DOMException("denied") }})"""
    with visiting(browser, ward_address, off) as user:
        begin(user, "Bed 1")
        assert user.page.is_visible("#unkept")
        user.click("New case")
        user.click("Bed 1")
        assert "lactate: 10" in user.read("history")[0]


def test_a_case_that_a_full_storage_cut_short_says_so(browser, ward_address):
    fill = """() => { for (let size = 1 << 22, n = 0; size; ) {
        try { localStorage.setItem(n++, "x".repeat(size)) } catch { size >>= 1 } } }"""
    with visiting(browser, ward_address) as user:
        begin(user, "Bed 1")
        user.page.evaluate(fill)
        user.click("Failed")
        assert user.page.is_visible("#unkept")
        user.answer(yes=True)  # to leave the page
        user.reload()
        assert "could not save the last changes" in user.read("notice")[0]
