"""What the replay loop drives, and its form for a belief with a planner."""

from dataclasses import dataclass
from typing import Protocol

from workup.arrays import Array, Floats, Ints
from workup.beliefs.protocol import Belief, State
from workup.planners.gains import Gain
from workup.planners.greedy import Greedy
from workup.planners.outlook import Outlook
from workup.planners.ranking import Ranking
from workup.problem.catalogue import Catalogue, Ledger
from workup.problem.losses import Losses


class Policy(Protocol):
    """A policy is shown a result only through `read`, and only once it has ordered it."""

    @property
    def catalogue(self) -> Catalogue: ...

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

    def rank(self, state: State, ledger: Ledger, threshold: float | None = None) -> Ranking:
        """Given a `threshold`, only the choice at that threshold need be precise."""


@dataclass(frozen=True)
class Plan:
    """How a belief is put to use."""

    planner: str
    gain: Gain
    threshold: float


class PlannedPolicy:
    def __init__(self, belief: Belief, catalogue: Catalogue, losses: Losses, plan: Plan) -> None:
        self.belief, self.catalogue, self.losses = belief, catalogue, losses
        self.threshold = plan.threshold
        self.planner = Greedy(Outlook(belief, catalogue, losses, plan.gain))

    def read(self, columns: Ints, values: Floats) -> Array:
        return self.belief.grid.levels(columns, values)

    def start(self) -> State:
        return self.belief.start()

    def observe(self, state: State, rows: Ints, columns: Ints, readings: Array) -> State:
        return self.belief.observe(state, rows, columns, readings)

    def class_probs(self, state: State) -> Floats:
        return self.losses.in_use(self.belief.class_probs(state))

    def rank(self, state: State, ledger: Ledger, threshold: float | None = None) -> Ranking:
        return self.planner.rank(state, ledger, threshold)
