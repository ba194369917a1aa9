"""Whether two means of scores from 0 to 1 differ by more than chance and an allowance."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv

from workup._utils.arrays import Floats, Ints
from workup.evaluation.metrics import Estimate
from workup.policy.baseline import Tallies


def bounds(tallies: Tallies, chance: Floats | float) -> tuple[Floats, Floats]:
    """The lower and upper bound of each mean. Each is wrong with at most about this chance.

    The upper one is Gaffke's: a quantile of the mean under Dirichlet weights, over the patients
    and one more who scores 1. It is taken from the beta distribution with the same two moments.
    For scores of 0 and 1 that is exact, and gives the Clopper-Pearson bound.
    """
    n, mean, variance = tallies.patients, tallies.mean, tallies.variance
    return _lower(n, mean, variance, chance), 1 - _lower(n, 1 - mean, variance, chance)


def _lower(n: Floats, mean: Floats, variance: Floats, chance: Floats | float) -> Floats:
    centre = n * mean / (n + 1)
    spread = (n * (variance + mean**2) / (n + 1) - centre**2) / (n + 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        size = centre * (1 - centre) / spread - 1
        lower = betaincinv(centre * size, (1 - centre) * size, chance)
    return np.where(centre > 1e-9, lower, 0.0)


def joint_bounds(estimates: Sequence[Tallies], chance: float) -> tuple[Floats, Floats]:
    """Bounds that hold whichever of several estimates of the same means is the right one."""
    lows, highs = zip(*(bounds(each, chance) for each in estimates), strict=True)
    return np.min(lows, axis=0), np.max(highs, axis=0)


def agreed(estimates: Sequence[Tallies]) -> list[Estimate]:
    """Each mean, with a 95% interval that holds under all the estimates.

    The value is the first estimate, or NaN unless each estimate lies in the others' intervals.
    """
    means = np.array([np.where(each.patients > 0, each.mean, np.nan) for each in estimates])
    lows, highs = zip(*(bounds(each, 0.025) for each in estimates), strict=True)
    agree = ((means >= np.max(lows, axis=0)) & (means <= np.min(highs, axis=0))).all(axis=0)
    figures = np.where(agree, means[0], np.nan), np.min(lows, axis=0), np.max(highs, axis=0)
    return [Estimate(*map(float, each)) for each in zip(*figures, strict=True)]


def departures(
    now: Tallies, expected: Tallies, allowance: Floats, chances: tuple[float, Floats | float]
) -> Ints:
    """(measures,): 1 where the mean is clearly higher than allowed, -1 if lower, and else 0.

    Both means are uncertain. Each is bounded at its own chance, and Newcombe's rule combines them.
    """
    (low, high), (least, most) = bounds(now, chances[0]), bounds(expected, chances[1])
    lead = now.mean - expected.mean
    higher = lead - np.hypot(now.mean - low, most - expected.mean) > allowance
    lower = -lead - np.hypot(high - now.mean, expected.mean - least) > allowance
    return np.asarray((higher.astype(int) - lower) * (now.patients * expected.patients > 0))
