import gc
import os
import shutil
from pathlib import Path

import pytest
from samples import clinic, clinic_menu

from workup import Cascade

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_collection_modifyitems(items):
    """The workbench's long tests go first, so that no worker is left with them at the end."""
    items.sort(key=lambda item: item.path.parent.name != "workbench")


def pytest_collection_finish():
    gc.freeze()  # or every collection walks all that the tests import


def _folder(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"the real tables in ../shared/{name} are absent")
    return SHARED / name


@pytest.fixture(scope="session")
def data_folder():
    return _folder("data")


@pytest.fixture(scope="session")
def raw_folder():
    return _folder("rawfiles")


@pytest.fixture(scope="session")
def model():
    return Cascade(clinic_menu(), error_cost=300, random_state=0).fit(*clinic())


@pytest.fixture(scope="session")
def new_cases():
    return clinic(150, seed=1)[0]


@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    if found is None:
        give_up = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        give_up("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)
