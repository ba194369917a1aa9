"""A Gaussian per class with unbought features integrated out, and the generalised neuron.

Throughout, `x` is (states, features) with zeros where `known`, a matrix of 0 and 1, is 0.
"""

import math
from typing import NamedTuple

from workup.neural.maths import Maths, Tensor, Weights

# Keeps the gradient of a square root finite where everything is known.
_MIN_VARIANCE = 1e-14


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


class Conditioned(NamedTuple):
    """A mixture given each state's known features. A diagonal one needs only `log_joint`."""

    mixture: Gaussians
    log_joint: Tensor  # (states, classes): log P(class, known features), less a constant
    precision: Tensor = None  # (states, classes, features, features), of the known block
    pull: Tensor = None  # (states, classes, features): `precision` times the residuals


def condition(maths: Maths, mixture: Gaussians, x: Tensor, known: Tensor) -> Conditioned:
    xp, (log_shares, means, covariances) = maths.xp, mixture
    if covariances.ndim == 2:
        terms = [xp.log(covariances) + means**2 / covariances, -2 * means / covariances]
        terms.append(1 / covariances)
        deviance = xp.concatenate([known, x, x**2], axis=1) @ xp.concatenate(terms, axis=1).T
        return Conditioned(mixture, log_shares - deviance / 2)
    # Padding the known block with the identity gives every state the same shape.
    both = (known[:, :, None] * known[:, None, :])[:, None]
    precision, log_det = maths.invert(xp.where(both > 0, covariances, xp.eye(x.shape[1])))
    residuals = (x[:, None] - means) * known[:, None]
    pull = (precision * residuals[:, :, None]).sum(axis=-1)
    deviance = (pull * residuals).sum(axis=-1) + log_det
    return Conditioned(mixture, log_shares - deviance / 2, precision, pull)


def conditioned_neurons(
    maths: Maths, given: Conditioned, x: Tensor, known: Tensor, layer: Weights
) -> Tensor:
    """(states, neurons): E[ReLU(wᵀx + b) | known features], after Śmieja et al. (2018)."""
    mixture, w = given.mixture, layer["w"]
    mean, variance = _marginal_moments(mixture, x, known, w)
    if given.precision is not None:
        # How the unknown part of wᵀx varies with each known feature.
        link = known[:, None, :, None] * (mixture.covariances @ ((1 - known)[:, None, :, None] * w))
        mean = mean + (link * given.pull[..., None]).sum(axis=-2)
        variance = maths.xp.maximum(variance - (link * (given.precision @ link)).sum(axis=-2), 0)
    posterior = maths.softmax(given.log_joint)
    return (posterior[:, :, None] * _mean_relu(maths, mean + layer["b"], variance)).sum(axis=1)


def outside_neurons(
    maths: Maths, mixture: Gaussians, x: Tensor, known: Tensor, layer: Weights
) -> Tensor:
    """The semi-supervised form: unknown features follow `mixture`, whatever is known."""
    mean, variance = _marginal_moments(mixture, x, known, layer["w"])
    shares = maths.xp.exp(mixture.log_shares)
    return (shares[:, None] * _mean_relu(maths, mean + layer["b"], variance)).sum(axis=1)


def _mean_relu(maths: Maths, mean: Tensor, variance: Tensor) -> Tensor:
    sd = maths.xp.sqrt(variance + _MIN_VARIANCE)
    z = mean / sd
    return sd * maths.xp.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) + mean * maths.normal_cdf(z)


def _marginal_moments(
    mixture: Gaussians, x: Tensor, known: Tensor, w: Tensor
) -> tuple[Tensor, Tensor]:
    """(states, classes, neurons) mean and variance of wᵀx, the unknown part not conditioned."""
    unknown = 1 - known

    def over_unknown(by_class: Tensor, by_neuron: Tensor) -> Tensor:
        terms = (by_class.T[:, :, None] * by_neuron[:, None]).reshape(len(w), -1)
        return (unknown @ terms).reshape(len(x), len(by_class), -1)

    mean = (x @ w)[:, None] + over_unknown(mixture.means, w)
    if mixture.covariances.ndim == 2:
        return mean, over_unknown(mixture.covariances, w**2)
    open_w = unknown[:, None, :, None] * w
    return mean, (open_w * (mixture.covariances @ open_w)).sum(axis=-2)
