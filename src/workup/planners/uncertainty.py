"""The measures of uncertainty whose expected fall is a test's gain.

All map unnormalised class weights (classes, ...) to (...), and scale with them. The uncertainty
expected after a result is therefore a plain sum over the bins of a joint table.
"""

from collections.abc import Callable
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np

from workup._utils.arrays import Floats
from workup.problem.losses import Losses

# "share" ranks as entropy does, on the scale of risk: see `GainEstimator.worth`.
Gain: TypeAlias = Literal["share", "entropy", "risk"]
Uncertainty: TypeAlias = Callable[[Floats], Floats]
_LAST_ENTROPY = 0.2


def measure(gain: Gain | Literal["last"], losses: Losses) -> Uncertainty:
    """For a case's "last" test only the risk matters; a little entropy settles its many ties."""
    entropy, risk = _entropy(losses), _risk(losses)
    if gain == "last":
        return lambda joint: (risk(joint) + _LAST_ENTROPY * entropy(joint)) / (1 + _LAST_ENTROPY)
    return risk if gain == "risk" else entropy


def _entropy(losses: Losses) -> Uncertainty:
    """Entropy, with the classes weighted so that it peaks where the diagnosis flips."""
    weights = losses.regrets.sum(axis=1) / (len(losses.matrix) - 1) / losses.scale * losses.shift

    def entropy(joint: Floats) -> Floats:
        # Each class is set against the heaviest, so that single precision keeps its digits even
        # where the diagnosis is nearly certain.
        tiny = np.finfo(joint.dtype).tiny ** 0.75
        heaviest, *others = (
            part * weight + tiny for part, weight in zip(joint, weights.tolist(), strict=True)
        )
        for index, other in enumerate(others):
            heaviest, others[index] = np.maximum(heaviest, other), np.minimum(heaviest, other)
        odds = [np.divide(other, heaviest, out=other) for other in others]
        rest = reduce(np.add, odds)
        whole = 1 + rest
        # (1 + r) log1p(r), less the rounding of 1 + r: several times faster than `log1p` itself.
        nats = whole * np.log(whole) + (rest - (whole - 1))
        for each in odds:
            nats -= each * np.log(each)
        return np.asarray(nats * heaviest)

    return entropy


def _risk(losses: Losses) -> Uncertainty:
    """The expected loss of the best diagnosis, or of referral."""
    actions = losses.matrix
    if losses.refer_cost is not None:
        actions = np.column_stack([actions, np.full(len(actions), losses.refer_cost)])
    actions = actions.T * losses.shift / losses.scale

    def risk(joint: Floats) -> Floats:
        by_action = actions.astype(joint.dtype) @ joint.reshape(len(joint), -1)
        return np.asarray(by_action.min(axis=0).reshape(joint.shape[1:]))

    return risk
