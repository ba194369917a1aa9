"""Bend a planner's choice to the tests that a diagnosis needs.

A case that heads for such a diagnosis is worth the test for what the diagnosis saves over the next
best verdict. A cheaper test goes first only if it may well make the needed one needless.
"""

from dataclasses import replace

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints, packed
from workup.planners.ranking import STOP, Ranking, RoundRanking, rates
from workup.policy.protocol import Policy
from workup.problem.losses import Need
from workup.problem.ordering import OrderingRules, Orders


def with_needed_tests(policy: Policy, probs: Floats, orders: Orders, ranking: Ranking) -> Ranking:
    """`probs` is (histories, classes)."""
    rules, losses, every = policy.rules, policy.losses, np.arange(len(orders))
    needs, (best, referred) = rules.needs(orders), losses.diagnose(probs)
    heading = (needs[every, best] == Need.OPEN) & ~referred
    lacking = rules.lacking_for(orders, best) & heading[:, None]
    steps, price = lacking & rules.orderable(orders), (lacking * rules.prices(orders)).sum(axis=1)

    risk = losses.expected(probs) / losses.scale
    told = np.minimum((ranking.gain * lacking).max(axis=1), risk)
    rate = rates(losses.expected(probs, needs) / losses.scale - risk + told, price)
    share = (ranking.gain / risk.clip(1e-300)[:, None]).clip(max=1)
    avoidable = (1 - probs[every, best]) * price
    savers = (ranking.rate > 0) & ~lacking & (share * avoidable[:, None] > ranking.price)
    pays = heading & steps.any(axis=1) & ((rate * losses.scale > 1) | (not losses.priced))

    first = np.where(savers.any(axis=1, keepdims=True), savers, steps)
    own = np.where(steps, np.maximum(ranking.rate, rate[:, None]), ranking.rate)
    passed_over = pays[:, None] & ~first & ~steps & (own > 0)
    merit = np.where(steps & ~pays[:, None], own, ranking.merit.clip(-1e100, 1e100))
    merit = np.where(pays[:, None], np.where(first, merit.clip(0) + 1, 0), merit)
    merit = np.where(own > -np.inf, merit.clip(max=1e100), -np.inf)
    bent = replace(ranking, rate=np.where(passed_over, 0.0, own), merit=merit)
    if not isinstance(bent, RoundRanking):
        return bent
    planned = _marked(bent.planned, len(rules.names))
    wanted = heading & ((rate > policy.threshold) | np.isposinf(rate))
    alone = wanted & ~(planned & savers).any(axis=1)
    # In the last round, the tests that were planned must go with it.
    assert rules.rounds is not None
    planned &= ~(alone & (orders.n_rounds + 1 < rules.rounds.limit))[:, None]
    planned |= steps & alone[:, None]
    planned |= _last_chance(rules, orders) & planned.any(axis=1, keepdims=True)
    return replace(bent, planned=packed(np.where(planned, np.arange(planned.shape[1]), STOP)))


def _marked(rounds: Ints, n_tests: int) -> Bools:
    return np.asarray((rounds[:, :, None] == np.arange(n_tests)).any(axis=1))


def _last_chance(rules: OrderingRules, orders: Orders) -> Bools:
    """(histories, tests): what must be in this round, or a diagnosis could never be given."""
    later, due = replace(orders, n_rounds=orders.n_rounds + 1), np.zeros_like(orders.ordered)
    closing = (rules.needs(orders) == Need.OPEN) & (rules.needs(later) == Need.IMPOSSIBLE)
    for label in rules.conditions.needed:
        due |= rules.lacking_for(orders, np.full(len(orders), label)) & closing[:, [label]]
    return np.asarray(due & rules.orderable(orders))
