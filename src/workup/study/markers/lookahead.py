"""Draw truths, draw further specimens from each, and score the updated classifier under it."""

import numpy as np
from scipy.special import softmax

from workup._utils.arrays import Floats, Ints
from workup.study.markers.wishart import Moments, Normals, Priors, draw_truths, predictive
from workup.study.sampling.advising import Prospects

_POINTS, _MIN_POINTS_A_CLASS = 240, 20  # at which a classifier is scored
_WORK, _MIN_TRUTHS, _MAX_TRUTHS = 80_000, 80, 400  # truths x classes x markers²


class MarkerLookahead:
    """`completed` has a run for each way of filling in the specimens' gaps."""

    def __init__(
        self,
        completed: Moments,
        priors: Priors,
        prevalence: Floats,
        loss: Floats,
        seed: int,
        n_truths: int | None = None,
    ) -> None:
        n_runs, n_classes, n_markers = completed.sums.shape
        usual = np.clip(_WORK // (n_classes * n_markers**2), _MIN_TRUTHS, _MAX_TRUTHS)
        self.n_truths, rng = n_truths or int(usual), np.random.default_rng([seed, 0])
        runs = np.arange(self.n_truths) % n_runs
        self.truths = draw_truths(completed, priors, runs, rng)
        # Another filling than the truth's own, which would know what the gaps hide.
        self._start = completed.take((runs + 1) % n_runs)
        self._priors, self._prevalence, self._loss, self._seed = priors, prevalence, loss, seed
        each = max(_POINTS // n_classes, _MIN_POINTS_A_CLASS)
        noise = rng.standard_normal((self.n_truths, n_classes, each, n_markers))
        points = self.truths.means[:, :, None] + noise @ self.truths.roots.mT
        self._points = points.reshape(self.n_truths, -1, n_markers)
        self._true_density = self.truths.log_density(self._points)
        # Counting a point by its likelihoods is far less noisy than by its class.
        shares = softmax(self._true_density, axis=1)
        self._weights = shares / shares.sum(axis=2, keepdims=True)

    def prospects(self, counts: Ints | None) -> Prospects:
        """After (classes,) or (truths, classes) more specimens, or with the truth known."""
        density = self._true_density
        if counts is not None:
            later = self._start + further(self.truths, counts, self._seed)
            markers = np.arange(self._points.shape[2])
            density = predictive(later, self._priors, self._points, markers)
        joint = np.exp(density - density.max(axis=1, keepdims=True)) * self._prevalence[:, None]
        decisions = (joint.mT @ self._loss).argmin(axis=2)
        confusion = self._weights @ np.eye(len(self._loss))[decisions]
        return Prospects(confusion, np.broadcast_to(self._prevalence, confusion.shape[:2]))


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
