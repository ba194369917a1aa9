"""Put one case's results before a policy, and its choice into words."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup._utils.checks import Keyed
from workup.beliefs.protocol import State
from workup.data.names import Names
from workup.errors import InputError, listed, notify
from workup.planners.ranking import STOP, Ranking
from workup.policy.advice import Action, Advice, Option
from workup.policy.decision import decide
from workup.policy.fitted import FittedPolicy
from workup.policy.protocol import Policy
from workup.problem.cover import charge
from workup.problem.ordering import OrderingRules, Orders
from workup.problem.task import Task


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


def read_results(task: Task, results: Any) -> tuple[Floats, Bools]:
    """The case as `Column.read` gives its (columns,) values, and which were given at all."""
    if not isinstance(results, Keyed):
        raise InputError(f"results must be {{column: value}}, not {type(results).__name__}.")
    schema = task.schema
    values, given = np.full(len(schema.names), np.nan), np.zeros(len(schema.names), dtype=bool)
    inputs = Names(schema.inputs)
    unused = []
    for key, cell in results.items():
        name = schema.inputs[inputs.require(key, "column")]
        if name not in task.priced:
            unused.append(name)
            continue
        index = schema.names.index(name)
        if given[index]:
            raise InputError(f"Column {name!r} is given twice; keep one result.")
        column, given[index] = schema.columns[index], True
        if (value := column.read(cell)) is not None:
            values[index] = value
        elif column.categories is None:
            raise column.refusal(cell)
        else:
            notify(column.unreadable([str(cell)]))
    if unused:
        notify(f"Column {listed(unused)} has no price in this model, so it is not used.")
    return values, given


def condition(policy: Policy, values: Floats) -> State:
    """The policy's state for one case whose known results are the numbers in `values`."""
    columns = np.flatnonzero(~np.isnan(values))
    readings = policy.read(columns, values[columns])
    state, row = policy.start(), np.zeros(1, dtype=np.intp)
    for index in range(len(columns)):
        state = policy.observe(state, row, columns[index, None], readings[index, None])
    return state


def advise(
    fitted: FittedPolicy,
    results: Any,
    ordered: Iterable[Any] | None = None,
    unavailable: Iterable[str] = (),
) -> Advice:
    """The arguments are those of `Cascade.advise`."""
    values, given = read_results(fitted.goal.task, results)
    (values,) = fitted.goal.task.schema.checked(values[None])
    return advice_on(fitted, values, given, ordered, unavailable)


def advice_on(
    fitted: FittedPolicy,
    values: Floats,
    given: Bools,
    ordered: Iterable[Any] | None,
    unavailable: Iterable[str],
) -> Advice:
    """For one case's encoded (columns,) values. It gives no notice."""
    task = fitted.goal.task
    rules = fitted.goal.rules.without(positions_of_tests(task, unavailable))
    policy = fitted.policy(rules)
    bought = None if ordered is None else _rounds_of(task, ordered)
    awaited: list[int] = []
    if rules.rounds is not None:
        bought = _own_rounds(policy, values, given) if bought is None else bought
        bought = [rules.tariff.cheapest_order(tests) for tests in bought if tests]
        known = rules.buy_rounds(rules.start(), bought[:-1]).tried[0]
        awaited = _not_back(rules, bought[-1] if bought else [], known, given)
        values = np.where(known | (not awaited), values, np.nan)
    orders, state = rules.closed(charge(rules, given, bought)), condition(policy, values)
    probs = policy.class_probs(state)
    (diagnosis,), (referred,) = policy.losses.diagnose(probs)
    standing = (
        task.labels.plain[diagnosis],
        dict(zip(task.labels.plain, probs[0].tolist(), strict=True)),
        float(orders.spent[0]),
    )
    if awaited:
        names = ", ".join(rules.names[test] for test in awaited)
        return Advice(
            "wait", None, *standing, f"The round is not back yet: waiting for {names}.", ()
        )
    (padded,), _, ranking = decide(policy, state, orders, explained=True)
    tests = [test for test in padded.tolist() if test != STOP]
    assert ranking is not None

    why_stop = _why_stop(fitted, policy, orders, ranking)
    action: Action = "order"
    if len(tests) > 1:
        reason = _why_round(policy, orders, tests)
    elif tests and tests[0] in rules.required:
        reason = f"{rules.names[tests[0]]} is required for every case."
    elif tests:
        reason = _why_order(policy, ranking, tests[0])
    elif not referred:
        action, reason = "diagnose", why_stop
    elif fitted.certificate is not None:  # its losses are weights, not money to be quoted
        action = "refer"
        reason = "The certified policy stops here, and no diagnosis is certain enough for it."
    else:
        action = "refer"
        reason = (
            f"{why_stop} Referral costs {policy.losses.refer_cost:g}, "
            f"less than the expected {policy.losses.risks(probs).min():.4g} for the best diagnosis."
        )
    if ordered is None and orders.n_rounds[0] > 1 and rules.rounds is not None:
        assumed = "; ".join(" + ".join(rules.names[test] for test in each) for each in bought or ())
        reason += f" The rounds were taken to be: {assumed}. If not, say what was ordered."
    ranked = sorted(
        np.flatnonzero(ranking.rate[0] > -np.inf),
        key=lambda t: (t not in tests, -ranking.merit[0, t]),
    )
    figures = np.stack([ranking.price[0], ranking.gain[0], ranking.rate[0]], axis=1).tolist()
    return Advice(
        action,
        rules.names[tests[0]] if tests else None,
        *standing,
        reason,
        tuple(Option(rules.names[t], *figures[t]) for t in ranked),
        tuple(rules.names[test] for test in tests),
    )


