"""Draw each unrecorded result of a paid test, given the case's other results and its class.

These are chained equations. The class may be used, since a policy still sees only what it orders.
"""

from dataclasses import replace

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.problem.task import Cases, Task
from workup.unrecorded.donors import N_CHANCES, Donors
from workup.unrecorded.regression import Regression
from workup.unrecorded.support import unrecorded, without_unlearnable

_SWEEPS = 5
_MAX_DONOR_CELLS = 1_000_000


class Completion:
    """Learned from some cases, to complete these `columns` of any cases of the same table."""

    def __init__(self, task: Task, cases: Cases, columns: Bools, seed: int) -> None:
        rng = np.random.default_rng(seed)
        # Shuffled, so that donors who tie are not taken in the table's order.
        self._cases = cases = cases.take(_donor_rows(cases, columns, rng))
        counts, n_classes = (~np.isnan(cases.values)).sum(axis=0), len(task.labels)
        self._donors = {
            index: Donors.of(column, cases.values[:, index], cases.truth, n_classes)
            for index, column in enumerate(task.schema.columns)
            if counts[index]
        }
        self._order = sorted((i for i in self._donors if columns[i]), key=lambda i: -counts[i])
        self._steps: list[tuple[int, Regression, Floats]] = []
        if not self._order:
            return
        features, self._owner = self._features(cases.values)
        for sweep in range(_SWEEPS):
            for place, column in enumerate(self._order):
                # At first a column is drawn from those that are complete by then.
                unready = [column] if sweep else self._order[place:]
                allowed, donors = (
                    np.flatnonzero(~np.isin(self._owner, unready)),
                    self._donors[column],
                )
                known = features[donors.rows]
                targets = known[:, self._owner == column]
                regression = Regression.fit(known, allowed, targets, donors.truth, n_classes)
                step = column, regression, regression(features, donors.rows, cases.truth)
                self._steps.append(step)
                self._draw(*step, features, cases.truth, np.isnan(cases.values[:, column]), rng)

    def completed(self, cases: Cases, seed: int, hidden: Bools | None = None) -> Cases:
        """With the gaps filled, and any `hidden` results drawn as if they were gaps.

        With one seed, a case's draws change little when more of its results are hidden.
        """
        if not self._order:
            return cases
        values = cases.values if hidden is None else np.where(hidden, np.nan, cases.values)
        features, gaps = self._features(values)[0], np.isnan(values)
        rng, donors = np.random.default_rng(seed), np.full(values.shape, -1, np.int32)
        for column, *step in self._steps:
            picked = self._draw(column, *step, features, cases.truth, gaps[:, column], rng)
            donors[gaps[:, column], column] = picked
        return replace(cases.with_cells_of(self._cases, donors), original=cases.on_record)

    def _features(self, values: Floats) -> tuple[Floats, Ints]:
        """(cases, features), and the column that each feature belongs to."""
        blocks = [donors.features(values[:, index]) for index, donors in self._donors.items()]
        return np.hstack(blocks), np.repeat(list(self._donors), [b.shape[1] for b in blocks])

    def _draw(
        self,
        column: int,
        regression: Regression,
        fitted: Floats,
        features: Floats,
        truth: Ints,
        gaps: Bools,
        rng: np.random.Generator,
    ) -> Ints:
        """A donor for each of the column's gaps, whose result also goes into `features`."""
        rows, donors = np.flatnonzero(gaps), self._donors[column]
        chances = rng.random((N_CHANCES, len(gaps)))[:, rows]
        picked = donors.pick(regression(features, rows, truth), truth[rows], fitted, chances)
        own = np.flatnonzero(self._owner == column)
        features[rows[:, None], own] = donors.features(self._cases.values[picked, column])
        return picked


def for_training(task: Task, cases: Cases, seed: int) -> Cases:
    """The cases as if every paid test had been done, apart from those too rare to learn from."""
    if not unrecorded(task, cases).any():
        return cases
    cases = without_unlearnable(task, cases)
    completion = Completion(task, cases, unrecorded(task, cases).any(axis=0), seed)
    return completion.completed(cases, seed)


def _donor_rows(cases: Cases, columns: Bools, rng: np.random.Generator) -> Ints:
    """Of a large table, a sample that keeps the cases of rare classes and with rare results."""
    most, keys = _MAX_DONOR_CELLS // cases.values.shape[1], rng.random(len(cases))
    if len(cases) <= most:
        return np.argsort(keys)
    rarest = np.bincount(cases.truth)[cases.truth]
    for values in cases.values.T[columns]:
        has = ~np.isnan(values)
        rarest[has] = np.minimum(rarest[has], np.bincount(cases.truth[has])[cases.truth[has]])
    return rng.permutation(np.argsort(keys * rarest)[:most])
