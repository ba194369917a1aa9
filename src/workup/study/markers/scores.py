"""From the markers' numbers to complete normal scores."""

import numpy as np
from scipy.special import ndtri

from workup._utils.arrays import Floats, Ints
from workup.study.markers.wishart import Moments, Priors, draw_truths

_BURN_IN, _FILLINGS, _APART = 20, 8, 3


class NormalScores:
    """Each marker's rank among the (specimens, markers) results, on the normal scale."""

    def __init__(self, results: Floats) -> None:
        self._tables = []
        for column in results.T:
            distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            scores = ndtri((counts.cumsum() - counts / 2) / counts.sum())
            scores -= np.average(scores, weights=counts)
            self._tables.append((distinct, scores / np.sqrt(np.average(scores**2, weights=counts))))

    def __call__(self, results: Floats) -> Floats:
        """A result beyond the range counts as its end, and a missing one stays NaN."""
        pairs = zip(results.T, self._tables, strict=True)
        return np.column_stack([np.interp(column, *table) for column, table in pairs])

    @property
    def yes_or_no(self) -> dict[int, Floats]:
        """The scores of each marker that has only two values."""
        return {place: both for place, (_, both) in enumerate(self._tables) if len(both) == 2}


def completed(scores: Floats, truth: Ints, weights: Floats, priors: Priors, seed: int) -> Moments:
    """A run for each of a few Gibbs draws of the missing results; one run if there are none.

    `weights` is (specimens, classes).
    """
    missing, filled = np.isnan(scores), np.nan_to_num(scores)
    if not len(rows := np.flatnonzero(missing.any(axis=1))):
        return Moments.of(filled, weights)
    missing, truth, rng, runs = missing[rows], truth[rows], np.random.default_rng([seed, 2]), []
    among_missing = missing[:, :, None] & missing[:, None, :]
    for _ in range(_BURN_IN + _FILLINGS * _APART):
        runs.append(Moments.of(filled, weights))
        (means,), (roots,) = draw_truths(runs[-1], priors, np.zeros(1, int), rng)
        precision = np.linalg.inv(roots @ roots.mT)[truth]
        own = np.where(among_missing, precision, np.eye(scores.shape[1]))
        pull = (
            precision @ ((filled[rows] - means[truth]) * ~missing)[..., None] * missing[..., None]
        )
        noise = np.linalg.cholesky(own) @ rng.standard_normal(pull.shape)
        drawn = means[truth] + np.linalg.solve(own, noise - pull)[..., 0]
        filled[rows] = np.where(missing, drawn, filled[rows])
    return Moments.joined(runs[_BURN_IN::_APART])
