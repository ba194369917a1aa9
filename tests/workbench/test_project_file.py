import json
import tempfile
import zipfile
from pathlib import Path

import pytest

from workup.errors import InputError
from workup.workbench import project_file
from workup.workbench.project_file import reading_project, unpacked

SAVED = Path(__file__).with_name("project-v1.workup-project")


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Opens the saved project after a change to its document."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def open_changed(change):
        with zipfile.ZipFile(SAVED) as old, zipfile.ZipFile(tmp_path / "p.zip", "w") as new:
            change(document := json.loads(old.read("project.json")))
            for name in old.namelist():
                new.writestr(name, old.read(name) if "/" in name else json.dumps(document))
        with reading_project(tmp_path / "p.zip") as (project, archive):
            return unpacked(archive, project.uploads.values())

    return open_changed


def test_a_file_comes_back_under_its_name(opened):
    assert (opened(lambda _: None) / "ward.csv").read_text().startswith("a,b,c,outcome")


@pytest.mark.parametrize("name", ["../ward.csv", "a/ward.csv", "..", ".", ""])
def test_a_name_is_never_a_path(opened, name):
    with pytest.raises(InputError, match="not a plain file name"):
        opened(lambda document: document["uploads"]["cases"].update(name=name))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer version"),
        ({"format": "workup model"}, "not a saved project"),
        ({"typed": {"goal": 3}}, "typed.goal"),
        ({"extra": 1}, "Unknown field"),
    ],
)
def test_another_document_is_refused(opened, change, message):
    with pytest.raises(InputError, match=message):
        opened(lambda document: document.update(change))


def test_a_file_counts_towards_the_limit_each_time_that_it_is_named(opened, monkeypatch):
    monkeypatch.setattr(project_file, "MAX_PROJECT_BYTES", 1000)
    opened(lambda _: None)
    with pytest.raises(InputError, match="too large"):
        opened(lambda d: d["uploads"].update(model=d["uploads"]["cases"] | {"name": "again"}))
