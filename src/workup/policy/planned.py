"""The policy of a belief with a planner."""

from collections.abc import Sequence

import numpy as np

from workup._utils.arrays import Array, Floats, Ints
from workup.beliefs.protocol import Belief, State
from workup.data.binning import GAP
from workup.diagnosis.calibrator import Calibrator, ClassEvidence
from workup.planners.gain_estimator import GainEstimator
from workup.planners.greedy import Greedy
from workup.planners.lookahead import Lookahead
from workup.planners.ranking import Ranking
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
        keys: Sequence[int] | None = None,
    ) -> None:
        """`keys` spares the lookahead planner from finding its keys again."""
        self.belief, self.rules, self.losses = belief, rules, losses
        self.threshold = point.threshold
        gain_estimator = GainEstimator(belief, rules.capped(point.cap), losses, point.gain)
        self.planner: Greedy | Lookahead = Greedy(gain_estimator)
        if point.planner == "lookahead":
            self.planner = Lookahead(gain_estimator, point.break_even, keys)

    def read(self, columns: Ints, values: Floats) -> Array:
        return self.belief.binning.levels(columns, values)

    def start(self) -> State:
        return self.belief.start()

    def observe(self, state: State, rows: Ints, columns: Ints, readings: Array) -> State:
        return self.belief.observe(state, rows, columns, readings)

    def class_probs(self, state: State) -> Floats:
        return self.losses.in_use(self.belief.class_probs(state))

    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        return self.planner.rank(state, orders, threshold)


class CalibratedPolicy:
    """A planned policy that also keeps the results, to report calibrated probabilities."""

    def __init__(self, planned: PlannedPolicy, calibrator: Calibrator) -> None:
        self.planned, self.calibrator, self.read = planned, calibrator, planned.read
        self.rules, self.losses = planned.rules, planned.losses
        self.threshold = planned.threshold

    def start(self) -> State:
        return self.planned.start(), np.full((1, len(self.planned.belief.binning)), GAP, np.int8)

    def observe(self, state: State, rows: Ints, columns: Ints, readings: Array) -> State:
        levels, cells = state[1][rows], (np.arange(len(rows)), columns)
        levels[cells] = np.where(readings == GAP, levels[cells], readings)
        return self.planned.observe(state[0], rows, columns, readings), levels

    def class_probs(self, state: State) -> Floats:
        belief, trees = self.planned.belief, self.calibrator.trees
        evidence = ClassEvidence.of(belief.class_probs(state[0]), state[1], belief.binning, trees)
        return self.losses.in_use(self.calibrator.probs(evidence))

    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        return self.planned.rank(state[0], orders, threshold)
