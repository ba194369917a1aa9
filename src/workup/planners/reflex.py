"""A laboratory's reflex rule: the required tests, and then all the others for a case in doubt."""

import numpy as np

from workup._utils.arrays import packed
from workup.beliefs.protocol import State
from workup.planners.gain_estimator import GainEstimator
from workup.planners.greedy import Greedy
from workup.planners.ranking import STOP, Ranking, RoundRanking, rates
from workup.problem.ordering import Orders

_COMMITTED = 1e9  # a risk above any threshold: a second stage that has begun is finished


def reflex_ranking(
    estimator: GainEstimator, state: State, orders: Orders, threshold: float
) -> Ranking:
    """Each test of the second stage has the case's risk, for the price of that whole stage."""
    rules = estimator.rules
    alone = Greedy(estimator).rank_in(state, orders, precise=True, with_panels=False)
    second = ~rules.intake & ~np.isin(np.arange(len(rules.names)), rules.required)
    orderable, begun = rules.orderable(orders), (orders.ordered & second).any(axis=1)
    price = (alone.price * (second & ~orders.ordered & rules.allowed(orders))).sum(axis=1)
    rate = rates(np.where(begun, _COMMITTED, estimator.risk(state)), price)[:, None]
    rate = np.where(orderable, rate * second, -np.inf)
    lowest_fee_first = 1 + rules.tariff.fee.max() - rules.tariff.fee
    merit = np.where(orderable, second * lowest_fee_first, -np.inf)
    gain = alone.gain * estimator.worth(state)[:, None]
    ranking = Ranking(gain, alone.price, rate, merit, np.full(rate.shape, -1))
    if rules.rounds is None:
        return ranking
    required = orderable & ~second
    wanted = np.where(required.any(axis=1, keepdims=True), required, rate > threshold)
    planned = np.full(rate.shape, STOP)
    for test in np.flatnonzero(wanted.any(axis=0)):  # one by one, for a cap's sake
        planned[wanted[:, test] & rules.orderable(orders)[:, test], test] = test
        orders = rules.buy(orders, planned[:, test])
    return RoundRanking(**vars(ranking), planned=packed(planned))
