"""A replay of a whole table, and its record: as arrays, and as a data frame."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workup._utils import parallel
from workup._utils.arrays import Array, Bools, CaseArrays, Floats, Ints, distinct_rows, stacked
from workup.data.frames import as_table
from workup.planners.ranking import STOP
from workup.policy.fitted import FittedPolicy
from workup.policy.protocol import Policy
from workup.policy.replay import Paths, by_first_result, replay
from workup.problem.labels import Labels
from workup.problem.ordering import OrderingRules

# Larger jobs share more histories; smaller ones bound the memory and move the progress bar.
_MAX_CASES_PER_JOB = 1_000_000
_MIN_CASES_PER_JOB = 500

NamedRounds = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Outcomes(CaseArrays):
    """What one strategy did, an entry per case. A referred case still has its best diagnosis."""

    diagnosis: Ints
    referred: Bools
    cost: Floats
    n_tests: Floats
    probs: Floats  # (cases, classes), or (cases, 0) where the strategy states none
    n_rounds: Floats
    wait: Floats  # minutes

    @classmethod
    def of(cls, policy: Policy, paths: Paths) -> "Outcomes":
        n_tests = (paths.tests != STOP).sum(axis=1).astype(float)
        n_rounds = (paths.rounds[:, :, 0] != STOP).sum(axis=1).astype(float)
        wait = policy.rules.waits(paths.rounds).sum(axis=1)
        verdicts = paths.verdicts(policy.losses)
        return cls(*verdicts, paths.spent, n_tests, paths.probs, n_rounds, wait)

    def billed(self, bills: Any) -> "Outcomes":
        """With one `Bill` for all, or with a row of its figures for each case."""
        cost, n_tests, n_rounds, wait = (np.zeros((len(self.cost), 1)) + bills).T
        return replace(self, cost=cost, n_tests=n_tests, n_rounds=n_rounds, wait=wait)

    @property
    def bills(self) -> Floats:
        return np.column_stack([self.cost, self.n_tests, self.n_rounds, self.wait])

    def confusion(self, truth: Ints, n_classes: int) -> Ints:
        """(classes, classes + 1) counts of truth by diagnosis. The last column counts referrals."""
        cells = truth * (n_classes + 1) + np.where(self.referred, n_classes, self.diagnosis)
        return np.bincount(cells, minlength=n_classes * (n_classes + 1)).reshape(n_classes, -1)


def replay_table(fitted: FittedPolicy, X: Any, n_jobs: int | None) -> pd.DataFrame:
    """The `trail` of a user's cases, under their own index."""
    task, policy = fitted.goal.task, fitted.policy()
    values, index = task.encode(table := as_table(X)), table.frame.index
    return trail(policy, task.labels, values, replay_in_jobs(policy, values, n_jobs), index)


def outcomes_of(policy: Policy, values: Floats, n_jobs: int | None = 1) -> Outcomes:
    """What the policy does to (cases, columns) values."""
    return Outcomes.of(policy, replay_in_jobs(policy, values, n_jobs))


def replay_in_jobs(policy: Policy, values: Floats, n_jobs: int | None = 1) -> Paths:
    """`replay` on (cases, columns) values, spread over jobs. The result does not depend on them."""
    n_parts = max(
        1,
        -(-len(values) // _MAX_CASES_PER_JOB),
        min(parallel.threads(n_jobs), len(values) // _MIN_CASES_PER_JOB),
    )
    if n_parts == 1:
        return parallel.run(replay, [(policy, values)], n_jobs, "Replaying")[0]
    order = by_first_result(policy, values)
    jobs = [(policy, _Part(values, rows)) for rows in np.array_split(order, n_parts)]
    parts, back = parallel.run(_replay_rows, jobs, n_jobs, "Replaying"), np.empty_like(order)
    back[order] = np.arange(len(order))
    rounds = stacked([part.rounds for part in parts])
    rest = zip(*((part.spent, part.probs, part.needs) for part in parts), strict=True)
    spent, probs, needs = (np.concatenate(arrays)[back] for arrays in rest)
    return Paths(rounds[back], spent, probs, needs, [])


@dataclass(frozen=True)
class _Part:
    """Some rows of a table. A thread copies them for itself, and a cluster is sent no others."""

    values: Floats
    rows: Ints | slice

    def __reduce__(self) -> tuple[Any, ...]:
        return _Part, (self.values[self.rows], slice(None))


def _replay_rows(policy: Policy, part: _Part) -> Paths:
    return replay(policy, part.values[part.rows])


def trail(
    policy: Policy, labels: Labels, values: Floats, paths: Paths, index: Any = None
) -> pd.DataFrame:
    """A row per case, with the columns that `Cascade.replay` describes."""
    rules, (diagnosis, referred) = policy.rules, paths.verdicts(policy.losses)
    columns = {
        "diagnosis": labels.classes[diagnosis],
        "referred": referred,
        "cost": paths.spent,
        "tests": named_tests(rules, paths.tests),
        "gaps": named_tests(rules, with_gaps(rules, np.isnan(values), paths.tests)),
    }
    if rules.rounds is not None:
        columns["rounds"] = named_rounds(rules, paths.rounds)
        columns["wait"] = rules.waits(paths.rounds).sum(axis=1)
    columns |= {f"p_{label}": p for label, p in zip(labels.plain, paths.probs.T, strict=True)}
    return pd.DataFrame(columns, index=index)


def with_gaps(rules: OrderingRules, unknown: Bools, tests: Ints) -> Ints:
    """`tests` with `STOP` in place of those that have no `unknown` (cases, columns) result."""
    cases = np.arange(len(tests))[:, None]
    failed = np.full_like(tests, STOP)
    for step, ordered in enumerate(tests.T):
        columns = rules.columns[ordered]
        gaps = (unknown[cases, columns] & (columns >= 0)).any(axis=1)
        failed[gaps, step] = ordered[gaps]
    return failed


def named_tests(rules: OrderingRules, tests: Ints) -> Array:
    """A tuple of test names for each row."""
    return _named(tests, lambda row: tuple(rules.names[t] for t in row if t != STOP))


def named_rounds(rules: OrderingRules, rounds: Ints) -> Array:
    """For each case, a tuple that holds a tuple of test names for each of its rounds."""

    def names(path: list[list[int]]) -> NamedRounds:
        return tuple(tuple(rules.names[t] for t in r if t != STOP) for r in path if r[0] != STOP)

    return _named(rounds, names)


def _named(tests: Ints, names: Callable[[Any], object]) -> Array:
    """Equal rows share one object."""
    path = distinct_rows(tests[:, (tests != STOP).any(axis=0)])
    examples = np.empty(path.max(initial=-1) + 1, dtype=np.intp)
    examples[path] = np.arange(len(path))
    return np.fromiter(map(names, tests[examples].tolist()), object, len(examples))[path]
