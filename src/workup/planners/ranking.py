"""A planner's view of the tests, and the choice that follows from it."""

from dataclasses import dataclass, fields, replace

import numpy as np

from workup._utils.arrays import Floats, Ints

STOP = -1
# A test that has become free is still ranked by its gain.
MIN_PRICE = 1e-12
_TIE = 1e-9


@dataclass(frozen=True)
class Ranking:
    """All arrays are (histories, tests).

    `gain` is a test's own. `rate` is the gain per unit of price of the best plan that starts with
    the test, and -inf if it cannot be ordered; ordering goes on while a rate is above the
    threshold. `merit` picks the test. `unlocks` is the plan's next test where that is the reason
    for this one, and otherwise -1.
    """

    gain: Floats
    price: Floats
    rate: Floats
    merit: Floats
    unlocks: Ints

    @property
    def best_rate(self) -> Floats:
        return np.asarray(self.rate.max(axis=1))

    @property
    def best(self) -> Ints:
        """The test of most merit; in a tie, the first on the menu."""
        most = self.merit.max(axis=1, keepdims=True)
        return np.asarray((self.merit >= most - _TIE * np.abs(most)).argmax(axis=1))

    def replace_rows(self, rows: Ints, other: "Ranking") -> None:
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(other, field.name)

    def scaled(self, worth: Floats) -> "Ranking":
        """With each history's gains and rates times its `worth`."""
        return replace(self, gain=self.gain * worth[:, None], rate=self.rate * worth[:, None])

    def choice(self, threshold: float) -> Ints:
        """(histories,): the `best` test, or `STOP` where no rate is above the threshold."""
        rate = self.best_rate
        goes_on = (rate > threshold * (1 + _TIE)) | np.isposinf(rate)
        return np.where(goes_on, self.best, STOP)

    def next_round(self, threshold: float) -> Ints:
        """(histories, width): the tests to order together, padded with `STOP`."""
        return self.choice(threshold)[:, None]


@dataclass(frozen=True)
class RoundRanking(Ranking):
    """Each test taken alone, and the round that was planned at the policy's threshold."""

    planned: Ints

    def next_round(self, threshold: float) -> Ints:
        return self.planned


def rates(gain: Floats, price: Floats) -> Floats:
    """gain / price, entry by entry."""
    return gain / np.maximum(price, MIN_PRICE)
