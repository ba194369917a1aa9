"""The resolution at which beliefs see results.

Each column is cut into at most 16 *bins*, the outcomes that a planner weighs, and each bin into
finer *levels*, which a belief conditions on. Cases with the same levels share one history.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workup._utils.arrays import Array, Bools, Floats, Ints
from workup.data.cuts import MAX_BINS, bin_cuts, level_cuts, tree_cuts, valley_cut
from workup.data.normal_scores import normal_scores
from workup.data.schema import Schema

MISSING = -1
_RARE_CATEGORY = 10
MANY_COLUMNS, _BINS_IF_MANY = 150, 10  # each step of a policy weighs every bin


@dataclass(frozen=True, eq=False)
class Binning:
    """All arrays have a row per column, padded to the longest."""

    ranks: Floats  # (columns, categories): categories in the order of their class rates
    is_category: Bools
    edges: Floats  # (columns, levels - 1): a value above edge i has a level above i
    level_bins: Ints  # (columns, levels)
    level_counts: Floats  # (columns, levels): the training cases at each
    level_scores: Floats  # (columns, levels): see `normal_scores`
    valleys: Ints  # (columns,): the level at which a second clump of values starts, or 0

    @classmethod
    def learn(cls, schema: Schema, values: Floats, truth: Ints, n_classes: int) -> "Binning":
        """`truth` is -1 for a case without a label."""
        ranks, edges, level_bins, level_counts, scores, valleys = [], [], [], [], [], []
        n_bins = MAX_BINS if len(schema.columns) <= MANY_COLUMNS else _BINS_IF_MANY
        in_branches = tree_cuts(values, truth)
        for index, column in enumerate(schema.columns):
            known = ~np.isnan(values[:, index])
            cells, labels = values[known, index], truth[known]
            rank: Floats = np.empty(0)
            if column.reading.kind == "ordered":
                rank = np.arange(len(column.counts), dtype=float)
            elif column.categories is not None:
                codes = cells.astype(np.intp)
                rank = _ranks(_tally(codes, len(column.categories), labels, n_classes))
                cells = rank[codes]
            distinct, codes = np.unique(cells, return_inverse=True)
            tally = _tally(codes, len(distinct), labels, n_classes)
            totals = tally.sum(axis=1) if len(distinct) else np.ones(1)
            has_blanks = len(distinct) > 1 and distinct[0] == column.blank
            valley = 1 if has_blanks else valley_cut(distinct, totals)
            # Categories are ranked anew here, so the tree's order of them means nothing.
            chosen = in_branches[index] if column.categories is None else ()
            given = np.searchsorted(distinct, chosen, side="right")
            bins = bin_cuts(tally[:, 1:], totals, valley, given, n_bins)
            cuts = level_cuts(totals, bins)
            below, above = distinct[cuts - 1], distinct[cuts]
            valleys.append(np.searchsorted(cuts, valley, side="right"))
            ranks.append(rank)
            edges.append(np.minimum(below / 2 + above / 2, np.nextafter(above, -np.inf)))
            level_bins.append(np.searchsorted(bins, np.append(0, cuts), side="right"))
            level_counts.append(np.add.reduceat(totals, np.append(0, cuts)))
            by_level = np.add.reduceat(tally, np.append(0, cuts)) if len(distinct) else np.eye(1)
            scores.append(normal_scores(by_level))
        return cls(
            _padded(ranks, np.nan),
            np.array([column.categories is not None for column in schema.columns]),
            _padded(edges, np.inf),
            _padded(level_bins, 0).astype(np.int8),
            _padded(level_counts, 0),
            _padded(scores, 0),
            np.array(valleys),
        )

    def __len__(self) -> int:
        return len(self.edges)

    def levels(self, columns: Ints, values: Floats) -> Ints:
        """The level of each value in its own column; `MISSING` for NaN or for column -1."""
        if self.is_category.any():
            words = self.is_category[columns] & ~np.isnan(values) & (columns >= 0)
            values = values.copy()
            values[words] = self.ranks[columns[words], values[words].astype(np.intp)]
        # One binary search for all columns at once.
        edges = self._searchable_edges
        first = columns * edges.shape[1]
        position, step = first.copy(), edges.shape[1] // 2
        while step:
            position += step * (values > edges.take(position + (step - 1)))
            step //= 2
        return np.where(np.isnan(values) | (columns < 0), MISSING, position - first).astype(np.int8)

    def table_levels(self, values: Floats) -> Ints:
        """`levels` for a whole (cases, columns) table."""
        levels = np.empty(values.shape, dtype=np.int8)
        for part in _blocks(values):
            columns = np.broadcast_to(np.arange(len(self)), values[part].shape)
            levels[part] = self.levels(columns, np.ascontiguousarray(values[part]))
        return levels

    def table_bins(self, levels: Ints) -> Ints:
        """The (cases, columns) bins of a table of levels. `MISSING` stays `MISSING`."""
        bins = np.empty_like(levels)
        with_missing = np.pad(self.level_bins, ((0, 0), (0, 1)), constant_values=MISSING)
        for part in _blocks(levels):
            bins[part] = with_missing[np.arange(len(self)), levels[part]]
        return bins

    def scores(self, levels: Ints) -> Floats:
        """The normal scores of a table of levels, with NaN if missing."""
        return np.where(levels == MISSING, np.nan, self.level_scores[np.arange(len(self)), levels])

    @cached_property
    def n_bins(self) -> Ints:
        """(columns,)."""
        return np.asarray(self.level_bins.max(axis=1).astype(np.intp) + 1)

    @cached_property
    def offsets(self) -> Ints:
        """Where each column starts in a table that lists every bin of every column."""
        return np.asarray(np.cumsum(self.n_bins) - self.n_bins)

    @cached_property
    def used(self) -> Bools:
        """(columns, MAX_BINS): which slots are bins rather than padding."""
        return np.asarray(np.arange(MAX_BINS) < self.n_bins[:, None])

    @cached_property
    def bin_counts(self) -> Floats:
        counts = np.zeros((len(self), MAX_BINS))
        np.add.at(counts, (np.arange(len(self))[:, None], self.level_bins), self.level_counts)
        return counts

    @cached_property
    def bin_shares(self) -> Floats:
        """(columns, MAX_BINS): of the training cases that have the result."""
        return np.asarray(self.bin_counts / self.bin_counts.sum(axis=1, keepdims=True))

    @cached_property
    def upper_scores(self) -> Floats:
        """The normal score at the top of each bin: midway to the next bin's first level."""
        edges = np.full(self.used.shape, np.inf)
        column, level = np.nonzero(np.diff(self.level_bins, axis=1) > 0)
        middle = (self.level_scores[column, level] + self.level_scores[column, level + 1]) / 2
        edges[column, self.level_bins[column, level]] = middle
        return edges

    @cached_property
    def bin_scores(self) -> Floats:
        """(columns, MAX_BINS): the mean score of each bin's cases."""
        sums = np.zeros(self.used.shape)
        cells = np.arange(len(self))[:, None], self.level_bins
        np.add.at(sums, cells, self.level_counts * self.level_scores)
        return np.asarray(sums / self.bin_counts.clip(1e-300))

    @cached_property
    def bin_levels(self) -> Ints:
        """(columns, MAX_BINS): the middle level of each bin, which stands for it in a plan."""
        middles = np.cumsum(self.bin_counts, axis=1) - self.bin_counts / 2
        below = np.cumsum(self.level_counts, axis=1)
        levels = (below[:, None, :] < middles[:, :, None]).sum(axis=2)
        return np.where(self.used, levels, 0).astype(np.int8)

    @cached_property
    def _searchable_edges(self) -> Floats:
        width = self.edges.shape[1]
        padding = (0, 0), (0, 2 ** width.bit_length() - width)
        return np.pad(self.edges, padding, constant_values=np.inf)