def _own_rounds(policy: Policy, values: Floats, given: Bools) -> list[list[int]]:
    """The rounds that the policy would have ordered, as far as the results bear them out.

    Any other results count as one more round.
    """
    rules, rounds = policy.rules, list[list[int]]()
    while True:
        orders = rules.closed(rules.buy_rounds(rules.start(), rounds))
        state = condition(policy, np.where(orders.tried[0], values, np.nan))
        tests = [test for test in decide(policy, state, orders).tests[0].tolist() if test != STOP]
        if not tests or _not_back(rules, tests, orders.tried[0], given):
            others = charge(rules, given, [*rounds, []]).pending[0]
            return [*rounds, np.flatnonzero(others).tolist()]
        rounds.append(tests)


def _not_back(rules: OrderingRules, tests: list[int], known: Bools, given: Bools) -> list[int]:
    """Those tests for none of whose new columns there is an entry."""
    new = rules.reveals & ~known
    return [test for test in tests if new[test].any() and not given[new[test]].any()]


def _why_round(policy: Policy, orders: Orders, tests: list[int]) -> str:
    rules = policy.rules
    price = rules.buy_round(orders, np.array([tests]))[0].spent[0] - orders.spent[0]
    wait = f", and takes {minutes:g} minutes" if (minutes := rules.waits(np.array(tests))) else ""
    return f"Order these {len(tests)} tests together. The round costs {price:g}{wait}."


def _why_order(policy: Policy, ranking: Ranking, test: int) -> str:
    rules = policy.rules
    name, price, unlocked = rules.names[test], ranking.price[0, test], ranking.unlocks[0, test]
    if unlocked < 0:
        return f"{name} is the test most worth its price of {price:g}."
    if test in rules.prerequisites.get(unlocked, ()):
        return f"{name} unlocks {rules.names[unlocked]}, which cannot be ordered before it."
    return (
        f"{name} is ordered for what it unlocks: it is worth its price of {price:g} together with "
        f"what follows, most likely {rules.names[unlocked]}."
    )


def _why_stop(fitted: FittedPolicy, policy: Policy, orders: Orders, ranking: Ranking) -> str:
    rules = policy.rules
    if rules.rounds is not None and orders.n_rounds[0] >= rules.rounds.limit:
        return f"All rounds are used: the limit is {rules.rounds.max_rounds}."
    if rules.orderable(orders).any():
        if ranking.best_rate[0] == -np.inf and fitted.goal.mean_cost is not None:
            return "No further test fits within the mean budget."
        return "No further test is expected to be worth its price."
    left = ~orders.ordered & rules.available
    if (left & ~rules.fits(orders.spent[:, None] + ranking.price)).any():
        return f"No further test fits within the cap of {rules.max_cost:g}."
    return "No further test is available."
