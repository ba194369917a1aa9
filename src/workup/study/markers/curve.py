"""A smooth learning curve through a few simulated splits, from which every gain is read.

The gain of one specimen is far below the noise of a simulation, so the rules cannot use those.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls

from workup._utils.arrays import Floats, Ints
from workup._utils.limits import MAX_AHEAD

# As multiples of the specimens so far: where a term has half its gain, and where it is simulated.
_CLASS_HALVES, _TOTAL_HALVES = (1, 4), (1, 4, 16)
_CLASS_STEPS, _EVEN_STEPS = (1, 5), (0.5, 1.5, 4, 12)


@dataclass(frozen=True)
class LearningCurve:
    """gain(m) = Σ heights[j] x / (x + halves[j]), where x = counted[j] · m.

    A term counts the further specimens of one class, or of all. No height is negative, so more
    specimens never gain less, and each gains less than the last.
    """

    start: float  # the error now
    shares: Floats  # (classes,): the prevalence
    counted: Floats  # (terms, classes)
    halves: Floats
    heights: Floats
    bought: Ints  # (classes,): specimens that are taken to be in hand

    @classmethod
    def fit(
        cls, error_after: Callable[[Ints], float], sizes: Floats, shares: Floats
    ) -> "LearningCurve":
        units, ones = np.eye(len(sizes)), np.ones(len(sizes))
        counted = np.vstack([*[units] * len(_CLASS_HALVES), *[ones] * len(_TOTAL_HALVES)])
        halves = np.append(np.outer(_CLASS_HALVES, sizes), np.multiply(_TOTAL_HALVES, sizes.sum()))
        one_class = np.vstack(
            [np.diag(np.minimum(step * sizes, MAX_AHEAD)) for step in _CLASS_STEPS]
        )
        totals = np.unique(np.minimum([*np.multiply(_EVEN_STEPS, sizes.sum()), np.inf], MAX_AHEAD))
        splits = np.ceil(np.vstack([one_class, np.outer(totals, ones / len(sizes))])).astype(int)
        start = error_after(0 * splits[0])
        gains = start - np.array([error_after(split) for split in splits])
        further = splits @ counted.T
        heights = nnls(further / (further + halves), gains, maxiter=1000)[0]
        return cls(start, shares, counted, halves, heights, 0 * splits[0])

    @property
    def error(self) -> Floats:
        return np.array([self.start - self._gain(self.bought)])

    @property
    def prevalence(self) -> Floats:
        return self.shares[:, None]

    def after(self, bought: Ints) -> "LearningCurve":
        return replace(self, bought=bought)

    def gain(self, counts: Ints) -> float:
        return float(self._gain(self.bought + counts) - self._gain(self.bought))

    def gains(self, label: int, aheads: Ints) -> Floats:
        counts = aheads[..., None] * (np.arange(len(self.shares)) == label)
        return self._gain(self.bought + counts) - self._gain(self.bought)

    def _gain(self, counts: Ints) -> Floats:
        further = counts @ self.counted.T
        return np.asarray(further / (further + self.halves) @ self.heights)
