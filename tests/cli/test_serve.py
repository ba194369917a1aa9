import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from web import hospital

from workup.web import server
from workup.workflows.demos import breast_cancer


def test_it_serves_on_loopback_logs_nothing_and_stops_on_interrupt(clinic):
    command = [sys.executable, "-m", "workup", "serve", clinic / "model.workup", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", run.stdout.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                good = client.post("/api/advise?id=7", json={"results": {"scan": 4}})
                bad = client.post("/api/advise", json={"results": {"age>=50": "Jo"}})
            assert (good.json()["diagnosis"], bad.status_code) == ("=ill", 422)
            run.send_signal(signal.SIGINT)
            assert (*run.communicate(timeout=60), run.returncode) == ("", "", 0)
        finally:
            run.kill()


def test_a_busy_port_is_named_before_any_work(workup, clinic, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for command in (["serve", clinic / "model.workup"], ["demo", "--serve", "-o", tmp_path]):
            code, _, err = workup(*command, "--port", port)
            assert (code, f"port {port}" in err, "--port" in err) == (2, True, True)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coded")
    hospital.fitted().save(folder / "iron.workup")
    (folder / "keys.json").write_text(json.dumps(hospital.key_set()))
    return folder


@pytest.mark.slow
def test_the_manuals_command_serves_signed_callers_behind_a_proxy_and_logs_nothing(coded):
    manual = "".join(
        page.read_text("utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md")
    )
    words = re.search(r"^\$ (workup serve .*--trust-keys.*)", manual, re.M)[1].split()
    command, route = (
        [sys.executable, "-m", *words, "--port", "0"],
        "/cds-services/workup-patient-view",
    )
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=coded
    ) as run:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", run.stdout.readline())[0]
            assert "https://cds.example.org/cds-services" in run.stdout.readline()
            proxied = {"Host": "cds.example.org", "X-Forwarded-Proto": "https"}
            signed = hospital.bearer(f"https://cds.example.org{route}")
            good, bad = (hospital.call([hospital.observation("wbc", v)]) for v in (12.5, [12.5]))
            with httpx.Client(
                base_url=address, headers=proxied, trust_env=False, timeout=60
            ) as ehr:
                answers = [ehr.post(route, json=body, headers=signed) for body in (good, bad)]
                answers.append(ehr.post(route, json=good))
            assert [answer.status_code for answer in answers] == [200, 422, 401]
            assert "no unit for 'ct'" in run.stderr.readline()
            run.send_signal(signal.SIGINT)
            run.wait(60)
            assert (run.stdout.read(), run.stderr.read(), run.returncode) == ("", "", 0)
        finally:
            run.kill()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--window 24", "with its unit"),
        ("--window 0d", "with its unit"),
        ("--window 1d --window 2d", "twice"),
        ("--window 1d --window wcb=2d", "Did you mean 'wbc'"),
        ("--window 1d --trust-keys absent.json", "absent.json"),
        ("--window 1d --trust-keys iron.workup", "not a JSON Web Key Set"),
        ("--window 1d --public-url https://cds.example.org", "needs --trust-keys"),
        ("--window 1d --trust-keys keys.json --public-url cds.example.org", "needs an address"),
    ],
)
def test_a_wrong_flag_for_cds_hooks_is_named(workup, coded, monkeypatch, flags, words):
    monkeypatch.chdir(coded)
    monkeypatch.setattr(server, "run", lambda *_: None)
    code, out, err = workup("serve", "iron.workup", "--port", 0, *flags.split())
    assert (code, out, words in " ".join(err.split())) == (2, "", True)


def test_cds_hooks_is_offered_if_the_model_has_codes(workup, coded, clinic, monkeypatch):
    monkeypatch.setattr(server, "run", lambda *_: None)
    code, out, _ = workup("serve", coded / "iron.workup", "--port", 0)
    assert (code, "CDS Hooks is at" in out) == (0, True)
    code, _, err = workup("serve", clinic / "model.workup", "--port", 0, "--window", "1d")
    assert (code, "has no code" in err) == (2, True)


@pytest.mark.slow
def test_the_demo_serves_its_own_model(workup, tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr(breast_cancer, "PRICES", {"radius": 10, "texture": 8})  # for speed
    monkeypatch.setattr(server, "bedside_app", lambda bedside, *_: served.append(bedside.facts))
    monkeypatch.setattr(server, "run", lambda *_: None)
    code, out, _ = workup("demo", "--data", "breast-cancer", "--serve", "--port", 0, "-o", tmp_path)
    assert (code, "http://127.0.0.1:" in out) == (0, True)
    assert [test.name for test in served[0].tests] == ["radius", "texture"]
    assert "illustrative" in served[0].note
