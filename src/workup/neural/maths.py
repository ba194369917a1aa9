"""The array library that a formula runs on: JAX in training, and NumPy ever after."""

from collections.abc import Callable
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
    solve_lower: Callable[[Tensor, Tensor], Tensor]
    constant: Callable[[Tensor], Tensor]  # no gradient passes through it


NUMPY = Maths(np, ndtr, expit, lambda x: softmax(x, axis=-1), np.linalg.solve, lambda x: x)
