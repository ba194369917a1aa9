"""Checks of single settings."""

import math
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any, Protocol, runtime_checkable

from workup.errors import InputError, suggestion


@runtime_checkable
class Keyed(Protocol):
    """A mapping, or something like one, such as a row of a data frame."""

    def __len__(self) -> int: ...

    def items(self) -> Iterable[tuple[Any, Any]]: ...


def amount(value: object, what: str) -> float:
    """`value` as a finite number of at least zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{what} must be a finite number, not {value!r}.")
    if float(value) < 0:
        raise InputError(f"{what} is negative ({float(value):g}); it must be 0 or more.")
    return float(value)


def optional_amount(value: object, what: str) -> float | None:
    return None if value is None else amount(value, what)


def one_of(value: object, choices: Collection[str], what: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {what} {value!r}. {suggestion(value, choices)}")
    return value
