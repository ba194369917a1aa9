"""Build a round test by test, and end it where it is worth most with the round that can follow."""

from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints, stacked
from workup.beliefs.protocol import State, take
from workup.planners.gain_estimator import DRAWS, GainEstimator, PossibleResults
from workup.planners.greedy import Greedy
from workup.planners.ranking import MIN_PRICE, STOP, Ranking, RoundRanking, rates
from workup.problem.ordering import OrderingRules, Orders
from workup.problem.rounds import price_of_waiting

# Where all cases start alike, their first round is planned once and can afford more draws.
_DRAWS_FOR_ALL = 64
# Tests tell much the same, so each further one of a later round counts for this share of the last.
_NOVELTY = 0.8
# After a telling result with normal noise, the risk is about this share of the entropy.
_RISK_PER_NAT = 0.4


class Penalties:
    """Money and waiting, in the average errors that they must save."""

    def __init__(self, rules: OrderingRules, threshold: float, error_price: float) -> None:
        assert rules.rounds is not None
        self.limit = rules.rounds.limit
        # Above 0, so that of two equal tests the cheaper wins.
        self.of_money = min(max(threshold, 1e-12 / (rules.tariff.cost.max() or 1)), 1e100)
        self.of_minute = price_of_waiting(rules.rounds, 1) / error_price


class _Round(NamedTuple):
    tests: Ints  # (histories, width), in the order in which they were chosen
    worth: Floats  # (histories,): the fall in risk now and later, net of penalties


