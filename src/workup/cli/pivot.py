"""`workup pivot`: from a row per result to a row per case."""

from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags
from workup.cli.console import beside
from workup.cli.flags import option
from workup.tables.options import TableOptions
from workup.workflows.options import PivotOptions


def pivot(
    results: Annotated[Path, flags.argument("RESULTS", "An export with a row per result.")],
    *,
    id: Annotated[str, option("COL", "The column that names the case.")],
    test: Annotated[str, option("COL", "The column that names the test.")],
    value: Annotated[str, option("COL", "The column with the result.")],
    output: Annotated[Path, flags.output("CSV", "Where to write the cases.")],
    time: Annotated[
        str | None, option("COL", "The column of times: dates, elapsed h:mm, or numbers.")
    ] = None,
    before: Annotated[
        str | None, option("WHEN", "Keep only earlier results: a time, or a column of --join.")
    ] = None,
    take: Annotated[str, option("WHICH", "Of a test's repeats, the first or the last.")] = "first",
    unit: Annotated[str | None, option("COL", "The column of units, to check.")] = None,
    join: Annotated[
        Path | None, option("FILE", "A table with a row per case, such as their diagnoses.")
    ] = None,
    menu_template: Annotated[
        Path | None, option("FILE", "Write a CSV price list to fill in, with the likely panels.")
    ] = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
) -> None:
    """Turn an export with a row per result into a table with a row per case."""
    options = PivotOptions(id, test, value, time, before, take, unit)
    reading = TableOptions(sheet, encoding)
    done = workflows.pivot_file(results, options, reading, output, join, menu_template)
    known = done.cases[done.tests].notna()
    with beside(output, menu_template):
        print(
            f"Saved {len(known):,} cases to {output}: {known.sum().sum():,} results of "
            f"{len(done.tests):,} tests. {(~known.any(axis=1)).sum():,} cases have none."
        )
        if menu_template is not None:
            print(
                f"Wrote {menu_template}. Fill in each cost (0 for what is known at intake), "
                "and delete the rows of the diagnosis and of other columns that are no tests."
            )
