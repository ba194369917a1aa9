"""Fit the policy and its rivals as strategies, run them on other cases, and keep what they did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.evaluation.findings import Design
from workup.evaluation.metrics import Sample
from workup.evaluation.rivals import RIVALS, AllTests, Rival
from workup.evaluation.strategies import Replayed, Training
from workup.planners.ranking import STOP
from workup.policy.fitted import FittedPolicy
from workup.policy.trail import NamedRounds, Outcomes, named_rounds, named_tests
from workup.problem.ordering import OrderingRules
from workup.problem.task import Cases


@dataclass(frozen=True)
class RivalRun:
    kind: type[Rival]
    outcomes: Outcomes
    at_other_budgets: list[Outcomes]
    chosen_tests: list[tuple[str, ...]]  # in each fold

    @classmethod
    def joined(cls, parts: Sequence["RivalRun"]) -> "RivalRun":
        by_budget = zip(*(part.at_other_budgets for part in parts), strict=True)
        return cls(
            parts[0].kind,
            Outcomes.joined([part.outcomes for part in parts]),
            [Outcomes.joined(outcomes) for outcomes in by_budget],
            [tests for part in parts for tests in part.chosen_tests],
        )

    def take(self, rows: Ints) -> "RivalRun":
        others = [outcomes.take(rows) for outcomes in self.at_other_budgets]
        return replace(self, outcomes=self.outcomes.take(rows), at_other_budgets=others)


@dataclass(frozen=True)
class StrategyRuns:
    """What each strategy did to the cases at `rows`. `ordered` and `gaps` are the policy's.

    `gaps` has the tests of which nothing was on record. `results` is (cases, 2): how many results
    the policy ordered, and how many of those were missing.
    """

    rows: Ints
    policy: Outcomes
    ordered: list[NamedRounds]
    gaps: list[tuple[str, ...]]
    results: Ints
    rivals: dict[str, RivalRun]  # by name, in the order of `RIVALS`

    @classmethod
    def joined(cls, parts: Sequence["StrategyRuns"]) -> "StrategyRuns":
        return cls(
            np.concatenate([part.rows for part in parts]),
            Outcomes.joined([part.policy for part in parts]),
            [order for part in parts for order in part.ordered],
            [gaps for part in parts for gaps in part.gaps],
            np.vstack([part.results for part in parts]),
            joined_rivals([part.rivals for part in parts]),
        )


@dataclass(frozen=True)
class Evaluation:
    """A run on some or all of `cases`, none of which had a part in what was run on it.

    Where stand-ins for the saved model were run, `saved` is what it does itself to those rows.
    """

    design: Design
    cases: Cases
    n_folds: int
    run: StrategyRuns
    sample: Sample
    saved: Outcomes | None = None
    saved_orders: list[NamedRounds] | None = None


def run_strategies(training: Training, cases: Cases, rows: Ints, full: bool) -> StrategyRuns:
    """The policy and its rivals on `cases`, which are these `rows` of the table."""
    ours = Replayed.fit(training)
    rules, paths = ours.policy.rules, ours.paths(cases)
    empty, results = _unrecorded(rules, ours.task.values_of(cases), paths.tests)
    ordered, gaps = list(named_rounds(rules, paths.rounds)), list(named_tests(rules, empty))
    outcomes = Outcomes.of(ours.policy, paths)
    return StrategyRuns(rows, outcomes, ordered, gaps, results, run_rivals(training, cases, full))


def run_rivals(training: Training, cases: Cases, full: bool) -> dict[str, RivalRun]:
    """Unless `full`, the only rival is all tests."""
    runs = {}
    for kind in RIVALS if full else [AllTests]:
        if (rival := kind.fit(training)) is not None:
            outcomes, others = rival.outcomes(cases), rival.at_other_budgets(cases)
            runs[kind.name] = RivalRun(kind, outcomes, others, [rival.chosen_tests])
    return runs


def joined_rivals(folds: Sequence[dict[str, RivalRun]]) -> dict[str, RivalRun]:
    return {name: RivalRun.joined([fold[name] for fold in folds]) for name in folds[0]}


def saved_run(
    fitted: FittedPolicy, cases: Cases, n_jobs: int | None
) -> tuple[Outcomes, list[NamedRounds]]:
    """The last two fields of an `Evaluation`."""
    saved = Replayed.fit(Training(fitted, n_jobs=n_jobs))
    paths = saved.paths(cases)
    return Outcomes.of(saved.policy, paths), list(named_rounds(saved.policy.rules, paths.rounds))


def _unrecorded(rules: OrderingRules, values: Floats, tests: Ints) -> tuple[Ints, Ints]:
    """`tests` with only those of which nothing was recorded, and `StrategyRuns.results`."""
    recorded, asked = ~np.isnan(values), np.zeros(values.shape, bool)
    empty = np.full_like(tests, STOP)
    for step, ordered in enumerate(tests.T):
        columns = rules.reveals[ordered] & (ordered != STOP)[:, None]
        empty[:, step] = np.where((columns & recorded).any(axis=1), STOP, ordered)
        asked |= columns & ~rules.start().tried
    return empty, np.column_stack([asked.sum(axis=1), (asked & ~recorded).sum(axis=1)])
