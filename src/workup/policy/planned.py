"""The policy of a belief with a planner."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from workup._utils.arrays import Array, Bools, Floats, Ints
from workup.beliefs.protocol import Belief, State, take
from workup.data.binning import MISSING
from workup.diagnosis.calibrator import Calibrator, ClassEvidence
from workup.planners.exact_rounds import ExactRounds, is_small
from workup.planners.gain_estimator import GainEstimator
from workup.planners.greedy import Greedy
from workup.planners.knapsack import keep_room
from workup.planners.lookahead import Lookahead
from workup.planners.ranking import Ranking
from workup.planners.reflex import reflex_ranking
from workup.planners.rounds import RoundBuilder
from workup.policy.frontier import OperatingPoint
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules, Orders


class PlannedPolicy:
    def __init__(
        self,
        belief: Belief,
        rules: OrderingRules,
        losses: Losses,
        point: OperatingPoint,
        lookahead_tests: Sequence[int] | None = None,
    ) -> None:
        """`lookahead_tests` spares the planner from finding them again."""
        self.belief, self.rules, self.losses = belief, rules, losses
        self.threshold = point.threshold
        too_dear = losses.never_pay(rules.optional_prices, point.break_even)
        own_rules = rules.capped(point.cap).without(np.flatnonzero(too_dear).tolist())
        gains = GainEstimator(belief, own_rules, losses, point.gain)
        self._point = point
        self._keeps_room = own_rules.is_knapsack and (point.keeps_room or point.cap < np.inf)
        self._closer = Greedy(GainEstimator(belief, own_rules, losses, "last"))
        self.planner: Greedy | Lookahead = Greedy(gains)
        if point.planner == "lookahead":
            exact = point.break_even if point.gain == "risk" else 0.0
            self.planner = Lookahead(gains, exact, lookahead_tests)
            # Plans that are weighed whole, at the true prices, have already allowed for the cap.
            self._keeps_room &= not (self.planner.is_thorough and exact)

    def read(self, columns: Ints, values: Floats) -> Array:
        return self.belief.binning.levels(columns, values)

    def start(self) -> State:
        return self.belief.start()

    def observe(self, state: State, rows: Ints, columns: Ints, readings: Array) -> State:
        return self.belief.observe(state, rows, columns, readings)

    def class_probs(self, state: State) -> Floats:
        return self.losses.in_use(self.belief.class_probs(state))

    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        last = self._is_last(orders)
        ranking = self._rank(self._closer if last.all() else self.planner, state, orders, threshold)
        if last.any() and not last.all():
            rows = np.flatnonzero(last)
            closing = self._rank(self._closer, take(state, rows), orders.take(rows), threshold)
            ranking.replace_rows(rows, closing)
        return ranking

    def appraise(self, state: State, orders: Orders) -> Ranking:
        gains = GainEstimator(self.belief, self.rules.unlimited(), self.losses, "share")
        return Greedy(gains).rank(state, orders).scaled(gains.worth(state))

    def _rank(
        self, planner: Greedy | Lookahead, state: State, orders: Orders, threshold: float | None
    ) -> Ranking:
        worth = planner.gain_estimator.worth(state)
        bar = None if threshold is None or self._keeps_room else threshold / worth
        ranking = planner.rank(state, orders, bar)
        if self._keeps_room:
            min_rate = self._point.break_even / worth
            keep_room(planner.gain_estimator, state, orders, ranking, min_rate)
        return ranking.scaled(worth)

    def _is_last(self, orders: Orders) -> Bools:
        """(histories,): whether the cap leaves room for one more test at most."""
        rules = self.planner.gain_estimator.rules
        if self._point.gain != "share" or rules.max_cost == np.inf:
            return np.zeros(len(orders), bool)
        prices = np.where(orders.ordered, np.inf, rules.tariff.discounted_cost)
        return ~rules.fits(orders.spent + 2 * prices.min(axis=1))


class PolicyOfRounds(PlannedPolicy):
    """Orders a set of tests at a time. To look ahead is then to plan a small problem exactly."""

    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        return self._round_planner.rank(state, orders)

    @cached_property
    def _round_planner(self) -> RoundBuilder | ExactRounds:
        gains = GainEstimator(self.belief, self.planner.gain_estimator.rules, self.losses, "share")
        exact = self._point.planner == "lookahead" and is_small(gains)
        return (ExactRounds if exact else RoundBuilder)(gains, self.threshold)


class ReflexPolicy(PlannedPolicy):
    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        return reflex_ranking(self.planner.gain_estimator, state, orders, self.threshold)


def planned_policy(
    belief: Belief,
    rules: OrderingRules,
    losses: Losses,
    point: OperatingPoint,
    lookahead_tests: Sequence[int] | None = None,
) -> PlannedPolicy:
    kind = PlannedPolicy if rules.rounds is None else PolicyOfRounds
    kind = ReflexPolicy if point.planner == "reflex" else kind
    return kind(belief, rules, losses, point, lookahead_tests)


class CalibratedPolicy:
    """A planned policy that also keeps the results, to report calibrated probabilities."""

    def __init__(self, planned: PlannedPolicy, calibrator: Calibrator, losses: Losses) -> None:
        """It diagnoses by these `losses`."""
        self.planned, self.calibrator, self.read = planned, calibrator, planned.read
        self.rules, self.losses = planned.rules, losses
        self.threshold = planned.threshold

    def start(self) -> State:
        return self.planned.start(), np.full(
            (1, len(self.planned.belief.binning)), MISSING, np.int8
        )

    def observe(self, state: State, rows: Ints, columns: Ints, readings: Array) -> State:
        levels, cells = state[1][rows], (np.arange(len(rows)), columns)
        levels[cells] = np.where(readings == MISSING, levels[cells], readings)
        return self.planned.observe(state[0], rows, columns, readings), levels

    def class_probs(self, state: State) -> Floats:
        belief, trees = self.planned.belief, self.calibrator.trees
        evidence = ClassEvidence.of(belief.class_probs(state[0]), state[1], belief.binning, trees)
        return self.losses.in_use(self.calibrator.probs(evidence))

    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        return self.planned.rank(state[0], orders, threshold)

    def appraise(self, state: State, orders: Orders) -> Ranking:
        return self.planned.appraise(state[0], orders)
