"""A trained model, and the policy that the replay loop drives."""

from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Array, Floats, Ints
from workup.beliefs.protocol import State
from workup.neural.architecture import Architecture, Values
from workup.neural.features import Features
from workup.neural.maths import NUMPY, Weights
from workup.planners.ranking import Ranking, rates
from workup.policy.goal import Goal
from workup.policy.replay import replay
from workup.problem.ordering import OrderingRules, Orders
from workup.problem.task import Cases

_MAX_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    goal: Goal
    architecture: Architecture
    features: Features
    weights: Weights
    fixed: Weights
    learning_curve: dict[str, Array]

    def score(self, cases: Cases) -> tuple[float, float]:
        """The mean spend on these cases, and the mean price of the errors."""
        losses = self.goal.losses
        paths = replay(NeuralPolicy(self, self.goal.rules), cases.values)
        errors = losses.incurred(cases.truth, *paths.verdicts(losses))
        return float(paths.spent.mean()), float(errors.mean())


class NeuralPolicy:
    """Takes the action of least Q. A state is the values so far, with NaN for the rest."""

    def __init__(self, model: TrainedNetwork, rules: OrderingRules) -> None:
        self.model, self.rules, self.losses = model, rules, model.goal.losses
        self.threshold = 1 / self.losses.scale

    def read(self, columns: Ints, values: Floats) -> Array:
        return values

    def start(self) -> State:
        return (np.full((1, self.rules.reveals.shape[1]), np.nan),)

    def observe(self, state: State, rows: Ints, columns: Ints, readings: Array) -> State:
        values, told = state[0][rows], np.flatnonzero(~np.isnan(readings))
        values[told, columns[told]] = readings[told]
        return (values,)

    def class_probs(self, state: State) -> Floats:
        return np.asarray(self._values(state).probs)

    def rank(self, state: State, orders: Orders, threshold: float | None = None) -> Ranking:
        rules, values = self.rules, self._values(state)
        price = rules.prices(orders)
        adds_something = (~orders.tried @ rules.reveals.T) | opens_others(rules)
        gain = values.gain.clip(0, values.risk[:, None]) * adds_something
        orderable = rules.orderable(orders)
        rate = np.where(orderable, rates(gain, price), -np.inf)
        advantage = np.where(orderable, gain - price * self.threshold, -np.inf)
        return Ranking(gain, price, rate, advantage, np.full(gain.shape, -1))

    def appraise(self, state: State, orders: Orders) -> Ranking:
        return NeuralPolicy(self.model, self.rules.unlimited()).rank(state, orders)

    def _values(self, state: State) -> Values:
        model = self.model
        x = model.features.encode(state[0])
        width = 64 if model.architecture.covariance == "diagonal" else x.shape[1]
        size = max(1, _MAX_CELLS // (len(self.losses.matrix) * x.shape[1] * width))
        parts = []
        for part in np.split(x, range(size, len(x), size)):
            known = ~np.isnan(part)
            seen = np.where(known, part, 0), known.astype(float)
            parts.append(model.architecture.values(NUMPY, model.weights, model.fixed, *seen))
        return Values(*map(np.concatenate, zip(*parts, strict=True)))


def opens_others(rules: OrderingRules) -> Array:
    """Which tests are a prerequisite of another."""
    firsts = [test for chain in rules.prerequisites.values() for test in chain]
    return np.isin(np.arange(len(rules.names)), firsts)
