"""A mixture of (subgroup, class) components, each like its subgroup unless it clearly differs.

It catches a test that says nothing about the class, but tells which other tests matter. Where
there are no subgroups it is a naive Bayes model that ignores chance differences.
"""

import numpy as np
from scipy.special import expit, gammaln, logit, softmax

from workup._utils.arrays import Array, Floats, Ints
from workup.beliefs.gaussian import normal_cdf
from workup.beliefs.mixture import Mixture
from workup.beliefs.partition import find_subgroups
from workup.beliefs.smoothing import FEW_VALUES, count
from workup.beliefs.training import TrainingSet
from workup.data.binning import Binning

_PARENT_STRENGTH = 3  # in cases
_MIX_STRENGTHS = (2, 20, 200, 20_000)
_SHIFTS = np.arange(-20, 21) / 6  # in normal scores
_OUTLIERS = 0.01
_OWN_CENTRE_EVIDENCE = 3  # nats


def fit_subgroups(training: TrainingSet) -> Mixture:
    binning, n_classes = training.binning, training.n_classes
    subgroup, defining = find_subgroups(training)
    shape = subgroup.max() + 1, n_classes
    component = subgroup * n_classes + training.truth
    counts = count(training.bins, component, np.prod(shape)).reshape(len(binning), *shape, -1)
    overall = binning.bin_shares[:, None, None]

    histograms = _free_histograms(counts, overall)
    smooth = ~binning.is_category & (binning.n_bins > FEW_VALUES)
    # A bell cannot describe a column cut off by a subgroup's edge, or one with a common value.
    smooth &= binning.bin_shares.max(axis=1) < 0.3
    smooth[defining] = False
    if smooth.any():
        bells = _bell_histograms(binning, np.flatnonzero(smooth), counts[smooth])
        histograms[smooth] = (1 - _OUTLIERS) * bells + _OUTLIERS * overall[smooth]

    prior = _component_shares(
        np.bincount(component, minlength=np.prod(shape)).reshape(shape), training.shares
    )
    table = histograms.reshape(len(binning), prior.size, -1).transpose(1, 0, 2)[:, binning.used]
    return Mixture.of(binning, prior.ravel(), np.arange(prior.size) % n_classes, table)


def _component_shares(counts: Ints, shares: Floats) -> Floats:
    """Each subgroup's class mix is drawn toward the overall one, as far as the counts allow."""
    sizes = counts.sum(axis=1, keepdims=True)
    strength = max(_MIX_STRENGTHS, key=lambda s: _log_evidence(counts, s * shares).sum())
    joint = (sizes + 0.5) * (counts + strength * shares) / (sizes + strength)
    return np.asarray(joint * shares / joint.sum(axis=0))


def _log_evidence(counts: Array, alpha: Floats) -> Floats:
    """Of a sequence with these counts along the last axis, under a Dirichlet prior."""
    strength, total = alpha.sum(axis=-1, keepdims=True), counts.sum(axis=-1, keepdims=True)
    terms = (gammaln(alpha + counts) - gammaln(alpha)).sum(axis=-1, keepdims=True)
    return np.asarray(terms + gammaln(strength) - gammaln(strength + total))


def _free_histograms(counts: Floats, overall: Floats) -> Floats:
    """`counts` is (columns, subgroups, classes, bins)."""
    parent = _with_chance_of_own(counts.sum(axis=2, keepdims=True), overall)
    return _with_chance_of_own(counts, parent)


def _with_chance_of_own(counts: Floats, parent: Floats) -> Floats:
    """Average the parent and a Dirichlet around it, by their posterior odds."""
    alpha = _PARENT_STRENGTH * parent + 1e-12
    total = counts.sum(axis=-1, keepdims=True)
    same = (counts * np.log(parent + 1e-300)).sum(axis=-1, keepdims=True)
    chance = _posterior_chance(_log_evidence(counts, alpha) - same)
    return np.asarray(
        chance * (counts + alpha) / (total + _PARENT_STRENGTH) + (1 - chance) * parent
    )


def _bell_histograms(binning: Binning, columns: Ints, counts: Floats) -> Floats:
    scores = binning.bin_scores[columns, None, None]
    n = counts.sum(axis=-1) + 1e-9
    mean = (counts * scores).sum(axis=-1) / n
    within = (counts * (scores - mean[..., None]) ** 2).sum(axis=(1, 2, 3))
    variance = ((within + 2) / ((n - 1).clip(0).sum(axis=(1, 2)) + 2))[:, None, None]
    noise = variance / n

    def standing_out(centre: Floats) -> tuple[Floats, Floats]:
        """The log likelihood of sharing the centre, and the log odds for a mean of one's own."""
        squares = (mean - centre) ** 2
        same = -squares / noise / 2
        return same, -squares / (noise + 1) / 2 - np.log1p(1 / noise) / 2 - same

    pooled = (n * mean).sum(axis=(1, 2), keepdims=True) / n.sum(axis=(1, 2), keepdims=True)
    local = (n * mean).sum(axis=2, keepdims=True) / n.sum(axis=2, keepdims=True)
    fit_pooled, fit_local = (
        (same + np.logaddexp(0, odds - 1)).sum(axis=2, keepdims=True)
        for same, odds in map(standing_out, (pooled, local))
    )
    centre = np.where(fit_local > fit_pooled + _OWN_CENTRE_EVIDENCE, local, pooled)
    means = centre + _denoised(mean - centre, noise)
    spread = np.sqrt(variance)[..., None]
    z = (binning.upper_scores[columns, None, None] - means[..., None]) / spread
    return np.asarray(np.diff(normal_cdf(z), prepend=0).clip(0))


def _denoised(shifts: Floats, noise: Floats) -> Floats:
    """Posterior means, under the distribution of true shifts that these themselves suggest."""
    # The steps between the possible shifts add to the noise.
    squares = (shifts[..., None] - _SHIFTS) ** 2 / (noise[..., None] + 0.01)
    likelihood = softmax(-squares / 2, axis=-1).reshape(-1, len(_SHIFTS))
    vague = softmax(-(_SHIFTS**2) / 2) + (_SHIFTS == 0)
    chances = vague / 2
    for _ in range(40):  # EM, with a few imagined cells
        chances = chances * ((1 / (likelihood @ chances)) @ likelihood) + 3 * vague
        chances /= chances.sum()
    return np.asarray(likelihood @ (chances * _SHIFTS) / (likelihood @ chances)).reshape(
        shifts.shape
    )


def _posterior_chance(log_odds: Floats) -> Floats:
    """The chance that each cell differs, with the share of such cells learned by EM."""
    share = 0.5
    for _ in range(20):
        chance = expit(log_odds + logit(share))
        share = (chance.sum() + 1) / (chance.size + 2)
    return np.asarray(chance)
