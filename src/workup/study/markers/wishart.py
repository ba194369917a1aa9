"""Normal classes under normal-inverse-Wishart priors (Dalton and Dougherty, 2013).

A covariance is inverse-Wishart(kappa, scale I), and a class's mean is normal about a centre, with
that covariance over nu. The first axis of most arrays counts runs: studies worked on at once.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from workup._utils.arrays import Bools, CaseArrays, Floats, Ints, distinct_rows
from workup.study.posterior import pick

# On normal scores: how close the class means stand, and the specimens' worth of the belief that
# the markers are independent. The classes may share one covariance, or not.
_NUS, _LEANS = (0.5, 1, 2, 6, 20, 60, 10_000), (1, 4, 16, 64, 256)  # the last nu: classes alike
# With less, and with less than a specimen for each entry, noise passes for different covariances.
_LEAN_APART = 64
_KEPT = 4  # the likeliest priors, over which the classifier averages


@dataclass(frozen=True)
class Moments(CaseArrays):
    sizes: Floats  # (runs, classes)
    sums: Floats  # (runs, classes, markers)
    products: Floats  # (runs, classes, markers, markers)

    @classmethod
    def of(cls, scores: Floats, weights: Floats) -> "Moments":
        """One run, from (specimens, markers) and each one's (specimens, classes) weight."""
        products = (weights.T[:, None] * scores.T) @ scores
        return cls(weights.sum(axis=0)[None], (weights.T @ scores)[None], products[None])

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.sizes + other.sizes, self.sums + other.sums, self.products + other.products
        )

    def updated(self, nu: Floats | float, centred: bool) -> tuple[Floats, Floats]:
        """Each class's posterior mean, and W + (nu n / (nu + n)) (x̄ - m)(x̄ - m)ᵀ.

        `nu` is one, or (runs, 1). The centre m is 0, or if `centred`, where the specimens put it.
        """
        pulls = (nu / (nu + self.sizes))[..., None]
        weight = (pulls * self.sizes[..., None]).sum(axis=1, keepdims=True)
        centre = centred * (pulls * self.sums).sum(axis=1, keepdims=True) / weight.clip(1e-300)
        total = (nu + self.sizes)[..., None]
        means = self.sums / total + pulls * centre
        before, after = (part[..., :, None] * part[..., None, :] for part in (centre, means))
        return means, self.products + total[..., None] * (pulls[..., None] * before - after)


@dataclass(frozen=True)
class Priors(CaseArrays):
    """Each array is (priors,). All are equally likely beforehand."""

    nu: Floats
    kappa: Floats
    scale: Floats
    shared: Bools
    centred: Bools  # on a centre with a flat prior, in place of 0. All are, or none is

    @classmethod
    def grid(cls, n_markers: int, n_classes: int) -> "Priors":
        every = np.array(list(product(_NUS, _LEANS, (0, 1))))
        nu, lean, shared = every[(every[:, 2] > 0) | (every[:, 1] >= _LEAN_APART)].T
        lean = lean * np.where(shared, 1, max(1, n_markers**2 / _LEAN_APART))
        within = 1 / (1 + (n_classes - 1) / n_classes / nu)  # of a marker's variance of 1
        return cls(nu, n_markers + 1 + lean, lean * within, shared > 0, np.ones(len(nu), bool))

    def log_evidence(self, moments: Moments) -> Floats:
        """(runs, priors): the log density of the specimens."""
        n_markers, centred = moments.sums.shape[2], bool(self.centred[0])
        evidence, steps = np.empty((len(moments.sizes), len(self.nu))), np.arange(n_markers)
        for nu, shared in product(np.unique(self.nu), np.unique(self.shared)):
            sizes, scatter = moments.sizes, moments.updated(nu, centred)[1]
            of_means = n_markers / 2 * np.log(nu / (nu + sizes)).sum(axis=1)
            if centred:  # or a centre that was fitted would count as proof that the means are close
                of_means -= n_markers / 2 * np.log((nu * sizes / (nu + sizes)).sum(axis=1) + 1e-300)
            if shared:
                sizes, scatter = (
                    sizes.sum(axis=1, keepdims=True),
                    scatter.sum(axis=1, keepdims=True),
                )
            spreads, n = np.linalg.eigvalsh(scatter).clip(0), sizes[..., None]
            for place in np.flatnonzero((self.nu == nu) & (self.shared == shared)):
                kappa, scale = self.kappa[place], self.scale[place]
                terms = (
                    kappa * np.log(scale)
                    - (kappa + n) * np.log(scale + spreads)
                    - n * np.log(np.pi)
                )
                terms = terms / 2 + gammaln((kappa + n - steps) / 2) - gammaln((kappa - steps) / 2)
                evidence[:, place] = of_means + terms.sum(axis=(1, 2))
        return evidence


