"""The versions of each case that strategies are run on, where some results were not recorded.

A completed case is a little too easy. So recorded results are also hidden and drawn again, and the
change that this makes is taken off. Each case's own share of that correction goes into the
intervals, which thereby rest on the results that were really recorded.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from workup._utils import parallel
from workup._utils.arrays import Bools, Floats, Ints
from workup.evaluation.metrics import Sample
from workup.fitting.folds import split
from workup.problem.losses import Losses
from workup.problem.task import Cases, Task
from workup.unrecorded.completion import Completion
from workup.unrecorded.support import gaps_like, unrecorded

_N_FOLDS = 5
_MAX_COPIES, _COMPLETED_CASES = 5, 10_000  # more copies only trim the noise of the draws


@dataclass(frozen=True)
class Mix:
    """Entries whose figures, weighted by `sample`, are those of use. The completed ones are first.

    A strategy's outcomes there are those at the versions that its `picks` name.
    """

    rows: Ints
    sample: Sample
    picks: dict[str, Ints]


@dataclass(frozen=True, eq=False)
class Versions:
    """First each completed copy of the scored cases, and then the versions that were drawn again.

    `rows` are their places in the table. `partners` are the completed versions that the later ones
    are set against, and `hidden` is (later ones, columns).
    """

    cases: Cases
    rows: Ints
    n_copies: int
    gaps: Bools  # (completed versions, columns): the results that nobody recorded
    partners: Ints
    hidden: Bools

    @classmethod
    def of(cls, task: Task, cases: Cases, rows: Ints, seed: int, n_jobs: int | None) -> "Versions":
        """For these `rows` of the cases. None of them draws on its own patient's results."""
        gaps = unrecorded(task, scored := cases.take(rows))
        if not gaps.any() or len(np.unique(cases.patients)) < 2:
            return cls(scored, rows, 1, gaps, rows[:0], gaps[:0])
        n_copies = int(np.clip(_COMPLETED_CASES // len(rows), 1, _MAX_COPIES))
        rows, columns = np.tile(rows, n_copies), gaps.any(axis=0)
        some = gaps.any(axis=1)
        like = gaps_like(gaps[some], scored.truth[some], cases.truth[rows], seed)
        hidden = like & ~(gaps := np.tile(gaps, (n_copies, 1)))
        folds = [
            (train, places)
            for train, test in split(cases.truth, cases.groups, _N_FOLDS, seed)
            if len(places := np.flatnonzero(np.isin(rows, test)))
        ]
        jobs = [(task, cases, train, columns, rows[at], hidden[at], seed) for train, at in folds]
        donors = np.empty((2, *gaps.shape), np.int32)
        found = parallel.run(_donors, jobs, n_jobs, "Estimating missing results")
        for (_, places), each in zip(folds, found, strict=True):
            donors[:, places] = each
        partners = np.flatnonzero(hidden.any(axis=1))
        bare = cases.take(rows := np.append(rows, rows[partners]))
        filled = bare.with_cells_of(cases, np.vstack([donors[0], donors[1, partners]]))
        return cls(replace(filled, original=bare), rows, n_copies, gaps, partners, hidden[partners])

    @property
    def n_cases(self) -> int:
        return len(self.gaps) // self.n_copies

    def of_rows(self, rows: Ints) -> Ints:
        """The places of all versions of these rows of the table."""
        return np.flatnonzero(np.isin(self.rows, rows))

    def mix(self, losses: Losses, read: Mapping[str, Bools]) -> Mix:
        """`read` has, for each strategy, the (versions, columns) that it ordered.

        Each strategy gets a correction of its own, in whose entries the others stay as they were.
        """
        n = len(self.gaps)
        portions, layers = np.full(n, 1 / self.n_copies), {}
        for name, columns in read.items():
            weights = self._correction(columns) / self.n_copies
            portions[self.partners] += weights
            layers[name] = np.flatnonzero(weights), -weights[weights > 0]

        def picks(strategy: str | None) -> Ints:
            later = (
                n + places if name == strategy else self.partners[places]
                for name, (places, _) in layers.items()
            )
            return np.concatenate([np.arange(n), *later])

        places = picks(None)
        portions = np.concatenate([portions, *(weights for _, weights in layers.values())])
        weights = losses.case_weights(self.cases.truth[:n])[places] * portions
        sample = Sample(self.cases.truth[places], weights, self._patients[places], portions)
        return Mix(self.rows[places], sample, {name: picks(name) for name in read})

    @property
    def _patients(self) -> Ints:
        own = np.arange(len(self.gaps)) % self.n_cases
        return own if self.cases.groups is None else self.cases.groups

    def _correction(self, read: Bools) -> Floats:
        """For each version drawn again, how many drawn results each hidden one speaks for."""
        n, n_classes = len(self.gaps), self.cases.truth.max() + 1
        truth = self.cases.truth[self.partners]
        # Both paths count, or the longer ones would be picked and then seem to shrink.
        met = sum((self.hidden & paths).sum(axis=1) for paths in (read[n:], read[self.partners]))
        drawn = np.bincount(self.cases.truth[:n], (self.gaps & read[:n]).sum(axis=1), n_classes)
        return np.asarray((drawn / (np.bincount(truth, met / 2, n_classes) + 1))[truth] * (met > 0))


def _donors(
    task: Task, cases: Cases, train: Ints, columns: Bools, rows: Ints, hidden: Bools, seed: int
) -> Ints:
    """(2, rows, columns) rows of the table: for the gaps, and for the hidden results as well."""
    completion, values = Completion(task, cases.take(train), columns, seed), cases.values[rows]
    tables = values, np.where(hidden, np.nan, values)
    donors = np.array([completion.donors(each, cases.truth[rows], seed) for each in tables])
    return np.where(donors < 0, -1, train[donors])
