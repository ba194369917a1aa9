"""Cases drawn from a belief. They order the candidates, so that no real case is spent on it."""

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.beliefs.protocol import Belief, take
from workup.data.binning import MISSING, Binning
from workup.problem.task import Cases, Task
from workup.unrecorded.support import paid_columns

# Columns beyond the most telling ones are drawn given those, which bounds the work.
_LINKED_COLUMNS = 24


def simulate(belief: Belief, task: Task, per_class: int, seed: int) -> Cases:
    """Equally many cases of each class, with missing results at intake as often as in training."""
    rng, binning = np.random.default_rng(seed), belief.binning
    truth = np.repeat(np.arange(len(task.labels)), per_class)
    rows = np.arange(len(truth))
    state = take(belief.start(), 0 * rows)
    values, paid = np.empty((len(rows), len(binning))), paid_columns(task)
    for rank, index in enumerate(_most_telling_first(belief).tolist()):
        column, asked = task.schema.columns[index], np.full(len(rows), index)
        chances = belief.column_joint(state, rows, asked)[truth, rows] * binning.used[index]
        below = np.cumsum(chances, axis=1)
        bins = (below < rng.random((len(rows), 1)) * below[:, -1:]).sum(axis=1)
        recorded = rng.random(len(rows)) >= column.n_missing / task.class_counts.sum()
        recorded |= paid[index] & (column.n_missing < task.class_counts.sum())
        levels = binning.bin_levels[index, bins]
        examples = _example_values(binning, index, column.categories)
        values[:, index] = np.where(recorded, examples[levels], np.nan)
        if rank < _LINKED_COLUMNS:
            state = belief.observe(state, rows, asked, np.where(recorded, levels, MISSING))
    return Cases(values, truth)


def _most_telling_first(belief: Belief) -> Ints:
    start = belief.start()
    joint = belief.joint(start)[:, 0]
    apart = belief.class_probs(start).T * joint.sum(axis=0)
    by_column = np.add.reduceat(np.abs(joint - apart).sum(axis=0), belief.binning.offsets)
    return np.argsort(-by_column, kind="stable")


def _example_values(binning: Binning, column: int, categories: tuple[str, ...] | None) -> Floats:
    """A result for each of the column's levels."""
    if categories is None:
        edges = binning.edges[column][np.isfinite(binning.edges[column])]
        values = np.append(edges, np.nextafter(edges[-1], np.inf) if len(edges) else 0.0)
    else:
        values = np.arange(len(categories), dtype=float)
    levels = binning.levels(np.full(len(values), column), values)
    examples = np.full(binning.level_bins.shape[1], np.nan)
    examples[levels[levels != MISSING]] = values[levels != MISSING]
    return examples