class Normals(NamedTuple):
    """Truths: a specimen of class k is means[k] + roots[k] z, with z standard normal."""

    means: Floats  # (runs, classes, markers)
    roots: Floats  # (runs, classes, markers, markers)

    def log_density(self, points: Floats) -> Floats:
        """(runs, classes, points), up to a constant, for (runs, points, markers)."""
        distances, log_volume = _distances(self.means, self.roots, points)
        return -distances / 2 - log_volume


class Posterior(NamedTuple):
    """Each run under one prior. With a shared covariance, every class holds a copy of it."""

    means: Floats  # (runs, classes, markers)
    scatter: Floats  # (runs, classes, markers, markers)
    nu: Floats  # (runs, classes)
    kappa: Floats
    shared: Bools  # (runs,)

    @classmethod
    def of(cls, moments: Moments, priors: Priors) -> "Posterior":
        """`priors` has an entry for each run."""
        means, scatter = moments.updated(priors.nu[:, None], bool(priors.centred[0]))
        sizes = moments.sizes.copy()
        nu, shared = priors.nu[:, None] + sizes, priors.shared
        for part in (sizes, scatter):
            part[shared] = part[shared].sum(axis=1, keepdims=True)
        scatter += priors.scale[:, None, None, None] * np.eye(scatter.shape[-1])
        return cls(means, scatter, nu, priors.kappa[:, None] + sizes, shared)

    def log_density(self, points: Floats, markers: Ints) -> Floats:
        """(runs, classes, points): the multivariate t of a new specimen's results for `markers`."""
        freedom, size = (self.kappa - self.means.shape[2] + 1)[..., None], len(markers)
        scale = self.scatter[:, :, markers[:, None], markers] * (1 + 1 / self.nu)[..., None, None]
        distances, log_volume = _distances(
            self.means[..., markers], np.linalg.cholesky(scale), points
        )
        height = gammaln((freedom + size) / 2) - gammaln(freedom / 2) - size / 2 * np.log(np.pi)
        return np.asarray(height - log_volume - (freedom + size) / 2 * np.log1p(distances))

    def draw(self, rng: np.random.Generator) -> Normals:
        """By Bartlett's decomposition."""
        steps = np.arange(self.means.shape[2])
        factor = np.tril(rng.standard_normal(self.scatter.shape), -1)
        factor[..., steps, steps] = np.sqrt(rng.chisquare(self.kappa[..., None] - steps))
        roots = np.linalg.cholesky(self.scatter) @ np.linalg.inv(factor).mT
        roots[self.shared] = roots[self.shared, :1]
        noise = np.einsum("rkij,rkj->rki", roots, rng.standard_normal(self.means.shape))
        return Normals(self.means + noise / np.sqrt(self.nu)[..., None], roots)


def draw_truths(moments: Moments, priors: Priors, runs: Ints, rng: np.random.Generator) -> Normals:
    """A truth from the posterior of each of these runs, which may repeat."""
    weights = softmax(priors.log_evidence(moments), axis=1)[runs]
    chosen = priors.take(pick(weights.T, rng.random(len(runs))))
    return Posterior.of(moments.take(runs), chosen).draw(rng)


def predictive(moments: Moments, priors: Priors, points: Floats, markers: Ints) -> Floats:
    """(runs, classes, points): each class's log density, averaged over the likeliest priors."""
    evidence = priors.log_evidence(moments)
    likeliest = np.argsort(-evidence, axis=1, kind="stable")[:, :_KEPT]
    weights = softmax(np.take_along_axis(evidence, likeliest, axis=1), axis=1)
    parts = np.array(
        [
            Posterior.of(moments, priors.take(each)).log_density(points, markers)
            for each in likeliest.T
        ]
    )
    parts += np.log(weights.T + 1e-300)[..., None, None]
    top = parts.max(axis=0)
    return np.asarray(top + np.log(np.exp(parts - top).sum(axis=0)))


def predictive_with_gaps(completed: Moments, priors: Priors, scores: Floats) -> Floats:
    """(cases, classes) log densities of (cases, markers), averaged over the runs."""
    density = np.zeros((len(scores), completed.sizes.shape[1]))
    pattern = distinct_rows(np.isnan(scores))
    for rows in (np.flatnonzero(pattern == number) for number in np.unique(pattern)):
        if len(known := np.flatnonzero(~np.isnan(scores[rows[0]]))):
            points = scores[np.ix_(rows, known)][None]
            density[rows] = logsumexp(predictive(completed, priors, points, known), 0).T
    return density


def _distances(means: Floats, roots: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Squared Mahalanobis distances (runs, classes, points), and log |root| (runs, classes, 1)."""
    whitening = np.linalg.inv(roots)
    white = whitening @ points.mT[:, None]
    white -= whitening @ means[..., None]
    return np.einsum("rkip,rkip->rkp", white, white), np.linalg.slogdet(roots)[1][..., None]
