"""The entries of a file's schema, which pydantic checks as they are written and read."""

import inspect
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, GetPydanticSchema, ValidationError, model_validator
from pydantic_core import core_schema

from workup.errors import listed, repeated, suggestion

Built = TypeVar("Built")


class Record(BaseModel):
    """Its fields are the stored names. Where code uses another name, the caller passes it in."""

    model_config = ConfigDict(extra="forbid", from_attributes=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _no_stray_field(cls, entry: Any) -> Any:
        """It would be lost on saving, and is most likely a slip of the hand."""
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for name in entry.keys() - known if isinstance(entry, dict) else ():
            raise ValueError(f"Unknown field {name[:80]!r}. {suggestion(name[:80], known)}")
        return entry

    @classmethod
    def of(cls, source: object, **given: Any) -> Self:
        """The record of `source`. A field that is not `given` is its attribute of that name."""
        return cls(
            **{name: getattr(source, name) for name in cls.model_fields - given.keys()}, **given
        )

    def build(self, kind: Callable[..., Built], **given: Any) -> Built:
        """The reverse of `of`. An argument that is not `given` is the field of that name."""
        wanted = inspect.signature(kind).parameters
        return kind(**{name: value for name, value in self if name in wanted} | given)


def axes(*names: str) -> GetPydanticSchema:
    """Marks a field as an array of numbers with these axes."""

    def check(array: object) -> object:
        if not isinstance(array, np.ndarray) or array.ndim != len(names):
            raise ValueError(f"expected an array of shape ({', '.join(names)})")
        if array.dtype.kind not in "biuf":
            raise ValueError("expected an array of numbers")
        return array

    return GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(check))


def complaint(error: ValidationError) -> str:
    """The first fault and its place, with no full stop."""
    first = error.errors()[0]
    place = ".".join(str(part)[:80] for part in first["loc"])
    return f"{place}: {first['msg'].removeprefix('Value error, ')}".removeprefix(": ").rstrip(".")


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """For `json.loads`, which would keep the last of two values. That is a guess."""
    if twice := repeated(key for key, _ in pairs):
        raise ValueError(f"it gives {listed(twice)} twice; keep one")
    return dict(pairs)
