"""An export and its table of cases, from files or frames, with what the user says of them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from workup.data.dictionary import readings_of
from workup.data.frames import CaseTable, as_table, is_frame
from workup.data.names import Names
from workup.data.reading import ColumnReading
from workup.errors import InputError, listed, without_notices
from workup.tables.as_written import read_as_written
from workup.tables.dictionaries import dictionary_entries
from workup.tables.exports.coded import Coded
from workup.tables.exports.fhir import is_fhir, read_fhir
from workup.tables.exports.results import tests_in
from workup.tables.options import PivotOptions, TableOptions, several
from workup.tables.stated import with_users_word

_ROLES = ("id", "value", "unit", "comparator")


class OpenExport(NamedTuple):
    table: CaseTable
    joined: CaseTable | None
    tests: Coded
    readings: dict[str, ColumnReading]  # of each test
    options: PivotOptions  # with the columns spelled as the tables spell them


def open_export(
    results: Any, join: Any, options: PivotOptions, reading: TableOptions
) -> OpenExport:
    """A dictionary or a code for missing may be about a column of either table, or about a test."""
    entries = [] if reading.dictionary is None else dictionary_entries(reading.dictionary)
    reading, of_tests = replace(reading, dictionary=entries), dict[str, ColumnReading]()
    if is_frame(results):
        table = as_table(results)
    elif all(map(is_fhir, paths := _paths(results))):
        frame, of_tests = read_fhir(paths, readings_of(entries))
        table, options = as_table(frame), _for_fhir(options, bool(frame["time"].any()))
    elif len(paths) > 1:
        raise InputError(f"{listed(paths)}: only FHIR files can be read together. Name one table.")
    else:
        _require_columns(options)
        named = [str(options.id), *options.test, str(options.value)]
        table = read_as_written(
            paths[0], named, reading, [*options.test, *options.where], named[-1:]
        )
    _require_columns(options)
    if join is None or is_frame(join):
        joined = None if join is None else as_table(join)
    else:
        joined = read_as_written(_paths(join)[0], [str(options.id)], replace(reading, sheet=None))
    options = _spelled(options, table, joined)
    with without_notices():
        table = _described(table, options, reading)
        joined = None if joined is None else _described(joined, options, reading)
    tests = tests_in(table, options.test)
    value = table.reading(str(options.value))
    known = dict.fromkeys([*table.names, *(joined.names if joined else ())], ColumnReading())
    known |= {test: of_tests.get(test, ColumnReading()) for test in tests.texts if test}
    stated, _ = with_users_word(known, reading)
    kind = ColumnReading("number" if value.kind == "number" else None)
    readings = {test: kind.updated(stated[test]) for test in tests.texts if test}
    return OpenExport(table, joined, tests, readings, options)


def _paths(given: Any) -> list[Path]:
    paths = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(f"pivot takes a frame or a file, not {type(given).__name__}.")
    return list(map(Path, paths))


def _for_fhir(options: PivotOptions, has_times: bool) -> PivotOptions:
    usual = {"id": "patient", "test": ["test"], "value": "value", "unit": "unit"}
    usual |= {"time": ["time"]} if has_times else {}
    absent: dict[str, Any] = {name: usual[name] for name in usual if not vars(options)[name]}
    return replace(options, **absent)


def _require_columns(options: PivotOptions) -> None:
    if absent := [
        name for name in ("id", "test", "value") if vars(options)[name] in (None, (), [])
    ]:
        flags = ", ".join(f"{name} (--{name})" for name in absent)
        raise InputError(f"The export is not FHIR, so name its columns. Give {flags}.")


def _spelled(options: PivotOptions, table: CaseTable, joined: CaseTable | None) -> PivotOptions:
    def spelled(name: object, flag: str, names: Sequence[str] = table.names) -> str:
        return names[Names(names).require(name, f"column for {flag} (--{flag}):")]

    if options.before and not options.time:
        raise InputError("before (--before) needs the column of times (--time).")
    everywhere = list(dict.fromkeys(table.names + (joined.names if joined else ())))
    roles: dict[str, Any] = {
        role: spelled(name, role) for role in _ROLES if (name := vars(options)[role]) is not None
    }
    return replace(
        options,
        test=[spelled(name, "test") for name in options.test],
        time=[spelled(name, "time") for name in options.time],
        where={spelled(name, "where"): wanted for name, wanted in options.where.items()},
        ignore=[spelled(name, "ignore", everywhere) for name in options.ignore],
        **roles,
    )


def _described(table: CaseTable, options: PivotOptions, reading: TableOptions) -> CaseTable:
    """A code for missing in every column does not apply to those that name a case or a test."""
    readings, _ = with_users_word({name: table.reading(name) for name in table.names}, reading)
    for position in Names(table.names).match([str(options.id), *options.test]).values():
        key = readings[name := table.names[position]]
        own = tuple(code for code in key.missing if code not in several(reading.missing))
        readings[name] = replace(key, missing=own)
    return replace(table, readings=readings)
