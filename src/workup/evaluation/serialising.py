"""From records of figures to what JSON can hold."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

# Metadata for a field that has no key of its own if it is None. An inlined record never has one:
# its keys stand among those of its owner.
OPTIONAL = {"optional": True}
INLINED = {"optional": True, "inlined": True}
UNLISTED = {"unlisted": True}


def plain(tree: Any) -> Any:
    """As JSON can hold it: no NaN or infinity, text for keys and for labels of other types."""
    if isinstance(tree, np.generic | np.ndarray):
        return plain(tree.tolist())
    if isinstance(tree, pd.DataFrame | pd.Series):
        return plain(tree.to_dict())
    if is_dataclass(tree):
        return _entries(tree)
    if isinstance(tree, Mapping):
        return {str(key): plain(value) for key, value in tree.items()}
    if isinstance(tree, list | tuple):
        return [plain(item) for item in tree]
    if isinstance(tree, float):
        return tree if math.isfinite(tree) else None
    return tree if tree is None or isinstance(tree, str | int) else str(tree)


def _entries(record: Any) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for each in fields(record):
        value = getattr(record, each.name)
        if "unlisted" in each.metadata:
            continue
        if value is not None or "optional" not in each.metadata:
            entries |= plain(value) if "inlined" in each.metadata else {each.name: plain(value)}
    return entries
