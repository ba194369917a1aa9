"""A user of the bedside page."""

from contextlib import contextmanager

import pandas as pd


class Clinician:
    """Enters results by keyboard."""

    def __init__(self, page):
        self.page = page

    def wait(self):
        self.page.wait_for_selector("main[aria-busy=false]")

    def read(self, *ids):
        return self.page.evaluate(
            "ids => ids.map(i => document.getElementById(i).textContent)", ids
        )

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).press("Enter")
        self.wait()

    def click(self, name):
        """With the mouse, on the words. The page would ignore a quick second click on one spot."""
        self.page.keyboard.press("Shift")
        self.page.get_by_role("button", name=name).click()
        self.wait()

    def type(self, column, text, test=None):
        """Into a field, which in a round is under its `test`."""
        place = self.page.get_by_role("group", name=test, exact=True) if test else self.page
        place.get_by_label(column, exact=True).click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(text)

    def answer(self, *, yes):
        """The next question, whose words are added to the list that this returns."""
        asked = []

        def reply(question):
            asked.append(question.message)
            (question.accept if yes else question.dismiss)()

        self.page.once("dialog", reply)
        return asked

    def copied(self):
        self.click("Copy summary")
        self.page.get_by_text("Copied.").wait_for()
        return self.page.evaluate("navigator.clipboard.readText()")

    def cases(self):
        return self.page.locator("#cases b").all_text_contents()

    def values(self):
        return self.page.eval_on_selector_all("#fields input", "all => all.map(f => f.value)")

    def enter(self, case):
        """Fill in the form from where the page has put the cursor."""
        columns = self.page.locator("#fields label").all_text_contents()
        for place, column in enumerate(columns):
            while place and not self.page.evaluate(
                "document.activeElement.matches('input, select')"
            ):
                self.page.keyboard.press("Tab")  # past the buttons of a round's next test
            if not pd.isna(case[column]):
                self.page.keyboard.type(str(case[column]))
            self.page.keyboard.press("Enter" if column == columns[-1] else "Tab")
        self.wait()

    def open(self, test):
        self.page.select_option("#any-test", label=test)
        self.press("Open")

    def history(self):
        return self.page.locator("#history li > span").all_text_contents()

    def reload(self):
        self.page.reload()
        self.wait()

    def finish(self, case):
        ordered = []
        while (step := self.read("kicker", "headline"))[0] == "Order next":
            assert step[1] not in ordered
            ordered.append(step[1])
            self.enter(case)
        return tuple(ordered)


@contextmanager
def visiting(browser, address, script="", **device):
    """The `script` runs before the page's own."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **device)
    context.add_init_script(script or ";")
    page, faults, requests = context.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    clinician = Clinician(page)
    clinician.wait()
    yield clinician
    assert faults == []
    assert all(url.startswith(address) for url in requests)
    assert (context.cookies(), page.url) == ([], address)
    context.close()
