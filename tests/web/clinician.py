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

    def enter(self, case):
        """Fill in the form from where the page has put the cursor."""
        columns = self.page.locator("#fields label").all_text_contents()
        for column in columns:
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
def visiting(browser, address, **device):
    page, faults, requests = browser.new_page(**device), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    clinician = Clinician(page)
    clinician.wait()
    yield clinician
    assert faults == []
    assert all(url.startswith(address) for url in requests)
    stored = "localStorage.length + document.cookie.length"
    assert (page.evaluate(stored), page.url) == (0, address)
    page.close()
