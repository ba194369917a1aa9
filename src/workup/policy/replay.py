"""The replay loop: the only code that holds results which a policy has not ordered."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from workup._utils.arrays import Array, Bools, Floats, Ints, distinct_rows
from workup.beliefs.protocol import State, bytes_per_history, take
from workup.planners.ranking import STOP
from workup.policy.decision import decide
from workup.policy.protocol import Policy
from workup.problem.losses import Losses
from workup.problem.ordering import Orders

# Histories are worked on in blocks of about this many bytes, which stay in the cache.
_BLOCK_BYTES = 6_000_000
# With fewer in a block, a matrix product would wait on reading its table.
_MIN_BLOCK, _MAX_BLOCK = 96, 2048


@dataclass(frozen=True)
class ReplayStep:
    """What some cases held after `number` rounds, and what they ordered next."""

    number: int
    cases: Ints
    watched: Array
    spent: Floats
    rate: Floats  # of the best test; infinite for a required one
    test: Ints  # the first of the round
    needs: Ints


@dataclass(frozen=True)
class Paths:
    """A row per case.

    `rounds` is (cases, rounds, width), padded with `STOP`: one test at a time is rounds of one.
    `probs` is (cases, classes) at the stop, and `needs` is as `OrderingRules.needs` gives it there.
    """

    rounds: Ints
    spent: Floats
    probs: Floats
    needs: Ints
    steps: list[ReplayStep]

    def verdicts(self, losses: Losses) -> tuple[Ints, Bools]:
        """Each case's diagnosis, and whether it is referred in its place."""
        return losses.diagnose(self.probs, self.needs)

    @property
    def tests(self) -> Ints:
        """(cases, slots): the tests in the order bought, with `STOP` in the unused slots."""
        return self.rounds.reshape(len(self.rounds), math.prod(self.rounds.shape[1:]))


@dataclass(frozen=True)
class _Histories:
    """Cases, sorted by the history that each is about to extend with the readings in its row."""

    number: int
    state: State
    orders: Orders
    rows: Ints  # (histories,) in `state` and `orders`
    columns: Ints  # (histories, width), padded with -1
    readings: Array  # (histories, width)
    barred: Bools | None  # (histories, tests), if the price list has conditions
    cases: Ints
    history: Ints  # (cases,)


def replay(
    policy: Policy,
    values: Floats,
    *,
    watch: Callable[[State], Array] | None = None,
    max_tests: int | None = None,
) -> Paths:
    """Run the policy on (cases, columns) values, planning once for each distinct history.

    With `watch`, every step is kept, with what `watch` makes of its states.
    """
    rules, n_cases = policy.rules, len(values)
    spent, probs = np.zeros(n_cases), np.zeros((n_cases, len(policy.losses.matrix)))
    ordered: list[tuple[int, Ints, Ints]] = []  # a round's number, some cases, and their tests
    steps: list[ReplayStep] = []
    orders = rules.start()
    needs = rules.needs(orders).repeat(n_cases, axis=0)
    intake = np.flatnonzero(orders.tried[0])[None]
    cases: Ints = np.arange(n_cases)
    pending = _reveal(policy, values, 0, policy.start(), orders, intake, cases, 0 * cases)
    while pending:
        block = pending.pop()
        state, orders = _advance(policy, block)
        cases, history = block.cases, block.history
        tests: Ints = np.full((len(orders), 1), STOP)
        rate: Floats = np.full(len(orders), -np.inf)
        if block.number != max_tests:
            tests, rate, _ = decide(policy, state, orders)
        standing = rules.needs(orders)
        if watch is not None:
            seen: list[Array] = [watch(state), orders.spent, rate, tests[:, 0], standing]
            steps.append(ReplayStep(block.number, cases, *(part[history] for part in seen)))

        stops = tests[:, 0] == STOP
        done = stops[history]
        if stops.any():
            stopped = state if stops.all() else take(state, np.flatnonzero(stops))
            probs[cases[done]] = policy.class_probs(stopped)[(np.cumsum(stops) - 1)[history[done]]]
            spent[cases[done]] = orders.spent[history[done]]
            needs[cases[done]] = standing[history[done]]
        if stops.all():
            continue
        cases, history = cases[~done], history[~done]
        ordered.append((block.number, cases, tests[history].astype(np.int16)))
        orders, columns = rules.buy_round(orders, tests)
        pending += _reveal(policy, values, block.number + 1, state, orders, columns, cases, history)
    shape = np.max(
        [(0, 1), *((number + 1, tests.shape[1]) for number, _, tests in ordered)], axis=0
    )
    rounds = np.full((n_cases, *shape), STOP, dtype=np.int16)
    for number, cases, tests in ordered:
        rounds[cases, number, : tests.shape[1]] = tests
    return Paths(rounds, spent, probs, needs, steps)


def by_first_result(policy: Policy, values: Floats) -> Ints:
    """An order of the cases in which those that share a history tend to be neighbours."""
    rules = policy.rules
    first = [*np.flatnonzero(rules.intake), *replay(policy, values[:1], max_tests=1).tests[0], 0]
    return np.argsort(values[:, rules.columns[first[0], 0]].astype(np.float32))


def _reveal(
    policy: Policy,
    values: Floats,
    number: int,
    state: State,
    orders: Orders,
    columns: Ints,
    cases: Ints,
    history: Ints,
) -> list[_Histories]:
    """Show each case the `columns` of its history, and group the cases that still agree."""
    if not len(cases):
        return []
    asked = columns[history]
    shown = np.where(asked >= 0, values[cases[:, None], asked], np.nan)
    readings = policy.read(asked.ravel().clip(0), shown.ravel()).reshape(shown.shape)
    longer, barred = distinct_rows(readings, history), None
    if policy.rules.conditions:  # judged on the exact results, which a reading may not tell apart
        barred = policy.rules.barred_by(values[cases], orders.take(history))
        longer = distinct_rows(np.packbits(barred, axis=1), longer)
    order = np.argsort(longer)
    longer, cases = longer[order], cases[order]
    firsts = np.flatnonzero(np.diff(longer, prepend=-1))
    parents, readings = history[order[firsts]], readings[order[firsts]]

    size = _BLOCK_BYTES // (bytes_per_history(state) + 200 * values.shape[1])
    size = min(max(size, _MIN_BLOCK), _MAX_BLOCK)
    n_blocks = -(-len(firsts) // size)
    starts = np.arange(n_blocks + 1) * len(firsts) // n_blocks
    bounds = np.append(firsts, len(cases))[starts]
    blocks = []
    for index in range(n_blocks):
        part, members = slice(*starts[index : index + 2]), slice(*bounds[index : index + 2])
        blocks.append(
            _Histories(
                number,
                state,
                orders,
                parents[part],
                columns[parents[part]],
                readings[part],
                None if barred is None else barred[order[firsts[part]]],
                cases[members],
                longer[members] - part.start,
            )
        )
    return blocks


def _advance(policy: Policy, block: _Histories) -> tuple[State, Orders]:
    state, rows = block.state, block.rows
    asked = (block.columns >= 0).any(axis=0)
    if not asked.any():
        state = take(state, rows)
    for columns, readings in zip(block.columns.T[asked], block.readings.T[asked], strict=True):
        state = policy.observe(state, rows, columns.clip(0), readings)
        rows = np.arange(len(rows))
    orders = block.orders.take(block.rows)
    return state, orders if block.barred is None else replace(orders, barred=block.barred)
