"""Consoles, pipes, signals and shells that are not a developer's terminal."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from workup import Study, load
from workup._utils.shell import typed
from workup.cli import main

WORKUP = [sys.executable, "-m", "workup"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs /dev and a POSIX shell")


def on_windows_console(*arguments):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run([*WORKUP, *arguments], capture_output=True, env=environment, check=False)


def test_a_letter_that_the_console_lacks_is_spelled_out(tmp_path):
    (tmp_path / "t.csv").write_text("β,µ\n1,2\n3,4\n", "utf-8")
    done = on_windows_console("check", tmp_path / "t.csv")
    assert (done.returncode, done.stderr) == (0, b"")
    assert {"\\u03b2", "µ"} <= set(done.stdout.decode("cp1252").split())


def test_a_recorded_specimen_is_never_reported_as_a_failure(tmp_path):
    Study({"β": [1, 1], "other": [1, 1]}).save(tmp_path / "s.json")
    assert on_windows_console("study", "add", tmp_path / "s.json", "β", "0").returncode == 0
    assert len(Study.load(tmp_path / "s.json").specimens) == 1


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_trail_on_standard_output_joins_the_log(workup, clinic, tmp_path, name):
    replay, log = ["replay", clinic / "model.workup", clinic / "cases.csv", "-o"], tmp_path / "log"
    workup(*replay, tmp_path / "trail.csv")
    log.write_text("old\n")
    command = shlex.join(map(str, [*WORKUP, *replay, name]))
    redirect = ">>" if name == "/dev/stdout" else ">"
    script = f"(echo before; {command}; echo after) {redirect} log"
    done = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, check=True)
    kept, trail = b"old\n" * (redirect == ">>"), (tmp_path / "trail.csv").read_bytes()
    assert log.read_bytes() == kept + b"before\n" + trail + b"after\n"
    assert b"Cases: 150" in done.stderr


@posix_only
def test_a_reader_who_leaves_stops_no_work(clinic, tmp_path):
    (tmp_path / "costs.csv").write_text("test,cost,remark\nscan,30,dear\n")  # two notices
    reader, writer = os.pipe()
    os.close(reader)
    flags = [
        "--target",
        "outcome",
        "--menu",
        "costs.csv",
        "--belief",
        "gaussian",
        "-o",
        "m",
        "--report",
        "r.html",
    ]
    command = [*WORKUP, "fit", clinic / "cases.csv", *flags]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=writer, check=False)
    os.close(writer)
    assert (done.returncode, len(load(tmp_path / "m").menu_)) == (0, 1)
    assert "</html>" in (tmp_path / "r.html").read_text("utf-8")


def test_wildcards_stay_as_typed_under_windows_rules(tmp_path, monkeypatch, capsys):
    import typer.core

    monkeypatch.chdir(tmp_path)
    (tmp_path / "all.csv").write_text("a*,b\n1,2\n3,4\n")
    monkeypatch.setattr(
        sys, "argv", ["workup", "check", "all.csv", "--categorical", "a*", "--json"]
    )

    class Windows:
        name = "nt"

        def __getattr__(self, attribute):
            return getattr(os, attribute)

    monkeypatch.setattr(typer.core, "os", Windows())
    with pytest.raises(SystemExit, match="0"):
        main()
    assert json.loads(capsys.readouterr().out)["columns"]["a*"]["kind"] == "category"


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\lab\cases.csv", r"C:\lab\cases.csv"),
        (r"my lab\cases.csv", r'"my lab\cases.csv"'),
        ("my lab\\", '"my lab\\\\"'),
        ("age>=50=yes", '"age>=50=yes"'),
        ("a*", '"a*"'),
        ("Crohn's", '"Crohn\'s"'),
        ('5" disc', '"5"" disc"'),
        ("", '""'),
    ],
)
def test_a_printed_command_follows_the_shell(monkeypatch, word, quoted):
    monkeypatch.setattr(sys, "platform", "linux")
    assert shlex.split(typed(["workup", word])) == ["workup", word]
    monkeypatch.setattr(sys, "platform", "win32")
    assert typed(["workup", word]) == f"workup {quoted}"
