"""Class means and one shared covariance, by EM where results are missing."""

import numpy as np

from workup.arrays import Floats, Ints

_MAX_EM_STEPS = 15
_SETTLED = 0.01
_LEAST_SHRINKAGE = 1e-3
_LEAST_VARIANCE = 1e-4


def estimate(scores: Floats, truth: Ints, n_classes: int) -> tuple[Floats, Floats]:
    """(classes, columns) means and their covariance, from scores with NaN for gaps."""
    known = ~np.isnan(scores)
    n_known = known.sum(axis=0).clip(1)
    centre = np.nansum(scores, axis=0) / n_known
    variance = (np.nansum((scores - centre) ** 2, axis=0) / n_known).clip(_LEAST_VARIANCE)
    member = np.eye(n_classes)[truth]
    # One imagined case at the centre keeps a class with few results, or none, near the others.
    means = (member.T @ np.where(known, scores, 0) + centre) / (member.T @ known + 1)
    covariance = np.diag(variance)
    for _ in range(1 if known.all() else _MAX_EM_STEPS):
        last = np.vstack([means, covariance])
        residuals, hidden = complete(scores - means[truth], covariance)
        filled = residuals + means[truth]
        means = (member.T @ filled + centre) / (member.sum(axis=0)[:, None] + 1)
        residuals = filled - means[truth]
        scatter = residuals.T @ residuals + hidden + np.diag(variance)
        covariance = _shrunk(scatter / (len(scores) + 1), residuals)
        if np.abs(np.vstack([means, covariance]) - last).max() < _SETTLED:
            break
    return means, covariance


def complete(residuals: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Gaps filled with their conditional means, and the summed conditional covariances."""
    gaps = np.isnan(residuals)
    hidden = np.zeros(covariance.size)
    if gaps.any():
        precision = np.linalg.inv(covariance)
        residuals = np.where(gaps, 0, residuals)
        pull = residuals @ precision
        n_gaps = gaps.sum(axis=1)
        for size in np.unique(n_gaps[n_gaps > 0]):
            alike = np.flatnonzero(n_gaps == size)
            for rows in np.array_split(alike, 1 + len(alike) * size**2 // 2_000_000):
                columns = np.nonzero(gaps[rows])[1].reshape(len(rows), size)
                cells = columns[:, :, None] * len(covariance) + columns[:, None, :]
                conditional = np.linalg.inv(precision.take(cells))
                shift = np.einsum("nij,nj->ni", conditional, pull[rows[:, None], columns])
                residuals[rows[:, None], columns] = -shift
                hidden += np.bincount(cells.ravel(), conditional.ravel(), len(hidden))
    return residuals, hidden.reshape(covariance.shape)


def _shrunk(covariance: Floats, residuals: Floats) -> Floats:
    """Correlations drawn toward zero, as far as Ledoit and Wolf's estimate says."""
    from sklearn.covariance import ledoit_wolf_shrinkage  # only fitting needs it

    variance = np.diag(covariance)
    share = 1.0
    if len(residuals) > 3:
        share = ledoit_wolf_shrinkage(residuals / np.sqrt(variance), assume_centered=True)
    share = float(np.clip(share, _LEAST_SHRINKAGE, 1))
    return np.asarray((1 - share) * covariance + share * np.diag(variance))
