"""Put one case's results before a policy, and say what it chooses."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, takewhile
from typing import Any, NamedTuple

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.errors import InputError, listed, notify
from workup.planners.ranking import STOP
from workup.policy.advice import Advice, Option, Round
from workup.policy.course import Course
from workup.policy.decision import decide
from workup.policy.entry import (
    UNSTATED,
    Entry,
    combined,
    positions_of_tests,
    read_by_test,
    read_results,
    read_rounds,
)
from workup.policy.fitted import FittedPolicy
from workup.policy.outcomes import Outcome, outcomes_of_column
from workup.policy.reasons import Reasons, assumed_rounds, for_wait, held_back
from workup.problem.cover import charge
from workup.problem.ordering import OrderingRules, Orders
from workup.problem.pricing import MONEY_DECIMALS
from workup.problem.task import Task

MAX_COLUMNS_EXPLAINED = 32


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
    by_test: Any = None,
) -> Advice:
    """The arguments are those of `Cascade.advise`."""
    task, rules = fitted.goal.task, fitted.goal.rules
    entry = read_results(task, results)
    entries = None if by_test is None else read_by_test(task, rules, by_test)
    for notice in _notices(entry, entries):
        notify(notice)
    return consult(fitted, entry, ordered, unavailable, entries).advice


def consult(
    fitted: FittedPolicy,
    entry: Entry,
    ordered: Iterable[Any] | None,
    unavailable: Iterable[str],
    by_test: Mapping[int, Entry] | None = None,
) -> Consultation:
    """The notices are in the advice alone: warnings belong to the process, not to one case."""
    task, stated = fitted.goal.task, by_test or {}
    rules = fitted.goal.rules.without(positions_of_tests(task, unavailable))
    rounds = [] if ordered is None else read_rounds(task, ordered)
    _check_sources(task, rules, entry, stated, rounds)
    given = np.isin(np.arange(rules.reveals.shape[1]), entry.entered)
    awaited = _awaited(rules, rounds, given, by_test)
    # A round's results are used once all of them are back.
    complete = list(takewhile(set(awaited).isdisjoint, rounds))
    used, sources = combined(entry, stated, complete)
    values, latest = task.schema.placed(np.array([used, combined(entry, stated, rounds)[0]]))
    course = Course(policy := fitted.policy(rules), values, _gives(rules, stated, sources))
    if ordered is None and rules.rounds is not None:
        rounds = complete = _own_rounds(course, given)
    is_told = ordered is not None or rules.rounds is not None
    orders = charge(rules, given, _as_billed(rules, rounds) if is_told else None)
    history = _itemised(rules, rounds, orders)
    course.take_in(chain(*complete))
    if not awaited:
        course.take_in(_implied(rules, orders, entry.entered))
    orders = course.judged(rules.closed(orders))
    best, referred = policy.losses.diagnose(course.probs)
    barred = held_back(task, rules, orders, latest)
    so_far = Advice(
        "wait",
        None,
        task.labels.plain[best],
        dict(zip(task.labels.plain, course.probs.tolist(), strict=True)),
        float(orders.spent[0]),
        "",
        (),
        evidence=course.evidence(task.labels.plain, int(best)),
        notices=(*_notices(entry, by_test), *_about_intake(task, rules, latest)),
        rounds=history,
        awaited=tuple(rules.names[test] for test in awaited),
    )
    offers = zip(rules.names, rules.prices(orders)[0].tolist(), orders.ordered[0], strict=True)
    prices = {name: price for name, price, done in offers if not done}
    if awaited:
        reason = for_wait(fitted.goal, history, so_far.awaited)
        return Consultation(replace(so_far, reason=reason), [], prices, barred)

    (padded,), _, ranking = decide(policy, course.state, orders, explained=True)
    assert ranking is not None
    tests = [test for test in padded.tolist() if test != STOP]
    new = np.flatnonzero(rules.reveals[tests].any(axis=0) & ~orders.tried[0])
    outcomes = [
        outcome
        for column in new[:MAX_COLUMNS_EXPLAINED].tolist()
        for outcome in outcomes_of_column(task, policy, course.state, course.probs, column)
    ]
    reasons = Reasons(fitted, course, orders, ranking, history)
    billed = rules.tariff.cheapest_order(tests)
    price = round(float(rules.buy_all(orders, billed).spent[0]) - so_far.spent, MONEY_DECIMALS)
    if tests:
        reason = reasons.for_order(tests, price, len(new), outcomes)
    else:
        best, referred = policy.losses.diagnose(course.probs, rules.needs(orders)[0])
        reason = reasons.for_stop(bool(referred))
    if ordered is None and len(history) > 1:
        reason += f" {assumed_rounds(task, history)}"
    ranked = sorted(
        np.flatnonzero(ranking.rate[0] > -np.inf),
        key=lambda t: (t not in tests, -ranking.merit[0, t]),
    )
    figures = np.stack([ranking.price[0], ranking.gain[0], ranking.rate[0]], axis=1).tolist()
    final = [why for test, why in barred.items() if orders.barred[0, rules.names.index(test)]]
    advice = replace(
        so_far,
        action="order" if tests else "refer" if referred else "diagnose",
        test=rules.names[tests[0]] if tests else None,
        tests=tuple(rules.names[test] for test in tests),
        diagnosis=task.labels.plain[best],
        evidence=course.evidence(task.labels.plain, int(best)),
        reason=reason,
        price=price,
        notices=(*so_far.notices, *final),
        options=tuple(Option(rules.names[t], *figures[t]) for t in ranked),
    )
    return Consultation(advice, outcomes, prices, barred)


def _notices(entry: Entry, by_test: Mapping[int, Entry] | None) -> list[str]:
    return list(
        dict.fromkeys(n for each in (entry, *(by_test or {}).values()) for n in each.notices)
    )


def _about_intake(task: Task, rules: OrderingRules, values: Floats) -> list[str]:
    columns = (
        task.schema.columns[i] for i in np.flatnonzero(rules.start().tried[0] & np.isnan(values))
    )
    if absent := [column.title for column in columns if column.categories != ()]:
        return [
            f"There is no result for {listed(absent)}, which should be known before any test is "
            "ordered. Enter it if you can: the advice may change."
        ]
    return []


def _check_sources(
    task: Task,
    rules: OrderingRules,
    entry: Entry,
    by_test: Mapping[int, Entry],
    rounds: list[list[int]],
) -> None:
    ordered = set(chain(*rounds))
    if unordered := [rules.names[t] for t in by_test if t not in ordered or rules.intake[t]]:
        raise InputError(
            f"Test {listed(unordered)} is said to have results or to have failed, but it is not "
            "among the paid tests that were ordered. List every test that was ordered."
        )
    others = [*(ordered - by_test.keys()), *np.flatnonzero(rules.intake)]
    unclear = rules.reveals[list(by_test)].any(axis=0) & ~rules.reveals[others].any(axis=0)
    if columns := np.flatnonzero(unclear & ~np.isnan(entry.as_read)).tolist():
        raise InputError(
            f"It is not clear which test gave {listed(task.schema.names[c] for c in columns)}. "
            "List that test among those that were ordered, or give the result under its name."
        )


def _awaited(
    rules: OrderingRules, rounds: list[list[int]], given: Bools, by_test: Mapping[int, Entry] | None
) -> list[int]:
    """Where no result names its test, all rounds but the last are taken to be back."""
    if rules.rounds is None or not rounds:
        return []
    if by_test is None:
        return _not_back(
            rules, rounds[-1], rules.buy_rounds(rules.start(), rounds[:-1]).tried[0], given
        )
    back = rules.intake | (rules.reveals & given & ~rules.start().tried[0]).any(axis=1)
    return [test for test in chain(*rounds) if test not in by_test and not back[test]]


def _gives(rules: OrderingRules, by_test: Mapping[int, Entry], sources: Ints) -> Bools:
    """(tests, columns): the tests that each result in use may have come from."""
    gives = rules.reveals & (sources == UNSTATED)
    for test in by_test:
        gives[test] = sources == test
    return np.asarray(gives)


def _as_billed(rules: OrderingRules, rounds: list[list[int]]) -> list[list[int]]:
    return rounds if rules.rounds is None else list(map(rules.tariff.cheapest_order, rounds))


def _itemised(rules: OrderingRules, rounds: list[list[int]], final: Orders) -> tuple[Round, ...]:
    """The last round is the one that is pending in the `final` orders."""
    if rules.rounds is None:
        return ()
    orders, items = rules.start(), []
    for number, tests in enumerate(_as_billed(rules, rounds) or [[]], 1):
        after = final if number >= len(rounds) else rules.buy_all(rules.closed(orders), tests)
        price = round(float(after.spent[0] - orders.spent[0]), MONEY_DECIMALS)
        if len(new := np.flatnonzero(after.pending[0])):
            items.append(Round([rules.names[t] for t in new], price, float(rules.waits(new))))
        orders = after
    return tuple(items)


def _implied(rules: OrderingRules, orders: Orders, entered: list[int]) -> list[int]:
    """The pending tests, which only the results may point to, as those were entered."""
    rest = np.flatnonzero(orders.pending[0])
    first = np.pad(rules.reveals[rest][:, entered], ((0, 0), (0, 1)), constant_values=True)
    return list(rest[first.argmax(axis=1).argsort(kind="stable")].tolist())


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
