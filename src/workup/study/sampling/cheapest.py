"""Search for the cheapest further specimens that pass a test, which is slow to run."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup._utils.limits import MAX_AHEAD

_STAGES = (0, 16, 64, 256, MAX_AHEAD)  # since a sensitivity may rise and then fall again
_TILTS = (1 / 2, 2, 1 / 4, 4, 1 / 16, 16, 1e-4, 1e4)


def cheapest(
    suffices: Callable[[Ints], bool], costs: Floats, sizes: Floats, floor: Floats
) -> Ints | None:
    """(classes,) counts that keep to the floor, or None if even classes never suffice.

    It finds the fewest that do in even classes. Then it tries larger and smaller shares for each
    class in turn, and needs one test to dismiss a mix that fails for less money than the best.
    """
    passes = cache(lambda split: suffices(np.array(split)))

    def fewest(path: Ints, low: int, high: int) -> Ints | None:
        def passes_at(count: int) -> bool:
            return passes(tuple(path[count].tolist()))

        if not passes_at(high):
            return None
        return np.asarray(path[bisect_left(range(high), True, lo=low, key=passes_at)])

    weights = np.ones(len(costs))
    even, low = _path(weights, sizes, floor), 0
    for high in _STAGES:
        if (best := fewest(even, low, high)) is not None:
            break
        low = high + 1
    if best is None or not best.any():
        return best
    for is_tilted in np.eye(len(costs), dtype=bool):
        for tilted in [np.where(is_tilted, tilt, 1) * weights for tilt in _TILTS]:
            path = _path(tilted, sizes, floor)
            most = int((path @ costs < best @ costs * (1 - 1e-9)).sum()) - 1
            if (cheaper := fewest(path, 0, most)) is not None:
                best, weights = cheaper, tilted
    return best


def _path(weights: Floats, sizes: Floats, floor: Floats) -> Ints:
    """(counts, classes): the split of each number of specimens, from 0.

    The `weights` share out what the floor leaves. Each specimen goes to the class that is
    furthest below its share.
    """
    shares = floor + max(1 - floor.sum(), 0) * weights / weights.sum()
    turns = (sizes[:, None] + np.arange(MAX_AHEAD) + 0.5) / shares[:, None].clip(1e-300)
    labels = turns.argsort(axis=None, kind="stable")[:MAX_AHEAD] // MAX_AHEAD
    steps = np.eye(len(sizes), dtype=np.intp)[labels]
    return np.vstack([0 * steps[0], steps.cumsum(axis=0)])
