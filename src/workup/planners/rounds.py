"""Build a round test by test, each valued given draws of the results of those already in it."""

from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints, packed, stacked
from workup.beliefs.protocol import State, take
from workup.planners.gain_estimator import GainEstimator, PossibleResults
from workup.planners.greedy import Greedy
from workup.planners.ranking import MIN_PRICE, STOP, Ranking, RoundRanking
from workup.problem.ordering import OrderingRules, Orders
from workup.problem.rounds import price_of_waiting

# Where all cases start alike, their first round is planned once and can afford more draws.
_DRAWS, _DRAWS_FOR_ALL = 8, 64


class Tolls:
    """Money and waiting, in the average errors that they must save."""

    def __init__(self, rules: OrderingRules, threshold: float, error_price: float) -> None:
        assert rules.rounds is not None
        self.limit = rules.rounds.limit
        # Above 0, so that of two equal tests the cheaper wins.
        self.of_money = min(max(threshold, 1e-12 / (rules.tariff.cost.max() or 1)), 1e100)
        self.of_minute = price_of_waiting(rules.rounds, 1) / error_price


class _Panel(NamedTuple):
    tests: Ints  # (histories, width), in the order in which they were chosen
    worth: Floats  # (histories,): the gain, net of the tolls


class RoundBuilder:
    """Finds the best panel as if no round could follow, and orders the part that cannot wait."""

    def __init__(self, gain_estimator: GainEstimator, threshold: float) -> None:
        self._estimator, self._greedy = gain_estimator, Greedy(gain_estimator)
        self._rules = rules = gain_estimator.rules
        self._tolls = Tolls(rules, threshold, gain_estimator.losses.scale)
        self._own_tolls = self._tolls.of_money * rules.tariff.discounted_cost

    def rank(self, state: State, orders: Orders) -> RoundRanking:
        alone = self._ranking(state, orders)
        gain = _gains(alone)
        tests, worth = self._panel(state, orders, gain, by_rate=True)
        # A cheap test can crowd out a dear one that would have made it needless.
        net = np.where(gain > 0, gain - self._tolls.of_money * alone.price, -np.inf)
        outdone = net.max(axis=1) > net[np.arange(len(gain)), tests[:, 0]].clip(0) + 1e-9
        if len(rows := np.flatnonzero(outdone)):
            bold = self._panel(take(state, rows), orders.take(rows), gain[rows], by_rate=False)
            source = np.arange(len(gain))
            wins = np.flatnonzero(bold.worth > worth[rows] + 1e-9)
            source[rows[wins]] = len(gain) + wins
            tests = stacked([tests, bold.tests])[source]
        now = np.arange(tests.shape[1]) < self._n_to_order(tests, orders)[:, None]
        return RoundRanking(
            **vars(alone),
            planned=packed(
                np.where(
                    now | np.take_along_axis(self._urgent(alone, orders), tests, axis=1),
                    tests,
                    STOP,
                )
            ),
        )

    def _urgent(self, alone: Ranking, orders: Orders) -> Bools:
        """(histories, tests): the required, and those that a test worth having must follow."""
        rules, urgent = self._rules, np.zeros(alone.gain.shape, bool)
        urgent[:, rules.required] = True
        wanted = (alone.gain > self._own_tolls) & (rules.chain_prices(orders) < np.inf)
        for test, first in rules.prerequisites.items():
            urgent[:, first] |= wanted[:, [test]]
        return urgent

    def _ranking(self, state: State, orders: Orders) -> Ranking:
        ranking = self._greedy.rank_in(state, orders, precise=True)
        return ranking.scaled(self._estimator.worth(state))

    def _panel(self, state: State, orders: Orders, gain: Floats, by_rate: bool) -> _Panel:
        """A first test may carry a fee and a wait that only the whole panel repays. So tests are
        added while they repay their own part, and the panel is cut where it was worth the most."""
        rules, tolls, n = self._rules, self._tolls, len(orders)
        n_draws = _DRAWS if orders.tried.any() else _DRAWS_FOR_ALL
        outcomes = PossibleResults(state, np.arange(n), np.arange(n), np.ones(n))
        live, alone, slots = np.arange(n), gain, list[Ints]()
        worth, best, longest = np.zeros((3, n))
        width = np.zeros(n, int)
        while True:
            toll = tolls.of_money * rules.prices(orders)
            toll += tolls.of_minute * (rules.turnaround - longest[live, None]).clip(0)
            merit = np.minimum(gain / toll.clip(1e-300), 1e30) if by_rate else gain - toll
            pick, required = self._pick(orders, gain, merit)
            slots.append(np.full(n, STOP))
            slots[-1][live] = pick
            worth[live] += (gain - toll)[np.arange(len(live)), pick] * ~required
            longest[live] = np.maximum(longest[live], rules.turnaround[pick])
            cut = live[required | ((pick != STOP) & (worth[live] > best[live]))]
            best[cut], width[cut] = worth[cut], len(slots)

            columns, orders = rules.new_columns(orders, pick), rules.buy(orders, pick)
            # A test seldom gains more beside others than alone, which spares many draws.
            going = (pick != STOP) & (self._pick(orders, alone[live], alone[live])[0] != STOP)
            if not going.any():
                kept = np.arange(len(slots)) < width[:, None]
                return _Panel(np.where(kept, np.column_stack(slots), STOP), best)
            live, orders, outcomes = live[going], orders.take(going), outcomes.of_owners(going)
            outcomes = self._estimator.open_outcomes(outcomes, columns[going], n_draws)
            each = _gains(self._ranking(outcomes.states(), orders.take(outcomes.owner)))
            starts = np.flatnonzero(np.diff(outcomes.owner, prepend=-1))
            gain = np.add.reduceat(each * outcomes.weight[:, None], starts)

    def _pick(self, orders: Orders, gain: Floats, merit: Floats) -> tuple[Ints, Bools]:
        """Each history's next test or `STOP`, and whether that test is required."""
        rules = self._rules
        orderable = rules.orderable(orders)
        required, pays = rules.next_required(orderable), orderable & (gain > self._own_tolls)
        if rules.max_cost < np.inf:  # keep the money for required tests of later rounds
            awaited = ~orders.ordered[:, rules.required] & rules.available[rules.required]
            pays &= ~awaited.any(axis=1, keepdims=True)
        # In single precision, so that rounding in the last digits cannot reorder equals.
        best = np.where(pays, merit, -np.inf).astype(np.float32).argmax(axis=1)
        pick = np.where(required == STOP, np.where(pays.any(axis=1), best, STOP), required)
        return pick, required != STOP

    def _n_to_order(self, tests: Ints, orders: Orders) -> Ints:
        """How many of each panel's tests to order now.

        With r rounds to go, a share x of the panel is taken to make the rest needless with chance
        x^(1/(r-1)). That favours a share of 1/r, unless a second fee or wait outweighs the saving.
        """
        rules, tolls = self._rules, self._tolls

        def again(each: Floats) -> Floats:
            """(histories, width): what both parts would incur, if they were cut after each test."""
            padded = np.append(each, 0)[np.pad(tests, ((0, 0), (0, 1)), constant_values=STOP)]
            later = np.maximum.accumulate(padded[:, ::-1], axis=1)[:, ::-1]
            return np.minimum(np.maximum.accumulate(padded, axis=1)[:, :-1], later[:, 1:])

        bought = np.append(self._own_tolls, 0)[tests].cumsum(axis=1)
        whole = bought[:, -1:] + 1e-300
        twice = tolls.of_money * again(rules.tariff.fee) + tolls.of_minute * again(rules.turnaround)
        left = tolls.limit - orders.n_rounds[:, None]
        # Where a round costs something, few of those that are allowed will be used.
        to_go = np.minimum(left, 1 + np.sqrt(whole / (twice + 1e-4 * whole))).clip(2)
        needless = (bought / whole) ** (1 / (to_go - 1))
        saving = (needless * (1 - bought / whole) - (1 - needless) * twice / whole).round(9)
        cuts = (saving.max(axis=1) > 0) & (left[:, 0] > 1)
        return np.asarray(tests.shape[1] - cuts * saving[:, ::-1].argmax(axis=1))


def _gains(ranking: Ranking) -> Floats:
    """0 for a test that cannot be ordered. A prerequisite has its share of what it leads to."""
    return np.asarray(ranking.rate.clip(0) * ranking.price.clip(MIN_PRICE))
