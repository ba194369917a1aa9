"""Turn a study's state into a recommendation or a batch, checked against a flat prior."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from workup._utils.arrays import Bools, Floats, Ints
from workup._utils.checks import amount, one_of
from workup._utils.limits import MAX_AHEAD, at_most
from workup.errors import InputError
from workup.study.design import ClassSettings
from workup.study.posterior import Prevalence, pick
from workup.study.sampling.advice import WHY_AT_RANDOM, Plan, Recommendation, explain, undersampled
from workup.study.sampling.forecast import Forecast
from workup.study.sampling.rules import BASELINES, RULES, Outlook, SamplingRule, affordable
from workup.study.sampling.splits import Splits, proportional
from workup.study.settings import whole

Beliefs = TypeVar("Beliefs", bound=Outlook)

_KEPT_GAIN = 0.9  # a batch survives a flat prior if it gets this much of the best gain there


class Prospects(NamedTuple):
    """How a classifier does under each of several truths."""

    confusion: Floats  # (truths, classes, decisions): the chance of each decision, given the class
    prevalence: Floats  # (truths, classes)

    @property
    def sensitivities(self) -> Floats:
        return self.confusion.diagonal(axis1=1, axis2=2)

    def losses(self, loss: Floats) -> Floats:
        return np.asarray(np.einsum("tk,tkd,kd->t", self.prevalence, self.confusion, loss))


class StudyState(ABC, Generic[Beliefs]):
    """A study after some specimens. A subclass says what it believes, and what more would do."""

    design: ClassSettings
    sizes: Floats  # (classes,)
    prevalence: Prevalence

    @property
    @abstractmethod
    def density(self) -> Beliefs: ...

    @property
    @abstractmethod
    def flat_density(self) -> Beliefs:
        """From the specimens alone."""

    @property
    @abstractmethod
    def hits(self) -> Floats:
        """(classes,): the study's own specimens that it gets right in cross-validation."""

    @property
    @abstractmethod
    def tells_classes_apart(self) -> bool:
        """If not, its ceiling would only repeat a prior that nobody stated."""

    @abstractmethod
    def splits(self, density: Beliefs, reach: Ints) -> Splits: ...

    @abstractmethod
    def prospects(self, split: Ints | None) -> Prospects:
        """After (classes,) more specimens, or unlimited ones. Every call shares its truths."""

    @abstractmethod
    def simulate(
        self, rules: Mapping[str, SamplingRule], budget: float, n_runs: int | None, flat: bool
    ) -> Forecast: ...

    @property
    def conflicts(self) -> dict[int, str]:
        return {}

    @property
    def warnings(self) -> tuple[str, ...]:
        too_few = undersampled(self.sizes, self.design.classes, "The study has")
        return (*self.conflicts.values(), *too_few)

    def rule(self, name: str) -> SamplingRule:
        """For comparisons, in which the two baselines have no floor."""
        name = one_of(name, RULES, "rule")
        return SamplingRule(name, self.design.costs, self.design.floor * (name not in BASELINES))

    def checked_budget(self, budget: object) -> float:
        money = amount(budget, "budget")
        most = np.floor(money / self.design.costs.min())
        at_most(MAX_AHEAD, most, "specimens within the budget", "Plan with a smaller budget first.")
        return money

    def recommend(
        self, name: str | None, budget: float | None, error_worth: float | None
    ) -> Recommendation:
        classes, costs, sizes = self.design.classes, self.design.costs, self.sizes[:, None]
        rule = self.rule(name or ("knowledge-gradient" if budget is None else "horizon"))
        rule = replace(rule, floor=self.design.floor)
        if budget is None and rule.name == "horizon":
            raise InputError("The horizon rule needs a budget. Say how much money is left.")
        left = None if budget is None else np.array([self.checked_budget(budget)])
        verdict = rule.judge(self.density, sizes, left)
        if rule.name in BASELINES:  # they look at no gain, but the user may
            gains = self.rule("one-step").judge(self.density, sizes, left).gains
            verdict = verdict._replace(gains=gains)
        flat = rule.judge(self.flat_density, sizes, left).best
        balanced = self.rule("balanced").judge(self.density, sizes, left).best

        def labels(chosen: Bools) -> tuple[object, ...]:
            return tuple(classes.values[index] for index in np.flatnonzero(chosen))

        stop = Recommendation(
            label=None,
            stop=True,
            tied=(),
            rule=rule.name,
            gains=classes.keyed(verdict.gains[:, 0]),
            ahead=classes.keyed(verdict.ahead[:, 0]),
            reason="The budget cannot pay for another specimen.",
            flat_choice=labels(flat),
            survives_flat=True,
            balanced_choice=labels(balanced),
            warnings=self.warnings,
        )
        worth = None if error_worth is None else amount(error_worth, "error_worth")
        if not verdict.best.any():
            return stop
        if worth is not None and self._none_pays(self.density, worth, budget):
            flat_stops = self._none_pays(self.flat_density, worth, budget)
            return replace(
                stop,
                reason="Any further specimens would cost more than the lower error is worth.",
                flat_choice=() if flat_stops else stop.flat_choice,
                survives_flat=flat_stops,
            )
        label = pick(verdict.best * self.density.prevalence, self._coin()).item()
        advice = replace(
            stop,
            label=classes.values[label],
            stop=False,
            tied=labels(verdict.best) if verdict.best.sum() > 1 and rule.name != "random" else (),
            reason=explain(rule.name, verdict, label, classes, bool(np.ptp(costs))),
            survives_flat=bool(flat[label, 0]),
        )
        if rule.name in BASELINES or not self._random_does_better(rule, budget):
            return advice
        reason = f"{WHY_AT_RANDOM} If you must choose a class: {advice.reason}"
        return replace(advice, at_random=True, reason=reason)

    def plan(self, count: int | None, budget: float | None) -> Plan:
        design, sizes = self.design, self.sizes
        if (count is None) == (budget is None):
            raise InputError("Give a batch as a number of specimens or as a budget, not both.")
        if count is None:
            limit, prices = self.checked_budget(budget), design.costs
        else:
            limit, prices = whole(count, "A batch", 1), np.ones(len(sizes))
            at_most(MAX_AHEAD, limit, "specimens in a batch", "Plan a smaller batch first.")
        stated, flat = (
            self.splits(density, affordable(limit, prices))
            for density in (self.density, self.flat_density)
        )
        best, flat_best = (s.best(limit, prices, sizes, design.floor) for s in (stated, flat))
        chosen, flat_chosen = self._most_even(best), self._most_even(flat_best)

        def error_after(split: Ints) -> float:
            return self.density.error.item() - stated.gain(split)

        too_few = undersampled(
            sizes + chosen, design.classes, "After this batch, the study would have"
        )
        cost = float(design.costs @ chosen)
        return Plan(
            counts=design.classes.keyed(chosen),
            tied=tuple(map(design.classes.keyed, best)) if len(best) > 1 else (),
            cost=cost,
            error=error_after(chosen),
            balanced_error=error_after(proportional(np.ones(len(sizes)), limit, prices, sizes)),
            proportional_error=error_after(
                proportional(self.prevalence.shares, limit, prices, 0 * sizes)
            ),
            flat_counts=design.classes.keyed(flat_chosen),
            survives_flat=flat.gain(chosen) >= _KEPT_GAIN * flat.gain(flat_chosen),
            warnings=(*self.conflicts.values(), *too_few),
            at_random=bool(cost) and self._random_does_better(self.rule("horizon"), cost),
        )

    def best_split(self, count: int) -> tuple[Ints, float]:
        """The split of `plan` for this many specimens, and the error to expect after it."""
        ones = np.ones(len(self.sizes))
        splits = self.splits(self.density, affordable(count, ones))
        chosen = self._most_even(splits.best(count, ones, self.sizes, self.design.floor))
        return chosen, self.density.error.item() - splits.gain(chosen)

    def _random_does_better(self, rule: SamplingRule, budget: float | None) -> bool:
        return False

    def _most_even(self, splits: list[Ints]) -> Ints:
        spreads = np.array([((self.sizes + split) ** 2).sum() for split in splits])
        return splits[pick(1.0 * (spreads == spreads.min())[:, None], self._coin()).item()]

    def _none_pays(self, density: Beliefs, error_worth: float, budget: float | None) -> bool:
        costs = self.design.costs
        useful = error_worth * density.error.item()  # even a perfect classifier saves no more
        limit = useful if budget is None else min(useful, budget)
        splits = self.splits(density, affordable(limit, costs))
        return splits.none_pays(error_worth, limit, costs)

    def _coin(self) -> Floats:
        """The same until the next specimen arrives, so that asking again changes nothing."""
        return np.random.default_rng([self.design.seed, int(self.sizes.sum())]).random(1)
