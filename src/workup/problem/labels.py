"""The classes, kept exactly as the user gave them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from workup._utils.arrays import Array, Ints
from workup._utils.limits import MAX_CLASSES
from workup.data.names import Names, near_twins
from workup.data.values import as_code
from workup.errors import InputError, listed, notify

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Labels:
    classes: Array

    @classmethod
    def learn(cls, y: Any) -> "Labels":
        labels = _as_vector(y)
        classes = pd.unique(labels)
        try:
            classes = np.sort(classes)
        except TypeError:  # labels of several types have no order of their own
            classes = classes[np.argsort([repr(label) for label in classes])]
        if len(classes) < 2:
            raise InputError(
                f"The cases have only one class ({listed(classes)}); at least two are needed."
            )
        many = len(classes) > max(10, len(labels) / 2)
        if many and classes.dtype.kind == "f" and (classes % 1).any():
            raise InputError(
                "Unknown label type: continuous. The labels look like measurements; "
                "cut them into classes first."
            )
        if len(classes) > MAX_CLASSES or len(classes) == len(labels) > 20:
            raise InputError(
                f"The {len(labels)} cases have {len(classes)} different labels, such as "
                f"{listed(classes[:3])}. Check that this is the diagnosis: a class needs "
                f"several cases, and the limit is {MAX_CLASSES} classes."
            )
        for alike in near_twins(label for label in classes if isinstance(label, str)):
            notify(
                f"The labels {listed(alike)} look alike, but they count as different classes. If "
                "they are the same diagnosis, spell them the same way."
            )
        return cls(classes.astype(labels.dtype))

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def plain(self) -> list[Any]:
        """The classes as Python objects rather than NumPy scalars."""
        return list(pd.Index(self.classes, tupleize_cols=False))

    def encode(self, y: Any) -> Ints:
        """(cases,): each label's position among the `classes`."""
        codes, distinct = pd.factorize(_as_vector(y))
        return np.array([self.index(label) for label in distinct], dtype=np.intp).take(
            np.asarray(codes)
        )

    def index(self, label: object, what: str = "label") -> int:
        """The position of a class. Text such as "1" finds the class 1."""
        if label in self.plain:
            return self.plain.index(label)
        if isinstance(label, str) and (number := as_code(label)) in self.plain:
            return self.plain.index(number)
        return Names(map(str, self.plain)).require(label, what)

    def absent_from(self, truth: Ints) -> list[Any]:
        return [label for index, label in enumerate(self.plain) if index not in truth]

    def by_class(self, setting: Mapping[Any, Value], what: str) -> dict[int, Value]:
        return {self.index(label, f"label in {what}"): value for label, value in setting.items()}

    def for_every_class(self, setting: Mapping[Any, Value], what: str) -> list[Value]:
        given = self.by_class(setting, what)
        if absent := [label for index, label in enumerate(self.plain) if index not in given]:
            raise InputError(f"{what} has no entry for {listed(absent)}; give one for each class.")
        return [given[index] for index in range(len(self))]


def _as_vector(y: Any) -> Array:
    if y is None:
        raise InputError("This requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and not any(isinstance(label, list) for label in y):
        y = pd.Series(y)  # NumPy would turn [1, "a"] into text, and tuples into a matrix
    labels = np.asarray(y)
    if labels.ndim != 1:
        labels = np.asarray(column_or_1d(labels, warn=True))
    if labels.dtype.kind == "c":
        raise InputError("Complex data not supported as labels.")
    missing = pd.isna(labels)
    if labels.dtype.kind == "f":
        missing |= np.isinf(labels)
    elif labels.dtype.kind in "OU":
        blanks = [label for label in pd.unique(labels) if not str(label).strip()]
        missing |= pd.Series(labels).isin(blanks).to_numpy()
    if missing.any():
        first = y.index[missing.argmax()] if isinstance(y, pd.Series) else missing.argmax()
        raise InputError(
            f"The label is missing (empty, NaN or infinity) for {missing.sum()} of the cases, "
            f"first in row {first}. Give those cases a label or leave them out."
        )
    return labels
