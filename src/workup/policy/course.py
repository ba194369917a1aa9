"""One pass over a case's results, test by test, which leaves both the belief and the evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.policy.advice import Evidence, Step
from workup.policy.protocol import Policy
from workup.problem.ordering import Orders


class Course:
    """Starts with what is known at intake. `state` and `probs` follow the tests taken in so far."""

    def __init__(self, policy: Policy, values: Floats, gives: Bools | None = None) -> None:
        """`values` is (columns,), with NaN where there is no result.

        `gives` is (tests, columns): which tests each result may have come from, if not from all
        that measure it.
        """
        rules = policy.rules
        self._gives = rules.reveals if gives is None else gives
        self.policy, self._values, self._unread = policy, values, ~np.isnan(values)
        self.state = policy.start()
        self.probs: Floats = policy.class_probs(self.state)[0]
        self._prior, self._after = self.probs, dict[str | None, Floats]()
        if rules.intake.any():
            self._read(None, np.asarray(self._gives[rules.intake].any(axis=0)))

    def take_in(self, tests: Iterable[int]) -> None:
        """In this order. A column counts for the first test that gives it."""
        rules = self.policy.rules
        for test in tests:
            if not rules.intake[test] and rules.names[test] not in self._after:
                self._read(rules.names[test], self._gives[test])

    def judged(self, orders: Orders) -> Orders:
        """The one history of `orders`, with the tests that its results bar."""
        return replace(orders, barred=self.policy.rules.barred_by(self._values[None], orders))

    def evidence(self, labels: Sequence[Any], leading: int) -> Evidence:
        others = np.delete(np.arange(len(labels)), leading)
        runner_up = int(others[self.probs[others].argmax()])
        logs = np.log(np.array([self._prior, *self._after.values()], float).clip(1e-300))
        log_odds = logs[:, leading] - logs[:, runner_up]
        steps = tuple(map(Step, self._after, np.diff(log_odds).tolist()))
        prior, now = log_odds[[0, -1]].tolist()
        return Evidence(labels[leading], labels[runner_up], prior, steps, now)

    def _read(self, source: str | None, revealed: Bools) -> None:
        policy, columns = self.policy, np.flatnonzero(revealed & self._unread)
        if len(columns):
            readings, row = policy.read(columns, self._values[columns]), np.zeros(1, np.intp)
            for column, reading in zip(columns[:, None], readings[:, None], strict=True):
                self.state = policy.observe(self.state, row, column, reading)
            self._unread[columns], self.probs = False, policy.class_probs(self.state)[0]
        self._after[source] = self.probs
