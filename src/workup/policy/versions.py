"""What each version of the planner changed, for models that were stored under another one.

Raise the version whenever some model would order differently, and say below which ones.
"""

from workup.policy.frontier import OperatingPoint
from workup.problem.ordering import OrderingRules

PLANNER_VERSION = 3


def change_since(version: int, rules: OrderingRules, point: OperatingPoint) -> str | None:
    """How today's planner may order otherwise, or None if its orders are exactly the same."""
    if version > PLANNER_VERSION:
        return "is older and may choose other tests"
    if version < 3 and rules.rounds is not None:
        return "plans rounds differently"
    if version < 2 and (rules.widths[~rules.intake] > 1).any():
        return "values panels differently"
    if version < 2 and point.cap < rules.max_cost and rules.capped(point.cap).is_knapsack:
        return "chooses tests differently under a limit on each case's spend"
    return None
