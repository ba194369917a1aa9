"""Which of a case's results of one test are kept."""

from typing import NamedTuple

import numpy as np

from workup._utils.arrays import Bools, Ints
from workup.tables.times import Times


class Choice(NamedTuple):
    rows: Ints
    repeat: Ints  # of each row: 0 for the first result of its test, 1 for the next
    disputes: Ints  # (pairs, 2): a result that is kept, and a different one of the same time


def choose(
    cell: Ints, value: Ints, times: Times | None, corrected: Bools, take: str, repeats: int
) -> Choice:
    """`cell` numbers each pair of a case and a test. Without `times`, the rows are in order.

    Results of the same time are one result, and a correction replaces the others. Those that
    have only a date may be separate ones.
    """
    way, position = 1 if take == "first" else -1, np.arange(len(cell))
    moment = position if times is None else times.values
    order = np.lexsort((way * position, ~corrected, way * moment, cell))
    starts = np.append(True, np.diff(cell[order]) != 0)
    tied = ~starts & np.append(False, np.diff(moment[order]) == 0)
    leader = np.maximum.accumulate(position * ~tied)
    first = order[leader]
    stands = corrected[first] == corrected[order]
    separate = ~tied if times is None else ~tied | (stands & (times.latest > times.values)[order])
    counted = np.cumsum(separate)
    repeat = counted - np.maximum.accumulate(counted * starts)
    kept = separate & (repeat < repeats)
    disputed = kept[leader] & stands & (value[first] != value[order])
    return Choice(order[kept], repeat[kept], np.column_stack([first[disputed], order[disputed]]))
