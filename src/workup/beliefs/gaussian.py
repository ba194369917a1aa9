"""A Gaussian per class on the normal scores of the columns."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.special import ndtri, softmax

from workup._utils.arrays import Floats, Ints
from workup._utils.records import axes
from workup.beliefs.moments import estimate
from workup.beliefs.protocol import PANEL_DRAWS, State, StoredBelief
from workup.beliefs.sparse import sparse_precision
from workup.beliefs.training import TrainingSet
from workup.data.binning import MISSING, Binning
from workup.problem.side_information import UNLABELLED

_MIN_VARIANCE = 1e-9
_MAX_CELLS = 3_000_000
# Real classes are not quite Gaussian, and unlabelled cases would pull them toward other clusters.
_UNLABELLED_PER_LABEL = 5


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A belief holds each class's log weight and the conditional moments of every column.

    The conditional covariance is never formed: it is the prior one less the outer product of one
    factor per result, so a result costs O(columns x results so far).
    """

    binning: Binning
    prior: Floats  # (classes,)
    means: Floats  # (classes, columns)
    covariance: Floats  # (columns, columns)

    def start(self) -> State:
        factors = np.empty((1, 0, len(self.binning)))
        return np.log(self.prior)[None], self.means[None], np.diag(self.covariance)[None], factors

    def observe(self, state: State, rows: Ints, columns: Ints, levels: Ints) -> State:
        log_weights, means, variances = (part[rows] for part in state[:3])
        factors = np.empty((len(rows), state[3].shape[1] + 1, len(self.binning)))
        factors[:, :-1] = state[3][rows]
        every = np.arange(len(rows))

        # Zero for a missing result, which then changes nothing.
        scale = (levels != MISSING) / np.sqrt(variances[every, columns].clip(_MIN_VARIANCE))
        score = self.binning.level_scores[columns, levels]
        surprise = (score[:, None] - means[every, :, columns]) * scale[:, None]
        log_weights -= 0.5 * surprise**2

        explained = np.einsum("nt,ntd->nd", factors[every, :-1, columns], factors[:, :-1])
        factor = factors[:, -1] = (self.covariance[columns] - explained) * scale[:, None]
        means += factor[:, None, :] * surprise[:, :, None]
        variances -= factor**2
        return log_weights, means, variances, factors

    def class_probs(self, state: State) -> Floats:
        return np.asarray(softmax(state[0], axis=1))

    def joint(self, state: State, precise: bool = True) -> Floats:
        dtype, binning = np.float64 if precise else np.float32, self.binning
        scales = 1 / np.sqrt(state[2].clip(_MIN_VARIANCE)).astype(dtype)
        z = np.repeat(state[1].swapaxes(0, 1).astype(dtype), binning.n_bins, axis=2)
        np.subtract(binning.upper_scores[binning.used].astype(dtype), z, out=z)
        z *= np.repeat(scales, binning.n_bins, axis=1)
        below, table = normal_cdf(z), z
        np.subtract(below[:, :, 1:], below[:, :, :-1], out=table[:, :, 1:])
        table[:, :, binning.offsets] = below[:, :, binning.offsets]
        np.maximum(table, 0, out=table)
        # The floor keeps single precision away from slow subnormal numbers.
        table *= self.class_probs(state).T[:, :, None].clip(1e-20).astype(dtype)
        return table

    def column_joint(self, state: State, rows: Ints, columns: Ints) -> Floats:
        means, variances = state[1][rows, :, columns].T[:, :, None], state[2][rows, columns, None]
        z = (self.binning.upper_scores[columns] - means) / np.sqrt(variances.clip(_MIN_VARIANCE))
        table = np.diff(normal_cdf(z), prepend=0).clip(0)
        return np.asarray(table * self.class_probs(state)[rows].T[:, :, None])

    def panel_joints(self, state: State, columns: tuple[int, ...]) -> list[Floats]:
        """Only the Mahalanobis distances between the class means matter, so draws need only as
        many dimensions as there are classes, less one."""
        means, factors = state[1][:, :, columns], state[3][:, :, columns]
        covariance = self.covariance[np.ix_(columns, columns)] - factors.mT @ factors
        covariance += _MIN_VARIANCE * np.eye(len(columns))
        shifts = means - means[:, :1]
        centres = np.linalg.solve(np.linalg.cholesky(covariance), shifts.mT).mT
        if len(columns) >= (size := len(self.prior) - 1):
            gram = centres[:, 1:] @ centres[:, 1:].mT + _MIN_VARIANCE * np.eye(size)
            centres = np.pad(np.linalg.cholesky(gram), ((0, 0), (1, 0), (0, 0)))
        draws = centres[:, :, None] + _normal_draws(*centres.shape[1:])
        draws = draws.reshape(len(centres), -1, centres.shape[2])
        log_likelihood = centres @ draws.mT - (centres**2).sum(axis=2, keepdims=True) / 2
        chances = softmax(log_likelihood, axis=1)  # over the draws' own density, up to a constant
        chances *= (self.class_probs(state) / chances.sum(axis=2))[:, :, None]
        return [chances.swapaxes(0, 1)]

    def stored(self) -> "StoredGaussian":
        return StoredGaussian(prior=self.prior, means=self.means, covariance=self.covariance)


class StoredGaussian(StoredBelief):
    """The moments are those of the binning's `level_scores`."""

    kind: str = "gaussian"
    prior: Annotated[Floats, axes("classes")]
    means: Annotated[Floats, axes("classes", "columns")]
    covariance: Annotated[Floats, axes("columns", "columns")]

    def restore(self, binning: Binning) -> Gaussian:
        return Gaussian(binning, self.prior, self.means, self.covariance)


def _normal_draws(n_classes: int, n_dimensions: int) -> Floats:
    """(classes, draws of each, dimensions): a fixed Latin hypercube."""
    each = max(PANEL_DRAWS // 2 // n_classes, 4)
    quantiles = ndtri((np.arange(each) + 0.5) / each)
    every = np.tile(quantiles[:, None] / quantiles.std(), (n_classes, 1, n_dimensions))
    return np.random.default_rng(0).permuted(every, axis=1)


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


def fit_gaussian(training: TrainingSet) -> Gaussian:
    """scores | class k ~ N(means[k], covariance), by EM over the missing results."""
    binning, settings = training.binning, training.settings
    rows = training.sample(_MAX_CELLS // len(binning))
    levels, truth, weight = training.levels[rows], training.truth[rows], np.ones(len(rows))
    if (side_information := settings.side_information) is not None:
        unlabelled = side_information.truth == UNLABELLED
        say = min(1, _UNLABELLED_PER_LABEL * len(rows) / max(1, unlabelled.sum()))
        levels = np.vstack([levels, binning.table_levels(side_information.values)])
        truth = np.append(truth, side_information.truth)
        weight = np.append(weight, side_information.weight * np.where(unlabelled, say, 1))
    diagonal = settings.covariance == "diagonal"
    means, covariance = estimate(
        binning.scores(levels), truth, weight, training.shares, diagonal=diagonal
    )
    # A column with one value says nothing, whatever its estimates came to.
    flat = np.flatnonzero(binning.n_bins == 1)
    means[:, flat] = covariance[flat] = covariance[:, flat] = 0
    covariance[flat, flat] = 1
    if settings.covariance == "sparse":
        covariance = np.linalg.inv(sparse_precision(covariance, weight.sum()))
    return Gaussian(binning, training.shares, means, covariance)
