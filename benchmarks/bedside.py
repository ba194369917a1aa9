"""Many clients at once against `workup serve` on this machine.

    python -m benchmarks.bedside DATA_FOLDER [--set heart] [--planner auto] [--hooks]

Each client takes its own cases from the first test to the verdict, with no pause. Every answer is
compared with what `advise` said for that case beforehand. The CPU figures need Linux.

With --hooks, one client sends each step to /api/advise and then as a signed CDS Hooks call with 200
Observations, all of them in the window and of the model's columns. The ratio should be at most 3.
"""

import argparse
import http.client
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import jwt
import numpy as np
import pandas as pd
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.protocol import splits
from workup import Cascade, Menu, Notice
from workup._utils.numerals import probability
from workup.cascade.base import fitted_policy

CLIENTS, CASES_PER_CLIENT = 20, 4
OBSERVATIONS, ROUTE = 200, "/cds-services/workup-patient-view"


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    errors: int = 0
    wrong: int = 0


def conversation(model: Cascade, case: dict[str, Any]) -> list[tuple[bytes, dict[str, Any]]]:
    """Each request for one case, and the advice that it must get."""
    tests = {test.name: test for test in model.menu_.tests}
    results = {name: case[name] for t in tests.values() if t.at_intake for name in t.reveals}
    ordered, steps = [], []
    while True:
        advice = model.advise(results, ordered=ordered)
        body = json.dumps({"results": results, "ordered": ordered}).encode()
        steps.append((body, advice.to_dict()))
        if advice.test is None:
            return steps
        ordered.append(advice.test)
        results |= {name: case[name] for name in tests[advice.test].reveals}


def agrees(answer: dict[str, Any], advice: dict[str, Any]) -> bool:
    chances = advice["probabilities"].items()
    return all(answer[key] == advice[key] for key in ("action", "test", "spent")) and all(
        math.isclose(answer["probabilities"][label], chance) for label, chance in chances
    )


def client(port: int, steps: list[tuple[bytes, dict[str, Any]]], until: float) -> Tally:
    tally, connection = Tally(), http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    for body, advice in cycle(steps):
        if (started := time.perf_counter()) > until:
            break
        try:
            connection.request("POST", "/api/advise", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException):
            tally.errors += 1
            break
        tally.seconds.append(time.perf_counter() - started)
        if response.status != 200:
            tally.errors += 1
        elif not agrees(json.loads(content), advice):
            tally.wrong += 1
    connection.close()
    return tally


