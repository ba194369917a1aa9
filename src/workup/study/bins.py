"""Number the combinations of a specimen's results. The first column changes slowest."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from workup._utils.checks import Keyed
from workup.data.values import number_text, parse_number
from workup.errors import InputError, listed
from workup.study.settings import Choices, bin_count, numbers


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    name: str
    levels: Choices
    cuts: tuple[float, ...] | None = None  # a result equal to a cut falls in the level above it

    @classmethod
    def of(cls, name: str, spec: Any) -> "BinnedColumn":
        """From a list of levels, or ``{"cuts": [...]}``."""
        what = f"level of {name!r}"
        if isinstance(spec, Mapping) and list(spec) == ["cuts"]:
            cuts = numbers(np.atleast_1d(spec["cuts"]), f"The cuts of {name!r}")
            if not len(cuts) or (np.diff(cuts) <= 0).any():
                raise InputError(f"The cut points of {name!r} must increase; got {cuts.tolist()}.")
            texts = [number_text(cut) for cut in cuts]
            middle = [f"{low} to under {high}" for low, high in pairwise(texts)]
            levels = Choices([f"under {texts[0]}", *middle, f"{texts[-1]} or more"], what)
            return cls(name, levels, tuple(cuts.tolist()))
        if isinstance(spec, str | Mapping | set) or not np.iterable(spec) or not list(spec):
            raise InputError(
                f"Column {name!r} needs a list of levels or {{'cuts': [...]}}, not {spec!r}."
            )
        return cls(name, Choices(spec, what))

    @classmethod
    def seen(cls, name: str, results: Iterable[Any]) -> "BinnedColumn":
        """A discrete column with the levels that some specimens show, sorted."""
        levels = set(results)
        for level in levels:
            _require(name, level)
            if isinstance(level, float | np.floating) and level % 1:
                raise InputError(
                    f"Column {name!r} holds measurements such as {level:g}. "
                    "State its cut points, or its levels."
                )
        return cls.of(name, sorted(levels, key=lambda level: (isinstance(level, str), level)))

    @property
    def spec(self) -> Any:
        return list(self.levels.values) if self.cuts is None else {"cuts": list(self.cuts)}

    def read(self, result: Any) -> tuple[int, Any]:
        """The result's level, and the result as it should be recorded."""
        _require(self.name, result)
        if self.cuts is None:
            level = self.levels.index(result)
            return level, self.levels.values[level]
        number = parse_number(result) if isinstance(result, str) else result
        if not isinstance(number, Real):
            raise InputError(f"{self.name!r} needs a number, such as 1500 or 0.25, not {result!r}.")
        return int(np.searchsorted(self.cuts, float(number), side="right")), float(number)


def _require(name: str, result: Any) -> None:
    if result is None or (isinstance(result, Real) and not math.isfinite(result)):
        raise InputError(
            f"The result for {name!r} is missing (empty, NaN or infinity). "
            "A specimen needs a result in every column."
        )


class Bins:
    def __init__(self, columns: Sequence[BinnedColumn]) -> None:
        self.columns = list(columns)
        self.names = Choices([column.name for column in columns], "column")
        self.shape = tuple(len(column.levels) for column in columns)
        self.count = bin_count(math.prod(self.shape))

    @classmethod
    def of(cls, columns: Any) -> "Bins":
        if not isinstance(columns, Mapping):
            raise InputError(f"columns must be {{name: levels}}, not {columns!r}.")
        return cls([BinnedColumn.of(str(name), spec) for name, spec in columns.items()])

    @property
    def spec(self) -> dict[str, Any]:
        return {column.name: column.spec for column in self.columns}

    def read(self, results: Keyed) -> tuple[int, dict[str, Any]]:
        """A specimen's bin, and its results as they should be recorded."""
        given = self.names.given(results, "The specimen")
        if absent := [name for index, name in enumerate(self.names.texts) if index not in given]:
            raise InputError(f"The specimen has no result for {listed(absent)}.")
        number, recorded = 0, {}
        for index, column in enumerate(self.columns):
            level, recorded[column.name] = column.read(given[index])
            number = number * len(column.levels) + level
        return number, recorded

    def describe(self, number: int) -> str:
        levels = np.unravel_index(number, self.shape)
        return ", ".join(
            f"{column.name} {column.levels.texts[level]}"
            for column, level in zip(self.columns, levels, strict=True)
        )
