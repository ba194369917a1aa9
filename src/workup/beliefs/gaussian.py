"""A Gaussian per class on the normal scores of the columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from workup.arrays import Floats, Ints
from workup.beliefs.moments import estimate
from workup.beliefs.protocol import State
from workup.beliefs.training import Training
from workup.problem.grid import GAP, Grid

_LEAST_VARIANCE = 1e-9
_MAX_CASES_PER_CLASS = 30_000


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A belief holds each class's log weight and the conditional moments of every column.

    The conditional covariance is never formed: it is the prior one less the outer product of one
    factor per result, so a result costs O(columns x results so far).
    """

    grid: Grid
    prior: Floats  # (classes,)
    means: Floats  # (classes, columns)
    covariances: Floats  # (classes or 1, columns, columns)

    def start(self) -> State:
        variances = np.einsum("kii->ki", self.covariances)
        factors = np.empty((1, len(self.covariances), 0, len(self.grid)))
        return np.log(self.prior)[None], self.means[None], variances[None], factors

    def observe(self, state: State, rows: Ints, columns: Ints, levels: Ints) -> State:
        log_weights, means, variances = (part[rows] for part in state[:3])
        n_covariances, n_results, n_columns = state[3].shape[1:]
        factors = np.empty((len(rows), n_covariances, n_results + 1, n_columns))
        factors[:, :, :-1] = state[3][rows]
        every = np.arange(len(rows))
        known = (levels != GAP)[:, None]

        spread = np.sqrt(variances[every, :, columns].clip(_LEAST_VARIANCE))
        score = self.grid.level_scores[columns, levels]
        surprise = known * (score[:, None] - means[every, :, columns]) / spread
        log_weights -= 0.5 * surprise**2 + known * np.log(spread)

        explained = np.einsum("nkt,nktd->nkd", factors[every, :, :-1, columns], factors[:, :, :-1])
        factor = self.covariances[:, columns].swapaxes(0, 1) - explained
        factor *= (known / spread)[:, :, None]
        factors[:, :, -1] = factor
        means += factor * surprise[:, :, None]
        variances -= factor**2
        return log_weights, means, variances, factors

    def class_probs(self, state: State) -> Floats:
        return np.asarray(softmax(state[0], axis=1))

    def joint(self, state: State, precise: bool = True) -> Floats:
        dtype, grid = np.float64 if precise else np.float32, self.grid
        means = state[1].swapaxes(0, 1).astype(dtype)
        scales = 1 / np.sqrt(state[2].swapaxes(0, 1).clip(_LEAST_VARIANCE)).astype(dtype)
        z = self._upper_edges[grid.used].astype(dtype) - np.repeat(means, grid.n_bins, axis=2)
        z *= np.repeat(scales, grid.n_bins, axis=2)
        below = normal_cdf(z)
        table = np.diff(below, prepend=dtype(0))
        table[:, :, grid.offsets] = below[:, :, grid.offsets]
        np.maximum(table, 0, out=table)
        # The floor keeps single precision away from slow subnormal numbers.
        table *= self.class_probs(state).T[:, :, None].clip(1e-20).astype(dtype)
        return table

    def column_joint(self, state: State, rows: Ints, columns: Ints) -> Floats:
        means, variances = (part[rows, :, columns].T[:, :, None] for part in state[1:3])
        z = (self._upper_edges[columns] - means) / np.sqrt(variances.clip(_LEAST_VARIANCE))
        table = np.diff(normal_cdf(z), prepend=0).clip(0)
        return np.asarray(table * self.class_probs(state)[rows].T[:, :, None])

    @cached_property
    def _upper_edges(self) -> Floats:
        """The normal score at the top of each bin: midway to the next bin's first level."""
        grid = self.grid
        edges = np.full(grid.used.shape, np.inf)
        column, level = np.nonzero(np.diff(grid.level_bins, axis=1) > 0)
        middle = (grid.level_scores[column, level] + grid.level_scores[column, level + 1]) / 2
        edges[column, grid.level_bins[column, level]] = middle
        return edges


def normal_cdf(z: Floats) -> Floats:
    """Within 2e-4 of the normal CDF, and several times faster (Page, 1977). Overwrites `z`."""
    np.clip(z, -6, 6, out=z)
    exponent = z * z
    exponent *= -0.0713548
    exponent -= 1.5957691
    exponent *= z
    np.exp(exponent, out=exponent)
    exponent += 1
    return np.reciprocal(exponent, out=exponent)


def fit_gaussian(training: Training) -> Gaussian:
    grid = training.grid
    rows = training.sample(_MAX_CASES_PER_CLASS)
    means, covariance = estimate(training.scores(rows), training.truth[rows], training.n_classes)
    # A column with one value says nothing, whatever its estimates came to.
    flat = np.flatnonzero(grid.n_bins == 1)
    means[:, flat] = covariance[flat] = covariance[:, flat] = 0
    covariance[flat, flat] = 1
    return Gaussian(grid, training.shares, means, covariance[None])
