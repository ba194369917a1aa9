"""What a belief model is fitted on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.data.binning import GAP, Binning
from workup.problem.side_information import UNLABELLED, SideInformation
from workup.problem.task import Cases, Task

_MAX_GRID_CASES = 50_000


@dataclass(frozen=True)
class BeliefSettings:
    """All that shapes a belief, apart from the labelled cases."""

    seed: int
    covariance: str = "full"
    outside: SideInformation | None = None


@dataclass(frozen=True, eq=False)
class TrainingSet:
    grid: Binning
    levels: Ints  # (cases, columns)
    truth: Ints
    shares: Floats  # of the classes, before any result
    recipe: BeliefSettings

    @classmethod
    def of(cls, task: Task, cases: Cases, recipe: BeliefSettings) -> "TrainingSet":
        sample = cases.sample(_MAX_GRID_CASES, recipe.seed)
        values, truth = sample.values, sample.truth
        if recipe.outside is not None:
            values = np.vstack([values, recipe.outside.values])
            truth = np.append(truth, np.full(len(recipe.outside.values), UNLABELLED))
        grid = Binning.learn(task.schema, values, truth, len(task.labels))
        return cls(grid, grid.table_levels(cases.values), cases.truth, task.shares, recipe)

    @property
    def n_classes(self) -> int:
        return len(self.shares)

    @cached_property
    def bins(self) -> Ints:
        return self.grid.table_bins(self.levels)

    @cached_property
    def filled(self) -> Ints:
        """`levels` with other cases' results in the gaps, so that no tree can split on a gap."""
        rng = np.random.default_rng(self.recipe.seed)
        filled = self.levels.copy()
        for index in np.flatnonzero((filled == GAP).any(axis=0)):
            column = filled[:, index]
            gaps = column == GAP
            column[gaps] = 0 if gaps.all() else rng.choice(column[~gaps], gaps.sum())
        return filled

    def sample(self, most: int) -> Ints:
        """The rows of at most this many cases, with an even allowance for each class."""
        if len(self.truth) <= most:
            return np.arange(len(self.truth))
        rng = np.random.default_rng(self.recipe.seed)
        members = (np.flatnonzero(self.truth == label) for label in range(self.n_classes))
        allowance = most // self.n_classes
        return np.sort(np.concatenate([rng.permutation(rows)[:allowance] for rows in members]))
