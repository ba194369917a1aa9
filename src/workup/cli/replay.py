"""`workup replay`: run the policy on recorded cases, a chunk at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workup.cli import reading, settings
from workup.cli.console import progress_bars
from workup.cli.labelled import about, spelled
from workup.cli.outputs import check_outputs
from workup.errors import InputError, listed

if TYPE_CHECKING:
    import pandas as pd

CHUNK_ROWS = 50_000


def replay(
    model_file: settings.Model,
    cases: Annotated[
        Path, typer.Argument(metavar="CASES", help="Recorded cases, one in each row.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="CSV", help="Where to write the trail.")
    ],
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL", help="A column to copy into the trail, such as an ID. Repeatable."
        ),
    ] = None,
    jobs: settings.Jobs = 1,
    scheduler: settings.Scheduler = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    no_header: reading.NoHeader = False,
    missing: reading.Missing = None,
) -> None:
    """Run the policy on recorded cases, and write what it did to each."""
    check_outputs([output], [model_file, cases])
    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"The trail is a CSV file. Name it {output.with_suffix('.csv')}.")
    n_jobs = settings.n_jobs(jobs, scheduler)
    from workup._utils import parallel
    from workup._utils.progress import reporting
    from workup.loading import load
    from workup.report.wording import money
    from workup.tables.cases import iter_table
    from workup.tables.writing import write_csv

    model = load(model_file)
    if hasattr(model, "n_jobs"):
        model.set_params(n_jobs=n_jobs)
    columns = model._task.schema.columns
    chunks = iter_table(
        cases,
        CHUNK_ROWS,
        numbers=[column.name for column in columns if column.categories is None],
        categories=[column.name for column in columns if column.categories is not None],
        sheet=sheet,
        encoding=encoding,
        header=not no_header,
        missing=missing or (),
    )
    n_cases, n_referred, spend = 0, 0, 0.0

    def trails() -> Iterator["pd.DataFrame"]:
        nonlocal n_cases, n_referred, spend
        for chunk in chunks:
            kept = chunk[spelled(cases, "--keep", keep or (), chunk.columns)]
            with about(cases), reporting(None):
                trail = model.replay(chunk)
            n_cases += len(trail)
            n_referred += trail["referred"].sum()
            spend += trail["cost"].sum()
            show_progress("Replaying cases", n_cases, None)
            yield _for_csv(trail, kept)

    with parallel.scheduler(scheduler), progress_bars() as show_progress:
        write_csv(trails(), output)
    print(f"Saved the trail to {output}")
    print(f"Cases: {n_cases:,}. Mean spend: {money(spend / n_cases)}. Referred: {n_referred:,}.")


def _for_csv(trail: "pd.DataFrame", kept: "pd.DataFrame") -> "pd.DataFrame":
    if clashes := [name for name in kept.columns if name in trail.columns]:
        raise InputError(f"--keep: the trail has its own column {listed(clashes)}. Rename yours.")
    return kept.join(
        trail.assign(**{name: trail[name].map("|".join) for name in ("tests", "gaps")})
    )
