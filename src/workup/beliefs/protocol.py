"""What a planner may ask of a belief model, and how one is stored."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, Protocol, TypeAlias

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from workup._utils.arrays import Floats, Ints
from workup._utils.records import Record
from workup.data.binning import Binning

PANEL_DRAWS = 64  # outcomes of a panel that has too many to list

# A batch of beliefs: nested tuples of arrays, each with a row per history.
State: TypeAlias = tuple[Any, ...]


class StoredBelief(Record, ABC):
    """A belief as a model file holds it. A subclass gives `kind` a default of its own."""

    kind: str

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if _FORMS.setdefault(kind := cls.model_fields["kind"].default, cls) is not cls:
            raise TypeError(f"{cls.__name__} needs a kind of its own, not {kind!r}.")

    @abstractmethod
    def restore(self, binning: Binning) -> "Belief": ...


_FORMS: dict[str, type[StoredBelief]] = {}


def _of_its_kind(entry: Any) -> Any:
    return _FORMS[str(entry["kind"])].model_validate(entry) if isinstance(entry, dict) else entry


AnyStoredBelief = SerializeAsAny[Annotated[StoredBelief, BeforeValidator(_of_its_kind)]]


class Belief(Protocol):
    """The joint distribution of the class and of every column's bin, given the results so far.

    A state is never changed. A joint table is a new array, which the caller may overwrite.
    """

    @property
    def binning(self) -> Binning: ...

    def start(self) -> State:
        """The one belief held before any result."""

    def observe(self, state: State, rows: Ints, columns: Ints, levels: Ints) -> State:
        """New beliefs: belief `rows[i]` after `columns[i]` came out at `levels[i]`.

        A level of `MISSING` changes nothing. A column is observed at most once.
        """

    def class_probs(self, state: State) -> Floats:
        """(histories, classes)."""

    def joint(self, state: State, precise: bool = True) -> Floats:
        """(classes, histories, bins of all columns): P(class, bin | results).

        Each column's part sums to `class_probs`. Unless `precise`, single precision will do.
        """

    def column_joint(self, state: State, rows: Ints, columns: Ints) -> Floats:
        """(classes, rows, MAX_BINS): one column's part of the precise `joint` for each row."""

    def panel_joints(self, state: State, columns: tuple[int, ...]) -> list[Floats]:
        """(classes, histories, outcomes): P(class, outcome | results) for these columns together.

        The outcomes may be a sample, but the same one in any batch. A pool has a table for each
        member, and together the tables sum to `class_probs`.
        """

    def stored(self) -> StoredBelief:
        """All that it needs, besides the binning, to come back from a model file."""


def take(state: State, rows: Ints) -> State:
    """The histories at `rows`, which may repeat."""
    return tuple(part[rows] if isinstance(part, np.ndarray) else take(part, rows) for part in state)


def bytes_per_history(state: State) -> int:
    return sum(
        part[:1].nbytes if isinstance(part, np.ndarray) else bytes_per_history(part)
        for part in state
    )


def n_histories(state: State) -> int:
    return len(state[0]) if isinstance(state[0], np.ndarray) else n_histories(state[0])
