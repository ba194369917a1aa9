import subprocess
import sys
import warnings

import pytest
from released.observe import commands

from workup import Notice, __version__
from workup._utils.progress import track
from workup.cli.console import printing_notices, progress_bars


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "workup", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    modules = imported_by("--help")
    assert "typer" in modules
    assert not modules & {"numpy", "pandas", "sklearn", "matplotlib", "jinja2"}


def test_next_imports_nothing_for_reports(clinic):
    modules = imported_by("next", clinic / "model.workup")
    assert "numpy" in modules
    assert not modules & {"matplotlib", "jinja2", "sklearn.ensemble", "workup.evaluation"}


@pytest.mark.parametrize(
    ("words", "command"), list(commands()), ids=[" ".join(words) for words, _ in commands()]
)
def test_every_command_has_help(workup, words, command):
    code, out, _ = workup(*words, "--help")
    assert (code, out.split()[: 2 + len(words)]) == (0, ["Usage:", "workup", *words])
    assert command.help.split()[0] in out
    assert [each.name for each in command.params if not each.help] == []
    assert [f for each in command.params for f in each.opts if f[0] == "-" and f not in out] == []


def test_version(workup):
    assert workup("--version") == (0, f"workup {__version__}\n", "")


def test_a_missing_file_is_one_line(workup, tmp_path):
    code, out, err = workup("next", tmp_path / "absent.workup")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert "absent.workup" in err


def test_a_notice_is_printed_once(capsys):
    with printing_notices():
        for text in ("[red]a", "b", "[red]a"):
            warnings.warn(text, Notice, stacklevel=1)
    assert capsys.readouterr() == ("", "Note: [red]a\nNote: b\n")


@pytest.mark.parametrize("watched", [True, False])
def test_progress_shows_only_on_a_terminal(capsys, monkeypatch, watched):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: watched)
    with progress_bars():
        list(track(range(3), "Counting", 3))
    out, err = capsys.readouterr()
    assert (out, "Counting" in err) == ("", watched)
