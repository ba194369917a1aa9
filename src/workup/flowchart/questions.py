"""The best question to ask of each column, for any group of cases."""

from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.data.round_numbers import cut_points
from workup.data.schema import Schema
from workup.policy.chart import Question

_MIN_ON_A_SIDE = 3


@dataclass(frozen=True)
class Cuts:
    """For each column: the `gain` from parting its bins, taken in `order`, after `position`."""

    gain: Floats
    order: Ints
    position: Ints
    counts: Floats  # (columns, bins), in `order`


class Questions:
    """`losses` is (cases, verdicts): what each verdict is expected to cost for each case."""

    def __init__(
        self, schema: Schema, columns: Ints, values: Floats, losses: Floats, weights: Floats
    ) -> None:
        self.columns, self._schema = columns, schema
        self._terms = np.vstack([np.ones(len(weights)), weights, losses.T * weights])
        self._cuts: list[Floats | None] = []
        bins = np.empty((len(values), len(columns)))
        for slot, index in enumerate(columns):
            results = values[:, index]
            cuts = cut_points(results) if schema.columns[index].categories is None else None
            self._cuts.append(cuts)
            found = results if cuts is None else np.searchsorted(cuts, results)
            # Like a gap, a rare category gains nothing, so no question names it.
            column = schema.columns[index]
            rare = np.isin(results, [*map(column.read, column.rare)])
            bins[:, slot] = np.where(np.isnan(results) | rare, -1, found)
        self._words = np.flatnonzero(
            [schema.columns[i].reading.kind == "category" for i in columns]
        )
        # The first bin of each column holds its gaps.
        self._width = int(bins.max(initial=1)) + 2
        self._n_words = int(bins[:, self._words].max(initial=0)) + 1
        self._bins = (bins + 1).astype(np.intp) + self._width * np.arange(len(columns))

    def best_cuts(self, rows: Ints) -> Cuts:
        """Gaps gain nothing: that a result is missing is never evidence."""
        n_columns, slots = len(self.columns), self._bins[rows].ravel()
        tables = [
            np.bincount(slots, np.repeat(term, n_columns), n_columns * self._width)
            for term in self._terms[:, rows]
        ]
        sums = np.array(tables, dtype=float).reshape(-1, n_columns, self._width)[:, :, 1:]
        order = np.tile(np.arange(self._width - 1), (n_columns, 1))
        if len(self._words):
            words = np.s_[:, self._words, : self._n_words]
            order[words[1:]] = ranks = _by_loss(sums[words])
            sums[words] = np.take_along_axis(sums[words], ranks[None], axis=2)
        below = np.cumsum(sums, axis=2)
        total = below[:, :, -1:]
        above = total - below
        wide = (np.minimum(below[0], above[0]) >= _MIN_ON_A_SIDE) & (sums[0] > 0)
        gain = np.zeros(wide.shape)
        before = _disorder(total[:, :, 0])[np.nonzero(wide)[0]]
        gain[wide] = before - (_disorder(below[:, wide]) + _disorder(above[:, wide]))
        return Cuts(gain.max(axis=1), order, gain.argmax(axis=1), sums[0])

    def question(self, cuts: Cuts, slot: int) -> Question:
        column, points = int(self.columns[slot]), self._cuts[slot]
        counts, end = cuts.counts[slot], cuts.position[slot] + 1
        if points is not None and not len(points):  # asked only because its test is needed
            return Question(column, 0.0)
        if points is not None:
            # These cases leave the cut free to lie anywhere up to the next of them.
            return Question(column, float(points[end - 1 + (counts[end:] > 0).argmax() // 2]))
        # Name the smaller side, so that a category which these cases lack goes with the larger.
        side = slice(end) if counts[:end].sum() <= counts[end:].sum() else slice(end, None)
        named = cuts.order[slot, side][counts[side] > 0]
        return Question.of_words(
            column, self._schema.columns[column], tuple(sorted(named.tolist()))
        )


def _disorder(sums: Floats) -> Floats:
    """Up to a constant: the loss of the best verdict, plus the scatter of the losses.

    The scatter rewards a question that changes no verdict by itself but prepares the next one.
    """
    return np.asarray(sums[2:].min(axis=0) - (sums[2:] ** 2).sum(axis=0) / sums[1].clip(1e-12))


def _by_loss(sums: Floats) -> Ints:
    """Order each column's categories by the verdict whose mean loss differs most between them."""
    weights, losses = sums[1].clip(1e-12), sums[2:]
    means = losses / weights
    between = (losses * means).sum(axis=2) - losses.sum(axis=2) ** 2 / weights.sum(axis=1)
    return np.argsort(means[between.argmax(axis=0), np.arange(len(weights))], kind="stable")
