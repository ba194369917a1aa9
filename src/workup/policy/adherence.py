"""What a policy advises for recorded cases, set against the results that are on record."""

from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Bools, CaseArrays, Floats, Ints
from workup.planners.ranking import STOP
from workup.policy.protocol import Policy
from workup.policy.trail import replay_in_jobs

_NEVER = np.iinfo(np.int16).max


@dataclass(frozen=True)
class Advised(CaseArrays):
    """A case is on course until an advised test has no result.

    The replay takes that test as failed and goes on, so what it orders afterwards is not what it
    would have ordered with the result.
    """

    values: Floats  # (cases, columns)
    verdict: Ints  # the diagnosis, or one past the last class for a referral
    cost: Floats
    test_round: Ints  # (cases, tests): from 1
    column_round: Ints  # (cases, columns): 0 at intake
    done: Bools  # (cases, tests): whether any of its results is on record
    left_in: Ints  # the first round with a test that was not done

    @classmethod
    def of(cls, policy: Policy, values: Floats, n_jobs: int | None = 1) -> "Advised":
        rules, paths = policy.rules, replay_in_jobs(policy, values, n_jobs)
        test_round = np.full((len(values), len(rules.names)), _NEVER, np.int16)
        case, number, slot = np.nonzero(paths.rounds != STOP)
        test_round[case, paths.rounds[case, number, slot]] = number + 1
        column_round = np.tile(np.where(rules.start().tried, 0, _NEVER), (len(values), 1))
        done = np.zeros(test_round.shape, bool)
        for test, shown in enumerate(rules.reveals):
            column_round[:, shown] = np.minimum(column_round[:, shown], test_round[:, [test]])
            done[:, test] = ~np.isnan(values[:, shown]).all(axis=1)
        diagnosis, referred = paths.verdicts(policy.losses)
        verdict = np.where(referred, len(policy.losses.matrix), diagnosis)
        left_in = np.where(done, _NEVER, test_round).min(axis=1)
        rounds = test_round, column_round.astype(np.int16)
        return cls(values, verdict, paths.spent, *rounds, done, left_in)

    @property
    def on_course(self) -> Bools:
        """(cases,): those with a result for every advised test."""
        return np.asarray(self.left_in == _NEVER)

    @property
    def ordered(self) -> Bools:
        """(cases, columns): known at intake, or asked for at any point of the replay."""
        return np.asarray(self.column_round < _NEVER)

    @property
    def picked(self) -> Bools:
        """(cases, columns): known at intake, or asked for while the case was on course."""
        return np.asarray(self.ordered & (self.column_round <= self.left_in[:, None]))

    @property
    def counted(self) -> Bools:
        """(cases, columns): the results of the patients who were picked for them."""
        return np.asarray(self.picked & ~np.isnan(self.values))

    def coverage(self) -> Floats:
        """(columns,): the counted share of the cases that would be picked if no test were skipped.

        As in a Kaplan-Meier estimate, a counted case stands for 1/p cases, where p is the product
        of the rates at which its earlier tests get done.
        """
        due = (self.test_round < _NEVER) & (self.test_round <= self.left_in[:, None])
        rates = (due & self.done).sum(axis=0).clip(1) / due.sum(axis=0).clip(1)
        picked, stand_for = self.picked, np.zeros(self.values.shape[1])
        for number in np.unique(self.column_round[picked]):
            chance = np.exp((self.test_round < number) @ np.log(rates))
            stand_for += (1 / chance) @ (picked & (self.column_round == number))
        return np.asarray(self.counted.sum(axis=0) / stand_for.clip(1))
