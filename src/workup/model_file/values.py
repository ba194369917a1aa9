"""Dataclasses to and from trees of JSON values and arrays."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import fields
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from workup.errors import InputError

# Types that are stored as their own text, subclasses first.
_TEXTUAL: dict[str, tuple[type, Any]] = {
    "float": (float, float),
    "decimal": (Decimal, Decimal),
    "datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.fromisoformat),
}


class Records:
    """Only the `types` given can be written or built, so opening a file never runs its code."""

    def __init__(self, types: Mapping[str, type]) -> None:
        self._types = dict(types)
        self._names = {kind: name for name, kind in types.items()}

    def pack(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if type(value) in self._names:
            parts = {field.name: self.pack(getattr(value, field.name)) for field in fields(value)}
            return {"type": self._names[type(value)], "fields": parts}
        if isinstance(value, np.ndarray):
            if value.dtype.hasobject:
                return {"type": "objects", "items": self.pack(list(value))}
            return value
        if isinstance(value, pd.DataFrame):
            return {"type": "frame", "items": self.pack(value.to_dict())}
        if isinstance(value, Mapping | pd.Series):
            return {"type": "mapping", "items": self.pack(list(value.items()))}
        if isinstance(value, list | tuple):
            return [self.pack(item) for item in value]
        if value is None or type(value) in (bool, int, str):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        for name, (kind, _) in _TEXTUAL.items():
            if isinstance(value, kind):
                return {"type": name, "text": str(value)}
        raise InputError(
            f"{value!r}, a {type(value).__name__}, cannot be stored in a file. "
            "Use words, numbers or dates as labels and settings."
        )

    def unpack(self, tree: Any) -> Any:
        if isinstance(tree, list):
            return tuple(self.unpack(item) for item in tree)
        if not isinstance(tree, dict):
            return tree
        name = tree["type"]
        if name == "objects":
            return np.fromiter(self.unpack(tree["items"]), dtype=object)
        if name == "frame":
            return pd.DataFrame(self.unpack(tree["items"]))
        if name == "mapping":
            return dict(self.unpack(tree["items"]))
        if name in _TEXTUAL:
            return _TEXTUAL[name][1](tree["text"])
        return self._types[name](**{key: self.unpack(part) for key, part in tree["fields"].items()})
