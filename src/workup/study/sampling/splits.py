"""Buying fixed numbers of each class: the best split, and whether any is worth it."""

import heapq
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.study.effective_density import TIED_GAIN
from workup.study.sampling.rules import affordable, doublings, least_sizes

_MAX_ENUMERATED = 128  # splits of two classes; past it, a grid and then its best stretch
_MAX_BLOCKS = 16
_MAX_BOXES = 300


class Splits:
    """A search among the splits of up to `reach` (classes,) specimens, given the gain of any."""

    def __init__(self, gain: Callable[[Ints], float], reach: Ints) -> None:
        self._gain, self._reach = cache(lambda split: gain(np.array(split))), reach

    def gain(self, counts: Ints) -> float:
        """The expected fall in error from buying `counts` (classes,) specimens."""
        return self._gain(tuple(counts.tolist()))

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
