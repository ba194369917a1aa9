"""The two measures of uncertainty whose expected fall is a test's gain.

Both map unnormalised class weights (classes, ...) to (...), and scale with them. The uncertainty
expected after a result is therefore a plain sum over the bins of a joint table.
"""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from workup._utils.arrays import Floats
from workup.problem.losses import Losses

Gain: TypeAlias = Literal["entropy", "risk"]
Uncertainty: TypeAlias = Callable[[Floats], Floats]
_TINY = 1e-300


def measure(gain: Gain, losses: Losses) -> Uncertainty:
    return _entropy(losses) if gain == "entropy" else _risk(losses)


def _entropy(losses: Losses) -> Uncertainty:
    """Entropy, with the classes weighted so that it peaks where the diagnosis flips."""
    weights = losses.regrets.sum(axis=1) / (len(losses.matrix) - 1) / losses.scale * losses.shift

    def entropy(joint: Floats) -> Floats:
        weighted = joint * weights.reshape(-1, *[1] * (joint.ndim - 1))
        weighted += _TINY
        log_shares = weighted / weighted.sum(axis=0)
        np.log(log_shares, out=log_shares)
        log_shares *= weighted
        return np.asarray(-log_shares.sum(axis=0))

    return entropy


def _risk(losses: Losses) -> Uncertainty:
    """The expected loss of the best diagnosis, or of referral."""
    actions = losses.matrix
    if losses.refer_cost is not None:
        actions = np.column_stack([actions, np.full(len(actions), losses.refer_cost)])
    actions = actions.T * losses.shift / losses.scale

    def risk(joint: Floats) -> Floats:
        by_action = actions @ joint.reshape(len(joint), -1)
        return np.asarray(by_action.min(axis=0).reshape(joint.shape[1:]))

    return risk
