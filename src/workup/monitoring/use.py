"""The cases of a policy in use: what it advised, what was done, and the outcomes that are known."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Floats, Ints
from workup._utils.limits import MIN_PATIENTS_SHOWN
from workup.data.reading import BLANK
from workup.data.values import is_missing
from workup.evaluation.rivals import recorded_bills
from workup.monitoring.bounds import agreed
from workup.policy.adherence import Advised
from workup.policy.baseline import Tallies
from workup.policy.fitted import FittedPolicy
from workup.problem.labels import Labels
from workup.problem.task import Task

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Use:
    """Each array has an entry per case."""

    advised: Advised
    patients: Ints
    truth: Ints  # or `UNKNOWN`
    extra: Bools  # whether it has a result that was not advised
    spend: Floats  # on the tests that were done

    @classmethod
    def of(
        cls, fitted: FittedPolicy, values: Floats, patients: Ints, truth: Ints, n_jobs: int | None
    ) -> "Use":
        advised = Advised.of(fitted.policy(), values, n_jobs)
        # Where a blank is a result, it only shows that a test was done if the test was advised.
        recorded = ~np.isnan(values) & (advised.ordered | (values != _blanks(fitted.goal.task)))
        extra, spend = (recorded & ~advised.ordered).any(axis=1), advised.cost.copy()
        if (departed := extra | ~advised.on_course).any():
            spend[departed] = recorded_bills(fitted.goal.rules, recorded[departed])[:, 0]
        return cls(advised, patients, truth, extra, spend)

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Ints) -> "Use":
        rest = self.patients[rows], self.truth[rows], self.extra[rows], self.spend[rows]
        return Use(self.advised.take(rows), *rest)

    @property
    def followed(self) -> Bools:
        return np.asarray(self.advised.on_course & ~self.extra)

    def can_show(self, among: Bools | slice = slice(None)) -> bool:
        """Whether these are too many patients for a figure to give one of them away."""
        return len(np.unique(self.patients[among])) >= MIN_PATIENTS_SHOWN

    def found(self, groups: Bools) -> list[Tallies]:
        """For each row of (groups, classes), the share of its cases that got their diagnosis."""
        right = self.advised.verdict == self.truth
        return self._estimates(np.where(groups[:, self.truth].T, right[:, None], np.nan))

    def outcomes_are_uneven(self, n_classes: int) -> bool:
        """Whether the two estimates of a class's prevalence disagree."""
        shares = agreed(self._estimates(np.eye(n_classes)[self.truth]))
        return any(np.isnan(share.value) for share in shares)

    def _estimates(self, scores: Floats) -> list[Tallies]:
        """Two estimates from the known outcomes. The cases cannot show which one is right.

        If it depends on the verdict whether an outcome is known, a known outcome stands for the
        unknown ones with its verdict (Begg and Greenes). That says nothing if a verdict is common
        and none of its outcomes is known. If it depends on the class, each stands for itself.
        """
        verdict, known = self.advised.verdict, self.truth != UNKNOWN
        given, checked = np.bincount(verdict), np.bincount(verdict, known)
        by_verdict = (given / checked.clip(1))[verdict] * checked[given >= MIN_PATIENTS_SHOWN].all()
        estimates = []
        for weights in (by_verdict * known, 1.0 * known):
            found = Tallies.of(scores, weights, self.patients, np.ones(scores.shape[1]))
            # The next outcome could be one that stands for the most cases.
            most = weights @ ~np.isnan(scores) / weights.max(initial=1)
            estimates.append(replace(found, patients=np.minimum(found.patients, most)))
        return estimates


def outcomes_of(cells: pd.Series, labels: Labels) -> Ints:
    """Each case's class, or `UNKNOWN` for a blank."""
    codes, distinct = pd.factorize(cells)
    what = "outcome (leave it blank if it is not known):"
    found = [
        UNKNOWN if word not in labels.plain and is_missing(str(word)) else labels.index(word, what)
        for word in distinct
    ]
    return np.asarray(np.array([*found, UNKNOWN])[codes])


def _blanks(task: Task) -> Floats:
    """(columns,): the value of a blank that is a result, or NaN."""
    read = [c.read(BLANK) if c.reading.blank_is_result else None for c in task.schema.columns]
    return task.schema.placed(np.array([read], float))
