"""Arrays, pandas frames and Polars frames behind one face."""

import json
from collections.abc import Collection, Mapping, Sized
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import narwhals.stable.v1 as nw
import numpy as np
import pandas as pd
from sklearn.utils import check_array

from workup._utils.arrays import Array
from workup.data.cells import MIN_LONG_NUMBER
from workup.data.names import Names
from workup.data.reading import ColumnReading
from workup.errors import InputError, listed, repeated

_READINGS, _UNITS = "workup", "workup units"


@dataclass(frozen=True)
class CaseTable:
    """A user's cases, not yet interpreted."""

    frame: pd.DataFrame
    names: tuple[str, ...]
    named: bool
    readings: Mapping[str, ColumnReading] = field(default_factory=dict)  # what is known of them
    as_read: Mapping[str, ColumnReading] | None = None  # from the file, if they came from one
    unit_is_stated: Collection[str] = ()  # the columns whose scale the user has vouched for
    indexed: bool = False  # whether the index is the user's own

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, position: int) -> pd.Series:
        return self.frame.iloc[:, position]

    def reading(self, name: str) -> ColumnReading:
        return self.readings.get(name, ColumnReading())

    def has_lost_results(self, position: int, reading: ColumnReading) -> bool:
        """Whether the file's reader took as missing what this reading would have told apart."""
        if self.as_read is None:
            return False
        then = self.as_read.get(self.names[position], ColumnReading())
        lost = reading.blank_is_result > then.blank_is_result or any(
            map(then.is_missing, reading.levels)
        )
        return lost and bool(self.column(position).isna().any())

    def described(self, readings: Mapping[str, ColumnReading]) -> "CaseTable":
        """With what these readings state, under this table's spelling of their names."""
        found = Names(self.names).match(readings)
        ours = {self.names[position]: readings[name] for name, position in found.items()}
        for name, reading in ours.items():
            reading.check_unit(self.reading(name).unit, f"Column {name!r}")
        updated = {name: self.reading(name).updated(reading) for name, reading in ours.items()}
        return replace(self, readings={**self.readings, **updated})

    def in_units(self, units: Mapping[str, str] | None) -> "CaseTable":
        if not isinstance(units := {} if units is None else units, Mapping):
            raise InputError(f"units must be {{column: unit}}, not {units!r}.")
        names = Names(self.names)
        stated = {
            self.names[names.require(name, "column in units:")]: ColumnReading(unit=str(unit))
            for name, unit in units.items()
        }
        return replace(self.described(stated), unit_is_stated={*self.unit_is_stated, *stated})


class LabelledTable(NamedTuple):
    """Cases as they were read: their results, their labels and, if known, their patients."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | Literal[False] = False


def is_frame(X: Any) -> bool:
    return nw.dependencies.is_into_dataframe(X)


def as_table(X: Any) -> CaseTable:
    if isinstance(X, CaseTable):
        return X
    if isinstance(X, pd.DataFrame):
        frame = X
    elif is_frame(X):
        frame = _from_other_library(nw.from_native(X, eager_only=True))
    else:
        array = _as_matrix(X)
        names = tuple(f"x{position}" for position in range(array.shape[1]))
        return CaseTable(pd.DataFrame(array, copy=False), names, named=False)
    names = tuple(str(name) for name in frame.columns)
    if twice := repeated(names):
        raise InputError(f"Several columns are named {listed(twice)}; give each its own name.")
    carried = json.loads(frame.attrs.get(_READINGS, "{}"))
    readings = {name: ColumnReading.of(stated) for name, stated in carried.items()}
    as_read = readings if _READINGS in frame.attrs else None
    return CaseTable(
        frame, names, True, readings, as_read, json.loads(frame.attrs.get(_UNITS, "[]")), frame is X
    )


def check_pairing(table: CaseTable, what: str, given: Any) -> None:
    """That there is one of these for each case, and no doubt about which is whose."""
    if (size := len(given if isinstance(given, Sized) else np.asarray(given))) != len(table):
        raise InputError(
            f"Found inconsistent numbers of samples: X has {len(table)} cases "
            f"but {what} has {size}."
        )
    ours = table.frame.index
    if not table.indexed or not isinstance(given, pd.Series | pd.DataFrame):
        return
    if not ours.equals(given.index) and set(ours) == set(given.index):
        raise InputError(
            f"The index of {what} has the labels of X's in another order. To pair them by label, "
            f"pass {what}.loc[X.index]. To pair them by position, pass {what}.to_numpy()."
        )


def vouching(frame: pd.DataFrame, columns: Collection[str]) -> pd.DataFrame:
    """The frame, marked with the columns whose unit a dictionary states."""
    frame.attrs[_UNITS] = json.dumps(sorted(columns))
    return frame


def carrying(frame: pd.DataFrame, readings: Mapping[str, ColumnReading]) -> pd.DataFrame:
    """The frame, with its readings where `as_table` finds them.

    They are one text, since pandas copies `attrs` in depth for every column that is taken.
    """
    stated = {name: fields for name, each in readings.items() if (fields := each.stated())}
    frame.attrs[_READINGS] = json.dumps(stated)
    return frame


def _from_other_library(frame: nw.DataFrame[Any]) -> pd.DataFrame:
    columns = {}
    for name, dtype in frame.schema.items():
        if dtype.is_numeric() and not dtype.is_float() and _has_long_numbers(frame[name]):
            columns[name] = pd.Series(frame[name].cast(nw.String).to_list())
        elif dtype.is_numeric():
            columns[name] = frame[name].cast(dtype if dtype.is_float() else nw.Float64).to_numpy()
        elif dtype in (nw.Categorical, nw.Enum):
            columns[name] = pd.Categorical(frame[name].to_list())
        else:
            columns[name] = pd.Series(frame[name].to_list())
    return pd.DataFrame(columns)


def _has_long_numbers(numbers: nw.Series[Any]) -> bool:
    return bool((numbers.cast(nw.Float64).abs() >= MIN_LONG_NUMBER).any())


def _as_matrix(X: Any) -> Array:
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # or one word would turn every number into text
    return np.asarray(check_array(X, dtype=None, ensure_all_finite=False, input_name="X"))
