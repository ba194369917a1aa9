"""A Gaussian per class with unbought features integrated out, and the generalised neuron.

Throughout, `x` is (states, features) with zeros where `known`, a matrix of 0 and 1, is 0.
"""

import math
from typing import NamedTuple

from workup.neural.maths import Maths, Tensor, Weights

# Keeps the gradient of a square root finite where everything is known.
_LEAST_VARIANCE = 1e-14


class Gaussians(NamedTuple):
    log_shares: Tensor  # (classes,)
    means: Tensor  # (classes, features)
    covariances: Tensor  # (classes, features) if diagonal, or else (classes, features, features)

    @classmethod
    def of(cls, maths: Maths, theta: Weights, fixed: Weights) -> "Gaussians":
        """Any values of `theta` give valid covariances, so a gradient step cannot break them."""
        xp = maths.xp
        spread = xp.exp(theta["log_spread"])
        covariances = spread**2 + fixed["floor"]
        if "root" in theta:
            root = spread[:, :, None] * theta["root"]
            covariances = root @ root.mT + xp.diag(fixed["floor"])
        elif "correlation" in fixed:  # rescaling keeps the zeros of its inverse
            sd = xp.sqrt(covariances)
            covariances = sd[:, :, None] * fixed["correlation"] * sd[:, None, :]
        return cls(fixed["log_shares"], theta["means"], covariances)


def log_joint(maths: Maths, mixture: Gaussians, x: Tensor, known: Tensor) -> Tensor:
    """(states, classes): log P(class, known features), less a constant for each state."""
    xp, (log_shares, means, covariances) = maths.xp, mixture
    if covariances.ndim == 2:
        deviance = (
            known @ (xp.log(covariances) + means**2 / covariances).T
            - 2 * x @ (means / covariances).T
            + x**2 @ (1 / covariances).T
        )
    else:
        root, white = _whiten(maths, mixture, x, known)
        pivots = (root * xp.eye(x.shape[1])).sum(axis=-1)
        deviance = (white[..., 0] ** 2 + 2 * xp.log(pivots)).sum(axis=-1)
    return log_shares - deviance / 2


def conditioned_neurons(
    maths: Maths, mixture: Gaussians, x: Tensor, known: Tensor, layer: Weights
) -> Tensor:
    """(states, neurons): E[ReLU(wᵀx + b) | known features], after Śmieja et al. (2018)."""
    if mixture.covariances.ndim == 2:
        mean, variance = _marginal_moments(maths, mixture, x, known, layer["w"])
    else:
        root, white = _whiten(maths, mixture, x, known)
        with_input = mixture.covariances @ layer["w"]
        explained = maths.solve_lower(root, known[:, None, :, None] * with_input)
        mean = mixture.means @ layer["w"] + (explained * white).sum(axis=-2)
        variance = (layer["w"] * with_input).sum(axis=-2) - (explained**2).sum(axis=-2)
        # Where nothing is unknown, that difference is rounding error.
        variance = maths.xp.maximum(variance, 0) * (1 - known.min(axis=1))[:, None, None]
    posterior = maths.softmax(log_joint(maths, mixture, x, known))
    return (posterior[:, :, None] * _mean_relu(maths, mean + layer["b"], variance)).sum(axis=1)


def outside_neurons(
    maths: Maths, mixture: Gaussians, x: Tensor, known: Tensor, layer: Weights
) -> Tensor:
    """The semi-supervised form: unknown features follow `mixture`, whatever is known."""
    mean, variance = _marginal_moments(maths, mixture, x, known, layer["w"])
    shares = maths.xp.exp(mixture.log_shares)
    return (shares[:, None] * _mean_relu(maths, mean + layer["b"], variance)).sum(axis=1)


def _mean_relu(maths: Maths, mean: Tensor, variance: Tensor) -> Tensor:
    sd = maths.xp.sqrt(variance + _LEAST_VARIANCE)
    z = mean / sd
    return sd * maths.xp.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) + mean * maths.normal_cdf(z)


def _marginal_moments(
    maths: Maths, mixture: Gaussians, x: Tensor, known: Tensor, w: Tensor
) -> tuple[Tensor, Tensor]:
    """(states, classes, neurons) mean and variance of wᵀx, the unknown part not conditioned."""
    xp, unknown = maths.xp, 1 - known
    mean = (x @ w)[:, None] + xp.einsum(
        "sf,fkn->skn", unknown, mixture.means.T[..., None] * w[:, None]
    )
    if mixture.covariances.ndim == 2:
        terms = mixture.covariances.T[..., None] * w[:, None] ** 2
        return mean, xp.einsum("sf,fkn->skn", unknown, terms)
    open_w = unknown[:, None, :, None] * w
    return mean, (open_w * (mixture.covariances @ open_w)).sum(axis=-2)


def _whiten(maths: Maths, mixture: Gaussians, x: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """The Cholesky factor of each known block, padded with the identity, and the scores by it."""
    both = (known[:, :, None] * known[:, None, :])[:, None]
    root = maths.xp.linalg.cholesky(
        both * mixture.covariances + (1 - both) * maths.xp.eye(x.shape[1])
    )
    residuals = (x[:, None] - mixture.means) * known[:, None]
    return root, maths.solve_lower(root, residuals[..., None])
