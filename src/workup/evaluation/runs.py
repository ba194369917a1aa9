"""Fit the policy and its rivals as strategies, run them on other cases, and keep what they did."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain
from statistics import mode

import numpy as np
import pandas as pd

from workup._utils.arrays import Array, Bools, CaseArrays, Floats, Ints
from workup.evaluation.findings import Design
from workup.evaluation.fixed_panel.models import SimpleRules
from workup.evaluation.metrics import Estimate, Sample
from workup.evaluation.rivals import Rival
from workup.evaluation.strategies import Replayed, Training
from workup.evaluation.subject import Subject
from workup.evaluation.versions import Versions
from workup.planners.ranking import STOP
from workup.policy.trail import NamedRounds, Outcomes, named_rounds, named_tests
from workup.problem.ordering import OrderingRules
from workup.problem.task import Cases


@dataclass(frozen=True)
class RivalRun:
    kind: type[Rival]
    outcomes: Outcomes
    ordered: Array  # as in `StrategyRuns`
    at_other_budgets: list[Outcomes]
    stages: list[NamedRounds]  # in each fold
    saved_stages: NamedRounds | None = None

    @property
    def usual_stages(self) -> NamedRounds:
        """Those of the rule that is saved, or else those that most folds chose."""
        return self.saved_stages or mode(tuple(map(_in_order, each)) for each in self.stages)

    @classmethod
    def joined(cls, parts: Sequence["RivalRun"]) -> "RivalRun":
        by_budget = zip(*(part.at_other_budgets for part in parts), strict=True)
        return cls(
            parts[0].kind,
            Outcomes.joined([part.outcomes for part in parts]),
            np.concatenate([part.ordered for part in parts]),
            [Outcomes.joined(outcomes) for outcomes in by_budget],
            [stages for part in parts for stages in part.stages],
        )

    def take(self, places: Ints) -> "RivalRun":
        others = [outcomes.take(places) for outcomes in self.at_other_budgets]
        own = self.outcomes.take(places), self.ordered[places]
        return RivalRun(self.kind, *own, others, self.stages, self.saved_stages)

    def ordering_as(self, saved: "RivalRun") -> "RivalRun":
        outcomes, stages = self.outcomes.billed(saved.outcomes.bills), saved.stages[0]
        return replace(self, outcomes=outcomes, ordered=saved.ordered, saved_stages=stages)


def _in_order(tests: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(tests))


@dataclass(frozen=True)
class PlainReplay(CaseArrays):
    """What the policy did where it got only the results on record.

    `gaps` has the tests of which nothing was recorded. `results` is (cases, 2): how many results
    the policy ordered, and how many of those were missing.
    """

    diagnosis: Ints
    cost: Floats
    ordered: Array
    gaps: Array
    results: Ints

    @classmethod
    def of(
        cls, rules: OrderingRules, values: Floats, rounds: Ints, diagnosis: Ints, cost: Floats
    ) -> "PlainReplay":
        """`rounds` is as `Paths` has it."""
        empty, results = _unrecorded(rules, values, rounds.reshape(len(rounds), -1))
        return cls(diagnosis, cost, named_rounds(rules, rounds), named_tests(rules, empty), results)


@dataclass(frozen=True)
class StrategyRuns:
    """What each strategy did to the cases at `rows`. `ordered` has the policy's `NamedRounds`."""

    rows: Ints
    policy: Outcomes
    ordered: Array
    plain: PlainReplay
    rivals: dict[str, RivalRun]  # by name, in the order of `RIVALS`

    @classmethod
    def joined(cls, parts: Sequence["StrategyRuns"]) -> "StrategyRuns":
        """In the order of their `rows`."""
        whole = cls(
            np.concatenate([part.rows for part in parts]),
            Outcomes.joined([part.policy for part in parts]),
            np.concatenate([part.ordered for part in parts]),
            PlainReplay.joined([part.plain for part in parts]),
            joined_rivals([part.rivals for part in parts]),
        )
        return whole.take(np.argsort(whole.rows))

    def take(self, places: Ints, of_rivals: Mapping[str, Ints] | None = None) -> "StrategyRuns":
        rivals = {
            name: rival.take(of_rivals[name] if of_rivals else places)
            for name, rival in self.rivals.items()
        }
        own = self.policy.take(places), self.ordered[places], self.plain.take(places)
        return StrategyRuns(self.rows[places], *own, rivals)

    @property
    def orders(self) -> dict[str, Array]:
        """Each strategy's `NamedRounds`."""
        rivals = {name: rival.ordered for name, rival in self.rivals.items()}
        return {Replayed.name: self.ordered} | rivals

    def outcomes_of(self, name: str) -> Outcomes:
        return self.policy if name == Replayed.name else self.rivals[name].outcomes

    def ordering_as(self, saved: "StrategyRuns") -> "StrategyRuns":
        """With the orders and bills of the saved models, which need no label to be known."""
        rivals = {name: self.rivals[name].ordering_as(its) for name, its in saved.rivals.items()}
        plain = replace(saved.plain, diagnosis=self.plain.diagnosis)
        policy = self.policy.billed(saved.policy.bills)
        return StrategyRuns(self.rows, policy, saved.ordered, plain, self.rivals | rivals)


