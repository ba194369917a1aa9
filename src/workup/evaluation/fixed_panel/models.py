"""The fixed panel and the reflex rule as models, so that what is scored is what can be saved."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from workup._utils import parallel
from workup.errors import without_notices
from workup.evaluation.fixed_panel.rival import FixedPanels, Stages
from workup.evaluation.fixed_panel.search import Panel
from workup.evaluation.spending import mean_spend
from workup.fitting.fitted_planner import FittedPlanner
from workup.fitting.selector import score
from workup.policy.goal import Goal
from workup.policy.trail import NamedRounds
from workup.problem.menu import Menu
from workup.problem.settings import Changes, Settings
from workup.problem.task import Cases
from workup.problem.terms import arguments_of

_KEPT = ("error_cost", "refer_cost", "prevalence", "max_cost", "max_rounds", "wait_cost")


@dataclass(frozen=True, eq=False)
class SimpleRule:
    stages: Stages
    model: FittedPlanner
    spend: float  # its mean, on the cases that it was fitted on

    @property
    def tests(self) -> NamedRounds:
        """Those for every case, and any for the uncertain."""
        first, both = self.stages.first.tests, self.stages.both.tests
        second = tuple(test for test in both if test not in first)
        return (first, second) if second else (first,)


@dataclass(frozen=True, eq=False)
class SimpleRules:
    panel: SimpleRule
    reflex: SimpleRule | None  # None where the goal allows one round only
    others: list[Panel]  # at other budgets

    @classmethod
    def fit(
        cls,
        panels: FixedPanels,
        settings: Settings,
        as_recorded: Cases,
        spend: float,
        like: "SimpleRules | None" = None,
    ) -> "SimpleRules":
        """For a policy of these settings and this mean spend. They spend no more than `like`.

        One belief serves both. It is fitted on their columns alone, in the cases of `panels`.
        """
        price, held = (like.panel.stages.first.price, like.reflex) if like else (None, None)
        panel, *others = panels.chosen(spend, price)
        reflex = panels.reflex(held.spend, held.stages) if held else panels.reflex(spend)
        with without_notices(), parallel.one_thread():
            fitter = _Fitter(panels, settings, as_recorded, [panel, *(reflex or ())])
            rule = fitter.rule(Stages(panel, panel), None)
            if panels.goal.trades_spend_for_errors and not panels.terms:
                # The search's quick learners can underrate what intake tells.
                rule = min(fitter.rule(Stages(*[panels.least] * 2), None), rule, key=_total)
            budget = held.spend if held else panels.budget(spend)
            return cls(rule, reflex and fitter.rule(reflex, budget), others)


def _total(rule: SimpleRule) -> float:
    goal, frontier = rule.model.goal, rule.model.frontiers[0]
    return float(score(goal, frontier).min())


class _Fitter:
    def __init__(
        self, panels: FixedPanels, settings: Settings, as_recorded: Cases, among: list[Panel]
    ) -> None:
        self._panels, self._stated, whole = panels, settings, panels.goal.task
        tests = tuple(chain(*(panel.tests for panel in among)))
        # A menu cannot be empty, so a rule of no tests and no intake has one that it never orders.
        free = [test for test in whole.menu.tests if not (test.after or test.conditions)]
        self._spare = min(free, key=lambda test: (test.cost > 0, test.name not in tests)).name
        menu = self._menu_of((*tests, self._spare), ())
        task, _ = replace(whole, menu=menu).relearned(as_recorded)
        self._cases, seed = task.recoded(panels.cases), settings.stated_seed
        own = Settings(
            belief=settings.belief,
            planner="greedy",
            dictionary=settings.dictionary,
            random_state=seed,
        )
        self._fitted, self._trials = FittedPlanner.fit_with_trials(own, task, self._cases)

    def rule(self, stages: Stages, budget: float | None) -> SimpleRule:
        """With a `budget`, it tests as many of the uncertain as that allows."""
        menu = self._menu_of(stages.both.tests or (self._spare,), stages.first.tests)
        stated: Any = {name: getattr(self._stated, name) for name in _KEPT}
        changes = Changes(menu=menu, planner="reflex")
        changes.update(stated)
        changes["terms"] = arguments_of(self._panels.terms) or None
        if stages.first != stages.both:
            limit = self._stated.mean_cost if budget is None else max(budget, stages.first.price)
            changes |= {"mean_cost": limit, "spend_budget": budget is not None}
        elif not stages.both.tests:
            changes["max_cost"] = 0
        task = replace(self._fitted.goal.task, menu=menu)
        goal = Goal.of(task, replace(self._fitted.settings, **changes))
        model = self._fitted.aimed_on(self._trials.for_goal(goal), changes, strict=False)
        return SimpleRule(stages, model, mean_spend(model, self._cases, self._stated.stated_seed))

    def _menu_of(self, tests: tuple[str, ...], required: tuple[str, ...]) -> Menu:
        every = {test.name: test for test in self._panels.goal.task.menu.tests}
        names = [*(name for name, test in every.items() if test.at_intake), *required, *tests]
        return Menu([replace(every[n], required=n in required) for n in dict.fromkeys(names)])
