"""What a policy does to known cases, which monitoring compares later cases with.

Everything that is watched is the mean of a score from 0 to 1, so three numbers describe it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from workup._utils import parallel
from workup._utils.arrays import Array, CaseArrays, Floats, Ints
from workup._utils.limits import MIN_PATIENTS_SHOWN
from workup.data.column import Column
from workup.policy.adherence import Advised
from workup.policy.protocol import Policy
from workup.problem.task import Cases, Task

# A fit replays no more of its cases than these, which bounds its time.
MAX_CASES = 2000
_MAX_MARKS = 9
_FEWEST_PATIENTS = 2 * MIN_PATIENTS_SHOWN  # enough on each side of a median to store it

Kind: TypeAlias = Literal["spend", "verdict", "recorded", "level", "spread", "category"]


class Measure(NamedTuple):
    """The scores are, in the order of `Kind`: the spend as a share of the highest; whether a case
    got one verdict; whether an advised result is on record; its rank among the `marks`; how far
    that rank is from the middle; and whether it is one category."""

    kind: Kind
    column: int = -1
    position: int = -1  # of the verdict or the category


@dataclass(frozen=True)
class Tallies(CaseArrays):
    """Each array is (measures,). With no patients, the mean and the variance are 0."""

    patients: Floats  # how many independent ones the cases are worth
    mean: Floats
    variance: Floats
    coverage: Floats  # the share of its cases that skipped tests have not taken away or changed

    @classmethod
    def of(cls, scores: Floats, weights: Floats, patients: Ints, coverage: Floats) -> "Tallies":
        """`scores` is (cases, measures), with NaN where a case does not count.

        A patient's cases are taken to be copies of each other, which is the worst that they can be.
        """
        counts = ~np.isnan(scores) * weights[:, None]
        scores, total = np.nan_to_num(scores), counts.sum(axis=0).clip(1e-300)
        mean = (counts * scores).sum(axis=0) / total
        variance = (counts * (scores - mean) ** 2).sum(axis=0) / total
        owner, n = np.unique(patients, return_inverse=True)[1], len(patients)
        by_patient = csr_array((np.ones(n), (owner, np.arange(n))), shape=(n, n)) @ counts
        worth = total**2 / (by_patient**2).sum(axis=0).clip(1e-300)  # Kish's effective size
        return cls(worth.round(9), mean, variance, coverage)


@dataclass(frozen=True, eq=False)
class Scoring:
    """How cases become scores."""

    measures: tuple[Measure, ...]
    marks: dict[int, Floats]  # by column: evenly spaced quantiles of the patients picked for it
    highest_spend: float

    def scores(self, advised: Advised) -> Floats:
        """(cases, measures)"""
        picked, counted = advised.picked, advised.counted
        scores = np.empty((len(picked), len(self.measures)), np.float32)
        for index, (kind, column, position) in enumerate(self.measures):
            if kind == "spend":
                scores[:, index] = (advised.cost / (self.highest_spend or 1)).clip(max=1)
            elif kind == "verdict":
                scores[:, index] = advised.verdict == position
            elif kind == "recorded":
                scores[:, index] = np.where(picked[:, column], counted[:, column], np.nan)
            else:
                score = self._of_results(self.measures[index], advised.values[:, column])
                scores[:, index] = np.where(counted[:, column], score, np.nan)
        return scores

    def coverage(self, advised: Advised) -> Floats:
        """(measures,)"""
        by_column = np.append(advised.coverage(), advised.on_course.mean())
        return np.array(
            [1.0 if m.kind == "recorded" else by_column[m.column] for m in self.measures]
        )

    def _of_results(self, measure: Measure, values: Floats) -> Array:
        if measure.kind == "category":
            return np.asarray(values == measure.position)
        marks = self.marks[measure.column]
        twice = np.searchsorted(marks, values, "left") + np.searchsorted(marks, values, "right")
        return twice / (2 * len(marks)) if measure.kind == "level" else abs(twice / len(marks) - 1)


@dataclass(frozen=True, eq=False)
class Baseline:
    """It holds sums over ten or more patients, and no case."""

    scoring: Scoring
    tallies: Tallies
    n_cases: int
    mean_spend: float

    @classmethod
    def at_fit(cls, task: Task, policy: Policy, cases: Cases, n_jobs: int | None) -> "Baseline":
        """At the prevalence of use, and from the results on record: none that was estimated."""
        cases = cases.on_record.sample(MAX_CASES, 0)
        with parallel.one_thread():
            advised = Advised.of(policy, cases.values, n_jobs)
        return cls.of(task, advised, policy.losses.case_weights(cases.truth), cases.patients)

    @classmethod
    def of(cls, task: Task, advised: Advised, weights: Floats, patients: Ints) -> "Baseline":
        measures = [Measure("spend")]
        measures += [Measure("verdict", position=k) for k in range(len(task.labels) + 1)]
        marks = {}
        for index, has in enumerate(advised.counted.T):
            column, n_patients = task.schema.columns[index], len(np.unique(patients[has]))
            if n_patients < _FEWEST_PATIENTS:
                continue
            measures += _measures_of(column, index)
            if column.categories is None:
                marks[index] = _marks(advised.values[has, index], weights[has], n_patients)
        scoring = Scoring(tuple(measures), marks, float(advised.cost.max()))
        tallies = Tallies.of(scoring.scores(advised), weights, patients, scoring.coverage(advised))
        return cls(scoring, tallies, len(weights), float(np.average(advised.cost, weights=weights)))


def _measures_of(column: Column, index: int) -> Iterator[Measure]:
    yield Measure("recorded", index)
    if column.categories is None:
        yield from (Measure("level", index), Measure("spread", index))
    for position, word in enumerate(column.categories or ()):
        if word not in column.rare:
            yield Measure("category", index, position)


def _marks(values: Floats, weights: Floats, n_patients: int) -> Floats:
    """An odd number of quantiles, so that the median is one, with five patients between any two."""
    n_parts = min(_MAX_MARKS + 1, n_patients // _FEWEST_PATIENTS * 2)
    shares = np.arange(1, n_parts) / n_parts
    return np.asarray(np.quantile(values, shares, weights=weights, method="inverted_cdf"))
