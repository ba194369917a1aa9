"""A rough record of the training cases, by which a table that holds many of them is recognised.

It has about two bits for each case. Two in five of all other cases match it too, so it cannot show
that any one person was in the training table.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Floats, Ints
from workup.data.column import Column, cell_text
from workup.problem.repeats import digests

_BITS_PER_KEY = 2
_COLUMNS_IN_A_KEY = 6


def sketch_of(keys: Ints) -> Bools:
    """A Bloom filter with one hash."""
    sketch = np.zeros(_BITS_PER_KEY * len(np.unique(keys)) + 1, bool)
    sketch[keys % len(sketch)] = True
    return sketch


def matches(sketch: Bools, keys: Ints) -> Bools:
    return np.asarray(sketch[keys % len(sketch)])


def hashed(patients: pd.Series) -> Ints:
    """(cases,) numbers that are the same for the same identifier in any table."""
    codes, distinct = pd.factorize(patients)
    return np.asarray(pd.util.hash_array(np.array([*map(cell_text, distinct)], object))[codes])


def visit_keys(columns: Sequence[Column], values: Floats, identifiers: Ints) -> Ints:
    """An identifier with a rough likeness of its case, since two sites may number alike."""
    numbers = [index for index, column in enumerate(columns) if len(column.edges)]
    marks = [
        values[:, index] > np.median(columns[index].edges) if index in numbers else values[:, index]
        for index in (numbers or range(len(columns)))[:_COLUMNS_IN_A_KEY]
    ]
    return np.asarray(
        pd.util.hash_array(digests(np.column_stack(marks).astype(float)) ^ identifiers)
    )
