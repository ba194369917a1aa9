"""The least that a belief needs: naive Bayes on the bins. CONTRIBUTING.md points to it."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.records import axes
from workup.beliefs.protocol import StoredBelief
from workup.data.binning import MISSING, Binning


@dataclass(frozen=True, eq=False)
class Toy:
    binning: Binning
    shares: Floats  # (classes,)
    chances: Floats  # (classes, columns, MAX_BINS): P(bin | class)

    def start(self):
        return (self.shares[None],)

    def observe(self, state, rows, columns, levels):
        likelihood = self.chances[:, columns, self.binning.level_bins[columns, levels]].T
        probs = state[0][rows] * np.where(levels[:, None] == MISSING, 1, likelihood)
        return (probs / probs.sum(axis=1, keepdims=True),)

    def class_probs(self, state):
        return state[0]

    def joint(self, state, precise=True):
        return state[0].T[:, :, None] * self.chances[:, None, self.binning.used]

    def column_joint(self, state, rows, columns):
        return state[0][rows].T[:, :, None] * self.chances[:, columns]

    def panel_joints(self, state, columns):
        """A panel is worth at least its first column."""
        rows = np.arange(len(state[0]))
        return [self.column_joint(state, rows, np.full(len(rows), columns[0]))]

    def stored(self):
        return StoredToy(shares=self.shares, chances=self.chances)


class StoredToy(StoredBelief):
    kind: str = "toy"
    shares: Annotated[Floats, axes("classes")]
    chances: Annotated[Floats, axes("classes", "columns", "bins")]

    def restore(self, binning):
        return Toy(binning, self.shares, self.chances)


def fit_toy(training):
    counts = np.tile(1.0 * training.binning.used, (training.n_classes, 1, 1))
    cases, columns = np.nonzero(training.bins != MISSING)
    np.add.at(counts, (training.truth[cases], columns, training.bins[cases, columns]), 1)
    return Toy(training.binning, training.shares, counts / counts.sum(axis=2, keepdims=True))
