"""A small mixture, trained to diagnose from any few results. It needs thousands of cases.

For random subsets S of each case's results, Adam lowers

    -log P(class | results in S) - λ log P(class, results in S)

The second term keeps the mixture a fair model of the results that are yet to be ordered.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax

from workup._utils.arrays import Floats, Ints
from workup.beliefs.mixture import Mixture
from workup.beliefs.smoothing import kernels
from workup.beliefs.training import TrainingSet
from workup.data.binning import MISSING
from workup.data.cuts import MAX_BINS

_COMPONENTS = 96
_MIN_STEPS, _MAX_STEPS, _CASES_PER_STEP = 100, 500, 12  # longer training overfits few cases
_BATCH, _PACE = 256, 0.1
_GENERATIVE = 0.3  # λ
_MIN_SHOWN, _MAX_SHOWN = 2, 12  # the range of a subset's expected size
_KERNEL = 2  # which of the smoothing kernels ties neighbouring bins together
# From time to time, columns come to be shown as often as the components differ in them.
_STEPS_TO_REFOCUS, _MIN_FOCUS = 100, 0.02


def fit_compact(training: TrainingSet) -> Mixture:
    rng = np.random.default_rng(training.settings.seed)
    model, bins = _Trainee(training, rng), _filled_by_class(training, rng)
    n_steps = int(np.clip(len(bins) // _CASES_PER_STEP, _MIN_STEPS, _MAX_STEPS))
    focus = np.ones(len(training.binning))
    for step in range(1, n_steps + 1):
        rows = rng.integers(len(training.truth), size=_BATCH)
        shown = _subsets(bins[rows], focus / focus.sum(), rng)
        model.learn(shown, training.truth[rows], step, n_steps)
        if step % _STEPS_TO_REFOCUS == 0:
            focus = (spread := model.divergences()) / max(spread.max(), 1e-12) + _MIN_FOCUS
    histograms = np.exp(model.log_histograms())[training.binning.used].T
    return Mixture.of(training.binning, model.prior(), model.classes, histograms)


def _filled_by_class(training: TrainingSet, rng: np.random.Generator) -> Ints:
    """Bins, with missing results filled in from other cases of the class.

    Or the mixture would learn to tell the classes apart by which results they have.
    """
    bins, overall = training.bins.copy(), training.binning.table_bins(training.filled)
    for index in np.flatnonzero((bins == MISSING).any(axis=0)):
        column, missing = bins[:, index], bins[:, index] == MISSING
        for label in np.unique(training.truth[missing]):
            own = training.truth == label
            known = column[own & ~missing] if (own & ~missing).any() else overall[:, index]
            column[own & missing] = rng.choice(known, (own & missing).sum())
    return bins


def _subsets(bins: Ints, focus: Floats, rng: np.random.Generator) -> csr_array:
    """(cases, columns * MAX_BINS): a one for each result that is shown."""
    sizes = np.exp(rng.uniform(np.log(_MIN_SHOWN), np.log(_MAX_SHOWN), (len(bins), 1)))
    case, column = np.nonzero(rng.random(bins.shape) < sizes * focus)
    cells = case, column * MAX_BINS + bins[case, column]
    return csr_array((np.ones(len(case), np.float32), cells), (len(bins), len(focus) * MAX_BINS))


class _Trainee:
    """A component's histogram is its column's overall one, times exp(blur @ shape), normalised."""

    def __init__(self, training: TrainingSet, rng: np.random.Generator) -> None:
        binning, each = training.binning, max(_COMPONENTS // training.n_classes, 2)
        self.classes, self._shares = np.arange(training.n_classes).repeat(each), training.shares
        self._blur = kernels(binning)[_KERNEL].astype(np.float32)
        self._overall = np.log(binning.bin_shares + 1e-30).astype(np.float32)[:, :, None]
        # Each component starts a little like one case of its class, so that they move apart.
        chances = (training.truth == np.arange(training.n_classes)[:, None]) + 1e-12
        examples = np.concatenate([rng.choice(len(p), each, p=p / p.sum()) for p in chances])
        like = training.bins[examples].T[:, None] == np.arange(MAX_BINS)[:, None]
        self._shape = like.astype(np.float32)  # (columns, MAX_BINS, components)
        self._weight = np.zeros((training.n_classes, each), np.float32)
        self._moments = [np.zeros((2, *p.shape), np.float32) for p in (self._shape, self._weight)]

    def log_histograms(self) -> Floats:
        return np.asarray(log_softmax(self._overall + self._blur @ self._shape, axis=1))

    def prior(self) -> Floats:
        return np.ravel(softmax(self._weight.astype(float), axis=1) * self._shares[:, None])

    def divergences(self) -> Floats:
        """(columns,): the components' mean divergence from the overall histogram."""
        logs = self.log_histograms()
        return np.asarray((np.exp(logs) * (logs - self._overall)).sum(axis=1) @ self.prior())

    def learn(self, shown: csr_array, truth: Ints, step: int, n_steps: int) -> None:
        logs = self.log_histograms()
        scores = shown @ logs.reshape(-1, len(self.classes)) + np.log(
            self.prior(), dtype=np.float32
        )
        given_class = softmax(np.where(self.classes == truth[:, None], scores, -np.inf), axis=1)
        pull = (1 + _GENERATIVE) * given_class - softmax(scores, axis=1)
        by_bin = (shown.T @ pull).reshape(logs.shape)
        by_bin -= np.exp(logs) * by_bin.sum(axis=1, keepdims=True)
        by_component = pull.sum(axis=0).reshape(self._weight.shape)
        by_component -= softmax(self._weight, axis=1) * by_component.sum(axis=1, keepdims=True)

        pace = _PACE * min(1, 2 * (1 - step / (n_steps + 1)))
        slopes = self._blur.mT @ by_bin, by_component
        for values, slope, (mean, square) in zip(
            (self._shape, self._weight), slopes, self._moments, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            values += pace / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-3)
