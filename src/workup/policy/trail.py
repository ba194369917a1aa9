"""A replay's record as a data frame."""

from typing import Any

import numpy as np
import pandas as pd

from workup._utils import parallel
from workup._utils.arrays import Array, Floats, Ints
from workup.planners.ranking import STOP
from workup.policy.goal import Goal
from workup.policy.protocol import Policy
from workup.policy.replay import Paths, by_first_result, distinct_rows, replay, stack_tests
from workup.problem.ordering import OrderingRules

# Larger jobs share more histories; smaller ones bound the memory and move the progress bar.
_MAX_CASES_PER_JOB = 1_000_000
_MIN_CASES_PER_JOB = 500


def replay_in_jobs(policy: Policy, values: Floats, n_jobs: int | None) -> Paths:
    n_parts = max(
        1,
        -(-len(values) // _MAX_CASES_PER_JOB),
        min(parallel.threads(n_jobs), len(values) // _MIN_CASES_PER_JOB),
    )
    if n_parts == 1:
        return parallel.run(replay, [(policy, values)], n_jobs, "Replaying")[0]
    order = by_first_result(policy, values)
    jobs = [(policy, values, rows) for rows in np.array_split(order, n_parts)]
    parts, back = parallel.run(_replay_rows, jobs, n_jobs, "Replaying"), np.empty_like(order)
    back[order] = np.arange(len(order))
    tests = stack_tests([part.tests for part in parts])
    spent = np.concatenate([part.spent for part in parts])
    return Paths(tests[back], spent[back], np.vstack([part.probs for part in parts])[back], [])


def _replay_rows(policy: Policy, values: Floats, rows: Ints) -> Paths:
    return replay(policy, values[rows])


def trail(goal: Goal, values: Floats, paths: Paths, index: Any) -> pd.DataFrame:
    diagnosis, referred = goal.losses.decide(paths.probs)
    rules, labels = goal.rules, goal.task.labels
    columns = {
        "diagnosis": labels.classes[diagnosis],
        "referred": referred,
        "cost": paths.spent,
        "tests": _named(rules, paths.tests),
        "gaps": _named(rules, _with_gaps(rules, values, paths.tests)),
    }
    columns |= {f"p_{label}": p for label, p in zip(labels.plain, paths.probs.T, strict=True)}
    return pd.DataFrame(columns, index=index)


def _with_gaps(rules: OrderingRules, values: Floats, tests: Ints) -> Ints:
    """`tests` with `STOP` in place of those whose results were all recorded."""
    cases = np.arange(len(tests))[:, None]
    failed = np.full_like(tests, STOP)
    for step, ordered in enumerate(tests.T):
        columns = rules.columns[ordered]
        gaps = (np.isnan(values[cases, columns]) & (columns >= 0)).any(axis=1)
        failed[gaps, step] = ordered[gaps]
    return failed


def _named(rules: OrderingRules, tests: Ints) -> Array:
    """A tuple of test names for each row; equal rows share one tuple."""
    path = distinct_rows(tests[:, (tests != STOP).any(axis=0)])
    examples = np.empty(path.max(initial=-1) + 1, dtype=np.intp)
    examples[path] = np.arange(len(path))
    names = (tuple(rules.names[t] for t in row if t != STOP) for row in tests[examples].tolist())
    return np.fromiter(names, dtype=object, count=len(examples))[path]
