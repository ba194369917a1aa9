"""Time and memory on large generated tables, as ratios to baselines in the same run.

    python -m benchmarks.scale [--parts replay growth fit latency]

Times are CPU seconds on one thread, except for two threads and the commands, which are wall time.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import make_classification

from benchmarks.memory import peak_megabytes
from benchmarks.protocol import quietly_on_one_thread
from benchmarks.tables import markdown
from workup import Cascade

TRAINING_CASES = 10_000
Row = tuple[str, str, str]  # what, measured, ratio


def table(n_cases: int, n_columns: int) -> tuple[Any, Any]:
    return make_classification(n_cases, n_columns, n_informative=6, random_state=0)


def seconds(job: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    started = clock()
    job()
    return clock() - started


def extra_megabytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def forward_passes(X: Any, steps: int) -> None:
    """The neural peers' work: a selector and a predictor of 128-128 units at each step."""
    rng, n_columns = np.random.default_rng(0), X.shape[1]
    networks = [
        [
            rng.normal(0, 0.1, shape).astype(np.float32)
            for shape in ((2 * n_columns, 128), (128, 128), (128, out))
        ]
        for out in (n_columns, 2)
    ]
    for block in np.array_split(X, 1 + len(X) // 1024):
        seen = np.zeros((len(block), 2 * n_columns), np.float32)
        rows = np.arange(len(block))
        for _ in range(steps):
            scores, _ = (np.maximum(np.maximum(seen @ a, 0) @ b, 0) @ c for a, b, c in networks)
            column = (scores - 1e6 * seen[:, n_columns:]).argmax(axis=1)
            seen[rows, column], seen[rows, n_columns + column] = block[rows, column], 1


def replay_rows(most: int) -> Iterator[Row]:
    X, y = table(most + TRAINING_CASES, 30)
    model, new = Cascade(random_state=0).fit(X[most:], y[most:]), X[:most]
    three, last = model.retarget(max_cost=3), None
    for n_cases in (most // 100, most // 10, most):
        now = [
            measure(lambda n=n_cases: three.replay(new[:n]))
            for measure in (seconds, extra_megabytes)
        ]
        growth = f"{now[0] / last[0]:.1f} in time, {now[1] / last[1]:.1f} in memory" if last else ""
        yield (
            f"Replay {n_cases:,} cases, cap 3, against a tenth as many",
            f"{now[0]:.2f} s, {now[1]:.0f} MB",
            growth,
        )
        last = now
    theirs = seconds(lambda: forward_passes(new, 3))
    yield (
        f"Replay {most:,} cases, cap 3, against the networks",
        f"{last[0]:.1f} s, {theirs:.1f} s",
        f"{last[0] / theirs:.2f}",
    )
    eight, fewer = model.retarget(max_cost=8), new[: most // 20]
    ours, theirs = seconds(lambda: eight.replay(fewer)), seconds(lambda: forward_passes(fewer, 8))
    yield (
        f"Replay {len(fewer):,} cases, cap 8, against the networks",
        f"{ours:.1f} s, {theirs:.1f} s",
        f"{ours / theirs:.1f}",
    )
    for policy, cases in ((three, new), (eight, fewer[: most // 50])):
        aimed = (policy.retarget(n_jobs=n_jobs) for n_jobs in (1, 2))
        one, two = (seconds(partial(each.replay, cases), time.perf_counter) for each in aimed)
        yield (
            f"One thread against two, {len(cases):,} cases, cap {policy.max_cost}",
            f"{one:.1f} s, {two:.1f} s",
            f"{one / two:.2f}",
        )


def growth_rows(most: int) -> Iterator[Row]:
    last = None
    for n_columns in (10, 100, 1000):
        X, y = table(2000 + most // 100, n_columns)
        model = Cascade(max_cost=3, random_state=0).fit(X[:2000], y[:2000])
        now = [
            measure(lambda m=model, X=X: m.replay(X[2000:]))
            for measure in (seconds, extra_megabytes)
        ]
        growth = f"{now[0] / last[0]:.1f} in time, {now[1] / last[1]:.1f} in memory" if last else ""
        yield (
            f"Replay {len(X) - 2000:,} cases of {n_columns:,} columns, against a tenth as many",
            f"{now[0]:.2f} s, {now[1]:.0f} MB",
            growth,
        )
        last = now


def timed_fit(folder: Path) -> None:
    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")
    with quietly_on_one_thread():
        np.save(folder / "seconds.npy", seconds(lambda: Cascade(random_state=0).fit(X, y)))


def fit_rows(most: int) -> Iterator[Row]:
    from lightgbm import LGBMClassifier  # not at the top, or the child process would pay for it

    for n_cases in (most // 100, most // 10, most):
        X, y = table(n_cases, 50)
        with tempfile.TemporaryDirectory() as name:
            np.save(Path(name, "X.npy"), X)
            np.save(Path(name, "y.npy"), y)
            peak, ours = peak_megabytes(timed_fit, Path(name)), np.load(Path(name, "seconds.npy"))
        theirs = seconds(lambda X=X, y=y: LGBMClassifier(n_jobs=1, verbose=-1).fit(X, y))
        yield (
            f"Fit {n_cases:,} x 50, against LightGBM",
            f"{ours:.1f} s, {theirs:.1f} s",
            f"{ours / theirs:.1f}",
        )
        yield (
            "Its process's peak memory, against the table",
            f"{peak:.0f} MB",
            f"{peak * 1e6 / X.nbytes:.1f}",
        )


def latency_rows(most: int) -> Iterator[Row]:
    X, y = table(3000, 50)
    model = Cascade(random_state=0).fit(X, y)
    cases = [{f"x{c}": row[c] for c in range(index % 6)} for index, row in enumerate(X[:60])]
    for planner in ("greedy", "lookahead"):
        aimed = model.retarget(max_cost=10, planner=planner)
        times = [seconds(lambda m=aimed, case=case: m.advise(case)) for case in cases]
        yield (
            f"One advise on 50 columns, {planner}: median, first call",
            f"{1e3 * np.median(times):.1f} ms, {1e3 * times[0]:.0f} ms",
            "",
        )

    def best_of_five(*words: str) -> float:
        def launch() -> None:
            subprocess.run([sys.executable, *words], check=True, capture_output=True)

        return min(seconds(launch, time.perf_counter) for _ in range(5))

    yield "`workup --help`", f"{best_of_five('-m', 'workup', '--help'):.2f} s", ""
    with tempfile.TemporaryDirectory() as name:
        model.save(path := f"{name}/model.workup")
        ours = best_of_five("-m", "workup", "next", path, "x0=1")
    theirs = best_of_five("-c", "import pandas, sklearn.base")
    yield (
        "`workup next`, against `import pandas, sklearn.base`",
        f"{ours:.2f} s, {theirs:.2f} s",
        f"{ours / theirs:.2f}",
    )


PARTS = {"replay": replay_rows, "growth": growth_rows, "fit": fit_rows, "latency": latency_rows}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--cases", type=int, default=1_000_000, help="of the largest table")
    options = parser.parse_args()
    for part in options.parts:
        with quietly_on_one_thread():
            rows = list(PARTS[part](options.cases))
        print(
            markdown(
                part, [dict(zip(("What", "Measured", "Ratio"), row, strict=True)) for row in rows]
            )
        )


if __name__ == "__main__":
    main()
