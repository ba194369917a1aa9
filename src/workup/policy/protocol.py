"""What the replay loop drives: a rule from the results so far to a ranking of the tests."""

from typing import Protocol

from workup._utils.arrays import Array, Floats, Ints
from workup.beliefs.protocol import State
from workup.planners.ranking import Ranking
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

    def appraise(self, state: State, orders: Orders) -> Ranking:
        """Each test alone, with its gain in average errors, as if nothing limited the orders."""
