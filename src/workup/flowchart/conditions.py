"""What a chart must ask and order to keep to the price list's conditions."""

import copy
from collections.abc import Collection

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup.data.column import Column
from workup.policy.chart import Question
from workup.problem.conditions import Bar
from workup.problem.losses import Need
from workup.problem.ordering import OrderingRules, Orders

FORBIDDEN = 1e6  # the loss of a verdict that the price list does not allow, in average errors


def for_every_case(rules: OrderingRules) -> OrderingRules:
    """The rules, with only those tests required that no condition can bar."""
    narrowed = copy.copy(rules)
    narrowed.required = [test for test in rules.required if not unasked(rules, test, ())]
    return narrowed


def unasked(rules: OrderingRules, test: int, cleared: Collection[Bar]) -> list[Bar]:
    """The conditions that still stand before this test, in an order in which to ask them."""
    bars = [bar for bar in rules.conditions.bars if bar not in cleared]
    return [bar for each in rules.in_buying_order([test]) for bar in bars if bar.test == each]


def question_of(bar: Bar, column: Column) -> tuple[Question, bool]:
    """The question, and whether the answer that bars the test is yes."""
    if bar.number is None:
        return Question.of_words(bar.column, column, bar.categories), True
    operator = bar.condition.operator
    question = Question(bar.column, bar.number, operator=operator.replace("!", ""), stated=True)
    return question, operator != "!="


def penalties(rules: OrderingRules, orders: Orders, n_classes: int, refers: bool) -> Floats:
    """(verdicts,): `FORBIDDEN` for those that one history may not get yet, or at all."""
    rules = rules.unlimited()  # a chart that has used up its money or its rounds has no excuse
    barred = np.full(n_classes + refers, _required(rules, orders).any())
    if (needs := rules.needs(orders)[0]).size:
        barred[:n_classes] |= (needs == Need.OPEN) | ((needs == Need.IMPOSSIBLE) & refers)
    return FORBIDDEN * barred


def awaited(rules: OrderingRules, orders: Orders, diagnosis: int) -> Bools:
    """(tests,): those that one history must have before it gets this diagnosis."""
    needed = np.isin(np.arange(len(rules.names)), rules.conditions.needed.get(diagnosis, []))
    possible: Bools = rules.chain_prices(orders)[0] < np.inf
    return _required(rules, orders) | (needed & possible)


def _required(rules: OrderingRules, orders: Orders) -> Bools:
    required: Bools = np.isin(np.arange(len(rules.names)), rules.required)
    return np.asarray(required & (rules.chain_prices(orders)[0] < np.inf))
