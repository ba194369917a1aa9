"""Distil a policy: the small chart of least expected loss that spends about what it does.

The losses come from the policy's own probabilities where it stops, not from the cases' labels.
"""

from dataclasses import dataclass
from itertools import filterfalse

import numpy as np
from scipy.stats import binom

from workup._utils.arrays import Floats, Ints
from workup.errors import InputError
from workup.flowchart.conditions import FORBIDDEN, for_every_case
from workup.flowchart.protocol import reflex_protocol
from workup.flowchart.search import Fork, ForkSearch, Group
from workup.flowchart.targets import Targets
from workup.policy.chart import Box, Flowchart, Leaf, Node, boxes, follow
from workup.policy.fitted import FittedPolicy
from workup.problem.ordering import OrderingRules
from workup.problem.task import Cases

# A box must save this share of an error for each case.
_BOX_WORTH = 0.0003
# A chart cannot stop as finely as a policy, and spends many boxes to save the last few percent.
_SPEND_SLACK = 1.04
# Of two charts that are about as good, the one that spends less wins.
_SPEND_WORTH = 0.002
# What the policy's whole spend may be worth, in errors for each case.
_TRADES = np.geomspace(_SPEND_WORTH, 5, 40)
_MAX_FINALISTS = 30
_VETO_LEVEL = 0.01


def distil(fitted: FittedPolicy, cases: Cases, max_boxes: int, seed: int = 0) -> Flowchart:
    """The chart of least expected loss among those that spend about what the policy does."""
    targets = Targets.of(fitted, cases, seed)
    rules, task = fitted.goal.rules, fitted.goal.task
    root = ForkSearch(task, rules, targets).grow(least_regret=_BOX_WORTH)
    required_price = float(root.orders.spent[0])
    unit = max(targets.mean_spend, 1e-12)
    limit = fitted.goal.spend_limit
    budget = max(min(_SPEND_SLACK * targets.mean_spend, limit) - required_price, 0) + 1e-9 * unit
    picker = _Picker(targets, len(task.labels), _TRADES / unit, max_boxes, rules)

    def objective(node: Node) -> float:
        loss, spend = picker.loss_and_spend(node, root.rows, targets.values)
        size = sum(1 for _ in boxes(node))
        return np.inf if spend > budget else loss + _SPEND_WORTH * spend / unit + _BOX_WORTH * size

    table = picker.table(root)
    totals = table.loss + _SPEND_WORTH * table.spend / unit
    if not (feasible := table.loss < FORBIDDEN).any():
        raise InputError(
            f"The price list's conditions need more decision boxes than the limit of {max_boxes}. "
            "Allow more boxes."
        )
    budget = max(budget, table.spend[feasible].min())
    totals = np.where((table.spend <= budget) & feasible, totals, np.inf)
    totals += _BOX_WORTH * np.arange(max_boxes + 1)
    # Branches for gaps move the spend a little, so the best few are built and measured.
    _, best = np.unique(totals, return_index=True)
    best = best[feasible.ravel()[best]][:_MAX_FINALISTS]
    finalists = [picker.build(root, *divmod(int(place), max_boxes + 1)) for place in best]
    if root.losses.min() < FORBIDDEN:
        finalists.insert(0, picker.verdict(root))
    rules = for_every_case(rules)
    if rules.rounds is None:
        bill = rules.bill(rules.required_rounds)
        return Flowchart(task, tuple(rules.required), bill, min(finalists, key=objective), False)
    return reflex_protocol(task, rules, min(finalists, key=objective))


@dataclass(frozen=True)
class _BestCharts:
    """(trades, boxes + 1): a group's best chart at each price of money, with at most so many boxes.

    `fork` is -1 where that chart is a verdict. `yes_boxes` of the boxes go to the fork's yes side.
    """

    loss: Floats
    spend: Floats
    fork: Ints
    yes_boxes: Ints


