"""What the replay loop drives, and its form for a belief with a planner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from workup._utils.arrays import Array, Floats, Ints
from workup.beliefs.protocol import Belief, State
from workup.data.binning import GAP
from workup.diagnosis.calibrator import Calibrator, ClassEvidence
from workup.planners.gain_estimator import GainEstimator
from workup.planners.greedy import Greedy
from workup.planners.lookahead import Lookahead
from workup.planners.ranking import Ranking
from workup.planners.uncertainty import Gain
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules, Orders


class Policy(Protocol):
    """A policy is shown a result only through `read`, and only once it has ordered it."""

    @property
    def rules(self) -> OrderingRules: ...

    @property
    def losses(self) -> Losses: ...

    @property
    def threshold(self) -> float:
        """Ordering stops once no test's rate is above this."""

    def read(self, columns: Ints, values: Floats) -> Array:
        """As much of each value as the policy tells apart. Equal readings share a history."""

    def start(self) -> State: ...

    def observe(self, state: State, rows: Ints, columns: Ints, readings: Array) -> State:
        """New states: `rows[i]` after `readings[i]`. The reading of NaN must change nothing."""

    def class_probs(self, state: State) -> Floats:
        """(histories, classes), at the prevalence of use."""

    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        """Given a `threshold`, only the choice at that threshold need be precise."""


@dataclass(frozen=True)
class OperatingPoint:
    """How a belief is put to use."""

    planner: str
    gain: Gain
    threshold: float
    break_even: float | None = None  # the rate at which a test just pays for itself
    allowance: float | None = None  # a mean budget that has to be kept case by case


class PlannedPolicy:
    def __init__(
        self,
        belief: Belief,
        rules: OrderingRules,
        losses: Losses,
        plan: OperatingPoint,
        keys: Sequence[int] | None = None,
    ) -> None:
        """`keys` spares the lookahead planner from finding its keys again."""
        self.belief, self.rules, self.losses = belief, rules, losses
        self.threshold = plan.threshold
        gain_estimator = GainEstimator(
            belief, rules.capped(plan.allowance or np.inf), losses, plan.gain
        )
        self.planner: Greedy | Lookahead = Greedy(gain_estimator)
        if plan.planner == "lookahead":
            self.planner = Lookahead(gain_estimator, plan.break_even, keys)

    def read(self, columns: Ints, values: Floats) -> Array:
        return self.belief.grid.levels(columns, values)

    def start(self) -> State:
        return self.belief.start()

    def observe(self, state: State, rows: Ints, columns: Ints, readings: Array) -> State:
        return self.belief.observe(state, rows, columns, readings)

    def class_probs(self, state: State) -> Floats:
        return self.losses.in_use(self.belief.class_probs(state))

    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        return self.planner.rank(state, orders, threshold)


class CalibratedPolicy:
    """A planned policy that also keeps the results, to report corrected probabilities."""

    def __init__(self, planned: PlannedPolicy, correction: Calibrator) -> None:
        self.planned, self.correction, self.read = planned, correction, planned.read
        self.rules, self.losses = planned.rules, planned.losses
        self.threshold = planned.threshold

    def start(self) -> State:
        return self.planned.start(), np.full((1, len(self.planned.belief.grid)), GAP, np.int8)

    def observe(self, state: State, rows: Ints, columns: Ints, readings: Array) -> State:
        levels, cells = state[1][rows], (np.arange(len(rows)), columns)
        levels[cells] = np.where(readings == GAP, levels[cells], readings)
        return self.planned.observe(state[0], rows, columns, readings), levels

    def class_probs(self, state: State) -> Floats:
        belief, trees = self.planned.belief, self.correction.trees
        evidence = ClassEvidence.of(belief.class_probs(state[0]), state[1], belief.grid, trees)
        return self.losses.in_use(self.correction.probs(evidence))

    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        return self.planned.rank(state[0], orders, threshold)
