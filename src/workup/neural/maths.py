"""The array library that a formula runs on: JAX in training, and NumPy ever after."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit, ndtr, softmax

Tensor: TypeAlias = Any  # an array of either library
Weights: TypeAlias = dict[str, Any]  # a tree of them


class Maths(NamedTuple):
    xp: Any
    normal_cdf: Callable[[Tensor], Tensor]
    sigmoid: Callable[[Tensor], Tensor]
    softmax: Callable[[Tensor], Tensor]
    invert: Callable[[Tensor], tuple[Tensor, Tensor]]  # the inverses, and log determinants
    constant: Callable[[Tensor], Tensor]  # no gradient passes through it


def _invert(matrices: Tensor) -> tuple[Tensor, Tensor]:
    return np.linalg.inv(matrices), np.linalg.slogdet(matrices)[1]


NUMPY = Maths(np, ndtr, expit, partial(softmax, axis=-1), _invert, lambda x: x)
