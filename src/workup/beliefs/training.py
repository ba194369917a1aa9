"""What a belief model is fitted on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workup.arrays import Floats, Ints
from workup.problem.grid import GAP, Grid
from workup.problem.task import Cases, Task

_MAX_GRID_CASES = 50_000


@dataclass(frozen=True, eq=False)
class Training:
    grid: Grid
    levels: Ints  # (cases, columns)
    truth: Ints
    shares: Floats  # of the classes, before any result
    seed: int

    @classmethod
    def of(cls, task: Task, cases: Cases, seed: int) -> "Training":
        sample = cases.sample(_MAX_GRID_CASES, seed)
        grid = Grid.learn(task.schema, sample.values, sample.truth, len(task.labels))
        return cls(grid, grid.table_levels(cases.values), cases.truth, task.shares, seed)

    @property
    def n_classes(self) -> int:
        return len(self.shares)

    @cached_property
    def bins(self) -> Ints:
        return self.grid.table_bins(self.levels)

    def sample(self, per_class: int) -> Ints:
        """The rows of at most this many cases of each class."""
        rng = np.random.default_rng(self.seed)
        members = (np.flatnonzero(self.truth == label) for label in range(self.n_classes))
        return np.sort(np.concatenate([rng.permutation(rows)[:per_class] for rows in members]))

    def scores(self, rows: Ints) -> Floats:
        """The normal scores of these cases, with NaN for gaps."""
        levels = self.levels[rows]
        scores = self.grid.level_scores[np.arange(len(self.grid)), levels]
        return np.where(levels == GAP, np.nan, scores)