def cpu_seconds(pid: int) -> float:
    stat = Path(f"/proc/{pid}/stat")
    if not stat.exists():
        return math.nan
    user, system = stat.read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def served(model: Cascade, folder: Path, *flags: str) -> Iterator[tuple[int, int]]:
    """The server's port and process id."""
    model.save(path := folder / "model.workup")
    command = [sys.executable, "-m", "workup", "serve", str(path), "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.search(r":(\d+)/", server.stdout.readline())[1]), server.pid
        finally:
            server.terminate()


def hook_call(results: dict[str, Any]) -> bytes:
    """Each result many times over, in Observations as full as a laboratory's."""

    def concept(system: str, code: str) -> dict[str, Any]:
        return {"coding": [{"system": system, "code": code, "display": code}], "text": code}

    entries, kinds = [], "http://terminology.hl7.org/CodeSystem/observation-category"
    for number, (name, value) in enumerate(islice(cycle(results.items()), OBSERVATIONS)):
        when = (datetime.now(UTC) - timedelta(hours=number)).isoformat(timespec="seconds")
        resource = {
            "resourceType": "Observation",
            "id": f"{number:036}",
            "meta": {"versionId": "1", "lastUpdated": when},
            "status": "final",
            "category": [concept(kinds, "laboratory")],
            "code": concept("urn:lab", name),
            "subject": {"reference": "Patient/7"},
            "encounter": {"reference": "Encounter/1"},
            "effectiveDateTime": when,
            "issued": when,
        }
        if value is None:
            resource["dataAbsentReason"] = concept("urn:absent", "error")
        elif isinstance(value, str):
            resource["valueCodeableConcept"] = concept("urn:lab", value)
        else:
            units = {"unit": "1", "system": "http://unitsofmeasure.org", "code": "1"}
            resource["valueQuantity"] = {"value": value} | units
        entries.append({"fullUrl": f"urn:uuid:{number:036}", "resource": resource})
    found = {"resourceType": "Bundle", "type": "searchset", "total": len(entries), "entry": entries}
    call = {"hook": "patient-view", "hookInstance": "1", "context": {"patientId": "7"}}
    return json.dumps(call | {"prefetch": {"observations": found, "orders": None}}).encode()


def against_hooks(
    model: Cascade, cases: list[dict[str, Any]], folder: Path, seconds: float
) -> bool:
    """Whether every card gives the advice's probabilities, and is quick enough."""
    steps = [
        (json.dumps({"results": results}).encode(), hook_call(results), model.advise(results))
        for case in cases
        for body, _ in conversation(model, case)
        if (results := json.loads(body)["results"])
    ]
    key = ec.generate_private_key(ec.SECP384R1())
    public = jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "1"}
    (keys := folder / "keys.json").write_text(json.dumps({"keys": [public]}))
    with served(model, folder, "--window", "30d", "--trust-keys", str(keys)) as (port, _):
        claims = {"iss": "ehr", "jti": "1", "aud": f"http://127.0.0.1:{port}{ROUTE}"}
        claims |= {"iat": int(time.time()), "exp": int(time.time() + seconds + 300)}
        headers = {"Authorization": f"Bearer {jwt.encode(claims, key, 'ES384', {'kid': '1'})}"}
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)

        def timed(route: str, body: bytes) -> tuple[float, bytes]:
            started = time.perf_counter()
            connection.request("POST", route, body, headers)
            content = connection.getresponse().read()
            return 1000 * (time.perf_counter() - started), content

        timed(ROUTE, steps[0][1])  # waits for the start
        times, wrong, until = [], 0, time.perf_counter() + seconds
        for plain, call, advice in cycle(steps):
            if time.perf_counter() > until:
                break
            (plain_ms, _), (hook_ms, content) = timed("/api/advise", plain), timed(ROUTE, call)
            times.append((plain_ms, hook_ms))
            wrong += any(
                probability(p).encode() not in content for p in advice.probabilities.values()
            )
    plain_ms, hook_ms = np.median(times, axis=0)
    print(f"{len(times):,} calls of {len(steps[0][1]) / 1000:.0f} kB: {wrong} wrong answers")
    print(f"median {hook_ms:.1f} ms, against {plain_ms:.1f} ms: {hook_ms / plain_ms:.2f} times")
    return not wrong and hook_ms <= 3 * plain_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/data.csv and NAME/costs.csv")
    parser.add_argument("--set", default="heart")
    parser.add_argument("--planner", default="auto")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--hooks", action="store_true", help="time CDS Hooks instead")
    options = parser.parse_args()
    warnings.simplefilter("ignore", Notice)
    split, costs = next(splits(options.folder, options.set)), options.folder / options.set
    menu = Menu.read(costs / "costs.csv") if (costs / "costs.csv").exists() else None
    dictionary = None
    if options.hooks:
        tests = (menu or Menu(dict.fromkeys(split.X_train, 1))).tests
        menu = Menu([replace(test, code=f"urn:lab|{test.name}") for test in tests])
        rows = [{"column": name, "unit": "1", "code": f"urn:lab|{name}"} for name in split.X_train]
        dictionary = pd.DataFrame(rows)
    model = Cascade(menu, planner=options.planner, dictionary=dictionary, random_state=0)
    model.fit(split.X_train, split.y_train)
    cases = json.loads(split.X_test[: CLIENTS * CASES_PER_CLIENT].to_json(orient="records"))
    print(f"{options.set}, {fitted_policy(model).point.planner} planner, {model.belief_weights_}")
    if options.hooks:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(0 if against_hooks(model, cases, Path(folder), options.seconds) else 1)
    started = time.process_time()
    scripts = [
        [step for case in cases[number::CLIENTS] for step in conversation(model, case)]
        for number in range(CLIENTS)
    ]
    advise_ms = 1000 * (time.process_time() - started) / sum(map(len, scripts))

    with tempfile.TemporaryDirectory() as folder, served(model, Path(folder)) as (port, pid):
        client(port, scripts[0], time.perf_counter() + 0.1)  # waits for the start
        before, until = cpu_seconds(pid), time.perf_counter() + options.seconds
        with ThreadPoolExecutor(CLIENTS) as pool:
            tallies = list(pool.map(lambda steps: client(port, steps, until), scripts))
        cpu = cpu_seconds(pid) - before

    ms = 1000 * np.concatenate([tally.seconds for tally in tallies])
    errors, wrong = sum(t.errors for t in tallies), sum(t.wrong for t in tallies)
    print(f"{len(ms):,} requests in {options.seconds:g} s: {errors} errors, {wrong} wrong answers")
    print(f"median {np.median(ms):.0f} ms, 95th percentile {np.percentile(ms, 95):.0f} ms")
    print(f"CPU: {1000 * cpu / len(ms):.1f} ms a request, {advise_ms:.1f} ms for advise alone")
    print(f"The server had {cpu / options.seconds:.0%} of a core.")
    sys.exit(1 if errors or wrong else 0)


if __name__ == "__main__":
    main()
