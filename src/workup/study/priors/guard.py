"""Limit the harm of a wrong prior, and say when the specimens conflict with it."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from workup._utils.arrays import Floats
from workup._utils.limits import MIN_COUNT
from workup.study.posterior import DirichletMixture

TRUST = 0.7  # that every class's prior is right as stated
DISCOUNTS = (8, 64)
FLOOR = 2 / 3  # of an even share
# Under the stated prior the odds are a martingale, so they ever reach this in under 1 study of 20.
CONFLICT_ODDS = 20


def guarded(alpha: Floats) -> DirichletMixture:
    """Either all priors are right, or each may be right, overconfident, or no better than flat."""
    weaker = [np.maximum(alpha / discount, MIN_COUNT) for discount in DISCOUNTS]
    alphas = np.array([alpha, *weaker, np.ones_like(alpha)])
    as_stated, doubted = np.eye(len(alphas))[0], np.full(len(alphas), 1 / len(alphas))
    return DirichletMixture(alphas, np.array([TRUST, 1 - TRUST]), np.array([as_stated, doubted]))


def guarding_floor(alpha: Floats) -> Floats:
    """Smaller for a class that is better known: the real savings come from collecting few."""
    worth = alpha.sum(axis=1)
    return np.asarray(FLOOR / len(alpha) * (worth.min() / worth))


def conflicts(alpha: Floats, counts: Floats, names: Sequence[str], guard: bool) -> dict[int, str]:
    """A warning for each class whose specimens are far likelier under the guard's alternatives."""
    stated, *others = guarded(alpha).log_evidence(counts)
    log_odds = logsumexp(others, axis=0) - np.log(len(others)) - stated
    remedy = (
        "The guard now relies less on that prior."
        if guard
        else "Check the recorded results and the prior, or turn the guard on."
    )
    return {
        label: f"The specimens of {name!r} conflict with its prior: they are {_times(odds)} times "
        f"more likely if that prior is too confident or wrong. {remedy}"
        for label, (name, odds) in enumerate(zip(names, log_odds, strict=True))
        if odds >= np.log(CONFLICT_ODDS)
    }


def _times(log_odds: float) -> str:
    return "over 1,000" if log_odds > np.log(1000) else f"{np.exp(log_odds):.0f}"
