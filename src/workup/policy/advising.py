"""Put one case's results before a policy, and say what it chooses."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup._utils.checks import Keyed
from workup.data.names import Names
from workup.data.ranges import outliers
from workup.errors import InputError, listed, notify
from workup.planners.ranking import STOP
from workup.policy.advice import Advice, Option
from workup.policy.course import Course
from workup.policy.decision import decide
from workup.policy.fitted import FittedPolicy
from workup.policy.outcomes import Outcome, outcomes_of_column
from workup.policy.reasons import Reasons, held_back
from workup.problem.cover import charge
from workup.problem.ordering import OrderingRules, Orders
from workup.problem.task import Task

MAX_COLUMNS_EXPLAINED = 32


def positions_of_tests(task: Task, tests: Any) -> list[int]:
    names = Names(test.name for test in task.menu.tests)
    return [names.require(name, "test") for name in (tests if _is_list(tests) else [tests])]


def _is_list(names: object) -> bool:
    return isinstance(names, Iterable) and not isinstance(names, str)


def _rounds_of(task: Task, ordered: Iterable[Any]) -> list[list[int]]:
    """A flat list of names is one round."""
    items = list(ordered) if _is_list(ordered) else [ordered]
    rounds = items if any(map(_is_list, items)) else [items]
    return [positions_of_tests(task, tests) for tests in rounds]


class Entry(NamedTuple):
    """One case's results."""

    as_read: Floats  # (columns,), as `Column.read` gives them
    entered: list[int]  # the columns that were given, in order
    notices: list[str]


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


class Consultation(NamedTuple):
    """The advice, and what a page shows beside it."""

    advice: Advice
    outcomes: list[Outcome]  # of the advised tests
    prices: dict[str, float]  # of each test that is yet to be ordered, within the limits or not
    barred: dict[str, str]  # those of them that a condition holds back, each with the reason


def advise(
    fitted: FittedPolicy,
    results: Any,
    ordered: Iterable[Any] | None = None,
    unavailable: Iterable[str] = (),
) -> Advice:
    """The arguments are those of `Cascade.advise`."""
    entry = read_results(fitted.goal.task, results)
    for notice in entry.notices:
        notify(notice)
    return consult(fitted, entry, ordered, unavailable).advice


def consult(
    fitted: FittedPolicy,
    entry: Entry,
    ordered: Iterable[Any] | None,
    unavailable: Iterable[str],
) -> Consultation:
    """The notices are in the advice alone: warnings belong to the process, not to one case."""
    task = fitted.goal.task
    (values,) = task.schema.placed(entry.as_read[None])
    rules = fitted.goal.rules.without(positions_of_tests(task, unavailable))
    course = Course(policy := fitted.policy(rules), values)
    bought = None if ordered is None else _rounds_of(task, ordered)
    orders, rounds, awaited = _follow(course, entry.entered, bought)
    best, referred = policy.losses.diagnose(course.probs)
    # A round that is not back has no results to judge yet.
    barred = held_back(task, rules, orders, values) if not awaited else {}
    waiting = Advice(
        "wait",
        None,
        task.labels.plain[best],
        dict(zip(task.labels.plain, course.probs.tolist(), strict=True)),
        float(orders.spent[0]),
        f"The round is not back yet: waiting for {', '.join(rules.names[t] for t in awaited)}.",
        (),
        evidence=course.evidence(task.labels.plain, int(best)),
        notices=(*entry.notices, *_about_intake(task, rules, values)),
    )
    offers = zip(rules.names, rules.prices(orders)[0].tolist(), orders.ordered[0], strict=True)
    prices = {name: price for name, price, done in offers if not done}
    if awaited:
        return Consultation(waiting, [], prices, barred)

    (padded,), _, ranking = decide(policy, course.state, orders, explained=True)
    assert ranking is not None
    tests = [test for test in padded.tolist() if test != STOP]
    new = np.flatnonzero(rules.reveals[tests].any(axis=0) & ~orders.tried[0])
    outcomes = [
        outcome
        for column in new[:MAX_COLUMNS_EXPLAINED].tolist()
        for outcome in outcomes_of_column(task, policy, course.state, course.probs, column)
    ]
    reasons = Reasons(fitted, course, orders, ranking)
    if tests:
        reason = reasons.for_order(tests, len(new), outcomes)
    else:
        best, referred = policy.losses.diagnose(course.probs, rules.needs(orders)[0])
        reason = reasons.for_stop(bool(referred))
    if ordered is None and orders.n_rounds[0] > 1 and rules.rounds is not None:
        assumed = "; ".join(" + ".join(rules.names[test] for test in each) for each in rounds)
        reason += f" The rounds were taken to be: {assumed}. If not, say what was ordered."
    ranked = sorted(
        np.flatnonzero(ranking.rate[0] > -np.inf),
        key=lambda t: (t not in tests, -ranking.merit[0, t]),
    )
    figures = np.stack([ranking.price[0], ranking.gain[0], ranking.rate[0]], axis=1).tolist()
    final = [why for test, why in barred.items() if orders.barred[0, rules.names.index(test)]]
    advice = replace(
        waiting,
        action="order" if tests else "refer" if referred else "diagnose",
        test=rules.names[tests[0]] if tests else None,
        tests=tuple(rules.names[test] for test in tests),
        diagnosis=task.labels.plain[best],
        evidence=course.evidence(task.labels.plain, int(best)),
        reason=reason,
        notices=(*waiting.notices, *final),
        options=tuple(Option(rules.names[t], *figures[t]) for t in ranked),
    )
    return Consultation(advice, outcomes, prices, barred)


