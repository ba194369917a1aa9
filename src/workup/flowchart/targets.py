"""What a chart is to learn: the policy's tests, and its expected losses where it stops."""

from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.policy.fitted import FittedPolicy
from workup.policy.trail import replay_in_jobs
from workup.problem.task import Cases

# A few hundred cases show too little of a policy, and a chart then copies their accidents.
_MIN_CASES = 3000
_MAX_CASES = 10_000


@dataclass(frozen=True)
class Targets:
    """An entry per case, real or blended. Both kinds of weight sum to 1.

    `losses` is (cases, verdicts), in average errors: each diagnosis, then referral if allowed.
    Spend is counted on the real cases alone, by `spend_weights`.
    """

    values: Floats
    truth: Ints  # -1 for a blended case
    weights: Floats
    spend_weights: Floats
    losses: Floats
    rounds: Ints  # (cases, rounds, width), padded with -1
    mean_spend: float

    @classmethod
    def of(cls, fitted: FittedPolicy, cases: Cases, seed: int) -> "Targets":
        real = cases.sample(_MAX_CASES, seed)
        cases = _with_blends(real, np.random.default_rng(seed))
        paths, losses = replay_in_jobs(fitted.policy(), cases.values), fitted.losses
        expected = losses.risks(paths.probs)
        if losses.refer_cost is not None:
            expected = np.column_stack([expected, np.full(len(cases), losses.refer_cost)])
        spend_weights = np.zeros(len(cases))
        spend_weights[: len(real)] = losses.case_weights(real.truth) / len(real)
        return cls(
            cases.values,
            np.where(spend_weights > 0, cases.truth, -1),
            losses.case_weights(cases.truth) / len(cases),
            spend_weights,
            expected / losses.scale,
            paths.rounds.astype(np.intp),
            float(spend_weights @ paths.spent),
        )


def _with_blends(cases: Cases, rng: np.random.Generator) -> Cases:
    """The cases, then made-up ones that take each result from either of two cases of a class."""
    first = np.resize(rng.permutation(len(cases)), max(_MIN_CASES - len(cases), 0))
    second, truth = first.copy(), cases.truth[first]
    for label in np.unique(truth):
        alike = np.flatnonzero(cases.truth == label)
        second[truth == label] = rng.choice(alike, (truth == label).sum())
    swap = rng.random((len(first), cases.values.shape[1])) < 0.5
    blends = np.where(swap, cases.values[second], cases.values[first])
    return Cases(np.vstack([cases.values, blends]), np.append(cases.truth, truth))
