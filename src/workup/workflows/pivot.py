"""Turn a file with a row per result into one with a row per case."""

from dataclasses import replace
from pathlib import Path

from workup.data.names import Names
from workup.tables.cases import read_as_written
from workup.tables.options import TableOptions
from workup.tables.pivoting import Pivoted, pivoted
from workup.tables.prices import price_template
from workup.tables.writing import write_csv
from workup.workflows.options import PivotOptions
from workup.workflows.outputs import check_outputs, check_templates, require_csv


def pivot_file(
    results: Path,
    options: PivotOptions,
    reading: TableOptions,
    output: Path,
    join: Path | None = None,
    menu_template: Path | None = None,
) -> Pivoted:
    """Write the cases, and any price list to fill in. The sheet in `reading` is the results'."""
    require_csv(output, "table of cases")
    check_templates([menu_template], [results, join])
    check_outputs([output, menu_template], [results, join])
    joined = join and read_as_written(join, [options.id], replace(reading, sheet=None))
    long = read_as_written(results, [options.id, options.test, options.value], reading)
    done = pivoted(long, **vars(options), join=joined)
    write_csv([done.cases], output)
    if menu_template is not None:
        keys = Names([options.id, options.before or ""])
        own = [name for name in done.cases.columns[: -len(done.tests)] if keys.find(name) is None]
        write_csv([price_template([*([name] for name in own), *done.panels()])], menu_template)
    return done
