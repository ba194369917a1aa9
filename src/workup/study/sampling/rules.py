"""The sampling rules: which classes are best to collect next. The last axis counts runs."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup._utils.limits import MAX_AHEAD
from workup.study.effective_density import TIED_GAIN

BASELINES = ("balanced", "random")
RULES = ("horizon", "knowledge-gradient", "one-step", *BASELINES)
OPEN_HORIZON = 64  # how far the knowledge gradient looks when there is no budget
_ROUNDING = 1e-9  # 0.3 buys three specimens at 0.1


class Outlook(Protocol):
    """What a study believes, as far as the rules need to know."""

    @property
    def error(self) -> Floats:
        """(runs,)."""

    @property
    def prevalence(self) -> Floats:
        """(classes, runs)."""

    def gains(self, label: int, aheads: Ints) -> Floats:
        """(choices, runs): the expected fall in error from each number of specimens of a class."""


class ClassScores(NamedTuple):
    """Each field is (classes, runs)."""

    best: Bools  # none in a run that can afford nothing
    gains: Floats
    ahead: Ints  # the specimens that each gain is for
    short: Bools  # affordable, and below its floor


@dataclass(frozen=True, eq=False)
class SamplingRule:
    name: str
    costs: Floats
    floor: Floats  # the least share of each class

    def judge(self, density: Outlook, sizes: Floats, budget: Floats | None) -> ClassScores:
        if budget is None:
            reach = np.full(sizes.shape, OPEN_HORIZON)
        else:
            reach = affordable(budget, self.costs[:, None])
        short = (reach > 0) & (sizes < least_sizes(self.floor[:, None], sizes.sum(axis=0) + 1))
        allowed = np.where(short.any(axis=0), short, reach > 0)
        gains, ahead = np.zeros(sizes.shape), np.minimum(reach, 1)
        if self.name == "random":
            scores: Floats = np.zeros(sizes.shape)
        elif self.name == "balanced":
            scores = -sizes
        else:
            for label in range(len(sizes)):
                gains[label], ahead[label] = self._look_ahead(density, label, reach[label])
            spend = np.maximum(ahead, 1) * self.costs[:, None]
            scores = gains if self.name == "horizon" else gains / spend
        top = np.where(allowed, scores, -np.inf).max(axis=0)
        return ClassScores(allowed & (scores >= top - TIED_GAIN * abs(top)), gains, ahead, short)

    def _look_ahead(self, density: Outlook, label: int, reach: Ints) -> tuple[Floats, Ints]:
        if self.name == "horizon":
            return density.gains(label, reach[None])[0], reach
        farthest = 1 if self.name == "one-step" else max(int(reach.max()), 1)
        aheads = np.minimum(doublings(farthest)[:, None], reach)
        gains = density.gains(label, aheads)
        best = (gains / np.maximum(aheads, 1)).argmax(axis=0), np.arange(len(reach))
        return gains[best], aheads[best]


def doublings(last: int) -> Ints:
    """1, 2, 4 and so on, ending with `last`."""
    return np.minimum(2 ** np.arange((last - 1).bit_length() + 1), last)


def affordable(budget: Floats | float, costs: Floats) -> Ints:
    """How many specimens each price buys; `budget` and `costs` broadcast."""
    return np.asarray(np.clip(budget / costs + _ROUNDING, 0, MAX_AHEAD), np.intp)


def least_sizes(floor: Floats, total: Floats | float) -> Floats:
    """⌊floor * total⌋: the fewest specimens that each class may have."""
    return np.asarray(np.floor(floor * total + _ROUNDING))
