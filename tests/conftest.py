from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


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
