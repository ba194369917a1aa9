"""One case's results as they were entered, and the test that each belongs to."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup._utils.checks import Keyed
from workup.data.names import Names
from workup.data.ranges import outliers
from workup.errors import InputError, listed
from workup.problem.ordering import OrderingRules
from workup.problem.task import Task

UNSTATED = -1  # the source of a result that was entered without its test


class Entry(NamedTuple):
    """The results of one case, or of one of its tests."""

    as_read: Floats  # (columns,), as `Column.read` gives them
    entered: list[int]  # the columns that were given, in order
    notices: list[str]


def positions_of_tests(task: Task, tests: Any) -> list[int]:
    names = Names(test.name for test in task.menu.tests)
    return [names.require(name, "test") for name in (tests if _is_list(tests) else [tests])]


def _is_list(names: object) -> bool:
    return isinstance(names, Iterable) and not isinstance(names, str)


def read_rounds(task: Task, ordered: Iterable[Any]) -> list[list[int]]:
    """A flat list of names is one round."""
    items = list(ordered) if _is_list(ordered) else [ordered]
    rounds = items if any(map(_is_list, items)) else [items]
    return list(filter(None, (positions_of_tests(task, tests) for tests in rounds)))


def read_results(task: Task, results: Any) -> Entry:
    if not isinstance(results, Keyed):
        raise InputError(f"results must be {{column: value}}, not {type(results).__name__}.")
    schema = task.schema
    values, entered = np.full(len(schema.names), np.nan), list[int]()
    inputs = Names(schema.inputs)
    unused, notices = [], []
    for key, cell in results.items():
        name = schema.inputs[inputs.require(key, "column")]
        if name not in task.priced:
            unused.append(name)
            continue
        index = schema.names.index(name)
        if index in entered:
            raise InputError(f"Column {name!r} is given twice; keep one result.")
        column = schema.columns[index]
        entered.append(index)
        if (value := column.read(cell)) is not None:
            values[index] = value
        elif column.categories is None:
            raise column.refusal(cell)
        else:
            notices.append(column.unreadable([str(cell)]))
    if unused:
        notices.append(f"Column {listed(unused)} has no price in this model, so it is not used.")
    notices += [outlier.message for outlier in outliers(schema.columns, values[None])]
    return Entry(values, entered, notices)


def read_by_test(task: Task, rules: OrderingRules, by_test: Any) -> dict[int, Entry]:
    """From {test: {column: value}}."""
    if not (isinstance(by_test, Keyed) and all(isinstance(r, Keyed) for _, r in by_test.items())):
        raise InputError("by_test must be {test: {column: value}}, with {} for a test that failed.")
    entries = {}
    for name, results in by_test.items():
        (test,) = positions_of_tests(task, [name])
        if test in entries:
            raise InputError(f"Test {name!r} is given twice; keep one set of results.")
        entries[test] = read_results(task, results)
        if foreign := [c for c in entries[test].entered if not rules.reveals[test, c]]:
            raise InputError(
                f"Test {name!r} does not measure {listed(task.schema.names[c] for c in foreign)}. "
                "Put each result under the test that gave it."
            )
    return entries


def combined(
    entry: Entry, by_test: Mapping[int, Entry], rounds: list[list[int]]
) -> tuple[Floats, Ints]:
    """(columns,) each: the results after these rounds, and their tests. The latest one counts."""
    values, sources = entry.as_read.copy(), np.full(len(entry.as_read), UNSTATED)
    for test in (test for tests in rounds for test in tests if test in by_test):
        has_result = ~np.isnan(own := by_test[test].as_read)
        values[has_result], sources[has_result] = own[has_result], test
    return values, sources
