"""`workup replay`: run the policy on recorded cases."""

from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags
from workup.cli.console import beside, progress_bars
from workup.cli.expanding import FlagGroup
from workup.report.wording import money
from workup.tables.options import TableOptions


def replay(
    model_file: flags.Model,
    cases: Annotated[Path, flags.argument("CASES", "Recorded cases, one in each row.")],
    *,
    output: Annotated[
        Path, flags.output("CSV", "Where to write each case's tests, spend and diagnosis.")
    ],
    keep: Annotated[
        flags.Texts,
        flags.option("COL", "A column to copy into the output, such as an ID. Repeatable."),
    ] = None,
    compute: flags.Jobs,
    reading: Annotated[TableOptions, FlagGroup(flags.table_options, "categorical")],
) -> None:
    """Run the policy on recorded cases, and write each one's tests and diagnosis."""
    with progress_bars():
        totals = workflows.replay_file(model_file, cases, reading, output, compute, keep or ())
    spend = money(totals.spend / totals.cases)
    with beside(output):
        print(f"Saved each case's tests and diagnosis to {output}")
        print(f"Cases: {totals.cases:,}. Mean spend: {spend}. Referred: {totals.referred:,}.")
