"""Put the best fixed panels beside a policy: chosen on some cases, and run on others."""

from collections.abc import Iterable
from functools import cache, partial

import numpy as np
from sklearn import config_context

from workup._utils.arrays import Floats, Ints
from workup.evaluation.fixed_panel.search import Panel, PanelSearch
from workup.evaluation.metrics import Sample
from workup.evaluation.strategies import sample_of
from workup.policy.fitted import FittedPolicy
from workup.policy.trail import Outcomes, outcomes_of
from workup.problem.losses import Losses
from workup.problem.task import Cases

# Of the price of all tests. Close together, or the line between them would undersell the panels.
BUDGET_SHARES = tuple((tenths / 10) ** 2 for tenths in range(1, 8))


class FixedPanels:
    """Panels learned from the `train` rows of `cases`, to be run on the `test` rows."""

    def __init__(
        self, fitted: FittedPolicy, cases: Cases, train: Ints, test: Ints, seed: int
    ) -> None:
        task, training = fitted.goal.task, cases.take(train)
        self._menu, self._max_cost = task.menu, fitted.goal.rules.max_cost
        self._cheapest = min((t.cost for t in task.menu.tests if t.cost > 0), default=0.0)
        self._search = PanelSearch(
            task, training.values, sample_of(fitted, training), seed, fitted.goal.rounds
        )
        self._probs = cache(partial(self._search.class_probs, new_values=cases.values[test]))
        self._test, self._goal = test, fitted.goal

    def run(self, rows: Ints, spend: float, losses: Losses) -> tuple[Panel, list[Outcomes]]:
        """The panel for a policy of this mean `spend`; its outcomes, then those at other budgets.

        A panel cannot buy 2.7 tests, so it may pass the spend by just under the cheapest price.
        Where spend is traded for errors, it chooses its own, within the same budget.
        """
        everything = self._menu.price(test.name for test in self._menu.tests)
        matched = min(spend + 0.999 * self._cheapest, self._max_cost)
        others = [0.0, *(max(share * everything, self._cheapest) for share in BUDGET_SHARES)]
        # Hundreds of tiny fits: scikit-learn's checks would cost more than the work.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            search = self._search
            search.best_within(0.0)
            fullest = search.best_within(np.inf, shortlist=1)  # only for the chart, so quicker
            panel = search.best_within(matched)
            if self._goal.trades_spend_for_errors:
                most = min(self._goal.spend_limit, self._max_cost)
                search.best_within(min(self._goal.losses.worst_risk, most), shortlist=1)
                panel = search.best_in_total(most, self._goal.losses)
            panels = [panel, *map(search.best_tried, others), fullest]
            return panel, [self._apply(each, rows, losses) for each in panels]

    def better_reading(self, rows: Ints, ours: Floats, our_loss: float) -> Floats:
        """Class probabilities from all tests: `ours`, unless a standard learner's loss is lower."""
        with config_context(assume_finite=True, skip_parameter_validation=True):
            everything = self._search.everything
            if self._search.inner_loss(everything, self._goal.losses) >= our_loss:
                return ours
            return self._probs(everything)[np.searchsorted(self._test, rows)]

    def _apply(self, panel: Panel, rows: Ints, losses: Losses) -> Outcomes:
        probs = self._probs(panel)[np.searchsorted(self._test, rows)]
        price, n_tests, n_rounds, wait = np.outer(panel.bill, np.ones(len(rows)))
        return Outcomes(*losses.diagnose(probs), price, n_tests, probs, n_rounds, wait)


def panel_curve(panels: Iterable[Outcomes], sample: Sample) -> list[dict[str, float]]:
    points = {(sample.mean(p.cost), sample.mean(p.diagnosis == sample.truth)) for p in panels}
    return [{"mean_cost": cost, "accuracy": share} for cost, share in sorted(points)]


def mean_spend(fitted: FittedPolicy, cases: Cases, seed: int) -> float:
    """What the policy spends on a sample of these cases."""
    few = cases.sample(1000, seed)
    return sample_of(fitted, few).mean(outcomes_of(fitted.policy(), few.values).cost)


def inner_loss_with_all(fitted: FittedPolicy) -> float:
    """Its mean loss on its inner folds where it orders the most; infinite if it has no figures."""
    table = fitted.frontier_table
    return np.inf if table is None else float(table["mean_loss"].iloc[-1])
