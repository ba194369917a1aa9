"""Ask about a column that the user did not name, if it would change the table of cases."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools
from workup.data.frames import CaseTable
from workup.data.reading import ColumnReading, distinct_units
from workup.data.values import fold, is_gap, joined
from workup.data.vocabulary import is_finding
from workup.errors import InputError, listed
from workup.tables.exports import terms
from workup.tables.exports.coded import Coded
from workup.tables.exports.results import STATUS, Results, column_of, comparable
from workup.tables.times import is_written_as_time

_TEXTS_JUDGED = 200  # a column is recognised by its first few different cells
_UNIT = re.compile(r"%|([a-zµμ]{1,6}|x?10[*^e]\d+)?/[a-zµμ]{1,3}|mm ?\[?hg\]?|fl|pg|sec")
_SPECIMEN = re.compile(r".*\b(blood|serum|plasma|urine|csf|stool|sputum|saliva|fluid)")
_BIRTH = re.compile(r"birth|born|\bdob\b", re.IGNORECASE)


class _Role(NamedTuple):
    """What a column may be. It is recognised by its name, or by its cells."""

    flag: str  # that names such a column. Once it is given, no other is looked for
    name: re.Pattern[str]
    has_cells: Callable[[list[str]], bool]
    # What would be wrong, and how to put it right. None if the column changes nothing.
    objection: Callable[[str, Coded, Results], str | None]


def ask_about_other_columns(results: Results, cases: CaseTable | None) -> None:
    options, questions = results.options, []
    used = {options.id, options.value, options.time, options.unit, options.comparator}
    for name in results.table.names:
        if name in (*used, *options.test, *options.ignore):
            continue
        cells = results.column(name)
        for role in _ROLES:
            is_settled = name in options.where if role.flag == "where" else vars(options)[role.flag]
            if not is_settled and _is_plainly(role, name, cells):
                questions.append((name, role.objection(name, cells, results)))
    if cases is not None and options.before is None:
        questions += _times_of_cases(cases, results)
    asked = [
        f"Column {name!r} {objection} If the column makes no difference, pass --ignore {name!r}."
        for name, objection in questions
        if objection
    ]
    if asked:
        raise InputError("\n".join(asked))


def _is_plainly(role: _Role, name: str, cells: Coded) -> bool:
    texts = [fold(text) for text in cells.texts[:_TEXTS_JUDGED] if not is_gap(text)]
    return bool(texts and (role.name.fullmatch(name) or role.has_cells(texts)))


def _mostly(holds: Callable[[str], object]) -> Callable[[list[str]], bool]:
    return lambda texts: 2 * sum(bool(holds(text)) for text in texts) > len(texts)


def _first_kept(results: Results, found: Bools) -> int | None:
    rows = results.choice.rows
    return int(rows[found[rows]].min()) if found[rows].any() else None


def _not_final(name: str, cells: Coded, results: Results) -> str | None:
    row = _first_kept(results, cells.where(lambda text: not terms.is_final(text)))
    is_known = any(t and (terms.is_final(t) or terms.is_plainly_not_final(t)) for t in cells.texts)
    # In words that we do not know, it may be the patient's status, if all their rows share it.
    varies = pd.Series(cells.codes).groupby(results.case).nunique().max() > 1
    if row is None or not (is_known or varies):
        return None
    final = joined(text for text in cells.texts if text and terms.is_final(text)) or "A|B"
    return (
        f"looks like a status, and {results.describe(row)} is {cells.at(row)!r}. Say which rows "
        f"count, as in --where {f'{name}={final}'!r}."
    )


def _signed(name: str, cells: Coded, results: Results) -> str | None:
    has_sign = cells.where(lambda text: terms.SIGN_OF.get(fold(text)))
    row = _first_kept(results, has_sign & ~results.values.where(lambda text: text[0] in "<>≤≥"))
    if row is None:
        return None
    return (
        f"looks like a comparator, and has {cells.at(row)!r} for {results.describe(row)}. "
        f"To keep the signs, pass --comparator {name!r}."
    )


def _mixed(
    what: str, distinct: Callable[[list[str]], list[str]], remedy: str
) -> Callable[[str, Coded, Results], str | None]:
    def objection(name: str, cells: Coded, results: Results) -> str | None:
        for test, texts in cells.by(results.tests).items():
            if len(found := distinct([text for text in texts if not is_gap(text)])) > 1:
                how = remedy.format(name=repr(name), one=repr(f"{name}={found[0]}"))
                return f"looks like {what}, and the test {test!r} has {listed(found)} in it. {how}"
        return None

    return objection


def _out_of_order(name: str, cells: Coded, results: Results) -> str | None:
    changed = pd.Index(results.cell).duplicated()  # if we cannot read the times, any repeat
    with suppress(InputError):
        ours, theirs = results.choice, replace(results, times=cells.times(name)).choice
        if len(ours.rows) == len(theirs.rows):
            changed[:] = False
            changed[theirs.rows] = (
                results.values.codes[ours.rows] != results.values.codes[theirs.rows]
            )
    if not changed.any():
        return None
    return (
        f"looks like a time, and it decides whether {results.describe(int(changed.argmax()))} "
        f"is kept. To order the results by it, pass --time {name!r}."
    )


def _times_of_cases(cases: CaseTable, results: Results) -> Iterator[tuple[str, str]]:
    """The joined table's times, of which one may be that of the diagnosis."""
    options, times = results.options, results.times
    for name in cases.names:
        if fold(name) == fold(options.id or "") or name in options.ignore or _BIRTH.search(name):
            continue
        if not _is_plainly(_TIME, name, cells := column_of(cases, name)):
            continue
        late, is_plain = None, _TIME.has_cells([t for t in cells.texts[:_TEXTS_JUDGED] if t])
        with suppress(InputError):
            limits = cells.times(name)
            if times is not None and (latest := comparable(times, limits)) is not None:
                late = latest >= limits.values[results.case]
        if late is None and is_plain:
            fault = "some results may come after it"
        elif late is not None and (row := _first_kept(results, late)) is not None:
            fault = f"{results.describe(row)} does not come before it"
        else:
            continue
        yield (
            name,
            f"of the joined table looks like a time, and {fault}. A policy must not learn from "
            f"results that came after the diagnosis. To leave those out, pass --before {name!r}"
            f"{' with --time' * (times is None)}.",
        )


