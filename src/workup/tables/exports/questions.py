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
from workup.data.reading import UNKNOWN, ColumnReading, distinct_units
from workup.data.values import PLAIN_NUMBER, fold, is_missing, joined
from workup.data.vocabulary import is_finding, is_placeholder
from workup.errors import InputError, listed
from workup.tables.exports import terms
from workup.tables.exports.coded import Coded
from workup.tables.exports.results import Results, column_of, comparable, sample_of
from workup.tables.times import ELAPSED, is_written_as_date, is_written_as_time

_UNIT = re.compile(r"%|([a-zµμ]{1,6}|x?10[*^e]\d+)?/[a-zµμ]{1,3}|mm ?\[?hg\]?|fl|pg|sec")
_SPECIMEN = re.compile(r".*\b(blood|serum|plasma|urine|csf|stool|sputum|saliva|fluid)")
_NO_EVENT = re.compile(r"birth|born|\bdob\b|thromb|bleeding|clotting|refill", re.IGNORECASE)
_TITRE = re.compile(r"[<>]?1:\d+")
_DAY_MINUTES = 1440


class _Role(NamedTuple):
    """What a column may be. It is recognised by its name, or by its cells."""

    flag: str  # that names such a column. Once it is given, no other is looked for
    name: re.Pattern[str]
    has_cells: Callable[[list[str]], bool]
    # What would be wrong, and how to put it right. None if the column changes nothing.
    objection: Callable[[str, Coded, Results], str | None]


def ask_about_other_columns(results: Results, cases: CaseTable | None) -> None:
    options, questions = results.options, []
    named = {options.id, options.unit, options.comparator, *options.test, *options.time}
    for name, texts in results.samples.items():
        if name in named:
            continue
        for role in _ROLES:
            is_settled = (
                name in options.where if role.flag == "where" else vars(options).get(role.flag)
            )
            if not is_settled and _is_plainly(role, name, texts):
                questions.append((name, role.objection(name, results.column(name), results)))
    if cases is not None and not options.before:
        questions += _times_of_cases(cases, results)
    asked = [
        f"Column {name!r} {objection} If the column makes no difference, pass --ignore {name!r}."
        for name, objection in questions
        if objection
    ]
    if asked:
        raise InputError("\n".join(asked))


def _is_plainly(role: _Role, name: str, texts: list[str]) -> bool:
    if not texts or (role is _TIME and _NO_EVENT.search(name)):
        return False
    return bool(role.name.fullmatch(name) or role.has_cells([fold(text) for text in texts]))


def _mostly(holds: Callable[[str], object]) -> Callable[[list[str]], bool]:
    return lambda texts: 2 * sum(bool(holds(text)) for text in texts) > len(texts)


def _first_kept(results: Results, found: Bools) -> int | None:
    rows = results.choice.rows
    return int(rows[found[rows]].min()) if found[rows].any() else None


def _not_final(name: str, cells: Coded, results: Results) -> str | None:
    if (row := _first_kept(results, cells.where(lambda text: not terms.is_final(text)))) is None:
        return None
    is_known = terms.are_statuses(cells.texts) or any(t and terms.is_final(t) for t in cells.texts)
    # In words that we do not know, it may be the patient's status, if all their rows share it.
    if not is_known and pd.Series(cells.codes).groupby(results.case).nunique().max() == 1:
        return None
    final = joined(text for text in cells.texts if text and terms.is_final(text)) or "A|B"
    return (
        f"seems to say whether a result is final, and {results.describe(row)} is "
        f"{cells.at(row)!r}. Say which rows to keep, as in --where {f'{name}={final}'!r}."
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
    what: str, distinct: Callable[[list[str], ColumnReading], list[str]], remedy: str
) -> Callable[[str, Coded, Results], str | None]:
    def objection(name: str, cells: Coded, results: Results) -> str | None:
        for test, texts in cells.by(results.tests).items():
            found = distinct([t for t in texts if not is_missing(t)], results.readings[test])
            if len(found) > 1:
                how = remedy.format(name=repr(name), one=repr(f"{name}={found[0]}"))
                return f"looks like {what}, and the test {test!r} has {listed(found)}. {how}"
        return None

    return objection


def _out_of_order(name: str, cells: Coded, results: Results) -> str | None:
    if results.times is not None:
        return _date_left_out(name, cells, results)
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


