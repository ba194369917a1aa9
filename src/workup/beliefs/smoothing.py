"""Turn sparse counts into histograms, with the smoothing chosen for each column by itself."""

from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.data.binning import MISSING, Binning
from workup.data.cuts import MAX_BINS

_WIDTHS = (0.15, 0.3, 0.6, 1.2)  # of the kernel, in normal scores
_STRENGTHS = np.array([0.5, 2, 6, 20, 60, 300, 1e5])  # of the parent histogram, in cases
# Neighbouring grades can mean very different things, so few values are never blurred.
FEW_VALUES = 8


def count(bins: Ints, components: Ints, n_components: int) -> Floats:
    """(columns, components, MAX_BINS) counts of the results that are known."""
    n_columns, slots = bins.shape[1], MAX_BINS + 1
    counts = np.zeros(n_columns * n_components * slots)
    column_starts = np.arange(n_columns) * n_components * slots - MISSING
    block = max(1, 500_000 // n_columns)
    for start in range(0, len(bins), block):
        cells = components[start : start + block, None] * slots + column_starts
        cells += bins[start : start + block]
        counts += np.bincount(cells.ravel(), minlength=len(counts))
    return counts.reshape(n_columns, n_components, slots)[:, :, 1:]


def kernels(binning: Binning) -> Floats:
    """(widths, columns, from bin, to bin). Each keeps its column's overall histogram as it is."""
    shares = binning.bin_shares
    distance = binning.bin_scores[:, :, None] - binning.bin_scores[:, None, :]
    blurred = ~binning.is_category & (binning.n_bins > FEW_VALUES)
    result = np.tile(np.eye(MAX_BINS), (1 + len(_WIDTHS), len(binning), 1, 1))
    for kernel, width in zip(result[1:], _WIDTHS, strict=True):
        flow = np.exp(-0.5 * (distance[blurred] / width) ** 2) * shares[blurred, None, :] + 1e-300
        balance = np.ones(flow.shape[:2])
        for _ in range(15):  # Sinkhorn's iteration
            balance = np.sqrt(balance / np.einsum("cij,cj->ci", flow, balance))
        flow *= (balance * binning.used[blurred])[:, None, :]
        kernel[blurred] = flow / flow.sum(axis=2, keepdims=True)
    return result


@dataclass(frozen=True)
class Smoother:
    """Blur a histogram over neighbouring bins, then draw it toward a parent histogram."""

    kernel: Floats  # (columns, MAX_BINS, MAX_BINS)
    strength: Floats  # (columns,)

    @classmethod
    def choose(cls, kernels: Floats, counts: Floats, judges: Floats, parents: Floats) -> "Smoother":
        """Maximise the leave-one-out likelihood of `judges`, which are among the `counts`.

        `parents` is the parent's probability for a case in that bin, with that case left out.
        """
        column, component, bin_ = cells = np.nonzero(judges)
        others = counts.sum(axis=2)[column, component] - 1
        weight, parent = judges[cells], parents[cells]
        scores = np.empty((len(kernels), len(_STRENGTHS), len(counts)))
        for kernel, row in zip(kernels, scores, strict=True):
            near = ((counts @ kernel)[cells] - kernel[column, bin_, bin_]).clip(0)
            for index, strength in enumerate(_STRENGTHS):
                log_probs = np.log((near + strength * parent) / (others + strength))
                row[index] = np.bincount(column, weight * log_probs, len(counts))
        best = scores.reshape(-1, len(counts)).argmax(axis=0)
        width, strongest = np.divmod(best, len(_STRENGTHS))
        return cls(kernels[width, np.arange(len(counts))], _STRENGTHS[strongest])

    def histograms(self, counts: Floats, parents: Floats) -> Floats:
        strength = self.strength[:, None, None]
        totals = counts.sum(axis=2, keepdims=True)
        return np.asarray((counts @ self.kernel + strength * parents) / (totals + strength))

    def left_out(self, counts: Floats, parents: Floats) -> Floats:
        """The probability of each bin once one of its own cases is taken out of the counts."""
        strength = self.strength[:, None, None]
        own = np.einsum("cbb->cb", self.kernel)[:, None, :]
        others = (counts.sum(axis=2, keepdims=True) - 1).clip(0)
        near = (counts @ self.kernel - own).clip(0)
        return np.asarray((near + strength * parents) / (others + strength))