@dataclass(frozen=True)
class Evaluation:
    """A run on some or all of `cases`. Its entries are those of a `Mix` of the `versions`."""

    design: Design
    cases: Cases
    n_folds: int
    run: StrategyRuns
    sample: Sample
    versions: Versions
    simple: SimpleRules | None = None  # the rivals that can be saved
    refits: StrategyRuns | None = None  # with their own orders, where `run` has the saved models'
    saved: StrategyRuns | None = None  # with their own verdicts, on cases that they have seen

    @classmethod
    def of(
        cls,
        design: Design,
        fitted: Subject,
        cases: Cases,
        versions: Versions,
        run: StrategyRuns,
        n_folds: int = 0,
        saved: StrategyRuns | None = None,
    ) -> "Evaluation":
        """`run` has an entry for each version. If it is of refits, `saved` is of the real ones."""
        rules = fitted.goal.rules
        read = {name: columns_read(rules, orders) for name, orders in run.orders.items()}
        for name, orders in saved.orders.items() if saved else ():
            read[name] |= columns_read(rules, orders)
        mix = versions.mix(fitted.goal.losses, read)

        def mixed(each: StrategyRuns) -> StrategyRuns:
            return replace(each.take(mix.picks[Replayed.name], mix.picks), rows=mix.rows)

        evaluation = cls(design, cases, n_folds, mixed(run), mix.sample, versions)
        if saved is None:
            return evaluation
        refits, saved = evaluation.run, mixed(replace(saved, rivals=run.rivals | saved.rivals))
        return replace(evaluation, run=refits.ordering_as(saved), refits=refits, saved=saved)

    def estimated(self, figure: Callable[[StrategyRuns], Estimate], needs_labels: bool) -> Estimate:
        """A figure of `run`, whose interval also covers what the refits or the saved models give.

        A model spends a little less on its own training cases than it will on others.
        """
        others = [self.refits, None if needs_labels else self.saved]
        return reduce(Estimate.covering, map(figure, filter(None, others)), figure(self.run))

    @cached_property
    def uncorrected(self) -> "Evaluation":
        """On the completed cases alone, for small cells, which the correction would swamp."""
        places = np.arange(len(self.versions.gaps))
        sample = self.sample.take(places).in_portions(1 / self.versions.n_copies)
        return replace(self, run=self.run.take(places), sample=sample, refits=None, saved=None)


def run_strategies(
    training: Training, cases: Cases, rows: Ints, rivals: Sequence[type[Rival]]
) -> StrategyRuns:
    """The policy and these rivals on `cases`, which are these `rows` of the versions."""
    ours = Replayed.fit(training)
    rules, paths = ours.policy.rules, ours.paths(cases)
    plain = paths if cases.original is None else ours.paths(cases.original)
    recorded, diagnosis = (
        ours.task.values_of(cases.on_record),
        plain.verdicts(ours.policy.losses)[0],
    )
    return StrategyRuns(
        rows,
        Outcomes.of(ours.policy, paths),
        ours.orders(cases),
        PlainReplay.of(rules, recorded, plain.rounds, diagnosis, plain.spent),
        run_rivals(training, cases, rivals),
    )


def run_rivals(
    training: Training, cases: Cases, kinds: Sequence[type[Rival]]
) -> dict[str, RivalRun]:
    runs = {}
    for kind in kinds:
        if (rival := kind.fit(training)) is not None:
            outcomes, others = rival.outcomes(cases), rival.at_other_budgets(cases)
            runs[kind.name] = RivalRun(kind, outcomes, rival.orders(cases), others, [rival.stages])
    return runs


def joined_rivals(folds: Sequence[dict[str, RivalRun]]) -> dict[str, RivalRun]:
    return {name: RivalRun.joined([fold[name] for fold in folds]) for name in folds[0]}


def columns_read(rules: OrderingRules, ordered: Array) -> Bools:
    """(cases, columns), from each case's `NamedRounds`."""
    path, distinct = pd.factorize(ordered)
    places = {name: place for place, name in enumerate(rules.names)}
    read = [rules.reveals[[places[n] for n in chain(*rounds)]].any(axis=0) for rounds in distinct]
    return np.asarray(np.array(read)[path])


def _unrecorded(rules: OrderingRules, values: Floats, tests: Ints) -> tuple[Ints, Ints]:
    """`tests` with only those of which nothing was recorded, and `PlainReplay.results`."""
    recorded, asked = ~np.isnan(values), np.zeros(values.shape, bool)
    empty = np.full_like(tests, STOP)
    for step, ordered in enumerate(tests.T):
        columns = rules.reveals[ordered] & (ordered != STOP)[:, None]
        empty[:, step] = np.where((columns & recorded).any(axis=1), STOP, ordered)
        asked |= columns & ~rules.start().tried
    return empty, np.column_stack([asked.sum(axis=1), (asked & ~recorded).sum(axis=1)])
