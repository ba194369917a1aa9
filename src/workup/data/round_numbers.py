"""Cut points that a person would write: round numbers, no finer than the results themselves."""

import math
from itertools import pairwise

import numpy as np

from workup._utils.arrays import Floats

MAX_CUTS = 255
_SIGNIFICANT_DIGITS = 7
# Wide enough for a censored result such as "<0.1", which is read a millionth past its limit.
_TOLERANCE = 2e-6


def decimals_of(values: Floats) -> int:
    """How many decimals these results were recorded with; 0 for whole numbers."""
    sizes = np.abs(values[values != 0])
    if not len(sizes):
        return 0
    most = max(0, _SIGNIFICANT_DIGITS - math.floor(math.log10(np.median(sizes))))
    # For large values the tolerance would pass over real decimals.
    slack = np.minimum(_TOLERANCE * sizes, 0.01)
    return next((n for n in range(most) if (np.abs(sizes.round(n) - sizes) <= slack).all()), most)


def cut_points(values: Floats) -> Floats:
    """Rising numbers c, each of which parts the known values into those <= c and the rest."""
    known = values[~np.isnan(values)]
    marks = np.unique(known)
    finest = decimals_of(marks)
    if len(marks) > MAX_CUTS + 1:
        shares = np.linspace(0, 1, MAX_CUTS + 1)
        marks = np.quantile(known, shares, method="nearest")
    rounded = sorted({round(mark, finest) for mark in marks.tolist()})
    return np.array([_between(low, high, finest) for low, high in pairwise(rounded)])


def _between(low: float, high: float, finest: int) -> float:
    """A round number near the middle, at least `low` and under `high`."""
    decimals = min(finest, -math.floor(math.log10(0.99 * (high - low))))
    middle = round((low + high) / 2, decimals) + 0.0
    return middle if low <= middle < high else low + 0.0
