import os
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import pytest

pytest.importorskip("shiny", reason="the app extra is not installed")

TIMEOUT = 120_000


class Running(NamedTuple):
    process: subprocess.Popen
    address: str
    temporary: object

    @property
    def origin(self):
        return self.address.partition("/?")[0]


@contextmanager
def started(tmp_path):
    """`workup app`, with a temporary folder of its own. It must print no traceback."""
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "workup", "app", "--port", "0", "--no-browser"]
    with (
        (tmp_path / "errors").open("w") as errors,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=os.environ | {"TMPDIR": str(temporary)},
        ) as process,
    ):
        try:
            address = next(word for word in process.stdout.readline().split() if "://" in word)
            yield Running(process, address, temporary)
        finally:
            process.terminate()
    assert (tmp_path / "errors").read_text() == ""


@pytest.fixture
def running(tmp_path):
    with started(tmp_path) as workbench:
        yield workbench


class Analyst:
    def __init__(self, page, folder):
        self.page, self.folder, self.clicks = page, folder, 0

    def press(self, name):
        self.clicks += 1
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def answer(self, name, yes):
        """Press a button that must ask first, and give its question."""
        asked = []
        self.page.once(
            "dialog",
            lambda box: (asked.append(box.message), box.accept() if yes else box.dismiss()),
        )
        self.page.get_by_text(name, exact=True).click()
        (question,) = asked
        return question

    def open(self, project):
        def agree(question):
            question.accept()

        self.page.on("dialog", agree)
        self.upload("project", project)
        self.page.remove_listener("dialog", agree)

    def in_use(self, key):
        return self.page.locator(f".upload:has(#{key}) .in-use")

    def upload(self, key, path):
        self.clicks += 2  # to open the dialog, and to pick the file
        self.page.set_input_files(f"#{key}", path)

    def pick(self, key, choice):
        self.clicks += 2
        self.page.select_option(f"#{key}", choice)

    def download(self, name, role="link"):
        self.clicks += 1
        with self.page.expect_download() as begun:
            self.page.get_by_role(role, name=name, exact=True).click()
        begun.value.save_as(path := self.folder / begun.value.suggested_filename)
        return path

    def step(self, title):
        return self.page.locator("section", has=self.page.get_by_role("heading", name=title))

    def cell(self, label):
        return self.page.get_by_label(label, exact=True)


@contextmanager
def visiting(browser, running, tmp_path):
    from playwright.sync_api import expect

    expect.set_options(timeout=TIMEOUT)
    context, faults, requests = browser.new_context(viewport={"width": 1280, "height": 800}), [], []
    context.set_default_timeout(TIMEOUT)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(running.address)
    page.wait_for_selector("#goal-mean_cost")
    (folder := tmp_path / "downloads").mkdir()
    yield Analyst(page, folder)
    context.close()
    assert faults == []
    assert all(url.startswith(running.origin) for url in requests)


@pytest.fixture
def analyst(browser, running, tmp_path):
    with visiting(browser, running, tmp_path) as person:
        yield person


@pytest.fixture(scope="module")
def _shared(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with started(folder) as workbench, visiting(browser, workbench, folder) as person:
        yield person, person.download("Save the project", "button").rename(folder / "empty")


@pytest.fixture
def regular(_shared):
    """An analyst at a workbench that the module shares, emptied by opening an empty project."""
    from playwright.sync_api import expect

    person, empty = _shared
    person.page.get_by_role("tab", name="Fit a policy").click()
    person.page.fill("#goal-wait_cost", "1")
    person.page.press("#goal-wait_cost", "Tab")
    person.open(empty)
    expect(person.page.locator("#goal-wait_cost")).to_have_value("")
    return person
