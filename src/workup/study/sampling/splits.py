"""Buying fixed numbers of each class: the gain, the best split, and whether any is worth it."""

import heapq
from collections.abc import Iterator
from functools import cache
from itertools import count

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.study.effective_density import NO_GAIN, TIED_GAIN, EffectiveDensity, hit_chances
from workup.study.sampling.rules import affordable, doublings, least_sizes

Split = tuple[int, ...]

_MAX_ENUMERATED = 128  # splits of two classes; past it, a grid and then its best stretch
_MAX_BLOCKS = 16
_MAX_BOXES = 300
_SCENARIO_CELLS = 80_000


class Splits:
    """Gains for one run: exact for two classes, and from seeded scenarios for more."""

    def __init__(self, density: EffectiveDensity, reach: Ints, seed: int) -> None:
        self._density, self._reach, self._seed = density, reach, seed
        self._gain, self._stream = cache(self._gain_of), cache(self._stream_of)

    def gain(self, counts: Ints) -> float:
        """The expected fall in error from buying `counts` (classes,) specimens."""
        return self._gain(tuple(counts.tolist()))

    def _gain_of(self, split: Split) -> float:
        counts = np.array(split)
        if np.count_nonzero(counts) <= 1:
            label = int(counts.argmax())
            gain = self._density.gains(label, counts[label].reshape(1, 1)).item()
        else:
            gain = self._of_two(counts) if len(counts) == 2 else self._of_many(counts)
        return gain if gain >= NO_GAIN * self._density.loss.max() else 0.0

    def _savings(self, counts: Ints) -> tuple[Floats, list[Floats]]:
        """What each rival decision saves in a bin with no hit, and per hit of each class."""
        density = self._density
        saving, steps = density.margins[..., 0].copy(), []
        for label, ahead in enumerate(counts):
            steps.append(density.leverage(label)[..., 0] / (density.strength[label] + ahead))
            saving -= steps[-1] * ahead * density.means[label, :, 0]
        return saving, steps

    def _of_two(self, counts: Ints) -> float:
        means, strength = self._density.means[..., 0], self._density.strength
        first, second = (
            np.array([chance.copy() for chance in hit_chances(*of_class)])
            for of_class in zip(means, strength, counts, strict=True)
        )
        base, ([first_step], [step]) = self._savings(counts)
        # Count the second class's misses where hits lower the saving, so that it always rises.
        # Its positive part is then a tail sum.
        second = np.where(step < 0, second[::-1], second)
        saving = base + np.minimum(step, 0) * counts[1]
        saving = saving + first_step * np.arange(len(first))[:, None]
        moments = np.stack([second, second * np.arange(len(second))[:, None]])
        tails = np.pad(moments[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1), (0, 0)))
        start = np.clip(np.floor(-saving / np.maximum(abs(step), 1e-200)) + 1, 0, len(second))
        chance, mean = np.take_along_axis(tails, start.astype(np.intp)[None], 1)
        return float((first * (saving * chance + abs(step) * mean)).sum())

    def _of_many(self, counts: Ints) -> float:
        base, steps = self._savings(counts)
        n_bins = base.shape[1]
        n_scenarios = int(np.clip(_SCENARIO_CELLS // base.size, 16, 4000))
        saving = base[:, None].repeat(n_scenarios, 1)
        for label in np.flatnonzero(counts).tolist():
            cells = self._stream(label, n_scenarios)[: counts[label]].ravel()
            hits = np.bincount(cells, minlength=n_scenarios * n_bins).reshape(-1, n_bins)
            saving += steps[label][:, None] * hits
        return float(np.maximum(saving.max(axis=0), 0).sum() / n_scenarios)

    def _stream_of(self, label: int, n_scenarios: int) -> Ints:
        """(specimens, scenarios): cells of a (scenarios, bins) table. Every split shares them."""
        rng = np.random.default_rng([self._seed, label])
        alpha = self._density.means[label, :, 0] * self._density.strength[label]
        edges = rng.dirichlet(alpha, n_scenarios).cumsum(axis=1)[:, :-1]
        bins = [row.searchsorted(rng.random(self._reach[label]), "right") for row in edges]
        return np.asarray(np.array(bins).T + len(alpha) * np.arange(n_scenarios))

    def best(self, budget: float, costs: Floats, sizes: Floats, floor: Floats) -> list[Ints]:
        """The best split that keeps to the floor as far as any can, and those that tie with it."""

        def fairest(splits: list[Ints]) -> list[Ints]:
            missing = [_shortfall(sizes + split, floor).sum() for split in splits]
            least = min(missing)
            return [split for split, gap in zip(splits, missing, strict=True) if gap == least]

        if len(costs) == 2:
            firsts = np.arange(self._reach[0] + 1)
            seconds = affordable(budget - firsts * costs[0], costs[1:])
            full = np.append(np.diff(seconds) < 0, True)  # no room for another of either class
            splits = fairest(list(np.column_stack([firsts, seconds])[full]))
            if len(splits) > _MAX_ENUMERATED:
                stride = round(len(splits) ** 0.5)
                grid = [*range(0, len(splits), stride), len(splits) - 1]
                middle = max(grid, key=lambda index: self.gain(splits[index]))
                splits = splits[max(middle - stride, 0) : middle + stride + 1]
        else:
            greedy = self._greedy(budget, costs, sizes, floor)
            even = proportional(np.ones(len(costs)), budget, costs, sizes)
            splits = fairest([greedy] if (greedy == even).all() else [greedy, even])
        top = max(map(self.gain, splits))
        return [split for split in splits if self.gain(split) >= top * (1 - TIED_GAIN)]

    def _greedy(self, budget: float, costs: Floats, sizes: Floats, floor: Floats) -> Ints:
        """Add the block that gains most for its price, until the budget is spent."""

        def topped_up(split: Ints) -> Ints:
            while (gaps := _shortfall(sizes + split, floor) * (left(split) > 0)).any():
                split = split + units[gaps.argmax()]
            return split

        def left(split: Ints) -> Ints:
            return affordable(budget - costs @ split, costs)

        def options(split: Ints) -> Iterator[Ints]:
            for label, room in enumerate(left(split).tolist()):
                least = min(max(self._reach[label] // _MAX_BLOCKS, 1), room)
                for block in np.unique(np.maximum(doublings(room), least)) if room else ():
                    yield topped_up(split + block * units[label])

        def merit(option: Ints) -> tuple[float, float, float]:
            rate = (self.gain(option) - self.gain(split)) / float(costs @ (option - split))
            return -_shortfall(sizes + option, floor).sum(), rate, -(sizes + option).max()

        units = np.eye(len(costs), dtype=np.intp)
        split = topped_up(0 * units[0])
        while left(split).any():
            split = max(options(split), key=merit)
        return split

    def none_pays(self, error_worth: float, budget: float, costs: Floats) -> bool:
        """Whether no affordable split gains more than it costs.

        Single classes and even splits are tried first. Then, as more specimens never gain less,
        a whole box of splits is dismissed when its largest gains no more than its smallest
        costs. With many classes the boxes may outlast the search, which then has found none.
        """
        for ahead in doublings(max(int(self._reach.max()), 1)):
            for classes in (*np.eye(len(costs), dtype=np.intp), 1):
                split = np.minimum(ahead * classes, self._reach)
                if costs @ split <= budget and costs @ split < error_worth * self.gain(split):
                    return False
        order, purse = count(), budget * (1 + 1e-9)
        boxes = [(0.0, next(order), 0 * self._reach, self._reach)]
        for _ in range(_MAX_BOXES):
            if not boxes:
                return True
            _, _, low, high = heapq.heappop(boxes)
            if costs @ low > purse:
                continue
            high = np.minimum(high, low + affordable(budget - costs @ low, costs))
            worth = error_worth * self.gain(high)
            if worth <= max(costs @ low, costs.min()):
                continue
            if costs @ high < worth and costs @ high <= purse:
                return False
            high = np.minimum(high, low + affordable(worth - costs @ low, costs))
            widest = np.arange(len(costs)) == (costs * (high - low)).argmax()
            middle = (low + high) // 2
            halves = (
                (low, np.where(widest, middle, high)),
                (np.where(widest, middle + 1, low), high),
            )
            for lower, upper in halves:
                if (lower <= upper).all():
                    heapq.heappush(boxes, (float(costs @ lower) - worth, next(order), lower, upper))
        return True


def proportional(shares: Floats, budget: float, costs: Floats, sizes: Floats) -> Ints:
    """Spend the budget so as to bring the classes' totals nearest to these shares."""
    split = np.zeros(len(costs), np.intp)
    while (room := affordable(budget - costs @ split, costs)).any():
        split[np.where(room > 0, (sizes + split + 0.5) / shares, np.inf).argmin()] += 1
    return split


def _shortfall(sizes: Floats, floor: Floats) -> Floats:
    return np.asarray(np.maximum(least_sizes(floor, sizes.sum()) - sizes, 0))
