"""Which measures have clearly left what is expected, at the end of each period."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.evaluation.site_decision import CLASS_TOLERANCE
from workup.monitoring.bounds import bounds, departures
from workup.monitoring.periods import Calendar
from workup.monitoring.use import Use
from workup.policy.baseline import Baseline, Kind, Tallies
from workup.policy.fitted import FittedPolicy

# The chance of any false alarm in a year, which Bonferroni's rule shares out among all the tests.
# It is half of the 10% that is promised, since the bounds are not exact.
FALSE_ALARMS = 0.05
# A smaller change is not worth an alarm, however certain it is. This is Cohen's "small" effect, in
# standard deviations of the score.
_SMALL = 0.2
_ONLY_FALLS = ("recorded", "followed", "sensitivity")


class Watched(NamedTuple):
    """A baseline's `Measure`, or one of the two kinds that only cases in use have."""

    kind: Kind | Literal["followed", "sensitivity"]
    column: int = -1
    position: int = -1


class Signal(NamedTuple):
    measure: Watched
    first: int  # the period with which its stretch starts
    mean: float
    expected: float


class Watch:
    """Some cases in use, with what is expected of them.

    How often the advice is followed is compared with the first quarter of use. So is the
    sensitivity for a class that has no figure from development.
    """

    def __init__(
        self, use: Use, calendar: Calendar, baseline: Baseline, fitted: FittedPolicy
    ) -> None:
        self.use, self.calendar, self.baseline = use, calendar, baseline
        self._scores, n_classes = baseline.scoring.scores(use.advised), len(fitted.losses.matrix)
        self._classes = np.eye(n_classes, dtype=bool)
        self.measures = [
            *(Watched(*measure) for measure in baseline.scoring.measures),
            Watched("followed"),
            *(Watched("sensitivity", position=k) for k in range(n_classes)),
        ]
        self._kinds = np.array([measure.kind for measure in self.measures])
        n, found = np.zeros((2, 1 + n_classes))
        if development := fitted.development:
            n[1:], found[1:] = development.patients, development.sensitivity
        at_home = Tallies(n, found, found * (1 - found), np.ones(len(n)))
        self._stated = Tallies.joined([baseline.tallies, at_home])
        self._settled = int(np.unique(calendar.of_case)[: calendar.per_quarter][-1])
        self.expected = self._expected_after(self._settled)
        # A halving counts even if the share is small.
        self._negligible = np.minimum(_SMALL * self.expected.variance**0.5, self.expected.mean / 2)
        sides = 2 * len(self.measures) - np.isin(self._kinds, _ONLY_FALLS).sum()
        self._chance = FALSE_ALARMS / (calendar.per_year * len(calendar.spans) * sides)

    def tallies(self, rows: Ints) -> Tallies:
        use = self.use.take(rows)
        scores = np.column_stack([self._scores[rows], use.followed])
        coverage = np.append(self.baseline.scoring.coverage(use.advised), 1)
        plain = Tallies.of(scores, np.ones(len(rows)), use.patients, coverage)
        return Tallies.joined([plain, use.found(self._classes)])

    def _expected_after(self, period: int) -> Tallies:
        """Where nothing is stated, the cases up to this period show what to expect."""
        stated, early = self._stated, self.tallies(self.calendar.rows(0, period))
        pairs = zip(vars(stated).values(), vars(early).values(), strict=True)
        return Tallies(*(np.where(stated.patients > 0, *pair) for pair in pairs))

    def signals(self, period: int) -> Iterator[Signal]:
        """For each measure, the shortest stretch up to this period that departs.

        A longer stretch counts only if no shorter one shows that the measure has come back.
        """
        expected = self.expected if period > self._settled else self._expected_after(period)
        pending, shorter = np.ones(len(self.measures), bool), list[Tallies]()
        for first in dict.fromkeys(max(period + 1 - span, 0) for span in self.calendar.spans):
            now = self.tallies(self.calendar.rows(first, period))
            sign = departures(now, expected, self._allowance(now), self._chance)
            sign[np.abs(now.mean - expected.mean) < self._negligible] = 0
            sign[(sign > 0) & np.isin(self._kinds, _ONLY_FALLS)] = 0
            for recent in shorter:
                low, high = bounds(recent, FALSE_ALARMS)
                sign[np.where(sign > 0, high < now.mean, low > now.mean)] = 0
            for index in np.flatnonzero(pending & (sign != 0)):
                yield Signal(self.measures[index], first, now.mean[index], expected.mean[index])
            pending &= sign == 0
            shorter.append(now)

    def least_rise(self, now: Tallies) -> Floats:
        """(measures,): about the smallest rise that would be an alarm among so many cases."""
        usual = replace(self.expected, patients=now.patients)
        doubts = usual.mean - bounds(usual, self._chance)[0]
        return self._allowance(now) + np.hypot(
            doubts, bounds(self.expected, self._chance)[1] - usual.mean
        )

    def _allowance(self, now: Tallies) -> Floats:
        """(measures,): the most that a mean can move because more, or fewer, tests are skipped.

        If one side has only a part f of the other's cases, the rest may score anything from 0 to 1.
        Doctors may skip up to half of a test's orders before its results count as missing.
        """
        usual = self.expected.mean
        least, most = np.sort([now.coverage, self.expected.coverage], axis=0)
        from_skipping = (1 - least / most.clip(1e-300)) * np.maximum(usual, 1 - usual)
        kinds = [self._kinds == "recorded", self._kinds == "sensitivity"]
        return np.select(kinds, [usual / 2, CLASS_TOLERANCE], from_skipping)
