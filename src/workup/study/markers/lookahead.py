"""Draw truths, draw further specimens from each, and score the updated classifier under it."""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from workup._utils.arrays import Floats, Ints
from workup.study.markers.wishart import Moments, Normals, Priors, draw_truths, predictive
from workup.study.posterior import Prevalence
from workup.study.sampling.advising import Prospects

_POINTS, _MIN_POINTS_A_CLASS = 240, 20  # at which a classifier is scored
_PLAIN_POINTS = 480  # where they have no likelihoods
_WORK, _MIN_TRUTHS, _MAX_TRUTHS = 80_000, 80, 400  # truths x classes x markers²


class MarkerLookahead:
    """`completed` has a run for each way of filling in the missing results.

    `yes_or_no` has the two scores of each marker that can take no others.
    """

    def __init__(
        self,
        completed: Moments,
        priors: Priors,
        prevalence: Prevalence,
        loss: Floats,
        seed: int,
        n_truths: int | None = None,
        yes_or_no: Mapping[int, Floats] | None = None,
    ) -> None:
        n_runs, n_classes, n_markers = completed.sums.shape
        usual = np.clip(_WORK // (n_classes * n_markers**2), _MIN_TRUTHS, _MAX_TRUTHS)
        self.n_truths, rng = n_truths or int(usual), np.random.default_rng([seed, 0])
        runs = np.arange(self.n_truths) % n_runs
        self.truths = draw_truths(completed, priors, runs, rng)
        # Another filling than the truth's own, which would know the missing results.
        self._start = completed.take((runs + 1) % n_runs)
        self._priors, self._shares, self._loss, self._seed = priors, prevalence.shares, loss, seed
        self._points, self._weights = _scoring_points(self.truths, yes_or_no or {}, rng)
        self._true_prevalence = (
            np.tile(prevalence.shares, (self.n_truths, 1))
            if prevalence.worth is None
            else rng.dirichlet(prevalence.shares * prevalence.worth, self.n_truths)
        )

    def prospects(self, counts: Ints | None) -> Prospects:
        """After (classes,) or (truths, classes) more specimens, or with the truth known."""
        if counts is None:
            density = self.truths.log_density(self._points)
        else:
            later = self._start + further(self.truths, counts, self._seed)
            markers = np.arange(self._points.shape[2])
            density = predictive(later, self._priors, self._points, markers)
        joint = np.exp(density - density.max(axis=1, keepdims=True)) * self._shares[:, None]
        decisions = (joint.mT @ self._loss).argmin(axis=2)
        confusion = self._weights @ np.eye(len(self._loss))[decisions]
        return Prospects(confusion, self._true_prevalence)


def _scoring_points(
    truths: Normals, yes_or_no: Mapping[int, Floats], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """(truths, points, markers), and the (truths, classes, points) weight of each in a class."""
    n_truths, n_classes, n_markers = truths.means.shape
    each = max((_PLAIN_POINTS if yes_or_no else _POINTS) // n_classes, _MIN_POINTS_A_CLASS)
    noise = rng.standard_normal((n_truths, n_classes, each, n_markers))
    points = truths.means[:, :, None] + noise @ truths.roots.mT
    for marker, (no, yes) in yes_or_no.items():  # the highest say yes: as many as keep the mean
        share = (truths.means[..., marker, None] - no) / (yes - no)
        above = (-points[..., marker]).argsort().argsort() + 0.5
        points[..., marker] = np.where(above < share * each, yes, no)
    points = points.reshape(n_truths, -1, n_markers)
    if yes_or_no:
        return points, np.eye(n_classes).repeat(each, axis=1) / each
    # Counting a point by its likelihoods is far less noisy than by its class.
    shares = softmax(truths.log_density(points), axis=1)
    return points, shares / shares.sum(axis=2, keepdims=True)


def further(truths: Normals, counts: Ints, seed: int) -> Moments:
    """The moments of so many specimens of each class. More of them include the fewer."""
    n_truths, n_classes, n_markers = truths.means.shape
    sizes = np.broadcast_to(counts, (n_truths, n_classes))
    sums, products = np.empty(truths.means.shape), np.empty(truths.roots.shape)
    for label in range(n_classes):
        shape = sizes[:, label].max(), n_truths, n_markers
        noise = np.random.default_rng([seed, 1, label]).standard_normal(shape).swapaxes(0, 1)
        specimens = truths.means[:, label, None] + noise @ truths.roots[:, label].mT
        specimens *= np.arange(shape[0])[:, None] < sizes[:, label, None, None]
        sums[:, label], products[:, label] = specimens.sum(axis=1), specimens.mT @ specimens
    return Moments(sizes.astype(float), sums, products)
