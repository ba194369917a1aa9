"""Which result of a test would change the diagnosis."""

from functools import cache
from itertools import pairwise

import numpy as np

from workup._utils.arrays import Array, Floats, Ints
from workup.beliefs.protocol import State
from workup.data.column import Column
from workup.flowchart.cuts import decimals_of
from workup.policy.protocol import Policy
from workup.problem.task import Task
from workup.web.messages import Outcome

_STEPS_PER_INTERVAL = 24


class WhatIf:
    """Tries a column's possible results on one belief, in a single batch."""

    def __init__(self, task: Task, policy: Policy) -> None:
        self._task, self._policy = task, policy
        self._trial = cache(self._trial_of)

    def outcomes(self, state: State, index: int) -> list[Outcome]:
        policy, column = self._policy, self._task.schema.columns[index]
        values, readings, reading_of_value = self._trial(index)
        if not len(values):
            return []
        rows = np.zeros(len(readings), dtype=np.intp)
        after = policy.class_probs(policy.observe(state, rows, rows + index, readings))
        probs = np.vstack([policy.class_probs(state), after[reading_of_value]])
        diagnosis, referred = policy.losses.diagnose(probs)
        # A referral is one verdict, whichever diagnosis is best behind it.
        verdict = np.where(referred, -1, diagnosis)
        now, verdict, probs = verdict[0], verdict[1:], probs[1:]
        if column.categories is None:
            runs = np.split(np.arange(len(values)), np.flatnonzero(np.diff(verdict)) + 1)
        else:
            runs = [np.flatnonzero(verdict == one) for one in dict.fromkeys(verdict)]
        outcomes = []
        for run in runs:
            best = int(policy.losses.diagnose(probs[run].mean(axis=0))[0])
            words = column.categories
            outcomes.append(
                Outcome(
                    column=column.name,
                    categories=None if words is None else [words[code] for code in run],
                    low=None if words or run[0] == 0 else values[run[0]],
                    high=None if words or run[-1] == len(values) - 1 else values[run[-1]],
                    diagnosis=str(self._task.labels.plain[best]),
                    referred=bool(verdict[run[0]] < 0),
                    changes=bool(verdict[run[0]] != now),
                    probability_low=probs[run, best].min(),
                    probability_high=probs[run, best].max(),
                )
            )
        return outcomes

    def _trial_of(self, index: int) -> tuple[Floats, Array, Ints]:
        """The values to try, the readings that the policy tells apart, and each value's reading."""
        values = _values_to_try(self._task.schema.columns[index])
        readings = self._policy.read(np.full(len(values), index), values)
        return values, *np.unique(readings, return_inverse=True)


def _values_to_try(column: Column) -> Floats:
    """Every category, or round numbers across the training range, dense where the cases were."""
    if column.categories is not None:
        return np.array([column.read(word) for word in column.categories], dtype=float)
    if column.low is None or column.high is None:
        return np.empty(0)
    marks = np.unique([column.low, *column.edges, column.high])
    finest = decimals_of(marks)
    values = [round(float(marks[0]), finest), round(float(marks[-1]), finest)]
    for low, high in pairwise(marks):
        # The outer intervals can be long tails, with nearly all of their cases at the inner end.
        shares = np.linspace(0, 1, _STEPS_PER_INTERVAL + 1)
        if high == marks[-1]:
            shares = np.union1d(shares, shares**3)
        if low == marks[0]:
            shares = np.union1d(shares, 1 - shares**3)
        points = low + shares * (high - low)
        steps = np.maximum(np.gradient(points), np.finfo(float).tiny)
        for point, step in zip(points.tolist(), steps, strict=True):
            values.append(round(point, min(finest, int(np.ceil(-np.log10(step))))))
    return np.unique(values) + 0.0
