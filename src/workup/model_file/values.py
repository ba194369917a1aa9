"""A user's own values, such as labels and settings, as trees of JSON values and arrays."""

import datetime
import math
from collections.abc import Mapping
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


def pack(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            return {"type": "objects", "items": pack(list(value))}
        return value
    if isinstance(value, pd.DataFrame):
        return {"type": "frame", "items": pack(value.to_dict())}
    if isinstance(value, Mapping | pd.Series):
        return {"type": "mapping", "items": pack(list(value.items()))}
    if isinstance(value, list | tuple):
        return [pack(item) for item in value]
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


def checked(tree: Any) -> Any:
    """The tree itself, if `unpack` can read it."""
    try:
        unpack(tree)
    except (LookupError, TypeError, ArithmeticError) as error:
        raise ValueError(f"not a stored value: {error!r}") from None
    return tree


def unpack(tree: Any) -> Any:
    if isinstance(tree, list):
        return tuple(unpack(item) for item in tree)
    if not isinstance(tree, dict):
        return tree
    name = tree["type"]
    if name == "objects":
        return np.fromiter(unpack(tree["items"]), dtype=object)
    if name == "frame":
        return pd.DataFrame(unpack(tree["items"]))
    if name == "mapping":
        return dict(unpack(tree["items"]))
    return _TEXTUAL[name][1](tree["text"])
