"""Value a test together with its best follow-ups, and a fee group as a bundle."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.beliefs.protocol import State, take
from workup.planners.gain_estimator import DRAWS, GainEstimator
from workup.planners.greedy import Greedy
from workup.planners.ranking import Ranking, rates
from workup.planners.tree import PlanTree
from workup.problem.ordering import Orders

# On a menu this short every test is followed, and three deep if the outcomes are this few.
_FEW_TESTS, _FEW_OUTCOMES = 6, 20
_MAX_LOOKAHEAD_TESTS = 4
_MAX_SCOUTED_CELLS = 4000  # of tests x columns
_SCOUTED_STEPS = 3
# A test is followed if its plan beats the best single test by this factor, and removes this share
# of the uncertainty.
MIN_ADVANTAGE, _MIN_GAIN_SHARE = 1.5, 0.03
_MIN_FEE_SHARE = 0.5
_RATE_STEPS = 4


class Lookahead:
    """Following every test for every case would cost hundreds of greedy steps. So, unless the menu
    is short, only `lookahead_tests` are followed, which paid off so in a few typical beliefs.

    A test's rate is the most gain per unit of price of any plan that starts with it, which does
    not depend on the threshold. Where `break_even`, the rate at which a test just pays for itself,
    is known, the plan of most net worth is chosen.
    """

    def __init__(
        self,
        gain_estimator: GainEstimator,
        break_even: float = 0.0,
        lookahead_tests: Sequence[int] | None = None,
    ) -> None:
        self.gain_estimator, self.greedy = gain_estimator, Greedy(gain_estimator)
        self.break_even, self._known_tests = break_even, lookahead_tests
        rules, binning = gain_estimator.rules, gain_estimator.belief.binning
        n_bins = np.where(rules.columns < 0, 1.0, binning.n_bins[rules.columns])
        self._n_outcomes = n_bins[:, :DRAWS].prod(axis=1).clip(max=DRAWS) * ~rules.intake
        self._is_short = bool(np.count_nonzero(self._n_outcomes) <= _FEW_TESTS)
        self.is_thorough = self._is_short and bool(self._n_outcomes.sum() <= _FEW_OUTCOMES)
        self._depth = 3 if self.is_thorough else 2
        fee_share = 1 - rules.tariff.discounted_cost / rules.tariff.cost.clip(1e-300)
        self._bundles = [g for g in rules.tariff.groups if fee_share[g].max() >= _MIN_FEE_SHARE]

    def rank(self, state: State, orders: Orders, threshold: Floats | None = None) -> Ranking:
        starts = np.full(len(self._n_outcomes), self._is_short)
        if not self._is_short:
            starts[list(self.lookahead_tests)] = True
        orderable = self.gain_estimator.rules.orderable(orders)
        ahead = (orderable & starts).any(axis=1)
        for members in self._bundles:
            ahead |= orderable[:, members].sum(axis=1) > 1
        if ahead.all():
            return self._rank_ahead(state, orders, starts, self._depth)[0]
        ranking = self.greedy.rank(state, orders, threshold)
        if len(rows := np.flatnonzero(ahead)):
            part = self._rank_ahead(take(state, rows), orders.take(rows), starts, self._depth)[0]
            ranking.replace_rows(rows, part)
        return ranking

    @cached_property
    def lookahead_tests(self) -> tuple[int, ...]:
        if self._known_tests is not None:
            return tuple(self._known_tests)
        advantage = self.advantages.copy()
        least = max(MIN_ADVANTAGE, min(advantage.max() / 2, 2))
        for members in self._bundles:
            advantage[members] = 0
        best = np.argsort(-advantage, kind="stable")[:_MAX_LOOKAHEAD_TESTS]
        return tuple(int(test) for test in best if advantage[test] > least)

    @cached_property
    def advantages(self) -> Floats:
        """By what factor each test's plan beats the best single test, on a hard case's path."""
        gain_estimator, rules = self.gain_estimator, self.gain_estimator.rules
        # Where not all tests can be tried: panels first, then those with few outcomes.
        order = np.lexsort((self._n_outcomes, -rules.widths, rules.intake))
        affordable = max(_FEW_TESTS, _MAX_SCOUTED_CELLS // rules.reveals.shape[1])
        starts = np.isin(np.arange(len(order)), order[:affordable])
        orders = rules.start()
        state = self._hardest_outcome(
            gain_estimator.belief.start(), np.flatnonzero(orders.tried[0])[None]
        )
        advantage = np.zeros(len(order))
        for _ in range(_SCOUTED_STEPS):
            ranking, single, gain = self._rank_ahead(state, orders, starts, 2, with_panels=False)
            if ranking.best_rate[0] == -np.inf:
                break
            matters = gain[0] > _MIN_GAIN_SHARE * gain_estimator.uncertainty(state)[0]
            ratio = ranking.rate[0].clip(0) / max(single.best_rate[0], 1e-100)
            advantage = np.maximum(advantage, (matters * ratio).round(6))
            state = self._hardest_outcome(state, rules.new_columns(orders, single.best))
            orders = rules.buy(orders, single.best)
        return advantage

    def _hardest_outcome(self, state: State, columns: Ints) -> State:
        outcomes = self.gain_estimator.unfold(state, np.zeros(1, dtype=np.intp), columns)[1]
        states = outcomes.states()
        hardness = (outcomes.weight * self.gain_estimator.uncertainty(states)).round(12)
        return take(states, np.array([hardness.argmax()]))

    def _rank_ahead(
        self, state: State, orders: Orders, starts: Bools, depth: int, *, with_panels: bool = True
    ) -> tuple[Ranking, Ranking, Floats]:
        """The ranking, the greedy one, and the gain of each test's plan."""
        single = self.greedy.rank_in(state, orders, precise=True)
        tree = PlanTree.grow(
            self.greedy, state, orders, single, starts, depth, with_panels and self._is_short
        )
        bundle = self._bundle_plans(state, orders, single)
        orderable = single.rate > -np.inf

        def plans(rate: Floats) -> tuple[Floats, Floats, Ints]:
            own = tree.plans(rate)
            better = bundle[0] - rate[:, None] * bundle[1] > own[0] - rate[:, None] * own[1]
            gain, price, sequel = np.where(better & (bundle[2] >= 0), bundle, own)
            return gain, price, sequel.astype(np.intp)

        # Dinkelbach's iteration: the best plan at one rate has a higher rate, until none does.
        rate, unlocks, plan_gain = single.rate, single.unlocks, single.gain
        for _ in range(_RATE_STEPS):
            gain, price, sequel = plans(rate.max(axis=1).clip(0))
            higher = orderable & (rates(gain, price) > rate * (1 + 1e-9))
            if not higher.any():
                break
            rate = np.where(higher, rates(gain, price), rate)
            unlocks = np.where(higher, sequel, unlocks)
            plan_gain = np.where(higher, gain, plan_gain)
        merit = rate
        if self.break_even:
            gain, price, _ = plans(np.full(len(orders), self.break_even))
            net = np.where(orderable, gain - self.break_even * price, -np.inf)
            # Plans of the same tests in another order tie; the rate then decides.
            tied = net >= net.max(axis=1, keepdims=True) * (1 - 1e-6)
            # The others keep their order, below zero.
            passed_over = (net.max(axis=1, keepdims=True) > 0) & ~tied & orderable
            merit = np.where(passed_over, -1 / (1 + rate.clip(0)), rate)
        # A test that would be ordered for its own sake needs no other reason.
        unlocks = np.where(single.rate >= 0.9 * rate, single.unlocks, unlocks)
        return Ranking(single.gain, single.price, rate, merit, unlocks), single, plan_gain

    def _bundle_plans(
        self, state: State, orders: Orders, single: Ranking
    ) -> tuple[Floats, Floats, Ints]:
        """Like `PlanTree.plans`, for buying the rest of a fee group, its best test first."""
        rules = self.gain_estimator.rules
        gain, price = np.zeros((2, *single.gain.shape))
        sequel = np.full(gain.shape, -1)
        for members in self._bundles:
            open_ = single.rate[:, members] > -np.inf
            ranked = members[np.argsort(-single.rate[:, members].round(14), axis=1, kind="stable")]
            first = ranked[:, 0]
            opened = rules.buy(orders, first).ordered
            total = single.price[np.arange(len(orders)), first]
            total += rules.tariff.bill(opened, members, single.rate > -np.inf)
            rows = np.flatnonzero((open_.sum(axis=1) > 1) & rules.fits(orders.spent + total))
            columns = np.flatnonzero(rules.reveals[members].any(axis=0))
            new = (open_[rows] @ rules.reveals[members] & ~orders.tried[rows])[:, columns]
            cell = rows, first[rows]
            gain[cell] = self.gain_estimator.chained_gains(state, rows, np.where(new, columns, -1))
            price[cell], sequel[cell] = total[rows], ranked[rows, 1]
        return gain, price, sequel
