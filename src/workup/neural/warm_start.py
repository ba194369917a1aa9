"""The Gaussians that training starts from, by EM over labelled, unlabelled and imagined cases."""

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.beliefs.moments import complete
from workup.beliefs.sparse import sparse_precision
from workup.neural.gaussians import Gaussians, condition
from workup.neural.maths import NUMPY, Weights
from workup.problem.side_information import UNLABELLED

_MAX_STEPS = 30
_SETTLED = 0.005
_MAX_CELLS = 4_000_000
_POOLED_CASES = 5  # each class's variances are drawn toward the pooled ones by this many cases


def warm_start(
    x: Floats, truth: Ints, weight: Floats, fixed: Weights, covariance: str
) -> tuple[Weights, Weights]:
    """θ, and `fixed` with what the covariance needs.

    `x` is (cases, features) with NaN if missing; `truth` and `weight` are (cases,).
    """
    shares, floor = np.exp(fixed["log_shares"]), fixed["floor"]
    unlabelled = truth == UNLABELLED
    member = np.eye(len(shares))[truth] * ~unlabelled[:, None]
    # The first step sees only labelled cases, which ties each component to its class.
    means, scatter = _diagonal_step(x, member * weight[:, None])
    if covariance != "diagonal":
        scatter = scatter[:, :, None] * np.eye(len(floor))
    settled_at_once = not unlabelled.any() and (covariance == "diagonal" or not np.isnan(x).any())
    for _ in range(1 if settled_at_once else _MAX_STEPS):
        last = means, scatter
        padding = floor if covariance == "diagonal" else np.diag(floor)
        mixture = Gaussians(fixed["log_shares"], means, scatter + padding)
        if unlabelled.any():
            member[unlabelled] = _posterior(mixture, x[unlabelled])
        if covariance == "diagonal":
            means, scatter = _diagonal_step(x, member * weight[:, None])
        else:
            means, scatter = _full_step(x, member * weight[:, None], mixture)
        if max(np.abs(means - last[0]).max(), np.abs(scatter - last[1]).max()) < _SETTLED:
            break

    variances = scatter if covariance == "diagonal" else np.einsum("kff->kf", scatter)
    theta = {"means": means, "log_spread": np.log(variances) / 2}
    if covariance == "full":
        theta["root"] = np.linalg.cholesky(scatter) / np.sqrt(variances)[:, :, None]
    if covariance == "sparse":
        pooled = np.tensordot(weight @ member / weight.sum(), scatter, 1) + np.diag(floor)
        thinned = np.linalg.inv(sparse_precision(pooled, weight.sum()))
        sd = np.sqrt(np.diag(thinned))
        fixed = fixed | {"correlation": thinned / np.outer(sd, sd)}
    return theta, fixed


def _blocks(x: Floats, cells_per_case: int) -> list[Ints]:
    return np.array_split(np.arange(len(x)), min(len(x), 1 + len(x) * cells_per_case // _MAX_CELLS))


def _posterior(mixture: Gaussians, x: Floats) -> Floats:
    scores = [
        condition(NUMPY, mixture, np.nan_to_num(x[rows]), 1.0 - np.isnan(x[rows])).log_joint
        for rows in _blocks(x, mixture.covariances.size)
    ]
    return np.asarray(NUMPY.softmax(np.vstack(scores)))


def _diagonal_step(x: Floats, member: Floats) -> tuple[Floats, Floats]:
    """Means and variances. One imagined standard score keeps a class with no results defined."""
    counts, filled = member.T @ ~np.isnan(x), np.nan_to_num(x)
    sums = member.T @ filled
    means = sums / (counts + 1)
    squares = member.T @ filled**2 - 2 * means * sums + counts * means**2
    pooled = (squares.sum(axis=0) + 1) / (counts.sum(axis=0) + 1)
    return means, (squares + _POOLED_CASES * pooled) / (counts + _POOLED_CASES)


def _full_step(x: Floats, member: Floats, mixture: Gaussians) -> tuple[Floats, Floats]:
    size, counts = x.shape[1], member.sum(axis=0)
    means, squares = [], []
    for weight, mean, covariance in zip(member.T, *mixture[1:], strict=True):
        filled, hidden = complete(x[weight > 0] - mean, covariance, weight[weight > 0])
        filled, weight = filled + mean, weight[weight > 0]
        means.append(weight @ filled / (weight.sum() + 1))
        residuals = filled - means[-1]
        squares.append((weight * residuals.T) @ residuals + hidden)
    pooled = (sum(squares) + np.eye(size)) / (counts.sum() + 1)
    # Correlations count for little until the cases outnumber the features.
    trust = counts.sum() / (counts.sum() + size)
    pull = _POOLED_CASES + size
    scatter = (np.array(squares) + pull * pooled) / (counts[:, None, None] + pull)
    return np.array(means), scatter * (trust + (1 - trust) * np.eye(size))
