"""Choose the best fixed panels, and the best reflex rule, to put beside a policy."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn import config_context

from workup._utils.arrays import Floats
from workup.evaluation.fixed_panel.search import PRICE_SLACK, Panel, PanelSearch
from workup.evaluation.metrics import Sample
from workup.fitting.weighting import Stops, Weighting
from workup.policy.goal import Goal
from workup.policy.objective import Objective
from workup.policy.trail import Outcomes
from workup.problem.losses import Losses
from workup.problem.rounds import price_of_waiting
from workup.problem.task import Cases
from workup.problem.terms import Term

# Of the price of all tests. Close together, or the line between them would undersell the panels.
BUDGET_SHARES = tuple((tenths / 10) ** 2 for tenths in range(1, 8))
# A reflex rule is made of two among so many panels, and is tried with these shares in doubt.
_PANELS_TO_PAIR, _SHARES_IN_DOUBT = 6, (0.1, 0.25, 0.5, 0.75)
# Hundreds of tiny fits: scikit-learn's checks would cost more than the work.
_unchecked = partial(config_context, assume_finite=True, skip_parameter_validation=True)


class Stages(NamedTuple):
    """The tests for every case, and those that an uncertain one has in the end."""

    first: Panel
    both: Panel


class FixedPanels:
    """Panels that are chosen on these cases, which the goal's task encoded, to meet these terms."""

    def __init__(self, goal: Goal, cases: Cases, seed: int, terms: tuple[Term, ...] = ()) -> None:
        task = goal.task
        self.goal, self.cases, self.terms = goal, cases, terms
        self._cheapest = min((t.cost for t in task.menu.tests if t.cost > 0), default=0.0)
        sample = Sample(cases.truth, goal.losses.case_weights(cases.truth), cases.patients)
        self._search = PanelSearch(task, cases.values, sample, seed, goal.rounds)
        self.everything, self.least = self._search.everything, self._search.least
        self._weighting, self._has_a_total = None, goal.trades_spend_for_errors
        if terms:
            objective = Objective(goal, terms)
            self._weighting = Weighting(
                objective, partial(objective.rates, failed=1e-9, among=1e-9)
            )
            self._has_a_total = not objective.counts_errors

    def budget(self, spend: float) -> float | None:
        """What a rival may spend beside a policy of this mean spend; None if it chooses its own."""
        return None if self._has_a_total else spend

    def chosen(self, spend: float, price: float | None = None) -> list[Panel]:
        """The panel for a policy of this mean `spend`, and then those at other budgets.

        A panel cannot buy 2.7 tests, so it may pass the spend by just under the cheapest price.
        Where spend is traded for errors or referrals, it chooses its own, within the same budget.
        Given a `price`, it is simply the best for that.
        """
        goal, search = self.goal, self._search
        everything = goal.task.menu.price(goal.rules.names)
        matched = min(spend + 0.999 * self._cheapest, goal.rules.max_cost)
        others = [0.0, *(max(share * everything, self._cheapest) for share in BUDGET_SHARES)]
        with _unchecked():
            search.best_within(0.0)
            fullest = search.best_within(np.inf, shortlist=1)  # only for the chart, so quicker
            panel = search.best_within(matched if price is None else price)
            if self._has_a_total and price is None:
                most = min(goal.spend_limit, goal.rules.max_cost)
                search.best_within(most if self.terms else min(goal.losses.worst_risk, most), 1)
                panel = min(search.unbeaten(most), key=self._demerit_of)
            return [panel, *map(search.best_tried, others), fullest]

    def reflex(self, spend: float, like: Stages | None = None) -> Stages | None:
        """The best two stages among the panels that `chosen` met, each within `like`'s price."""
        goal, limit = self.goal, np.inf if self.goal.rounds is None else self.goal.rounds.limit
        if limit < 2:
            return None
        budget = spend if like else self.budget(spend)
        budget = goal.spend_limit if budget is None else budget
        with _unchecked():
            tried = [
                (demerit, stages)
                for stages in self._pairs(like.both.price if like else goal.rules.max_cost)
                if stages.first.price <= (like.first.price if like else budget) + PRICE_SLACK
                and stages.first.bill.n_rounds < limit
                for demerit in self._demerits_of(stages, budget)
            ]
        return min(tried, key=lambda pair: pair[0])[1] if tried else Stages(self.least, self.least)

    def _pairs(self, most: float) -> Iterator[Stages]:
        search, panels = self._search, self._search.unbeaten(most)
        places = np.unique(np.linspace(0, len(panels) - 1, _PANELS_TO_PAIR).round().astype(int))
        few = [panels[place] for place in places]
        pairs = [(search.without_needed(one), two) for one, two in combinations([few[0], *few], 2)]
        for first, second in dict.fromkeys(pairs):
            if (both := search.joined(first, second)) != first and both.price <= most + PRICE_SLACK:
                yield Stages(first, both)

    def _demerits_of(self, stages: Stages, budget: float) -> Iterator[tuple[float, ...]]:
        first, both = stages
        early, late, losses = *map(self._search.held_out_probs, stages), self.goal.losses
        risks, weights = losses.risks(early), self._search.held_weights
        forced = np.isin(risks.argmin(axis=1), self._search.waiting_for(first))
        order = np.argsort(np.where(forced, -np.inf, -risks.min(axis=1)), kind="stable")
        running = np.empty(len(order))
        running[order] = np.cumsum(weights[order]) / weights.sum()
        price = self._search.mean_price(first)
        added = max(self._search.mean_price(both) - price, PRICE_SLACK)
        least, most = np.average(forced, weights=weights), max((budget - price) / added, 0)
        shares = np.clip(_SHARES_IN_DOUBT if self._has_a_total else [1.0], least, most)
        for share in np.unique(shares).tolist():
            probs = np.where((running <= share)[:, None], late, early)
            wait = first.bill.wait + share * both.bill.wait
            yield self._demerit(probs, price + share * added, wait)

    def _demerit_of(self, panel: Panel) -> tuple[float, ...]:
        search = self._search
        return self._demerit(
            search.held_out_probs(panel), search.mean_price(panel), panel.bill.wait
        )

    def _demerit(self, probs: Floats, price: float, wait: float) -> tuple[float, ...]:
        """Of a rule that gives these probabilities on the inner folds, at this mean price."""
        search, losses, weights = self._search, self.goal.losses, self._search.held_weights
        cost = price + price_of_waiting(self.goal.rounds, wait)
        if (weighting := self._weighting) is not None:
            mass, start = probs * weights[:, None] / weights.sum(), weighting.start
            stops = Stops(probs, np.empty((len(probs), 0), int), mass, price, cost)
            return weighting.best_at(weighting.plan(start), stops, start, 0.0).demerit
        # What a rule expects to lose is far less noisy than what it loses.
        loss = search.loss_of(probs, losses) + np.average(losses.expected(probs), weights=weights)
        return (float(loss / 2 + cost * self._has_a_total),)

    def loss_with_all(self) -> float:
        """A standard learner's mean loss on the inner folds, given every result."""
        with _unchecked():
            search = self._search
            return search.loss_of(search.held_out_probs(self.everything), self.goal.losses)

    def outcomes(self, panel: Panel, values: Floats, losses: Losses) -> Outcomes:
        """As the search's standard learners read it."""
        with _unchecked():
            probs = self._search.class_probs(panel, values)
        price, n_tests, n_rounds, wait = np.outer(panel.bill, np.ones(len(values)))
        return Outcomes(*losses.diagnose(probs), price, n_tests, probs, n_rounds, wait)


def panel_curve(panels: Iterable[Outcomes], sample: Sample) -> list[dict[str, float]]:
    points = {(sample.mean(p.cost), sample.mean(p.diagnosis == sample.truth)) for p in panels}
    return [{"mean_cost": cost, "accuracy": share} for cost, share in sorted(points)]