def ask_about_words(results: Results, readings: dict[str, ColumnReading]) -> None:
    """A word among a test's numbers may be no result, and must then not displace one."""
    values, tests, plain = results.values, results.tests, ColumnReading()
    is_number = values.where(lambda text: text[0].isdigit() or plain.amount(text))
    if is_number.all():
        return
    numeric = 2 * np.bincount(tests.codes, is_number) >= np.bincount(tests.codes)
    unsettled = np.array([not readings[test].holds_words for test in tests.texts])
    doubted = ~is_number & (numeric & unsettled)[tests.codes] & ~values.where(is_finding)
    doubted &= np.isin(results.cell, results.cell[is_number])
    if (row := _first_kept(results, doubted)) is not None:
        words = values.take(results.choice.rows[doubted[results.choice.rows]]).texts
        raise InputError(
            f"Words would be kept in place of numbers: {listed(words)}, first in "
            f"{results.describe(row)}. For a word that means no result, pass --missing "
            f"{values.at(row)!r}. Or give the test a kind in a --dictionary: 'number' passes over "
            "all its words, and 'category' keeps them."
        )


def _named(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"[\W_]*"), re.IGNORECASE)


_TIME = _Role(
    "time",
    _named(r".*(time|timestamp|date|offset|[\W_](at|dt|tm|dttm))|hours?|minutes?|days?|when"),
    _mostly(is_written_as_time),
    _out_of_order,
)
_ROLES = (
    _Role(
        "where",
        STATUS,
        lambda texts: "final" in texts or _mostly(terms.is_plainly_not_final)(texts),
        _not_final,
    ),
    _Role(
        "comparator",
        _named(r".*(comparator|operator|modifier|qualifier|prefix).*"),
        lambda texts: any(terms.SIGN_OF.get(text) and not text.isalpha() for text in texts),
        _signed,
    ),
    _Role(
        "unit",
        _named(
            r"((result|value|test|lab|obs) )?(units?|uom)( (source value|concept id|of measure))?"
        ),
        _mostly(_UNIT.fullmatch),
        _mixed("a unit", distinct_units, "Pass --unit {name} to check every test's units."),
    ),
    _Role(
        "where",
        _named(r"(specimen|spec|fluid|material|matrix)( (type|source|desc)\w*)?|sample type"),
        _mostly(_SPECIMEN.fullmatch),
        _mixed(
            "a specimen",
            lambda texts: list({fold(text): text for text in texts}.values()),
            "Add --test {name} for a column for each, or keep one, as in --where {one}.",
        ),
    ),
    _TIME,
)