class RoundBuilder:
    """Each test is valued given draws of the results of those that are already in the round."""

    def __init__(self, gain_estimator: GainEstimator, threshold: float) -> None:
        self._estimator, self._greedy = gain_estimator, Greedy(gain_estimator)
        self._rules = rules = gain_estimator.rules
        self._penalties = Penalties(rules, threshold, gain_estimator.losses.scale)
        self._own_penalties = self._penalties.of_money * rules.tariff.discounted_cost

    def rank(self, state: State, orders: Orders) -> RoundRanking:
        alone = self._ranking(state, orders)
        promise = _promise(alone)
        tests, worth = self._grown(state, orders, promise, by_rate=True)
        # A cheap test can crowd out an expensive one that would have made it needless.
        net = np.where(promise > 0, promise - self._penalties.of_money * alone.price, -np.inf)
        outdone = net.max(axis=1) > net[np.arange(len(net)), tests[:, 0]].clip(0) + 1e-9
        if len(rows := np.flatnonzero(outdone)):
            by_gain = self._grown(
                take(state, rows), orders.take(rows), promise[rows], by_rate=False
            )
            source = np.arange(len(net))
            wins = np.flatnonzero(by_gain.worth > worth[rows] + 1e-9)
            source[rows[wins]] = len(net) + wins
            tests = stacked([tests, by_gain.tests])[source]
        return RoundRanking(**vars(alone), planned=tests)

    def _ranking(self, state: State, orders: Orders) -> Ranking:
        ranking = self._greedy.rank_in(state, orders, precise=True)
        return ranking.scaled(self._estimator.worth(state))

    def _grown(self, state: State, orders: Orders, promise: Floats, *, by_rate: bool) -> _Round:
        """A first test may carry a fee and a wait that only the whole round repays. So tests are
        added while they repay their own part, and the round is cut where it was worth the most."""
        rules, penalties, n = self._rules, self._penalties, len(orders)
        n_draws = DRAWS if orders.tried.any() else _DRAWS_FOR_ALL
        outcomes = PossibleResults(state, np.arange(n), np.arange(n), np.ones(n))
        live, slots = np.arange(n), list[Ints]()
        at_stake, width = self._estimator.risk(state), np.zeros(n, int)  # net of penalties
        best, longest = np.zeros((2, n))
        while True:
            penalty = penalties.of_money * rules.prices(orders)
            penalty += penalties.of_minute * (rules.turnaround - longest[live, None]).clip(0)
            merit = (
                np.minimum(promise / penalty.clip(1e-300), 1e30) if by_rate else promise - penalty
            )
            pick, required = self._pick(orders, promise, merit)
            slots.append(np.full(n, STOP))
            slots[-1][live] = pick
            if not (going := pick != STOP).any():
                break
            live, pick, required = live[going], pick[going], required[going]
            at_stake[live] -= penalty[going, pick] * ~required
            longest[live] = np.maximum(longest[live], rules.turnaround[pick])
            orders, outcomes = orders.take(going), outcomes.of_owners(going)
            columns, orders = rules.new_columns(orders, pick), rules.buy(orders, pick)

            outcomes = self._estimator.open_outcomes(outcomes, columns, n_draws)
            states, bought = outcomes.states(), orders.take(outcomes.owner)
            each = self._ranking(states, bought)
            later = self._follow_up(states, rules.closed(bought), each.gain)
            worth = at_stake[live] - outcomes.mean(self._estimator.risk(states) - later)
            cut, promise = required | (worth > best[live]), outcomes.mean(_promise(each))
            best[live[cut]], width[live[cut]] = worth[cut], len(slots)
        kept = np.arange(max(width.max(), 1)) < width[:, None]
        return _Round(np.where(kept, np.column_stack(slots)[:, : kept.shape[1]], STOP), best)

    def _pick(self, orders: Orders, promise: Floats, merit: Floats) -> tuple[Ints, Bools]:
        """Each history's next test or `STOP`, and whether that test is required."""
        rules = self._rules
        orderable = rules.orderable(orders)
        required, pays = rules.next_required(orderable), orderable & (promise > self._own_penalties)
        if rules.max_cost < np.inf:  # keep the money for required tests of later rounds
            awaited = (~orders.ordered & rules.allowed(orders))[:, rules.required]
            pays &= ~awaited.any(axis=1, keepdims=True)
        # In single precision, so that rounding in the last digits cannot reorder equals.
        best = np.where(pays, merit, -np.inf).astype(np.float32).argmax(axis=1)
        pick = np.where(required == STOP, np.where(pays.any(axis=1), best, STOP), required)
        return pick, required != STOP

    def _follow_up(self, state: State, orders: Orders, gain: Floats) -> Floats:
        """(histories,): the net worth of the later rounds, from each test's gain alone.

        They hold the best single test, or the few of best rate, each of which removes its share of
        the entropy that others leave. Over r rounds, about (r + 1) / 2r of those are bought.
        """
        rules, penalties, left = (
            self._rules,
            self._penalties,
            self._penalties.limit - orders.n_rounds[:, None],
        )
        if not left.any():
            return np.zeros(len(orders))
        price = rules.chain_prices(orders)
        gain, price = gain * (price < np.inf), np.minimum(price, rules.tariff.cost.sum())
        risk = self._estimator.risk(state)[:, None] + 1e-300
        power = self._estimator.worth(state)[:, None] / _RISK_PER_NAT
        alone = risk * (1 - (1 - gain / risk).clip(0) ** power)
        alone -= penalties.of_money * price + penalties.of_minute * rules.turnaround

        own = (price - rules.tariff.fee).clip(0)
        order = np.argsort(-rates(gain, own).astype(np.float32), axis=1, kind="stable")
        gain, own = (np.take_along_axis(each, order, axis=1) for each in (gain, own))
        shares = (gain / risk).clip(0, 1) * _NOVELTY ** np.arange(order.shape[1])
        together, spend = risk * (1 - np.cumprod(1 - shares, axis=1) ** power), own.cumsum(axis=1)
        fee, wait = (
            np.maximum.accumulate(each[order], axis=1)
            for each in (rules.tariff.fee, rules.turnaround)
        )
        overhead = penalties.of_money * fee + penalties.of_minute * wait
        saved = (spend - spend[:, :1]) * (1 - 1 / left.clip(1)) / 2
        penalty = (
            penalties.of_money * spend
            + overhead
            - (penalties.of_money * saved - overhead / 2).clip(0)
        )
        several = np.where(rules.fits(orders.spent[:, None] + spend + fee), together - penalty, 0)
        return np.asarray(np.maximum(alone, several).max(axis=1).clip(0))


def _promise(ranking: Ranking) -> Floats:
    """A test's gain, or a prerequisite's share of what it leads to. 0 if it cannot be ordered."""
    return np.asarray(ranking.rate.clip(0) * ranking.price.clip(MIN_PRICE))
