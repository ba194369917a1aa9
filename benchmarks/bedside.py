"""Many clients at once against `workup serve` on this machine.

    python -m benchmarks.bedside DATA_FOLDER [--set heart] [--planner auto]

Each client takes its own cases from the first test to the verdict, with no pause. Every answer is
compared with what `advise` said for that case beforehand. The CPU figures need Linux.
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
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.protocol import splits
from workup import Cascade, Menu, Notice
from workup.cascade.base import fitted_policy

CLIENTS, CASES_PER_CLIENT = 20, 4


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/data.csv and NAME/costs.csv")
    parser.add_argument("--set", default="heart")
    parser.add_argument("--planner", default="auto")
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    warnings.simplefilter("ignore", Notice)
    split, costs = next(splits(options.folder, options.set)), options.folder / options.set
    menu = Menu.read(costs / "costs.csv") if (costs / "costs.csv").exists() else None
    model = Cascade(menu, planner=options.planner, random_state=0).fit(split.X_train, split.y_train)
    cases = json.loads(split.X_test[: CLIENTS * CASES_PER_CLIENT].to_json(orient="records"))
    started = time.process_time()
    scripts = [
        [step for case in cases[number::CLIENTS] for step in conversation(model, case)]
        for number in range(CLIENTS)
    ]
    advise_ms = 1000 * (time.process_time() - started) / sum(map(len, scripts))

    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.workup")
        command = [sys.executable, "-m", "workup", "serve", str(path), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
                client(port, scripts[0], time.perf_counter() + 0.1)  # waits for the start
                before, until = cpu_seconds(server.pid), time.perf_counter() + options.seconds
                with ThreadPoolExecutor(CLIENTS) as pool:
                    tallies = list(pool.map(lambda steps: client(port, steps, until), scripts))
                cpu = cpu_seconds(server.pid) - before
            finally:
                server.terminate()

    ms = 1000 * np.concatenate([tally.seconds for tally in tallies])
    errors, wrong = sum(t.errors for t in tallies), sum(t.wrong for t in tallies)
    print(f"{options.set}, {fitted_policy(model).point.planner} planner, {model.belief_weights_}")
    print(f"{len(ms):,} requests in {options.seconds:g} s: {errors} errors, {wrong} wrong answers")
    print(f"median {np.median(ms):.0f} ms, 95th percentile {np.percentile(ms, 95):.0f} ms")
    print(f"CPU: {1000 * cpu / len(ms):.1f} ms a request, {advise_ms:.1f} ms for advise alone")
    print(f"The server had {cpu / options.seconds:.0%} of a core.")
    sys.exit(1 if errors or wrong else 0)


if __name__ == "__main__":
    main()
