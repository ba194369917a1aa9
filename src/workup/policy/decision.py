"""The one choice of what to order next. Replays and advice both make it here."""

from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.beliefs.protocol import State, take
from workup.planners.ranking import STOP, Ranking
from workup.policy.protocol import Policy
from workup.problem.ordering import Orders


class Decision(NamedTuple):
    """An entry per history."""

    test: Ints  # to order, or STOP
    rate: Floats  # of the best test: inf if it is required, and -inf if none can be ordered
    ranking: Ranking | None  # of the histories that were ranked


def decide(policy: Policy, state: State, orders: Orders, *, explained: bool = False) -> Decision:
    """Order the first required test; else the best, if its rate passes the threshold; else stop.

    Only histories with a choice are ranked, and only as finely as the choice needs. If
    `explained`, all are ranked in full, which changes no decision.
    """
    orderable = policy.rules.orderable(orders)
    test = policy.rules.next_required(orderable)
    rate, free = np.where(test == STOP, -np.inf, np.inf), test == STOP
    rows = np.flatnonzero(explained | (free & orderable.any(axis=1)))
    if not len(rows):
        return Decision(test, rate, None)
    if len(rows) < len(orders):
        state, orders = take(state, rows), orders.take(rows)
    ranking = policy.rank(state, orders, None if explained else policy.threshold)
    test[rows] = np.where(free[rows], ranking.choice(policy.threshold), test[rows])
    rate[rows] = np.maximum(rate[rows], ranking.best_rate)
    return Decision(test, rate, ranking)
