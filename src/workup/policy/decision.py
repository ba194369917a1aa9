"""The one choice of what to order next. Replays and advice both make it here."""

from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.beliefs.protocol import State, take
from workup.planners.ranking import STOP, Ranking
from workup.policy.needed import with_needed_tests
from workup.policy.protocol import Policy
from workup.problem.ordering import Orders


class Decision(NamedTuple):
    """An entry per history."""

    tests: Ints  # (histories, width): the round to order, padded with STOP
    rate: Floats  # of the best test: inf if it is required, and -inf if none can be ordered
    ranking: Ranking | None  # of the histories that were ranked


def decide(policy: Policy, state: State, orders: Orders, *, explained: bool = False) -> Decision:
    """Order the first required test; else the best, if its rate passes the threshold; else stop.

    Only histories with a choice are ranked, and only as finely as the choice needs. If
    `explained`, all are ranked in full, which changes no decision. A planner of rounds puts the
    required tests into them itself.
    """
    orderable = policy.rules.orderable(orders)
    test = policy.rules.next_required(orderable & (policy.rules.rounds is None))
    rate, free = np.where(test == STOP, -np.inf, np.inf), test == STOP
    rows = np.flatnonzero(explained | (free & orderable.any(axis=1)))
    if not len(rows):
        return Decision(test[:, None], rate, None)
    if len(rows) < len(orders):
        state, orders = take(state, rows), orders.take(rows)
    needed = bool(policy.rules.conditions.needed)
    ranking = policy.rank(state, orders, None if explained or needed else policy.threshold)
    if needed:
        ranking = with_needed_tests(policy, policy.class_probs(state), orders, ranking)
    planned = ranking.next_round(policy.threshold)
    tests = test[:, None].repeat(planned.shape[1], axis=1)
    tests[rows] = np.where(free[rows, None], planned, tests[rows])
    rate[rows] = np.maximum(rate[rows], ranking.best_rate)
    return Decision(tests, rate, ranking)