def _about_intake(task: Task, rules: OrderingRules, values: Floats) -> list[str]:
    columns = (
        task.schema.columns[i] for i in np.flatnonzero(rules.start().tried[0] & np.isnan(values))
    )
    if absent := [column.name for column in columns if column.categories != ()]:
        return [
            f"There is no result for {listed(absent)}, which should be known at intake. "
            "The advice does without it."
        ]
    return []


def _follow(
    course: Course, entered: list[int], bought: list[list[int]] | None
) -> tuple[Orders, list[list[int]], list[int]]:
    """Take in the results that are back. Gives the orders, their rounds, and the awaited tests."""
    rules = course.policy.rules
    given = np.isin(np.arange(rules.reveals.shape[1]), entered)
    rounds, awaited = bought or [], list[int]()
    if rules.rounds is not None:
        rounds = _own_rounds(course, given) if bought is None else list(filter(None, bought))
        bought = [rules.tariff.cheapest_order(tests) for tests in rounds]
        known = rules.buy_rounds(rules.start(), bought[:-1]).tried[0]
        awaited = _not_back(rules, bought[-1] if bought else [], known, given)
    orders = charge(rules, given, bought)
    course.take_in(chain(*(rounds[:-1] if awaited else rounds)))
    if not awaited:  # then the tests that only the results point to, as those were entered
        rest = np.flatnonzero(orders.pending[0])
        first = np.pad(rules.reveals[rest][:, entered], ((0, 0), (0, 1)), constant_values=True)
        course.take_in(rest[first.argmax(axis=1).argsort(kind="stable")].tolist())
    return course.judged(rules.closed(orders)), rounds, awaited


def _own_rounds(course: Course, given: Bools) -> list[list[int]]:
    """The rounds that the policy would have ordered, as far as the results bear them out.

    Any other results count as one more round.
    """
    policy, rules, rounds = course.policy, course.policy.rules, list[list[int]]()
    while True:
        orders = course.judged(rules.closed(rules.buy_rounds(rules.start(), rounds)))
        tests = [t for t in decide(policy, course.state, orders).tests[0].tolist() if t != STOP]
        if not tests or _not_back(rules, tests, orders.tried[0], given):
            others = np.flatnonzero(charge(rules, given, [*rounds, []]).pending[0]).tolist()
            return [*rounds, others] if others else rounds
        rounds.append(tests)
        course.take_in(tests)


def _not_back(rules: OrderingRules, tests: list[int], known: Bools, given: Bools) -> list[int]:
    """Those tests for none of whose new columns there is an entry."""
    new = rules.reveals & ~known
    return [test for test in tests if new[test].any() and not given[new[test]].any()]
