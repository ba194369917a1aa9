"""What the specimens themselves show, whether or not the study's model is right."""

from collections.abc import Callable

import numpy as np
from scipy.special import betaincinv

from workup._utils.arrays import Floats, Ints

FOLDS = 5
_SHUFFLES = 499
_LEVEL = 0.01  # the share of pilots of pure noise that pass
_DRAWS = 2000


def classes_differ(truth: Ints, evidence: Callable[[Ints], Floats], seed: int) -> bool:
    """A permutation test. `evidence` scores each of (runs, specimens) labellings."""
    rng = np.random.default_rng([seed, 4])
    scores = evidence(np.array([truth, *(rng.permutation(truth) for _ in range(_SHUFFLES))]))
    as_good = (scores >= scores[0]) | np.isclose(scores, scores[0], rtol=1e-12)
    return bool(as_good.mean() <= _LEVEL)


def shown_sensitivities(hits: Floats, sizes: Floats) -> Floats:
    """(draws, classes), whose quantiles are the lower bounds of Clopper and Pearson."""
    levels = np.tile((np.arange(_DRAWS)[:, None] + 0.5) / _DRAWS, len(sizes))
    levels = np.random.default_rng(0).permuted(levels, axis=0)
    return np.where(hits > 0, betaincinv(hits, sizes - hits + 1, levels), 0)
