import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from workup.web import server
from workup.workflows import demo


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


@pytest.mark.slow
def test_the_demo_serves_its_own_model(workup, tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr(demo, "PRICES", dict(list(demo.PRICES.items())[:2]))  # for speed
    monkeypatch.setattr(server, "bedside_app", lambda bedside, *_: served.append(bedside.facts))
    monkeypatch.setattr(server, "run", lambda *_: None)
    code, out, _ = workup("demo", "--serve", "--port", 0, "-o", tmp_path)
    assert (code, "http://127.0.0.1:" in out) == (0, True)
    assert [test.name for test in served[0].tests] == ["radius", "texture"]
    assert "illustrative" in served[0].note
