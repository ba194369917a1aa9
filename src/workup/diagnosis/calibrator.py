"""The last step from a belief to the probabilities that are reported.

A belief grows overconfident as results add up, and with many results boosted trees can diagnose
better. So the belief's evidence is reweighed, and joined by theirs, with weights that depend on
the number of results and are fitted out of fold on the planner's own paths.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from workup._utils.arrays import Floats, Ints
from workup.data.binning import GAP, Binning
from workup.diagnosis.boosting import BoostedTrees

# The weights are linear in the logarithm of the number of results between these.
_KNOTS = np.array([1, 3, 8, 20, 60])
# Two views of the belief's log probabilities: nearly as they are, and with the extremes pulled in.
_FLOORS = (1e-7, 0.05)
_UNCORRECTED = np.outer(np.ones(len(_KNOTS)), [1.0, 0, 0])
_PULL_TO_UNCORRECTED = 6.0
_MAX_ROWS = 40_000


@dataclass(frozen=True)
class ClassEvidence:
    """What is known about some histories; `boosted` is zero where the trees have no say."""

    probs: Floats  # (histories, classes), by the belief
    boosted: Floats  # (histories, classes)
    n_results: Ints

    @classmethod
    def of(
        cls, probs: Floats, levels: Ints, grid: Binning, trees: BoostedTrees | None
    ) -> "ClassEvidence":
        n_results = np.count_nonzero(levels[:, grid.n_bins > 1] != GAP, axis=1)
        boosted = np.zeros_like(probs)
        if trees is not None and (many := n_results > few_results(grid)).any():
            boosted[many] = trees.scores(levels[many])
        return cls(probs, boosted, n_results)

    @classmethod
    def join(cls, parts: list["ClassEvidence"]) -> "ClassEvidence":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, rows: Ints) -> "ClassEvidence":
        return ClassEvidence(self.probs[rows], self.boosted[rows], self.n_results[rows])

    def terms(self, shares: Floats) -> tuple[Floats, Floats]:
        """Each knot's share in each history, and the (histories, 3, classes) pieces of evidence."""
        position = np.interp(np.log(self.n_results.clip(1)), np.log(_KNOTS), np.arange(len(_KNOTS)))
        knots = (1 - np.abs(position[:, None] - np.arange(len(_KNOTS)))).clip(0)
        ratios = self.probs / shares
        ratios /= ratios.mean(axis=1, keepdims=True)
        return knots, np.stack(
            [*(np.log(ratios + floor) for floor in _FLOORS), self.boosted], axis=1
        )


def few_results(grid: Binning) -> int:
    """Up to this many results, the belief alone is quicker and does as well."""
    return min(8, len(grid) // 2)


@dataclass(frozen=True, eq=False)
class Calibrator:
    shares: Floats
    weights: Floats  # (knots, pieces of evidence)
    trees: BoostedTrees | None = None

    @classmethod
    def fit(
        cls, shares: Floats, evidence: ClassEvidence, truth: Ints
    ) -> tuple["Calibrator", float]:
        """The correction, and its mean log loss."""
        rows = slice(None, None, 1 + len(truth) // _MAX_ROWS)
        knots, pieces = (part[rows] for part in evidence.terms(shares))
        right = np.eye(len(shares))[truth[rows]]

        def objective(flat: Floats) -> tuple[float, Floats]:
            weights = flat.reshape(_UNCORRECTED.shape)
            log_probs = _log_probs(shares, knots @ weights, pieces)
            gradient = knots.T @ np.einsum("nk,npk->np", np.exp(log_probs) - right, pieces)
            # Pulled toward their neighbours, so that knots without cases follow those with some.
            steps = np.diff(weights, axis=0, prepend=_UNCORRECTED[:1])
            gradient -= 2 * _PULL_TO_UNCORRECTED * np.diff(steps, axis=0, append=0)
            loss = _PULL_TO_UNCORRECTED * (steps**2).sum() - (right * log_probs).sum()
            return loss / len(right), gradient.ravel() / len(right)

        bounds = [(0.02, 3), (0, 3), (0, 3)] * len(_KNOTS)
        best = minimize(
            objective, _UNCORRECTED.ravel(), jac=True, bounds=bounds, options={"ftol": 1e-7}
        )
        return cls(shares, best.x.reshape(_UNCORRECTED.shape)), float(best.fun)

    def probs(self, evidence: ClassEvidence) -> Floats:
        knots, pieces = evidence.terms(self.shares)
        return np.exp(_log_probs(self.shares, knots @ self.weights, pieces))


def _log_probs(shares: Floats, weights: Floats, pieces: Floats) -> Floats:
    return np.asarray(
        log_softmax(np.log(shares) + np.einsum("np,npk->nk", weights, pieces), axis=1)
    )
