"""The manual's examples run, and its links lead somewhere.

`python` and `sh` blocks are run, page by page, in an empty folder. `console` and `pycon` blocks
need the reader's own files or a server, and are not.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import workup

PROJECT = Path(__file__).parents[1]
PAGES = sorted((PROJECT / "docs").glob("*.md"))
MODULES = {"plots", "study"}
SLOW_PAGES = {"exports.md", "hospital.md", "example.md", "rounds.md", "neural.md", "tutorial.md"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in SLOW_PAGES))
        for page in PAGES
        if blocks(page, "python") or blocks(page, "sh")
    ],
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if script := "\n".join(blocks(page, "sh")):
        done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


@pytest.mark.parametrize("page", [*PROJECT.glob("*.md"), *PAGES], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_there_and_documented():
    reference = (PROJECT / "docs" / "api.md").read_text(encoding="utf-8")
    for module in (workup, workup.study, workup.plots):
        for name in module.__all__:
            assert getattr(module, name).__doc__
            assert re.search(rf"^::: workup\.(\w+\.)?{name}$", reference, re.M) or name in MODULES


def test_the_map_has_a_line_for_each_folder():
    guide = (PROJECT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    folders = {path.parent.name for path in (PROJECT / "src" / "workup").glob("*/__init__.py")}
    assert set(re.findall(r"^\| `(\w+)/` \|", guide, re.M)) == folders
