"""What a belief model is fitted on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.data.binning import MISSING, Binning
from workup.data.cuts import filled
from workup.problem.side_information import UNLABELLED, SideInformation
from workup.problem.task import Cases, Task

_MAX_BINNING_CASES = 50_000


@dataclass(frozen=True)
class BeliefSettings:
    """All that shapes a belief, apart from the labelled cases."""

    seed: int
    covariance: str = "full"
    side_information: SideInformation | None = None


@dataclass(frozen=True, eq=False)
class TrainingSet:
    binning: Binning
    levels: Ints  # (cases, columns)
    truth: Ints
    shares: Floats  # of the classes, before any result
    settings: BeliefSettings

    @classmethod
    def of(cls, task: Task, cases: Cases, settings: BeliefSettings) -> "TrainingSet":
        sample = cases.sample(_MAX_BINNING_CASES, settings.seed)
        values, truth = sample.values, sample.truth
        if settings.side_information is not None:
            values = np.vstack([values, settings.side_information.values])
            truth = np.append(truth, np.full(len(settings.side_information.values), UNLABELLED))
        binning = Binning.learn(task.schema, values, truth, len(task.labels))
        return cls(binning, binning.table_levels(cases.values), cases.truth, task.shares, settings)

    @property
    def n_classes(self) -> int:
        return len(self.shares)

    @cached_property
    def bins(self) -> Ints:
        return self.binning.table_bins(self.levels)

    @cached_property
    def filled(self) -> Ints:
        """`levels` filled in from other cases, so that no tree can split on what is missing."""
        return filled(
            self.levels, self.levels == MISSING, np.random.default_rng(self.settings.seed)
        )

    def sample(self, most: int) -> Ints:
        """The rows of at most this many cases, with an even allowance for each class."""
        if len(self.truth) <= most:
            return np.arange(len(self.truth))
        rng = np.random.default_rng(self.settings.seed)
        members = (np.flatnonzero(self.truth == label) for label in range(self.n_classes))
        allowance = most // self.n_classes
        return np.sort(np.concatenate([rng.permutation(rows)[:allowance] for rows in members]))
