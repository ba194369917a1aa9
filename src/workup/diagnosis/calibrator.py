"""The last step from a belief to the probabilities that are reported.

A belief grows overconfident as results add up, and with many results boosted trees can diagnose
better. So the belief's evidence is reweighed, and joined by theirs, with weights that depend on
the number of results and are fitted out of fold on the planner's own paths.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from workup._utils.arrays import CaseArrays, Floats, Ints
from workup.data.binning import MISSING, Binning
from workup.diagnosis.boosting import BoostedTrees

# The weights are linear in the logarithm of the number of results between these.
_KNOTS = np.array([1, 3, 8, 20, 60])
# Two views of the belief's log probabilities: nearly as they are, and with the extremes pulled in.
_FLOORS = np.array([1e-7, 0.05])
_UNCALIBRATED = np.outer(np.ones(len(_KNOTS)), [1.0, 0, 0])
_PULL_TO_UNCALIBRATED = 6.0
_MAX_ROWS = 40_000


@dataclass(frozen=True)
class ClassEvidence(CaseArrays):
    """What is known about some histories; `boosted` is zero where the trees have no say."""

    probs: Floats  # (histories, classes), by the belief
    boosted: Floats  # (histories, classes)
    n_results: Ints

    @classmethod
    def of(
        cls, probs: Floats, levels: Ints, binning: Binning, trees: BoostedTrees | None
    ) -> "ClassEvidence":
        n_results = np.count_nonzero(levels[:, binning.n_bins > 1] != MISSING, axis=1)
        boosted = np.zeros_like(probs)
        if trees is not None and (many := n_results > trees.silent_up_to).any():
            boosted[many] = trees.scores(levels[many])
        return cls(probs, boosted, n_results)


@dataclass(frozen=True, eq=False)
class Calibrator:
    """log P(k) = log shares[k] + Σ_j w_j(n) e_j[k], normalised over the classes k.

    With r the belief's probabilities over `shares`, scaled to a mean of 1, the pieces of evidence
    e are log(r + floor) for each of the `floors`, then the trees' scores. w(n) runs through the
    `weights` at the `knots`, linearly in the logarithm of the number of results n.
    """

    shares: Floats  # (classes,) in training
    knots: Ints
    floors: Floats
    weights: Floats  # (knots, floors + 1)
    trees: BoostedTrees | None = None

    @classmethod
    def fit(
        cls, shares: Floats, evidence: ClassEvidence, truth: Ints
    ) -> tuple["Calibrator", float]:
        """The calibrator, and its mean log loss."""
        rows = slice(None, None, 1 + len(truth) // _MAX_ROWS)
        start = cls(shares, _KNOTS, _FLOORS, _UNCALIBRATED)
        knots, pieces = (part[rows] for part in start.terms(evidence))
        right = np.eye(len(shares))[truth[rows]]

        def objective(flat: Floats) -> tuple[float, Floats]:
            weights = flat.reshape(_UNCALIBRATED.shape)
            log_probs = _log_probs(shares, knots @ weights, pieces)
            gradient = knots.T @ np.einsum("nk,npk->np", np.exp(log_probs) - right, pieces)
            # Pulled toward their neighbours, so that knots without cases follow those with some.
            steps = np.diff(weights, axis=0, prepend=_UNCALIBRATED[:1])
            gradient -= 2 * _PULL_TO_UNCALIBRATED * np.diff(steps, axis=0, append=0)
            loss = _PULL_TO_UNCALIBRATED * (steps**2).sum() - (right * log_probs).sum()
            return loss / len(right), gradient.ravel() / len(right)

        bounds = [(0.02, 3), (0, 3), (0, 3)] * len(_KNOTS)
        best = minimize(
            objective, _UNCALIBRATED.ravel(), jac=True, bounds=bounds, options={"ftol": 1e-7}
        )
        return replace(start, weights=best.x.reshape(_UNCALIBRATED.shape)), float(best.fun)

    def probs(self, evidence: ClassEvidence) -> Floats:
        """(histories, classes), at the prevalence of training."""
        knots, pieces = self.terms(evidence)
        return np.exp(_log_probs(self.shares, knots @ self.weights, pieces))

    def terms(self, evidence: ClassEvidence) -> tuple[Floats, Floats]:
        """Each knot's share in each history, and the (histories, pieces, classes) evidence."""
        places = np.arange(len(self.knots))
        position = np.interp(np.log(evidence.n_results.clip(1)), np.log(self.knots), places)
        ratios = evidence.probs / self.shares
        ratios /= ratios.mean(axis=1, keepdims=True)
        pieces = [*(np.log(ratios + floor) for floor in self.floors), evidence.boosted]
        return (1 - np.abs(position[:, None] - places)).clip(0), np.stack(pieces, axis=1)


def _log_probs(shares: Floats, weights: Floats, pieces: Floats) -> Floats:
    return np.asarray(
        log_softmax(np.log(shares) + np.einsum("np,npk->nk", weights, pieces), axis=1)
    )
