"""The paper's data sets, and how each is split."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_classification

from workup._utils.arrays import Ints
from workup.fitting.folds import split
from workup.problem.task import Cases, Task

SIMULATED = ("classification", "blobs")
REAL = ("heart", "mammographic", "wdbc")
TWO_GAUSSIANS = (
    "gaussians"  # not the paper's: here the model is true, so unlabelled cases must help
)
N_INFORMATIVE = 2  # the first columns of a simulated set


@dataclass(frozen=True)
class Effort:
    n_folds: int
    n_rounds: int
    ds: tuple[int, ...]
    n_seeds: int


FULL = Effort(n_folds=10, n_rounds=400, ds=tuple(range(1, 10)), n_seeds=3)
QUICK = Effort(n_folds=3, n_rounds=100, ds=(1, 5, 9), n_seeds=1)


@dataclass(frozen=True, eq=False)
class DataSet:
    """A fifth of the cases choose the settings. Every fold learns from them; none tests them."""

    name: str
    X: pd.DataFrame
    y: pd.Series
    effort: Effort

    @cached_property
    def _task(self) -> Task:
        return Task.learn(self.X, self.y, None)

    @cached_property
    def cases(self) -> Cases:
        return self._task.cases(self.X, self.y)

    def task(self, labelled: Ints) -> Task:
        """Folds share the list of categories, so that they share a compilation, and no more."""
        return replace(self._task, class_counts=np.bincount(self.cases.truth[labelled]))

    def n_rounds(self, method: str) -> int:
        """On the two wide sets a round of "full" takes over ten times as long as any other."""
        slow = method == "full" and self.X.shape[1] > 10
        return self.effort.n_rounds // 2 if slow else self.effort.n_rounds

    def error_cost(self, d: int) -> int:
        """Tests cost 1, so this gives the paper's price of 1 / (d D) errors a test."""
        return d * self.X.shape[1]

    @cached_property
    def tuning(self) -> tuple[Ints, Ints]:
        """The other cases, and the validation cases."""
        return split(self.cases.truth, None, 5, seed=0)[0]

    @cached_property
    def folds(self) -> list[tuple[Ints, Ints]]:
        rest, validation = self.tuning
        parts = split(self.cases.truth[rest], None, self.effort.n_folds, seed=1)
        return [(np.append(rest[train], validation), rest[test]) for train, test in parts]

    def hide_labels(self, fold: int, percent: int) -> tuple[Ints, Ints]:
        """The training cases that keep their label, and those that lose it."""
        train = self.folds[fold][0]
        hidden, kept = split(self.cases.truth[train], None, 100 // percent, seed=fold)[0]
        return train[kept], train[hidden]


def load(folder: Path, name: str, effort: Effort) -> DataSet:
    if name in REAL:
        X = pd.read_csv(folder / name / "data.csv")
        y = X.pop("target")
        # Without the radiologist's verdict, mammographic has the paper's 14 one-hot columns.
        return DataSet(name, X.drop(columns="birads", errors="ignore"), y, effort)
    rng = np.random.default_rng(0)
    if name == "classification":
        x, y = make_classification(1000, 5, n_redundant=0, shuffle=False, random_state=0)
    elif name == "blobs":
        x, y = make_blobs(1000, N_INFORMATIVE, centers=2, random_state=0)
        x = np.hstack([x, rng.normal(size=(1000, 3))])
    else:
        y = rng.integers(2, size=500)
        x = rng.normal(size=(500, 30)) + np.outer(y, np.arange(30) < 10)
    return DataSet(name, pd.DataFrame(x).add_prefix("x"), pd.Series(y), effort)
