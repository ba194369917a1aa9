"""What a planner may ask of a belief model."""

from typing import Any, Protocol, TypeAlias

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.data.binning import Binning

# A batch of beliefs: nested tuples of arrays, each with a row per history.
State: TypeAlias = tuple[Any, ...]


class Belief(Protocol):
    @property
    def grid(self) -> Binning: ...

    def start(self) -> State:
        """The one belief held before any result."""

    def observe(self, state: State, rows: Ints, columns: Ints, levels: Ints) -> State:
        """New beliefs: belief `rows[i]` after `columns[i]` came out at `levels[i]`.

        A level of `GAP` changes nothing. A column is observed at most once.
        """

    def class_probs(self, state: State) -> Floats:
        """(histories, classes)."""

    def joint(self, state: State, precise: bool = True) -> Floats:
        """(classes, histories, bins of all columns): P(class, bin | results).

        Each column's part sums to `class_probs`. Unless `precise`, single precision will do.
        """

    def column_joint(self, state: State, rows: Ints, columns: Ints) -> Floats:
        """(classes, rows, MAX_BINS): one column's part of the precise `joint` for each row."""


def take(state: State, rows: Ints) -> State:
    return tuple(part[rows] if isinstance(part, np.ndarray) else take(part, rows) for part in state)


def bytes_per_history(state: State) -> int:
    return sum(
        part[:1].nbytes if isinstance(part, np.ndarray) else bytes_per_history(part)
        for part in state
    )


def n_histories(state: State) -> int:
    return len(state[0]) if isinstance(state[0], np.ndarray) else n_histories(state[0])
