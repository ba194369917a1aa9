"""The scale on which a column's classes look like normal distributions of equal spread."""

import numpy as np
from scipy.special import ndtr, ndtri

from workup._utils.arrays import Floats
from workup.data.cuts import MAX_BINS

_STEPS = 6
_MIN_LABELS = 40  # with fewer, the noise in the class means does more harm than the squeeze


def normal_scores(tally: Floats) -> Floats:
    """A score for each level, from (levels, 1 + classes) counts whose first are unlabelled.

    Plain normal scores make all cases together normal. That squeezes two classes to at most 2.7
    standard deviations apart, however decisive the test. So each level is put at its quantile of
    the mixture of the classes, whose means are estimated in turn.
    """
    counts, by_class = tally.sum(axis=1), tally[:, 1:]
    quantiles = ((np.cumsum(counts) - counts / 2) / counts.sum()).clip(1e-9, 1 - 1e-9)
    scores, sizes = ndtri(quantiles), by_class.sum(axis=0)
    if len(counts) <= MAX_BINS or sizes.sum() < _MIN_LABELS:  # grades have no tails to stretch
        return np.asarray(scores)
    for _ in range(_STEPS):
        means = scores @ by_class / (sizes + 1)
        means /= np.sqrt((by_class * (scores[:, None] - means) ** 2).sum() / sizes.sum() + 1e-3)
        grid = np.linspace(means.min() - 5, means.max() + 5, 200)
        scores = np.interp(quantiles, ndtr(grid[:, None] - means) @ (sizes / sizes.sum()), grid)
    scores -= np.average(scores, weights=counts)
    return np.asarray(scores / np.sqrt(np.average(scores**2, weights=counts)))
