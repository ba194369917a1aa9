"""Which measures have clearly left what is expected, at the end of each period."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup.evaluation.site_decision import CLASS_TOLERANCE
from workup.monitoring.bounds import bounds, departures, joint_bounds
from workup.monitoring.periods import Calendar
from workup.monitoring.use import Use
from workup.policy.baseline import Baseline, Kind, Tallies
from workup.policy.fitted import FittedPolicy

# The chance of any false alarm in a year, which Bonferroni's rule shares out among all the tests.
# It is half of the 10% that is promised, since the bounds are not exact.
FALSE_ALARMS = 0.05
# The chance that an expected sensitivity is too high. That figure is one draw for the whole
# year, so only the classes share this. It takes half of the rest of the 10%.
_TOO_HIGH = 0.025
# A smaller change is not worth an alarm, however certain it is. This is Cohen's "small" effect, in
# standard deviations of the score.
_SMALL = 0.2
# How far a shift of one standard deviation moves the mean rank of normal results, Φ(1/√2) - 1/2.
_ONE_SD = 0.26
# Without a share s of the results, the mean rank of the rest can move by s / 2. So past this share,
# no number of cases could show such a shift, and the missing results are themselves the alarm.
_MOST_SKIPPED = 2 * _ONE_SD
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
    farther: float  # the other estimate of a sensitivity. For any other measure, the mean again.


class Watch:
    """Some cases in use, with what is expected of them.

    How often the advice is followed is compared with the first quarter of use. So is the
    sensitivity for a class that has no figure from development.

    Tallies come in pairs, which differ only in the two estimates of each sensitivity (`Use.found`).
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
        developed = Tallies(n, found, found * (1 - found), np.ones(len(n)))
        self._stated = Tallies.joined([baseline.tallies, developed])
        in_use = np.unique(calendar.of_case[calendar.of_case >= calendar.main_span[0]])
        self._settled = int(in_use[: calendar.per_quarter][-1])
        self.expectations = self._expected_after(self._settled)
        self.expected = self.expectations[0]
        # A halving counts even if the share is small.
        small = np.minimum(_SMALL * self.expected.variance**0.5, self.expected.mean / 2)
        is_sensitivity = self._kinds == "sensitivity"
        self._negligible = np.where(is_sensitivity, CLASS_TOLERANCE, small)
        sides = 2 * len(self.measures) - np.isin(self._kinds, _ONLY_FALLS).sum()
        self.chance = FALSE_ALARMS / (calendar.per_year * len(calendar.spans) * sides)
        of_expected = np.where(is_sensitivity, _TOO_HIGH / n_classes, self.chance)
        self._chances = self.chance, of_expected

    def tallies(self, rows: Ints) -> list[Tallies]:
        use = self.use.take(rows)
        scores = np.column_stack([self._scores[rows], use.followed])
        coverage = np.append(self.baseline.scoring.coverage(use.advised), 1)
        plain = Tallies.of(scores, np.ones(len(rows)), use.patients, coverage)
        return [Tallies.joined([plain, found]) for found in use.found(self._classes)]

    def _expected_after(self, period: int) -> list[Tallies]:
        """Where nothing is stated, the cases up to this period show what to expect."""
        stated, expected = self._stated, []
        for early in self.tallies(self.calendar.rows(0, period)):
            pairs = zip(vars(stated).values(), vars(early).values(), strict=True)
            expected.append(Tallies(*(np.where(stated.patients > 0, *pair) for pair in pairs)))
        return expected

    def signals(self, period: int) -> Iterator[Signal]:
        """For each measure, the shortest stretch up to this period that departs by both estimates.

        A longer stretch counts only if no shorter one shows that the measure has come back.
        """
        expected = self.expectations if period > self._settled else self._expected_after(period)
        pending = np.ones(len(self.measures), bool)
        shorter: list[tuple[Floats, Floats]] = []
        for first in dict.fromkeys(max(period + 1 - span, 0) for span in self.calendar.spans):
            now = self.tallies(self.calendar.rows(first, period))
            sign, other = map(self._departures, now, expected)
            sign[sign != other] = 0
            means = np.array([each.mean for each in now])
            for low, high in shorter:
                sign[np.where(sign > 0, high < means.min(axis=0), low > means.max(axis=0))] = 0
            for index in np.flatnonzero(pending & (sign != 0)):
                near, far = np.argsort(sign[index] * means[:, index])
                figures = means[near, index], expected[near].mean[index], means[far, index]
                yield Signal(self.measures[index], first, *figures)
            pending &= sign == 0
            shorter.append(joint_bounds(now, FALSE_ALARMS))

    def _departures(self, now: Tallies, expected: Tallies) -> Ints:
        sign = departures(now, expected, self._allowance(now), self._chances)
        sign[np.abs(now.mean - expected.mean) < self._negligible] = 0
        sign[(sign > 0) & np.isin(self._kinds, _ONLY_FALLS)] = 0
        return sign

    def is_gone(self, signal: Signal, period: int) -> bool:
        """Whether the cases after this period are clearly more than halfway back."""
        if not len(later := self.calendar.rows(period + 1, len(self.calendar.periods))):
            return False
        index, halfway = self.measures.index(signal.measure), (signal.mean + signal.expected) / 2
        low, high = joint_bounds(self.tallies(later), FALSE_ALARMS)
        return bool(high[index] < halfway if signal.mean > halfway else low[index] > halfway)

    def last_quarter(self) -> tuple[Ints, int]:
        """The cases of the last three months, and the number of periods that those cover."""
        first, last = self.calendar.main_span
        first = max(first, last + 1 - self.calendar.per_quarter)
        return self.calendar.rows(first, last), last + 1 - first

    def would_catch(self) -> Bools:
        """(measures,): whether a shift of one standard deviation, either way, has a 90% chance of
        an alarm within two months, if cases keep coming and being skipped as they now do."""
        rows, n_periods = self.last_quarter()
        now, usual = self.tallies(rows)[0], self.expected.mean

        def margin(tallies: Tallies, chance: float) -> Floats:
            return np.asarray(np.abs(bounds(tallies, chance) - usual).max(axis=0))

        caught, two_months = np.zeros(len(usual), bool), max(self.calendar.per_year / 6, 1)
        for span in self.calendar.spans:
            stretch = replace(self.expected, patients=now.patients * span / n_periods)
            needed = np.hypot(margin(stretch, self.chance), margin(self.expected, self.chance))
            needed += self._allowance(now) + margin(stretch, 0.1)
            caught |= needed < _ONE_SD * min(two_months / span, 1)
        return caught

    def _allowance(self, now: Tallies) -> Floats:
        """(measures,): the most that a mean can move because more, or fewer, tests are skipped.

        If one side has only a part f of the other's cases, the rest may score anything from 0 to 1.
        """
        usual = self.expected.mean
        least, most = np.sort([now.coverage, self.expected.coverage], axis=0)
        from_skipping = (1 - least / most.clip(1e-300)) * np.maximum(usual, 1 - usual)
        return np.where(self._kinds == "recorded", _MOST_SKIPPED * usual, from_skipping)
