"""Which result of a test would change the diagnosis."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from workup._utils.arrays import Floats
from workup.beliefs.protocol import State
from workup.data.column import Column
from workup.data.round_numbers import decimals_of
from workup.policy.chances import chances_of_results
from workup.policy.protocol import Policy
from workup.problem.task import Task

_STEPS_PER_INTERVAL = 24
RARE = 0.02  # a result with less chance than this is called rare. No advice depends on it


@dataclass(frozen=True)
class Outcome:
    """Results of one column that lead to the same verdict, and the diagnosis's probability.

    `chance` is how likely this case is to have such a result.
    """

    column: str
    categories: list[str] | None
    low: float | None
    high: float | None
    diagnosis: str
    referred: bool
    changes: bool
    probability_low: float
    probability_high: float
    chance: float

    @property
    def matters(self) -> bool:
        return self.changes and self.chance >= RARE


def outcomes_of_column(
    task: Task, policy: Policy, state: State, now: Floats, index: int
) -> list[Outcome]:
    """Try its possible results, in one batch, on a `state` whose class probabilities are `now`."""
    column = task.schema.columns[index]
    if not len(values := _values_to_try(column)):
        return []
    readings = policy.read(np.full(len(values), index), values)
    readings, reading_of_value = np.unique(readings, return_inverse=True)
    rows = np.zeros(len(readings), dtype=np.intp)
    after = policy.class_probs(policy.observe(state, rows, rows + index, readings))
    probs = np.vstack([now, after[reading_of_value]])
    diagnosis, referred = policy.losses.diagnose(probs)
    # A referral is one verdict, whichever diagnosis is best behind it.
    verdict = np.where(referred, -1, diagnosis)
    before, verdict, probs = verdict[0], verdict[1:], probs[1:]
    chances = chances_of_results(task, policy, state, index, values, probs / now.clip(1e-300))
    if (words := column.categories and _common_words(column)) is None:
        runs = np.split(np.arange(len(values)), np.flatnonzero(np.diff(verdict)) + 1)
    else:
        runs = [np.flatnonzero(verdict == one) for one in dict.fromkeys(verdict)]
    outcomes = []
    for run in runs:
        best = int(policy.losses.diagnose(probs[run].mean(axis=0))[0])
        outcomes.append(
            Outcome(
                column=column.name,
                categories=None if words is None else [words[code] for code in run],
                low=None if words or run[0] == 0 else float(values[run[0]]),
                high=None if words or run[-1] == len(values) - 1 else float(values[run[-1]]),
                diagnosis=str(task.labels.plain[best]),
                referred=bool(verdict[run[0]] < 0),
                changes=bool(verdict[run[0]] != before),
                probability_low=float(probs[run, best].min()),
                probability_high=float(probs[run, best].max()),
                chance=float(chances[run].sum()),
            )
        )
    return outcomes


def _common_words(column: Column) -> tuple[str, ...]:
    return tuple(word for word in column.categories or () if word not in column.rare)


@lru_cache(maxsize=512)
def _values_to_try(column: Column) -> Floats:
    """The common categories, or round numbers over the training range, dense where cases were."""
    if column.categories is not None:
        return np.array([column.read(word) for word in _common_words(column)], dtype=float)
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
