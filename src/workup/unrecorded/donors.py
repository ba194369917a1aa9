"""One column's recorded results, and how one of them is picked for a case that lacks its own."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import ndtri

from workup._utils.arrays import Floats, Ints
from workup.data.column import Column
from workup.data.normal_scores import normal_scores
from workup.unrecorded.regression import Regression
from workup.unrecorded.support import ENOUGH

N_CHANCES = 4  # uniform numbers that a pick uses
_MAX_CATEGORIES = 8  # with a feature of their own; the rarer ones share one
_NEIGHBOURS = 25
# A class with this many donors gives half of its own residuals. All classes give the others.
_HALF_TRUSTED = 50


class Donors(ABC):
    """`rows` are the cases with a result, whose classes are `truth`."""

    def __init__(self, values: Floats, truth: Ints, n_classes: int) -> None:
        self.rows = np.flatnonzero(~np.isnan(values))
        self.truth, self._n_classes = truth[self.rows], n_classes
        self._distinct, self._level = np.unique(values[self.rows], return_inverse=True)

    @staticmethod
    def of(column: Column, values: Floats, truth: Ints, n_classes: int) -> "Donors":
        unordered = column.categories is not None and column.reading.kind != "ordered"
        two_valued = len(np.unique(values[~np.isnan(values)])) <= 2
        return (_Categories if unordered or two_valued else _Numbers)(values, truth, n_classes)

    @abstractmethod
    def features(self, values: Floats) -> Floats:
        """(cases, features) for these results. A missing result gets the average."""

    @abstractmethod
    def pick(self, expected: Floats, truth: Ints, learned: Regression, chances: Floats) -> Ints:
        """A row for each case, from the features `expected` of it by what was `learned`.

        Like `chances` and like expectations give like results.
        """


class _Categories(Donors):
    def __init__(self, values: Floats, truth: Ints, n_classes: int) -> None:
        super().__init__(values, truth, n_classes)
        ranks = np.argsort(np.argsort(-np.bincount(self._level), kind="stable"))
        self._bucket = np.minimum(ranks, _MAX_CATEGORIES)
        self._sizes = np.bincount(self._bucket[self._level])
        self._by_bucket = self.rows[np.argsort(self._bucket[self._level], kind="stable")]

    def features(self, values: Floats) -> Floats:
        level = np.searchsorted(self._distinct[:-1], values)
        own = np.eye(len(self._sizes))[self._bucket[level]]
        seen = self._distinct[level] == values
        return np.where(seen[:, None], own, self._sizes / len(self.rows))

    def pick(self, expected: Floats, truth: Ints, learned: Regression, chances: Floats) -> Ints:
        below = np.cumsum(expected.clip(1e-9), axis=1)
        bucket = (below < chances[0, :, None] * below[:, -1:]).sum(axis=1)
        first = (np.cumsum(self._sizes) - self._sizes)[bucket]
        return np.asarray(self._by_bucket[first + (chances[1] * self._sizes[bucket]).astype(int)])


class _Numbers(Donors):
    """A case takes the residual of a donor of its class with a like expectation."""

    def __init__(self, values: Floats, truth: Ints, n_classes: int) -> None:
        super().__init__(values, truth, n_classes)
        tally = np.zeros((len(self._distinct), 1 + n_classes))
        np.add.at(tally, (self._level, 1 + self.truth), 1)
        self._scores = normal_scores(tally)
        self._examples = self.rows[np.unique(self._level, return_index=True)[1]]

    def features(self, values: Floats) -> Floats:
        return np.nan_to_num(np.interp(values, self._distinct, self._scores))[:, None]

    def pick(self, expected: Floats, truth: Ints, learned: Regression, chances: Floats) -> Ints:
        fitted, residuals = learned.fitted[:, 0], learned.residuals[:, 0]
        picked = np.sort(residuals)[(chances[1] * len(residuals)).astype(int)]
        pools = np.bincount(self.truth, minlength=self._n_classes)[truth]
        own = chances[3] * (pools + _HALF_TRUSTED) < pools
        for label in np.unique(truth[own]):
            cases, pool = own & (truth == label), np.flatnonzero(self.truth == label)
            pool = pool[np.argsort(fitted[pool], kind="stable")]
            picked[cases] = _residual(
                expected[cases, 0], fitted[pool], residuals[pool], chances[:, cases]
            )
        scores = expected[:, 0] + picked
        between = (self._scores[1:] + self._scores[:-1]) / 2
        return np.asarray(self._examples[np.searchsorted(between, scores)])


def _residual(expected: Floats, fitted: Floats, residuals: Floats, chances: Floats) -> Floats:
    """For each case, that of one of its neighbours among the donors, whose `fitted` rise."""
    low, high = (np.searchsorted(fitted, expected + side) for side in (-1e-9, 1e-9))
    width = min(_NEIGHBOURS, len(fitted))
    first = (low + chances[0] * (high - low) - width / 2).astype(int).clip(0, len(fitted) - width)
    near = np.sort(residuals[first[:, None] + np.arange(width)], axis=1)
    picked = near[np.arange(len(near)), (chances[1] * width).astype(int)]
    # Many copies of a few donors' results would look like a pattern, so they are blurred.
    blur = min(ENOUGH / len(fitted), 1)
    noise = near.std(axis=1) * ndtri(chances[2].clip(1e-9))
    return np.asarray((picked + blur * noise) / np.hypot(1, blur))
