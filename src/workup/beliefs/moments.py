"""Class means and one shared covariance, by EM where results or labels are missing."""

import numpy as np
from scipy.special import softmax

from workup._utils.arrays import Floats, Ints
from workup.problem.side_information import UNLABELLED

_MAX_EM_STEPS = 25
_SETTLED = 0.02
_MIN_SHRINKAGE = 1e-4
# Ledoit and Wolf guard against inverting the whole matrix. A policy only uses a few columns of it,
# and the class may show in small differences between them.
_CAUTION = 0.2
_MIN_VARIANCE = 1e-4


def estimate(
    scores: Floats, truth: Ints, weight: Floats, shares: Floats, *, diagonal: bool = False
) -> tuple[Floats, Floats]:
    """(classes, columns) means and their covariance, from weighted scores with NaN if missing."""
    n_classes = len(shares)
    n_known = (~np.isnan(scores)).sum(axis=0).clip(1)
    centre = np.nansum(scores, axis=0) / n_known
    variance = (np.nansum((scores - centre) ** 2, axis=0) / n_known).clip(_MIN_VARIANCE)

    # A case without a label stands once in each class, and shares its weight between them.
    open_ = truth == UNLABELLED
    open_weight, n_fixed = weight[open_], np.count_nonzero(~open_)
    scores = np.vstack([scores[~open_], *[scores[open_]] * n_classes])
    truth = np.append(truth[~open_], np.arange(n_classes).repeat(len(open_weight)))
    weight = np.append(weight[~open_], np.zeros(len(truth) - n_fixed))
    known = ~np.isnan(scores)

    # One imagined case at the centre keeps a class with few results, or none, near the others.
    member = np.eye(n_classes)[truth].T
    means = (member * weight @ np.where(known, scores, 0) + centre) / (member * weight @ known + 1)
    covariance = np.diag(variance)
    for _ in range(1 if known.all() and not open_.any() else _MAX_EM_STEPS):
        last = np.vstack([means, covariance])
        residuals, hidden = complete(scores - means[truth], covariance, weight)
        filled = residuals + means[truth]
        means = (member * weight @ filled + centre) / (member @ weight + 1)[:, None]
        residuals = filled - means[truth]
        scatter = residuals.T * weight @ residuals + hidden + np.diag(variance)
        covariance = scatter / (weight.sum() + 1)
        share = 1 if diagonal else _shrinkage(covariance, residuals, weight)
        covariance = (1 - share) * covariance + share * np.diag(np.diag(covariance))
        if np.abs(np.vstack([means, covariance]) - last).max() < _SETTLED:
            break
        if open_.any():
            unsure = complete(scores[n_fixed:] - means[truth[n_fixed:]], covariance)[0]
            distance = (unsure @ np.linalg.inv(covariance) * unsure).sum(axis=1)
            posterior = softmax(np.log(shares)[:, None] - distance.reshape(n_classes, -1) / 2, 0)
            weight[n_fixed:] = (posterior * open_weight).ravel()
    return means, covariance


def complete(
    residuals: Floats, covariance: Floats, weight: Floats | None = None
) -> tuple[Floats, Floats]:
    """(cases, columns) residuals with conditional means for the missing ones, and the (columns,
    columns) weighted sum of the conditional covariances.
    """
    missing = np.isnan(residuals)
    hidden = np.zeros(covariance.size)
    if missing.any():
        precision = np.linalg.inv(covariance)
        residuals = np.where(missing, 0, residuals)
        pull = residuals @ precision
        n_missing = missing.sum(axis=1)
        for size in np.unique(n_missing[n_missing > 0]):
            alike = np.flatnonzero(n_missing == size)
            for rows in np.array_split(alike, 1 + len(alike) * size**2 // 2_000_000):
                columns = np.nonzero(missing[rows])[1].reshape(len(rows), size)
                cells = columns[:, :, None] * len(covariance) + columns[:, None, :]
                conditional = np.linalg.inv(precision.take(cells))
                shift = np.einsum("nij,nj->ni", conditional, pull[rows[:, None], columns])
                residuals[rows[:, None], columns] = -shift
                if weight is not None:
                    conditional *= weight[rows, None, None]
                hidden += np.bincount(cells.ravel(), conditional.ravel(), len(hidden))
    return residuals, hidden.reshape(covariance.shape)


def _shrinkage(covariance: Floats, residuals: Floats, weight: Floats) -> float:
    """How far to draw the correlations toward zero: Ledoit and Wolf's noise over signal."""
    variance, n_cases = np.diag(covariance), weight.sum()
    squares = residuals**2 / variance
    # Both sums are over the pairs of different columns.
    fourth = weight @ (squares.sum(axis=1) ** 2 - (squares**2).sum(axis=1)) / n_cases
    signal = (covariance**2 / np.outer(variance, variance)).sum() - len(variance)
    if n_cases < 5 or signal < 1e-9:
        return 1.0
    return float(np.clip(_CAUTION * (fourth - signal) / n_cases / signal, _MIN_SHRINKAGE, 1))
