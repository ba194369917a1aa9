"""`workup pivot`: from a row per result to a row per case."""

from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags
from workup.cli.console import beside
from workup.cli.flags import Texts, option
from workup.errors import counted
from workup.tables.options import PivotOptions, TableOptions, pairs_of_units, rows_wanted


def pivot(
    results: Annotated[
        list[Path],
        flags.argument("RESULTS", "A table with a row per result, or FHIR files or their folder."),
    ],
    *,
    output: Annotated[Path, flags.output("CSV", "Where to write the cases.")],
    id: Annotated[str | None, option("COL", "The column that names the case.")] = None,
    test: Annotated[
        Texts,
        option(
            "COL",
            "The column that names the test. Repeat the flag to add another, such as the specimen.",
        ),
    ] = None,
    value: Annotated[str | None, option("COL", "The column with the result.")] = None,
    time: Annotated[
        Texts,
        option(
            "COL",
            "The column of times. Repeat the flag if the date and the time of day are in two "
            "columns.",
        ),
    ] = None,
    before: Annotated[
        Texts,
        option(
            "WHEN",
            "Keep only the results from before this time. Give a time, or a column of the --join "
            "table, such as the time of diagnosis.",
        ),
    ] = None,
    where: Annotated[
        Texts, option("COL=A|B", "Keep only the rows with A or B in that column. Repeatable.")
    ] = None,
    comparator: Annotated[str | None, option("COL", "The column with signs such as <.")] = None,
    unit: Annotated[
        str | None,
        option("COL", "The column of units. Each test is then checked to have only one."),
    ] = None,
    same_unit: Annotated[
        Texts, option("A=B", "Two spellings of one unit, such as ng/mL=ug/L. Repeatable.")
    ] = None,
    take: Annotated[
        str, option("WHICH", "Which result to keep if a test was repeated: first or last.")
    ] = "first",
    repeats: Annotated[
        int, option("N", "Keep each test's first N results, each in its own column.", min=1)
    ] = 1,
    ignore: Annotated[
        Texts,
        option("COL", "Do not ask about this column, because it makes no difference. Repeatable."),
    ] = None,
    join: Annotated[
        Path | None, option("FILE", "A table with a row per case, such as their diagnoses.")
    ] = None,
    menu_template: Annotated[
        Path | None, option("FILE", "Write a CSV price list to fill in, with the likely panels.")
    ] = None,
    dictionary_template: Annotated[
        Path | None, option("FILE", "Write a dictionary for `fit`, with units, labels and codes.")
    ] = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    missing: flags.Missing = None,
    dictionary: flags.Dictionary = None,
) -> None:
    """Turn an export with a row per result into a table with a row per case.

    For a table, name its columns with --id, --test and --value. FHIR R4 Observations need none
    of these flags.
    """
    options = PivotOptions(
        *(id, test or (), value, time or (), before or (), take, unit, comparator),
        *(rows_wanted(where or ()), repeats, ignore or (), pairs_of_units(same_unit or ())),
    )
    reading = TableOptions(sheet, encoding, missing=missing or (), dictionary=dictionary)
    templates = menu_template, dictionary_template
    done = workflows.pivot_file(results, options, reading, output, join, *templates)
    known = done.cases[done.tests].notna()
    with beside(output, *templates):
        print(
            f"Saved {counted(len(known), 'case')} to {output}: "
            f"{counted(known.sum().sum(), 'result')} of {counted(len(done.columns), 'test')}. "
            f"Cases with no result: {(~known.any(axis=1)).sum():,}."
        )
        if menu_template is not None:
            print(
                f"Wrote {menu_template}. Fill in each cost (0 for what is known at intake), and "
                "delete the rows of the diagnosis and of other columns that are not tests."
            )
        if dictionary_template is not None:
            print(f"Wrote {dictionary_template}. Check it, and give it to `fit` as --dictionary.")