def _blocks(table: Array) -> Iterator[slice]:
    """Runs of rows that are small enough to stay in the cache."""
    size = max(1, 30_000 // table.shape[1])
    return (slice(start, start + size) for start in range(0, len(table), size))


def _tally(codes: Ints, n_codes: int, truth: Ints, n_classes: int) -> Floats:
    """(codes, 1 + classes) counts; the first column is for cases without a label."""
    width = n_classes + 1
    counts = np.bincount(codes * width + truth + 1, minlength=n_codes * width)
    return counts.reshape(n_codes, width).astype(float)


def _ranks(tally: Floats) -> Floats:
    """Order categories along the main direction in which their class mixes differ."""
    totals = tally.sum(axis=1)
    counts = tally[:, 1:].copy()
    if not counts.any():
        return np.where(totals > 0, np.arange(len(totals)), np.nan)
    merged = np.arange(len(totals))
    rare = totals < _RARE_CATEGORY
    if np.count_nonzero(totals) > MAX_BINS and rare.any():
        # Sorted by their own few labels, rare categories would seem to predict them.
        merged[rare] = rare.argmax()
        counts[rare] = counts[rare].sum(axis=0)
    overall = tally[:, 1:].sum(axis=0) / tally[:, 1:].sum()
    excess = (counts + overall) / (counts.sum(axis=1, keepdims=True) + 1) - overall
    direction = np.linalg.svd(excess * np.sqrt(totals)[:, None], full_matrices=False)[2][0]
    position = np.round(excess @ direction * np.sign(direction[np.argmax(direction != 0)]), 9)
    ranks = np.argsort(np.argsort(position, kind="stable"))[merged]
    return np.where(totals > 0, ranks, np.nan)


def _padded(rows: Sequence[Array], fill: float) -> Floats:
    padded = np.full((len(rows), max(1, *map(len, rows))), fill, dtype=float)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded
