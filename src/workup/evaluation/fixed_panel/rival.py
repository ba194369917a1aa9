"""Put the best fixed panels beside a policy: chosen on some cases, and run on others."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from sklearn import config_context

from workup._utils.arrays import Floats
from workup.evaluation.fixed_panel.search import Panel, PanelSearch
from workup.evaluation.metrics import Sample
from workup.policy.goal import Goal
from workup.policy.trail import Outcomes
from workup.problem.losses import Losses
from workup.problem.task import Cases

# Of the price of all tests. Close together, or the line between them would undersell the panels.
BUDGET_SHARES = tuple((tenths / 10) ** 2 for tenths in range(1, 8))
# Hundreds of tiny fits: scikit-learn's checks would cost more than the work.
_unchecked = partial(config_context, assume_finite=True, skip_parameter_validation=True)


class FixedPanels:
    """Panels that are chosen on these cases, which the goal's task encoded."""

    def __init__(self, goal: Goal, cases: Cases, seed: int) -> None:
        task = goal.task
        self._goal, self._menu, self._max_cost = goal, task.menu, goal.rules.max_cost
        self._cheapest = min((t.cost for t in task.menu.tests if t.cost > 0), default=0.0)
        sample = Sample(cases.truth, goal.losses.case_weights(cases.truth), cases.patients)
        self._search = PanelSearch(task, cases.values, sample, seed, goal.rounds)
        self.everything = self._search.everything

    def chosen(self, spend: float) -> list[Panel]:
        """The panel for a policy of this mean `spend`, and then those at other budgets.

        A panel cannot buy 2.7 tests, so it may pass the spend by just under the cheapest price.
        Where spend is traded for errors, it chooses its own, within the same budget.
        """
        everything = self._menu.price(test.name for test in self._menu.tests)
        matched = min(spend + 0.999 * self._cheapest, self._max_cost)
        others = [0.0, *(max(share * everything, self._cheapest) for share in BUDGET_SHARES)]
        with _unchecked():
            search = self._search
            search.best_within(0.0)
            fullest = search.best_within(np.inf, shortlist=1)  # only for the chart, so quicker
            panel = search.best_within(matched)
            if self._goal.trades_spend_for_errors:
                most = min(self._goal.spend_limit, self._max_cost)
                search.best_within(min(self._goal.losses.worst_risk, most), shortlist=1)
                panel = search.best_in_total(most, self._goal.losses)
            return [panel, *map(search.best_tried, others), fullest]

    def loss_with_all(self) -> float:
        """A standard learner's mean loss on the inner folds, given every result."""
        with _unchecked():
            return self._search.inner_loss(self.everything, self._goal.losses)

    def outcomes(self, panel: Panel, values: Floats, losses: Losses) -> Outcomes:
        with _unchecked():
            probs = self._search.class_probs(panel, values)
        price, n_tests, n_rounds, wait = np.outer(panel.bill, np.ones(len(values)))
        return Outcomes(*losses.diagnose(probs), price, n_tests, probs, n_rounds, wait)


def panel_curve(panels: Iterable[Outcomes], sample: Sample) -> list[dict[str, float]]:
    points = {(sample.mean(p.cost), sample.mean(p.diagnosis == sample.truth)) for p in panels}
    return [{"mean_cost": cost, "accuracy": share} for cost, share in sorted(points)]
