import os
import subprocess
import sys
from typing import NamedTuple

import pytest

pytest.importorskip("shiny", reason="the app extra is not installed")


class Running(NamedTuple):
    process: subprocess.Popen
    address: str
    temporary: object

    @property
    def origin(self):
        return self.address.partition("/?")[0]


@pytest.fixture
def running(tmp_path):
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


class Analyst:
    def __init__(self, page, folder):
        self.page, self.folder, self.clicks = page, folder, 0

    def press(self, name):
        self.clicks += 1
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def upload(self, key, path):
        self.clicks += 2  # to open the dialog, and to pick the file
        self.page.set_input_files(f"#{key}", path)

    def pick(self, key, choice):
        self.clicks += 2
        self.page.select_option(f"#{key}", choice)

    def download(self, name):
        self.clicks += 1
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=name, exact=True).click()
        started.value.save_as(path := self.folder / started.value.suggested_filename)
        return path

    def step(self, title):
        return self.page.locator("section", has=self.page.get_by_role("heading", name=title))

    def cell(self, label):
        return self.page.get_by_label(label, exact=True)


@pytest.fixture
def analyst(browser, running, tmp_path):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    context, faults, requests = browser.new_context(viewport={"width": 1280, "height": 800}), [], []
    context.set_default_timeout(120_000)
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
