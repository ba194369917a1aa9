"""A weighted average of beliefs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.beliefs.protocol import AnyStoredBelief, Belief, State, StoredBelief
from workup.data.binning import Binning


@dataclass(frozen=True, eq=False)
class Pool:
    """P(class, bin | results) = Σ weight * a member's own. A state holds each member's state."""

    members: tuple[Belief, ...]
    weights: tuple[float, ...]

    @property
    def binning(self) -> Binning:
        return self.members[0].binning

    def start(self) -> State:
        return tuple(member.start() for member in self.members)

    def observe(self, state: State, rows: Ints, columns: Ints, levels: Ints) -> State:
        return tuple(
            member.observe(part, rows, columns, levels) for member, part in self._each(state)
        )

    def member_probs(self, state: State) -> Floats:
        """(histories, members, classes)."""
        return np.stack([member.class_probs(part) for member, part in self._each(state)], axis=1)

    def class_probs(self, state: State) -> Floats:
        return self._average(member.class_probs(part).copy() for member, part in self._each(state))

    def joint(self, state: State, precise: bool = True) -> Floats:
        return self._average(member.joint(part, precise) for member, part in self._each(state))

    def column_joint(self, state: State, rows: Ints, columns: Ints) -> Floats:
        return self._average(
            member.column_joint(part, rows, columns) for member, part in self._each(state)
        )

    def panel_joints(self, state: State, columns: tuple[int, ...]) -> list[Floats]:
        return [
            weight * table
            for (member, part), weight in zip(self._each(state), self.weights, strict=True)
            for table in member.panel_joints(part, columns)
        ]

    def stored(self) -> "StoredPool":
        return StoredPool(members=[each.stored() for each in self.members], weights=self.weights)

    def _each(self, state: State) -> Iterable[tuple[Belief, State]]:
        return zip(self.members, state, strict=True)

    def _average(self, tables: Iterable[Floats]) -> Floats:
        """Overwrites the tables."""
        total, *rest = (
            np.multiply(table, weight, out=table)
            for table, weight in zip(tables, self.weights, strict=True)
        )
        for table in rest:
            total += table
        return np.asarray(total)


class StoredPool(StoredBelief):
    kind: str = "pool"
    members: list[AnyStoredBelief]
    weights: tuple[float, ...]

    def restore(self, binning: Binning) -> Pool:
        return Pool(tuple(member.restore(binning) for member in self.members), self.weights)


def pooled(members: Mapping[str, Belief], weights: Mapping[str, float]) -> Belief:
    if len(weights) == 1:
        return members[next(iter(weights))]
    return Pool(tuple(members[name] for name in weights), tuple(weights.values()))
