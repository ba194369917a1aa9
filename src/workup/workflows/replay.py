"""Run a saved model on a file of recorded cases, a chunk at a time, and write the trail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from workup._utils import parallel, progress
from workup.errors import InputError, about, listed
from workup.loading import load_policy
from workup.policy.trail import replay_table
from workup.tables.cases import iter_table
from workup.tables.options import TableOptions
from workup.tables.writing import write_csv
from workup.workflows.cases import spelled
from workup.workflows.options import Compute
from workup.workflows.outputs import check_outputs, require_csv

CHUNK_ROWS = 50_000


@dataclass
class ReplayTotals:
    cases: int = 0
    referred: int = 0
    spend: float = 0.0


def replay_file(
    model_file: Path,
    cases: Path,
    reading: TableOptions,
    output: Path,
    compute: Compute,
    keep: Sequence[str] = (),
) -> ReplayTotals:
    """`keep` names columns to copy into the trail. The model says which are categories."""
    check_outputs([output], [model_file, cases, *reading.paths])
    require_csv(output, "trail")
    fitted, totals = load_policy(model_file), ReplayTotals()
    chunks = iter_table(cases, CHUNK_ROWS, reading, fitted.goal.task.schema.parsers)

    def trails() -> Iterator[pd.DataFrame]:
        for chunk in chunks:
            kept = chunk[spelled(cases, "--keep", keep, chunk.columns)]
            with about(cases), progress.reporting(None):
                trail = replay_table(fitted, chunk, compute.n_jobs)
            totals.cases += len(trail)
            totals.referred += trail["referred"].sum()
            totals.spend += trail["cost"].sum()
            progress.report("Replaying cases", totals.cases)
            yield _for_csv(trail, kept)

    with parallel.scheduler(compute.scheduler):
        write_csv(trails(), output)
    return totals


def _for_csv(trail: pd.DataFrame, kept: pd.DataFrame) -> pd.DataFrame:
    if clashes := [name for name in kept.columns if name in trail.columns]:
        raise InputError(
            f"--keep cannot copy column {listed(clashes)}, because the output has its own column "
            "of that name. Rename yours."
        )
    if "rounds" in trail:
        trail = trail.assign(rounds=trail["rounds"].map(lambda path: ";".join(map("|".join, path))))
    return kept.join(
        trail.assign(**{name: trail[name].map("|".join) for name in ("tests", "gaps")})
    )
