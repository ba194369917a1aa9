import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from workup import InputError, Study

VERSION_1 = Path(__file__).with_name("version1.study.json")


def test_a_version_1_file_opens_and_is_written_back_unchanged(tmp_path):
    study = Study.load(VERSION_1)
    assert study.counts == {"healthy": [1, 0, 0, 0], "ill": [0, 0, 1, 1]}
    assert study.prevalence == pytest.approx({"healthy": 9 / 11, "ill": 2 / 11})
    assert study.specimens[1].note == "freezer 2, café"
    # By hand: healthy is (5, 2, 1, 1)/9 and ill (1, 1, 3, 4)/9, and a missed illness costs 3.
    assert study.error == pytest.approx((6 + 6 + 9 + 9) / 99)
    study.save(tmp_path / "copy.json")
    assert (tmp_path / "copy.json").read_text("utf-8") == VERSION_1.read_text("utf-8")


def test_saving_keeps_the_advice_and_the_type_of_the_classes(tmp_path):
    study = Study({1: [0.1, 2, 3], 2: [3, 2, 1], 3: [9, 9, 9]}, costs={2: 2.5}, random_state=4)
    study.add(2, 0, drawn="random")
    study.save(tmp_path / "s.json")
    assert Study.load(tmp_path / "s.json").recommend(budget=9) == study.recommend(budget=9)


@pytest.mark.slow
def test_writers_at_once_lose_nothing(tmp_path):
    file = tmp_path / "s.json"
    Study({"a": [1, 1], "b": [1, 1]}).save(file)
    script = (
        "import sys, time\nfrom workup import Study\nprint(flush=True)\ninput()\n"
        "for n in range(8):\n"
        "    with Study.editing(sys.argv[1]) as study:\n"
        "        time.sleep(0.02)\n"
        "        study.add(sys.argv[2], n % 2)\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", script, file, c], **pipes) for c in "ab"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate()
    assert Study.load(file).counts == {"a": [4, 4], "b": [4, 4]}


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    file = tmp_path / "s.json"
    file.write_bytes(VERSION_1.read_bytes())
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"), Study.editing(file) as study:
        study.add("ill", 0)
    assert file.read_bytes() == VERSION_1.read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "newer workup"),
        ("workup study", "other", "not a study file"),
        ("  ]\n}", "", "damaged"),
        ('"guard": false', '"guard": "false"', "guard: .* boolean"),
        ('"guard": false', '"guard": false, "guard": true', "twice"),
        ('"undone"', '"undon"', "Did you mean 'undone'"),
        ('"bin": 2', '"bin": 9', "Entry 4 of the specimens: Unknown bin 9"),
        ('"number": 2', '"number": 1', "above the last"),
        ('"name": "ill"', '"name": "healthy"', "named twice"),
        ("[4.0,", "[-4.0,", "must be positive"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, old, new, message):
    (tmp_path / "s.json").write_text(VERSION_1.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=rf"s\.json.*{message}"):
        Study.load(tmp_path / "s.json")


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can act as two users")
def test_two_users_can_take_turns_at_a_shared_study():
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(VERSION_1, path := Path(folder, "study.json"))
        for each, mode in ((Path(folder), 0o770), (path, 0o660)):
            os.chown(each, 0, 4000)
            each.chmod(mode)
        subprocess.run([sys.executable, "-c", _AS_TWO_USERS, path], check=True)
        assert len(Study.load(path).specimens) == len(Study.load(VERSION_1).specimens) + 4


_AS_TWO_USERS = """
import os, sys
from workup import Study
os.setgroups([4000])
for user in (0, 4001, 4002, 4001):
    os.seteuid(0), os.setegid(user), os.seteuid(user)
    with Study.editing(sys.argv[1]) as study:
        study.add("ill", 0)
"""