def _date_left_out(name: str, cells: Coded, results: Results) -> str | None:
    """Times of day look like elapsed times, and would be compared across different days."""
    times, clock = results.times, results.options.time[0]
    if times is None or times.kind != ELAPSED or not (times.values >= 0).all():
        return None
    if times.values.max() >= _DAY_MINUTES or not any(map(is_written_as_date, cells.texts)):
        return None
    return (
        f"looks like a date, and {clock!r} may be the time of day on it. If so, pass --time "
        f"{name!r} --time {clock!r}, and repeat --before in the same way."
    )


def _times_of_cases(cases: CaseTable, results: Results) -> Iterator[tuple[str, str]]:
    """The joined table's times, of which one may be that of the diagnosis."""
    options, times = results.options, results.times
    for name in cases.names:
        if fold(name) == fold(options.id or "") or name in options.ignore:
            continue
        if not _is_plainly(_TIME, name, sample_of(cases, name)):
            continue
        late, fault = None, "some results may come after it"
        with suppress(InputError):
            limits = column_of(cases, name).times(name)
            if times is not None and (latest := comparable(times, limits)) is not None:
                late = latest >= limits.values[results.case]
        if late is not None:
            if (row := _first_kept(results, late)) is None:
                continue
            fault = f"{results.describe(row)} does not come before it"
        yield (
            name,
            f"of the joined table looks like a time, and {fault}. A policy must not learn from "
            f"results that came after the diagnosis. To leave those out, pass --before {name!r}"
            f"{' with --time' * (times is None)}.",
        )


def ask_about_words(results: Results) -> None:
    """A word that may be no result must not displace one."""
    values, tests, plain = results.values, results.tests, ColumnReading()
    is_number = values.where(lambda text: PLAIN_NUMBER.fullmatch(text) or plain.amount(text))
    if is_number.all():
        return
    numeric = 2 * np.bincount(tests.codes, is_number) >= np.bincount(tests.codes)
    words = values.take(~is_number)
    doubted = np.zeros(len(is_number), bool)
    doubted[~is_number] = words.where(is_placeholder) | (
        numeric[tests.codes[~is_number]] & ~words.where(lambda t: is_finding(t) or t == UNKNOWN)
    )
    doubted &= tests.where(lambda test: not results.readings[test].holds_words)
    doubted &= np.isin(results.cell, results.cell[~doubted])
    if (row := _first_kept(results, doubted)) is not None:
        kept = values.take(results.choice.rows[doubted[results.choice.rows]]).texts
        raise InputError(
            "Some words may mean that there is no result, but they would be kept in place of "
            f"other results: {listed(kept)}, first in {results.describe(row)}. For a word that "
            f"means no result, pass --missing {values.at(row)!r}. Or give the test a kind in a "
            "--dictionary: 'number' skips all its words, and 'category' keeps them."
        )


def _named(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"[\W_]*"), re.IGNORECASE)


_TIME = _Role(
    "",  # even beside --time, another column may hold the date
    _named(
        r".*(time|timestamp|date|offset|[\W_](at|dt|tm|dttm))|hours?|minutes?|days?|when"
        r"|(?=.*(diagnos|dx))(?=.*(hour|minute|day|time)).*"
    ),
    lambda texts: _mostly(is_written_as_time)(texts) and not all(map(_TITRE.fullmatch, texts)),
    _out_of_order,
)
_ROLES = (
    _Role(
        "where",
        terms.STATUS,
        terms.are_statuses,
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
            r"((result|value|test|lab|obs) )?(units?|uom)"
            r"( (source value|concept id|of measure|name))?|lb..resu"
        ),
        _mostly(_UNIT.fullmatch),
        _mixed(
            "a unit",
            lambda texts, stated: distinct_units([*texts, stated.unit or ""]),
            "Pass --unit {name} to check every test's units.",
        ),
    ),
    _Role(
        "where",
        _named(
            r"(specimen|spec|fluid|material|matrix)( (type|source|desc|name)\w*)?"
            r"|sample type|lbspec"
        ),
        _mostly(_SPECIMEN.fullmatch),
        _mixed(
            "a specimen",
            lambda texts, _: list({fold(text): text for text in texts}.values()),
            "Add --test {name} for a column for each, or keep one, as in --where {one}.",
        ),
    ),
    _TIME,
)
