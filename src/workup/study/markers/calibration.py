"""Hold the model's claims to how its classifier does on specimens that it has not seen.

Real markers are not normal, so the model can promise more than it delivers. A calibration slope
below 1 draws its claims toward those of a blind guess, and one above 1 draws them away.
"""

import numpy as np
from scipy.special import softmax, xlog1py, xlogy
from scipy.stats import t as student

from workup._utils.arrays import Floats, Ints
from workup.study.markers.lookahead import MarkerLookahead
from workup.study.sampling.advising import Prospects

# The prior of the slope's logarithm is Student's t. Chosen on real tables.
_FREEDOM, _SCALE = 3, 0.2
_LOG_SLOPES = np.linspace(-4, 1, 101)
_LEAST_CHANCE = 1e-4


class CalibratedLookahead:
    """Of each class's `sizes` specimens, the classifier got `hits` right without seeing them."""

    def __init__(self, model: MarkerLookahead, hits: Floats, sizes: Floats) -> None:
        self._model, self.n_truths = model, model.n_truths
        now = model.prospects(np.zeros(len(sizes), int)).confusion
        self._slope = draw_slopes(now, hits, sizes)

    def prospects(self, counts: Ints | None) -> Prospects:
        confusion, prevalence = self._model.prospects(counts)
        return Prospects(tempered(confusion, self._slope), prevalence)


def tempered(confusion: Floats, slope: Floats) -> Floats:
    """(..., classes, decisions): the log-odds ratios are multiplied by the (...) slope."""
    logs = np.log(confusion.clip(_LEAST_CHANCE))
    blind = logs.mean(axis=-2, keepdims=True)
    return np.asarray(softmax(blind + slope[..., None, None] * (logs - blind), axis=-1))


def draw_slopes(confusion: Floats, hits: Floats, sizes: Floats) -> Floats:
    """(truths,) from its posterior, given (truths, classes, decisions) for the classifier now."""
    candidates = np.exp(_LOG_SLOPES)
    claimed = tempered(confusion, candidates[:, None]).mean(axis=1)
    accuracy = claimed.diagonal(axis1=1, axis2=2) @ sizes / sizes.sum()
    evidence = xlogy(hits.sum(), accuracy) + xlog1py((sizes - hits).sum(), -accuracy)
    weights = softmax(evidence + student.logpdf(_LOG_SLOPES / _SCALE, _FREEDOM))
    quantiles = (np.arange(len(confusion)) + 0.5) / len(confusion)
    return np.asarray(candidates[np.searchsorted(weights.cumsum(), quantiles)])