class _Picker:
    """Finds the best charts among a search's forks exactly, by dynamic programming."""

    def __init__(
        self, targets: Targets, n_classes: int, rates: Floats, max_boxes: int, rules: OrderingRules
    ) -> None:
        self._targets, self._n_classes = targets, n_classes
        self._needed = set(rules.conditions.needed_tests)
        self._rates = rates[:, None]
        self._shape = len(rates), max_boxes + 1
        sizes = np.arange(max_boxes + 1)
        self._no_boxes = sizes[:, None] - 1 - sizes  # by the boxes in all, and on the yes side
        self._tables: dict[Group, _BestCharts] = {}

    def table(self, group: Group) -> _BestCharts:
        loss, spend = np.full(self._shape, group.losses.min()), np.zeros(self._shape)
        chosen, yes_boxes = np.full(self._shape, -1, np.int8), np.zeros(self._shape, np.int8)
        trades, sizes = np.ogrid[: self._shape[0], : self._shape[1]]
        for number, fork in enumerate(group.forks):
            yes, no = self.table(fork.yes), self.table(fork.no)
            if fork.yes.forks and fork.no.forks:
                ours, theirs = (side.loss + self._rates * side.spend for side in (yes, no))
                totals = ours[:, None, :] + theirs[:, self._no_boxes]
                share = np.where(self._no_boxes >= 0, totals, np.inf).argmin(axis=2)
            else:
                share = 0 * trades + (sizes - 1) * bool(fork.yes.forks)
            left, right = (trades, share), (trades, sizes - 1 - share)
            new_loss = yes.loss[left] + no.loss[right]
            new_spend = yes.spend[left] + no.spend[right] + group.spend_weight * fork.price
            better = (sizes > 0) & (loss - new_loss + self._rates * (spend - new_spend) > 1e-12)
            loss[better], spend[better] = new_loss[better], new_spend[better]
            chosen[better], yes_boxes[better] = number, share[better]
        table = _BestCharts(loss, spend, chosen, yes_boxes)
        if group.forks:
            self._tables[group] = table
        return table

    def build(self, group: Group, trade: int, size: int) -> Node:
        table = self._tables.get(group)
        if table is None or table.fork[trade, size] < 0:
            return self.verdict(group)
        fork, share = group.forks[table.fork[trade, size]], int(table.yes_boxes[trade, size])
        yes, no = self.build(fork.yes, trade, share), self.build(fork.no, trade, size - 1 - share)
        gap = self._gap_branch(group, fork, yes, no, float(self._rates[trade, 0]))
        return Box(fork.tests, fork.price, fork.question, yes, no, gap)

    def verdict(self, group: Group) -> Leaf:
        diagnosis = int(group.losses[: self._n_classes].argmin())
        return Leaf(diagnosis, bool(group.losses.min() < group.losses[diagnosis] * (1 - 1e-10)))

    def loss_and_spend(self, node: Node, rows: Ints, values: Floats) -> tuple[float, float]:
        """For these of the target cases, if they had these values."""
        targets, outcomes = self._targets, follow(node, values)
        verdicts = np.where(outcomes.referred, self._n_classes, outcomes.diagnosis)
        loss = targets.weights[rows] @ targets.losses[rows, verdicts]
        return float(loss), float(targets.spend_weights[rows] @ outcomes.cost)

    def _gap_branch(self, group: Group, fork: Fork, yes: Node, no: Node, rate: float) -> Node:
        """The branch that would serve all of the group best without this result.

        Judging it on the cases that really lack the result would take their gaps for evidence, so
        those have only a veto, on a branch that is clearly wrong for most of them.
        """
        if fork.barred is not None:
            return yes if fork.barred is fork.yes else no
        if self._needed & {*fork.tests} and len(group.losses) > self._n_classes:
            return Leaf(int(group.plain_losses[: self._n_classes].argmin()), referred=True)
        values = self._targets.values[group.rows]
        truth = self._targets.truth[group.rows]
        lacking = np.isnan(values[:, fork.question.column]) & (truth >= 0)
        values[:, fork.question.column] = np.nan

        def vetoed(node: Node) -> bool:
            ends = follow(node, values[lacking])
            wrong = (ends.diagnosis != truth[lacking]) & ~ends.referred
            return bool(binom.sf(wrong.sum() - 1, len(wrong), 0.5) < _VETO_LEVEL)

        def total(node: Node) -> float:
            loss, spend = self.loss_and_spend(node, group.rows, values)
            return round(loss + rate * spend, 12)

        may_stop = group.losses < FORBIDDEN
        ranked = sorted([yes, no, *[self.verdict(group)] * bool(may_stop.any())], key=total)
        if lacking.any() and may_stop[usual := int(np.bincount(truth[lacking]).argmax())]:
            ranked.append(Leaf(usual, referred=False))
        return next(filterfalse(vetoed, ranked), ranked[0])
