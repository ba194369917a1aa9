import os
import signal
import stat
import subprocess
import sys

import pytest

from workup._utils.atomic import replacing, write_file

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and modes")
HALF_WRITTEN = """
import sys, time
from workup._utils.atomic import replacing
with replacing("m") as one, replacing("n") as other:
    one.write(b"half")
    print("writing", flush=True)
    time.sleep(60)
"""


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    def interrupted():
        with replacing(tmp_path / "m") as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "m").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("m", b"old")]


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_a_write_leaves_the_old_file_and_no_other(tmp_path, name):
    (tmp_path / "m").write_bytes(b"old")
    command, number = [sys.executable, "-c", HALF_WRITTEN], signal.Signals[name]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # even under nohup
    ) as writer:
        writer.stdout.readline()
        drafts = [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob(".*")]
        writer.send_signal(number)
    assert (drafts, writer.returncode) == ([0o600] * 2, -number)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("m", b"old")]


@posix_only
def test_a_new_file_has_the_usual_mode_and_a_replaced_one_its_own(tmp_path):
    (tmp_path / "usual").touch()
    (tmp_path / "private").touch(0o640)
    handler = signal.getsignal(signal.SIGTERM)
    for name in ("new", "private"):
        write_file(tmp_path / name, b"x")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert (modes["new"], modes["private"]) == (modes["usual"], 0o640 & modes["usual"])
    assert signal.getsignal(signal.SIGTERM) == handler
