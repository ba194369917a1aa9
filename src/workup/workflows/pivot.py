"""Turn an export with a row per result into a file with a row per case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from workup.data.dictionary import written
from workup.data.values import joined
from workup.tables.exports.panels import panels
from workup.tables.exports.pivoting import Pivoted, pivoted
from workup.tables.options import PivotOptions, TableOptions
from workup.tables.prices import price_template
from workup.tables.writing import write_csv
from workup.workflows.outputs import check_outputs, check_templates, require_csv


def pivot_file(
    results: Sequence[Path],
    options: PivotOptions,
    reading: TableOptions,
    output: Path,
    join: Path | None = None,
    menu_template: Path | None = None,
    dictionary_template: Path | None = None,
) -> Pivoted:
    """Write the cases, and any templates to fill in. The sheet in `reading` is the results'."""
    require_csv(output, "table of cases")
    inputs = [*results, join, *reading.paths]
    check_templates([menu_template, dictionary_template], inputs)
    check_outputs([output, menu_template, dictionary_template], inputs)
    done = pivoted(results, join, options, reading)
    write_csv([done.cases], output)
    if menu_template is not None:
        write_csv([price_template(_tests(done))], menu_template)
    if dictionary_template is not None:
        ignored = {name: replace(done.readings[name], kind="ignore") for name in done.keys[1:]}
        write_csv([written(done.readings | ignored)], dictionary_template)
    return done


def _tests(done: Pivoted) -> Iterator[dict[str, str | None]]:
    """A row of the price list for each joined column, each panel, and each panel's repeats."""
    for name in done.results.cases.columns:
        if name not in done.keys and done.readings[name].kind != "ignore":
            yield {"test": name}
    for tests in panels(done.results):
        name, last = tests[0] if len(tests) == 1 else f"{tests[0]} panel", list[str]()
        code = done.readings[tests[0]].code if len(tests) == 1 else None
        for repeat in range(max(len(done.columns[test]) for test in tests)):
            columns = [c for test in tests for c in done.columns[test][repeat : repeat + 1]]
            title = f"{name} #{repeat + 1}" if repeat else name
            reveals = "" if columns == [title] else joined(columns)
            yield {"test": title, "reveals": reveals, "after": joined(last), "code": code}
            last = [title]
