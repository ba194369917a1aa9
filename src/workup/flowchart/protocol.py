"""A chart of rounds as a reflex-testing protocol: order these; if ..., add those."""

from dataclasses import replace

from workup.policy.chart import Box, Flowchart, Node, boxes
from workup.problem.ordering import OrderingRules
from workup.problem.task import Task


def reflex_protocol(task: Task, rules: OrderingRules, root: Node) -> Flowchart:
    """Without the tests that nothing asks about, and with a first round that has the required."""
    root, rounds = _lean(rules, root), rules.required_rounds
    if rounds and isinstance(root, Box) and not any(t in rules.prerequisites for t in root.tests):
        rounds[-1] = rules.tariff.cheapest_order([*rounds[-1], *root.tests])
        root = replace(root, tests=(), price=0.0, wait=0.0)
    required = tuple(test for tests in rounds for test in tests)
    return Flowchart(task, required, rules.bill(rounds), root, True)


def _lean(rules: OrderingRules, node: Node) -> Node:
    if not isinstance(node, Box):
        return node
    yes, no = _lean(rules, node.yes), _lean(rules, node.no)
    gap = yes if node.gap is node.yes else no if node.gap is node.no else node.gap
    box = replace(node, yes=yes, no=no, gap=gap)
    asked = [each.question.column for each in boxes(box)]
    later = rules.in_buying_order([t for each in boxes(box) if each is not box for t in each.tests])
    kept = {*later, *rules.conditions.needed_tests, *(bar.test for bar in rules.conditions.bars)}
    tests = [test for test in node.tests if rules.reveals[test, asked].any() or test in kept]
    bill = rules.bill([tests])
    return replace(box, tests=tuple(tests), price=bill.price, wait=bill.wait)
