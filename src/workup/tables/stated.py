"""All that is known of a file's columns before their cells are looked at."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from workup.data.dictionary import matched, readings_of
from workup.data.names import Names
from workup.data.reading import ColumnReading
from workup.errors import InputError, about, listed, notify, suggestion
from workup.tables.dictionaries import dictionary_entries
from workup.tables.files import OpenTable
from workup.tables.options import TableOptions, several


class Stated(NamedTuple):
    readings: dict[str, ColumnReading]
    spelled: dict[str, str]  # a model's spelling of the columns that it was trained on
    with_units: list[str]  # from the dictionary, and in that spelling


def stated_readings(
    table: OpenTable, options: TableOptions, trained: Mapping[str, ColumnReading]
) -> Stated:
    """The file's word gives way to the dictionary, that to the flags, and those to the model."""
    readings = dict.fromkeys(table.names, ColumnReading())
    readings |= {name: declared.reading for name, declared in table.declared.items()}
    readings, described = with_users_word(readings, options)
    for name in (column_named(table, name) for name in several(options.categorical)):
        if not readings[name].holds_words:
            readings[name] = replace(readings[name], kind="category")
    found = Names(table.names).match(trained)
    spelled = {table.names[position]: name for name, position in found.items()}
    for name, key in spelled.items():
        with about(table.source):
            trained[key].check_unit(readings[name].unit, f"Column {name!r}")
        added = ColumnReading(missing=readings[name].missing, recode=readings[name].recode)
        readings[name] = trained[key].updated(added)
    if overruled := [n for n in spelled if n in described and _differ(described[n], readings[n])]:
        notify(
            f"The model reads column {listed(overruled)} as it did in training, not as the "
            "dictionary's kind, levels or blank say. Fit again to change that."
        )
    with_units = [spelled.get(name, name) for name, reading in described.items() if reading.unit]
    return Stated(readings, spelled, with_units)


def with_users_word(
    readings: Mapping[str, ColumnReading], options: TableOptions
) -> tuple[dict[str, ColumnReading], dict[str, ColumnReading]]:
    """The readings with the dictionary and the codes for missing, and the dictionary's alone."""
    readings, names = dict(readings), list(readings)
    entries = [] if options.dictionary is None else dictionary_entries(options.dictionary)
    described = matched(readings_of(entries), names)
    for name, reading in described.items():
        readings[name] = readings[name].updated(reading)
    for code in several(options.missing):
        column, code = _split_code(code, names)
        for name in names if column is None else [column]:
            if column or code not in readings[name].levels:
                readings[name] = readings[name].updated(ColumnReading(missing=(code,)))
    return readings, described


def _differ(stated: ColumnReading, trained: ColumnReading) -> bool:
    reordered = stated.kind == "ordered" and not set(stated.levels) <= set(trained.levels)
    other_kind = stated.kind not in (None, trained.kind)
    return reordered or other_kind or stated.blank_is_result > trained.blank_is_result


def column_named(table: OpenTable, wanted: str) -> str:
    if (position := Names(table.names).find(wanted)) is not None:
        return table.names[position]
    header = f" in its header, row {table.form.header_row}" if table.form.header_row else ""
    raise InputError(
        f"{table.source} has no column {wanted!r}{header}. {suggestion(wanted, table.names)}"
    )


def _split_code(code: str, names: list[str]) -> tuple[str | None, str]:
    """`COL=VALUE` is split only after a real column's name, so `<=LOD` is a code for all."""
    known, signs = Names(names), [place for place, sign in enumerate(code) if sign == "="]
    for place in reversed(signs):
        if (position := known.find(code[:place])) is not None:
            return names[position], code[place + 1 :]
    if signs and (name := code[: signs[-1]])[-1:].isalnum():
        notify(
            f"There is no column {name!r}, so the whole text {code!r} counts as a code for a "
            f"missing result. {suggestion(name, names)}"
        )
    return None, code
