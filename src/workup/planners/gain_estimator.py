"""What a belief expects of each test: its gain, and the ways in which it may come out."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints, distinct_rows
from workup.beliefs.protocol import Belief, State, n_histories, take
from workup.data.binning import MISSING
from workup.data.cuts import MAX_BINS
from workup.planners.uncertainty import Gain, measure
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules, Orders

# A test with more outcomes than this is judged on this many draws, the same for every test.
DRAWS = 8
_BITS_TO_LIST = 4
_TESTS_PER_BLOCK = 24
_FIRST_BIN = np.arange(MAX_BINS) == 0  # the one outcome of no column
_GOLDEN_RATIO = (5**0.5 - 1) / 2
# Gains below this, or below this share of the uncertainty, are rounding.
MIN_GAIN, _MIN_SHARE = 1e-13, 1e-9


@dataclass(frozen=True)
class PossibleResults:
    """Possible beliefs after some tests: `weight` is the chance of each, given its `owner` test."""

    state: State
    rows: Ints
    owner: Ints
    weight: Floats

    def states(self) -> State:
        in_order = np.array_equal(self.rows, np.arange(n_histories(self.state)))
        return self.state if in_order else take(self.state, self.rows)

    def mean(self, values: Floats) -> Floats:
        """(owners, ...) from (outcomes, ...)."""
        starts = np.flatnonzero(np.diff(self.owner, prepend=-1))
        return np.add.reduceat((values.T * self.weight).T, starts)

    def of_owners(self, kept: Bools) -> "PossibleResults":
        """Those of the owners that are `kept`, which are numbered afresh."""
        own = kept[self.owner]
        owner = (np.cumsum(kept) - 1)[self.owner[own]]
        return PossibleResults(self.state, self.rows[own], owner, self.weight[own])


class GainEstimator:
    """gain(test) = U(now) - E[U(after its results)], with U one of `uncertainty.measure`."""

    def __init__(
        self, belief: Belief, rules: OrderingRules, losses: Losses, gain: Gain | Literal["last"]
    ) -> None:
        self.belief, self.rules, self.losses = belief, rules, losses
        self._uncertainty = measure(gain, losses)
        self._is_share, self._risk = gain == "share", measure("risk", losses)

    def uncertainty(self, state: State) -> Floats:
        """(histories,), at the prevalence of use."""
        probs = self.belief.class_probs(state)
        return self._uncertainty(probs.T) / (probs @ self.losses.shift)

    def worth(self, state: State) -> Floats:
        """(histories,): the average errors that a unit of gain is taken to save.

        For the gain "share", removing a share of the entropy removes that share of the risk.
        """
        probs = self.belief.class_probs(state).T
        if not self._is_share:
            return np.ones(probs.shape[1])
        return (self._risk(probs) + MIN_GAIN) / (self._uncertainty(probs) + MIN_GAIN)

    def risk(self, state: State) -> Floats:
        """(histories,): the loss to expect from stopping now, in average errors."""
        probs = self.belief.class_probs(state)
        return self._risk(probs.T) / (probs @ self.losses.shift)

    def column_gains(self, state: State, orders: Orders, precise: bool) -> Floats:
        """(histories, columns): the expected fall in uncertainty from each column alone."""
        offsets = self.belief.binning.offsets
        joint = self.belief.joint(state, precise)
        probs = self.belief.class_probs(state)
        # Each column's own sums cancel the rounding of its histograms.
        before = np.add.reduceat(joint, offsets, axis=2) if precise else probs.T[:, :, None]
        after = np.add.reduceat(self._uncertainty(joint), offsets, axis=1)
        by_column = _beyond_rounding(self._uncertainty(before), after)
        by_column /= (probs @ self.losses.shift)[:, None]
        by_column[orders.tried] = 0
        return by_column

    def panel_gains(self, state: State, rows: Ints, columns: Bools) -> tuple[Floats, Floats]:
        """The gain to belief `rows[i]` of all the columns marked in `columns[i]`, taken as one,
        and the fall in its risk."""
        falls, panel = np.zeros((2, len(rows))), distinct_rows(np.packbits(columns, axis=1))
        for number in range(panel.max(initial=-1) + 1):
            alike = np.flatnonzero(panel == number)
            if not (marked := tuple(np.flatnonzero(columns[alike[0]]).tolist())):
                continue
            joints = self.belief.panel_joints(take(state, rows[alike]), marked)
            for fall, level in zip(falls, (self._uncertainty, self._risk), strict=True):
                before = np.sum([level(joint.sum(axis=2)) for joint in joints], axis=0)
                after = np.sum([level(joint).sum(axis=1) for joint in joints], axis=0)
                fall[alike] = _beyond_rounding(before, after)
        gains, risks = falls / (self.belief.class_probs(state)[rows] @ self.losses.shift)
        return gains, risks

    def chained_gains(self, state: State, rows: Ints, columns: Ints) -> Floats:
        """The gains of `unfold` alone. Slower than `panel_gains`, and closer for few columns."""
        gains = np.zeros(len(rows))
        for start in range(0, len(rows), _TESTS_PER_BLOCK):
            block = slice(start, start + _TESTS_PER_BLOCK)
            gains[block] = self.unfold(state, rows[block], columns[block], to_the_end=False)[0]
        return gains

    def unfold(
        self, state: State, rows: Ints, columns: Ints, *, to_the_end: bool = True
    ) -> tuple[Floats, PossibleResults]:
        """The gain to belief `rows[i]` of all of `columns[i]` (padded with -1), and the outcomes.

        By the chain rule the gain is a sum over the columns. Each term is exact given the columns
        before it, so few draws are enough. The outcomes include the last column if `to_the_end`.
        """
        gains = np.zeros(len(rows))
        outcomes = PossibleResults(state, rows, np.arange(len(rows)), np.ones(len(rows)))
        slots = columns.T[(columns >= 0).any(axis=0)]
        n_bins = np.where(columns < 0, 1.0, self.belief.binning.n_bins[columns])
        # A plan follows every outcome of a panel that has few.
        few = ((columns >= 0).sum(axis=1) > 1) & (np.log2(n_bins).sum(axis=1) <= _BITS_TO_LIST)
        for step, slot in enumerate(slots, start=1):
            column = slot[outcomes.owner]
            joint = self.belief.column_joint(outcomes.state, outcomes.rows, column.clip(0))
            chances = np.einsum("k,knb->nb", self.losses.shift, joint)
            total = chances.sum(axis=1)
            fall = _beyond_rounding(
                self._uncertainty(joint.sum(axis=2)), self._uncertainty(joint).sum(axis=1)
            )
            gains += np.bincount(
                outcomes.owner, outcomes.weight * (column >= 0) * fall / total, len(gains)
            )
            if step < len(slots) or to_the_end:
                chances /= total[:, None]
                chances[column < 0] = _FIRST_BIN
                outcomes = self._branch(outcomes, column, chances, few & to_the_end)
        return gains, outcomes

    def open_outcomes(
        self, outcomes: PossibleResults, columns: Ints, n_draws: int
    ) -> PossibleResults:
        """The outcomes once each owner's (owners, width) `columns` are known too.

        Where there are over `n_draws`, they are drawn by the uncertainty that they leave, since
        only there can a further test gain. The weights undo that, so a sum of gains is unbiased.
        """
        used = self.belief.binning.used
        for slot in columns.T[(columns >= 0).any(axis=0)]:
            column = slot[outcomes.owner]
            joint = self.belief.column_joint(outcomes.state, outcomes.rows, column.clip(0))
            joint[:, column < 0] = joint[:, column < 0].sum(axis=2, keepdims=True) * _FIRST_BIN
            chances = np.einsum("k,knb->nb", self.losses.shift, joint)
            total = chances.sum(axis=1)
            parent, bins = np.nonzero(used[column] & (chances > 1e-7 * total[:, None]))
            chance, owner = chances[parent, bins], outcomes.owner[parent]
            left = self._uncertainty(joint[:, parent, bins]) / chance + MIN_GAIN
            stake = outcomes.weight[parent] * chance / total[parent] * left
            drawn = _thinned(owner, stake, column[parent], np.zeros(len(slot), bool), n_draws)
            weight = drawn * np.bincount(owner, stake)[owner] / left
            outcomes = self._observed(outcomes, parent, column[parent], bins, weight)
        return outcomes

    def _branch(
        self, outcomes: PossibleResults, column: Ints, chances: Floats, whole: Bools
    ) -> PossibleResults:
        chances = chances * (self.belief.binning.used[column] & (chances > 1e-7))
        parent, bins = np.nonzero(chances)
        weight = _thinned(
            outcomes.owner[parent],
            outcomes.weight[parent] * chances[parent, bins],
            column[parent],
            whole,
        )
        return self._observed(outcomes, parent, column[parent], bins, weight)

    def _observed(
        self, outcomes: PossibleResults, parent: Ints, column: Ints, bins: Ints, weight: Floats
    ) -> PossibleResults:
        kept = weight > 0
        parent, column, bins, weight = parent[kept], column[kept], bins[kept], weight[kept]
        levels = np.where(column < 0, MISSING, self.belief.binning.bin_levels[column, bins])
        state = self.belief.observe(outcomes.state, outcomes.rows[parent], column.clip(0), levels)
        return PossibleResults(state, np.arange(len(parent)), outcomes.owner[parent], weight)


def _beyond_rounding(before: Floats, after: Floats) -> Floats:
    fall = before - after
    return np.where(fall > MIN_GAIN + _MIN_SHARE * before, fall, 0.0)


def _thinned(
    owner: Ints, weight: Floats, column: Ints, whole: Bools, n_draws: int = DRAWS
) -> Floats:
    """New weights that sum to 1 for each owner (sorted).

    At most `n_draws` are above zero, unless the owner is kept `whole`.
    """
    sizes = np.bincount(owner)
    weight = weight / np.bincount(owner, weight)[owner]
    crowded = (sizes > n_draws) & ~whole
    if not crowded.any():
        return weight
    firsts = np.cumsum(sizes) - sizes
    padded = np.zeros((len(sizes), sizes.max()))
    padded[owner, np.arange(len(owner)) - firsts[owner]] = weight
    # One point in each of as many equal strata, placed by the column alone: never by the batch.
    strata = np.arange(n_draws)
    points = (
        strata + (strata + 1) * (column[firsts[crowded], None] + 1.5) * _GOLDEN_RATIO % 1
    ) / n_draws
    picks = (np.cumsum(padded[crowded], axis=1)[:, None, :] < points[:, :, None]).sum(axis=2)
    picks = firsts[crowded, None] + np.minimum(picks, sizes[crowded, None] - 1)
    drawn = np.bincount(picks.ravel(), minlength=len(owner)) / n_draws
    return np.where(crowded[owner], drawn, weight)
