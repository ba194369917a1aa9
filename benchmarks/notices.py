"""How often the notices about odd values are given on real tables.

python -m benchmarks.notices DATA
"""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from workup import Notice, read_table
from workup.problem.task import Task

N_SPLITS = 5


@contextmanager
def collected() -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always", Notice)
        yield notices


def main(data: Path) -> None:
    n_columns = n_notices = n_new = n_far = n_scales = 0
    for path in sorted(data.glob("*/data.csv")):
        with collected() as notices:
            X = read_table(path, target="target")
            y = X.pop("target")
            Task.learn(X, y, None)
        for notice in notices:
            print(f"{path.parent.name}: {str(notice.message)[:150]}")
        n_columns, n_notices = n_columns + X.shape[1], n_notices + len(notices)
        # Held-out cases come from the same place, so every notice about them is a false one.
        for seed in range(N_SPLITS):
            new = np.random.default_rng(seed).random(len(X)) < 0.25
            with collected():
                task = Task.learn(X[~new], y[~new], None)
            with collected() as notices:
                task.encode(X[new])
            messages = [str(notice.message) for notice in notices]
            n_far += sum("far outside" in message for message in messages)
            n_scales += sum("change of unit" in message for message in messages)
            n_new += int(new.sum())
    print(f"At the fit: {n_notices} notices on {n_columns:,} columns.")
    print(
        f"On {n_new:,} held-out cases, in {N_SPLITS * n_columns:,} columns: {n_far} columns with "
        f"a result far outside the range, and {n_scales} with a likely change of scale."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
