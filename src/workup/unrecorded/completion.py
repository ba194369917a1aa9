"""Draw each unrecorded result of a paid test, given the case's other results and its class.

These are chained equations. The class may be used, since a policy still sees only what it orders.
"""

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.problem.task import Cases, Task
from workup.unrecorded.donors import N_CHANCES, Donors
from workup.unrecorded.regression import Regression
from workup.unrecorded.support import unrecorded, without_unlearnable

_SWEEPS = 5
_SHARED = 0.2  # of the cases with a result, which must also have a predictor of it
_MAX_CELLS = 1_000_000  # that are learned from, or completed at once


class Completion:
    """Learned from some cases, to complete these `columns` of any cases of the same table."""

    def __init__(self, task: Task, cases: Cases, columns: Bools, seed: int) -> None:
        rng = np.random.default_rng(seed)
        # Shuffled, so that donors who tie are not taken in the table's order.
        self._rows = _donor_rows(cases, columns, rng)
        self._cases = cases = cases.take(self._rows)
        counts, n_classes = (~np.isnan(cases.values)).sum(axis=0), len(task.labels)
        self._donors = {
            index: Donors.of(column, cases.values[:, index], cases.truth, n_classes)
            for index, column in enumerate(task.schema.columns)
            if counts[index]
        }
        self._order = sorted((i for i in self._donors if columns[i]), key=lambda i: -counts[i])
        self._steps: list[tuple[int, Regression]] = []
        if not self._order:
            return
        features, self._owner = self._features(cases.values)
        recorded = (~np.isnan(cases.values)).astype(np.float32)
        # Links between columns that few cases share would be made up by the draws, and then grow.
        linked = recorded.T @ recorded >= _SHARED * counts[:, None]
        for sweep in range(_SWEEPS):
            for place, column in enumerate(self._order):
                # At first a column is drawn from those that are complete by then.
                unready = np.isin(self._owner, [column] if sweep else self._order[place:])
                allowed = np.flatnonzero(linked[column, self._owner] & ~unready)
                donors = self._donors[column]
                known = features[donors.rows]
                targets = known[:, self._owner == column]
                step = column, Regression.fit(known, allowed, targets, donors.truth, n_classes)
                self._steps.append(step)
                self._draw(*step, features, cases.truth, np.isnan(cases.values[:, column]), rng)

    def donors(self, values: Floats, truth: Ints, seed: int) -> Ints:
        """(cases, columns): the training case that fills in each missing result, or else -1.

        With one seed, a case's draws change little when more of its results are hidden.
        """
        rng, donors = np.random.default_rng(seed), np.full(values.shape, -1, np.int32)
        if self._order:
            features, missing = self._features(values)[0], np.isnan(values)
            for column, regression in self._steps:
                picked = self._draw(column, regression, features, truth, missing[:, column], rng)
                donors[missing[:, column], column] = self._rows[picked]
        return donors

    def _features(self, values: Floats) -> tuple[Floats, Ints]:
        """(cases, features), and the column that each feature belongs to."""
        blocks = [donors.features(values[:, index]) for index, donors in self._donors.items()]
        return np.hstack(blocks), np.repeat(list(self._donors), [b.shape[1] for b in blocks])

    def _draw(
        self,
        column: int,
        regression: Regression,
        features: Floats,
        truth: Ints,
        missing: Bools,
        rng: np.random.Generator,
    ) -> Ints:
        """A donor for each missing result of the column, whose value also goes into `features`."""
        rows, donors = np.flatnonzero(missing), self._donors[column]
        chances = rng.random((N_CHANCES, len(missing)))[:, rows]
        picked = donors.pick(regression(features, rows, truth), truth[rows], regression, chances)
        own = np.flatnonzero(self._owner == column)
        features[rows[:, None], own] = donors.features(self._cases.values[picked, column])
        return picked


def for_training(task: Task, cases: Cases, seed: int) -> Cases:
    """The cases as if every paid test had been done, apart from those too rare to learn from."""
    if not unrecorded(task, cases).any():
        return cases
    cases = without_unlearnable(task, cases)
    completion = Completion(task, cases, np.asarray(unrecorded(task, cases).any(axis=0)), seed)
    blocks = np.array_split(np.arange(len(cases)), 1 + cases.values.size // _MAX_CELLS)
    donors = [
        completion.donors(cases.values[rows], cases.truth[rows], seed + number)
        for number, rows in enumerate(blocks)
    ]
    return cases.with_cells_of(cases, np.vstack(donors))


def _donor_rows(cases: Cases, columns: Bools, rng: np.random.Generator) -> Ints:
    """Of a large table, a sample that keeps the cases of rare classes and with rare results."""
    most, keys = _MAX_CELLS // cases.values.shape[1], rng.random(len(cases))
    if len(cases) <= most:
        return np.argsort(keys)
    rarest = np.bincount(cases.truth)[cases.truth]
    for values in cases.values.T[columns]:
        has = ~np.isnan(values)
        rarest[has] = np.minimum(rarest[has], np.bincount(cases.truth[has])[cases.truth[has]])
    return rng.permutation(np.argsort(keys * rarest)[:most])
