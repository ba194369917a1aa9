"""The six methods, each a choice of classifier and rejector."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from workup.neural.gaussians import (
    Conditioned,
    Gaussians,
    condition,
    conditioned_neurons,
    outside_neurons,
)
from workup.neural.maths import Maths, Tensor, Weights

MethodName: TypeAlias = Literal["network", "diagonal", "full", "expected", "shared", "janisch"]
DensityName: TypeAlias = Literal["conditioned", "outside"]

# The classifier, and the rejector's first layer.
METHODS = {
    "network": ("network", "masked"),
    "diagonal": ("gaussian", "masked"),
    "full": ("gaussian", "masked"),
    "expected": ("network", "generalised"),
    "shared": ("gaussian", "generalised"),
    "janisch": ("rejector", "masked"),
}
DENSITIES = get_args(DensityName)
_HIDDEN, _JANISCH_HIDDEN = (16, 16), (64, 64, 64)


class Values(NamedTuple):
    """Q(stop) is `risk`, and Q(buy a test) is its price + `risk` - its `gain`."""

    probs: Tensor  # (states, classes)
    risk: Tensor  # (states,)
    gain: Tensor  # (states, tests)
    errors: Tensor  # (states, classes): Q(name a class) when every error costs 1


@dataclass(frozen=True)
class Architecture:
    """The shape of a model. Its `weights` are learned, and its `fixed` arrays are not."""

    method: str
    covariance: str
    density: str
    # A test's output is added to one that all tests share, as in a duelling network. Its own part
    # moves slowly, or noise would choose among tests that differ by little.
    own_share: float = 0.2

    @property
    def classifier(self) -> str:
        return METHODS[self.method][0]

    @property
    def generalised(self) -> bool:
        return METHODS[self.method][1] == "generalised"

    @property
    def has_mixture(self) -> bool:
        return self.classifier == "gaussian" or self.generalised

    def networks(
        self, n_features: int, n_tests: int, n_classes: int, rng: np.random.Generator
    ) -> Weights:
        """The networks before training."""
        if self.classifier == "rejector":
            return {
                "rejector": _layers(rng, 2 * n_features, *_JANISCH_HIDDEN, 1 + n_tests + n_classes)
            }
        n_inputs = n_features if self.generalised else 2 * n_features
        networks = {"rejector": _layers(rng, n_inputs, *_HIDDEN, 1 + n_tests)}
        if self.classifier == "network":
            networks["classifier"] = _layers(rng, 2 * n_features, *_HIDDEN, n_classes)
        return networks

    def class_scores(
        self, maths: Maths, weights: Weights, fixed: Weights, x: Tensor, known: Tensor
    ) -> Tensor:
        """(states, classes) logits, for the methods with a classifier of their own."""
        if self.classifier == "gaussian":
            return _condition(maths, weights, fixed, x, known).log_joint
        return fixed["log_shares"] + _masked_network(maths, weights["classifier"], x, known)

    def values(
        self, maths: Maths, weights: Weights, fixed: Weights, x: Tensor, known: Tensor
    ) -> Values:
        """`x` is (states, features), with zeros where `known`, a matrix of 0 and 1, is 0."""
        xp = maths.xp
        layers, scores = weights["rejector"], None
        if not self.generalised:
            outputs = _masked_network(maths, layers, x, known)
        elif self.density == "outside":
            mixture = Gaussians.of(maths, fixed["outside"], fixed)
            outputs = _network(
                maths, layers[1:], outside_neurons(maths, mixture, x, known, layers[0])
            )
        else:
            given = _condition(maths, weights, fixed, x, known)
            outputs = _network(
                maths, layers[1:], conditioned_neurons(maths, given, x, known, layers[0])
            )
            scores = given.log_joint if self.classifier == "gaussian" else None

        if self.classifier == "rejector":
            n_classes = len(fixed["log_shares"])
            odds = fixed["log_shares"] - xp.log1p(-xp.exp(fixed["log_shares"]))
            outputs, right = outputs[:, :-n_classes], maths.sigmoid(odds + outputs[:, -n_classes:])
            errors, right = 1 - right, xp.clip(right, 1e-12, 1)
            probs = right / right.sum(axis=1, keepdims=True)
        else:
            if scores is None:
                scores = self.class_scores(maths, weights, fixed, x, known)
            probs = maths.softmax(scores)
            errors = 1 - probs
        # The outputs are shares of the risk. Prices can be a hundredth of an error or less, finer
        # than a network resolves Q itself, and this way its errors shrink as doubt does.
        risk = maths.constant((probs @ fixed["losses"]).min(axis=1))
        share = outputs[:, :1] + self.own_share * outputs[:, 1:]
        return Values(probs, risk, risk[:, None] * share, errors)


def _condition(
    maths: Maths, weights: Weights, fixed: Weights, x: Tensor, known: Tensor
) -> Conditioned:
    return condition(maths, Gaussians.of(maths, weights["theta"], fixed), x, known)


def _masked_network(maths: Maths, layers: tuple[Weights, ...], x: Tensor, known: Tensor) -> Tensor:
    return _network(maths, layers, maths.xp.concatenate([x, known], axis=1))


def _network(maths: Maths, layers: tuple[Weights, ...], hidden: Tensor) -> Tensor:
    for layer in layers[:-1]:
        hidden = hidden @ layer["w"] + layer["b"]
        hidden = maths.xp.where(hidden > 0, hidden, 0)
    return hidden @ layers[-1]["w"] + layers[-1]["b"]


def _layers(rng: np.random.Generator, *sizes: int) -> tuple[Weights, ...]:
    layers = tuple(
        {"w": rng.normal(0, np.sqrt(2 / n_in), (n_in, n_out)), "b": np.full(n_out, 0.1)}
        for n_in, n_out in pairwise(sizes)
    )
    # A test that training never orders then keeps a gain of exactly zero.
    layers[-1]["w"][:] = layers[-1]["b"][:] = 0
    return layers
