"""A mixture in which each component belongs to one class and has one histogram per column."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Annotated

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup._utils.records import axes
from workup.beliefs.protocol import PANEL_DRAWS, State, StoredBelief
from workup.data.binning import MISSING, Binning
from workup.data.cuts import MAX_BINS

# Added to each weight: smaller ones would turn subnormal in single precision, which is slow.
_NEGLIGIBLE = np.float32(1e-24)
_MIN_BIN_PROBABILITY = 1e-9
_MAX_PANELS_KEPT = 16


@dataclass(frozen=True, eq=False)
class Mixture:
    """P(class k, bins) = Σ_{c of class k} prior[c] Π_j histograms[bin of column j, c].

    A state is a weight per component, and their sums by class. Components are sorted by class.
    """

    binning: Binning
    prior: Floats  # (components,)
    class_starts: Ints  # (classes,)
    histograms: Floats  # (bins of all columns, components), single precision

    @classmethod
    def of(cls, binning: Binning, prior: Floats, classes: Ints, histograms: Floats) -> "Mixture":
        """`histograms` is (components, bins of all columns); each class needs a component."""
        order = np.argsort(classes, kind="stable")
        table = np.ascontiguousarray(histograms[order].T, dtype=np.float32)
        np.maximum(table, _MIN_BIN_PROBABILITY, out=table)
        starts = np.flatnonzero(np.diff(classes[order], prepend=-1))
        return cls(binning, prior[order] / prior.sum(), starts, table)

    def start(self) -> State:
        return self.prior[None], np.add.reduceat(self.prior, self.class_starts)[None]

    def observe(self, state: State, rows: Ints, columns: Ints, levels: Ints) -> State:
        likelihood = self.histograms[
            self.binning.offsets[columns] + self.binning.level_bins[columns, levels]
        ]
        likelihood[levels == MISSING] = 1
        weights = state[0][rows]
        weights *= likelihood
        by_class = np.add.reduceat(weights, self.class_starts, axis=1)
        scale = 1 / by_class.sum(axis=1, keepdims=True)
        weights *= scale
        return weights, by_class * scale

    def class_probs(self, state: State) -> Floats:
        return np.asarray(state[1])

    def joint(self, state: State, precise: bool = True) -> Floats:
        if precise:
            return self._product(state[0], self._double_histograms)
        weights = state[0].astype(np.float32)
        weights += _NEGLIGIBLE
        return self._product(weights, self.histograms)

    def column_joint(self, state: State, rows: Ints, columns: Ints) -> Floats:
        joint = np.zeros((len(self.class_starts), len(rows), MAX_BINS))
        for column in np.unique(columns):
            alike = np.flatnonzero(columns == column)
            start, n_bins = self.binning.offsets[column], self.binning.n_bins[column]
            histograms = self.histograms[start : start + n_bins].astype(np.float64)
            joint[:, alike, :n_bins] = self._product(state[0][rows[alike]], histograms)
        return joint

    def panel_joints(self, state: State, columns: tuple[int, ...]) -> list[Floats]:
        if (likelihood := self._panels.get(columns)) is None:
            if len(self._panels) >= _MAX_PANELS_KEPT:
                self._panels.clear()
            likelihood = self._panels[columns] = self._panel_likelihood(list(columns))
        joint = self._product(state[0], likelihood) + 1e-300
        return [joint * (state[1].T / joint.sum(axis=2))[:, :, None]]

    def stored(self) -> "StoredMixture":
        return StoredMixture(
            prior=self.prior, class_starts=self.class_starts, histograms=self.histograms
        )

    def _product(self, weights: Floats, histograms: Floats) -> Floats:
        joint = np.empty((len(self.class_starts), len(weights), len(histograms)), weights.dtype)
        bounds = pairwise([*self.class_starts, len(self.prior)])
        for table, (start, end) in zip(joint, bounds, strict=True):
            np.matmul(weights[:, start:end], histograms[:, start:end].T, out=table)
        return joint

    def _panel_likelihood(self, columns: list[int]) -> Floats:
        """(outcomes, components): P(outcome | component); for draws, over P(draw)."""
        sizes = self.binning.n_bins[columns].tolist()
        listed = math.prod(sizes) <= 2 * PANEL_DRAWS
        bins = np.indices(sizes).reshape(len(sizes), -1) if listed else self._draws[columns]
        likelihood = np.ones((bins.shape[1], len(self.prior)))
        for start, outcomes in zip(self.binning.offsets[columns], bins, strict=True):
            likelihood *= self.histograms[start + outcomes]
            if not listed:
                likelihood /= (likelihood @ self._balanced)[:, None]
        return likelihood

    @cached_property
    def _panels(self) -> dict[tuple[int, ...], Floats]:
        return {}

    @cached_property
    def _balanced(self) -> Floats:
        """The prior with equal classes, so that a rare one gets its draws."""
        sizes = np.diff(self.class_starts, append=len(self.prior))
        return np.asarray(self.prior / (len(sizes) * self.start()[1][0]).repeat(sizes))

    @cached_property
    def _draws(self) -> Ints:
        """(columns, draws): the bins of whole cases, drawn once. Every panel shares them."""
        strata = (np.arange(PANEL_DRAWS) + 0.5) / PANEL_DRAWS
        components = np.searchsorted(np.cumsum(self._balanced), strata)
        rng, drawn = np.random.default_rng(0), self.histograms[:, components]
        return np.array(
            [
                (table.cumsum(axis=0)[:-1] < rng.permutation(strata)).sum(axis=0)
                for table in np.split(drawn, self.binning.offsets[1:])
            ]
        )

    @cached_property
    def _double_histograms(self) -> Floats:
        return self.histograms.astype(np.float64)


class StoredMixture(StoredBelief):
    kind: str = "mixture"
    prior: Annotated[Floats, axes("components")]
    class_starts: Annotated[Ints, axes("classes")]
    histograms: Annotated[Floats, axes("bins of all columns", "components")]

    def restore(self, binning: Binning) -> Mixture:
        return Mixture(binning, self.prior, self.class_starts, self.histograms)
