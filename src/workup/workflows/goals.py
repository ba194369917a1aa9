"""From a goal as a front end states it to an estimator's arguments."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from workup.problem.menu import Menu, with_intake
from workup.workflows.cases import spelled
from workup.workflows.options import GoalOptions


def arguments_for(
    goal: GoalOptions,
    classes: Iterable[object],
    columns: Sequence[str],
    source: Path,
    unit_menu: Callable[[], Menu],
    menu: Menu | None = None,
) -> dict[str, Any]:
    """`source` is the file that has these classes and columns, and `menu` the one in force.

    `unit_menu` gives the tests that there are without a price list.
    """
    arguments, intake = dict(goal.settings), spelled(source, "--intake", goal.intake, columns)
    if isinstance(prices := arguments.get("error_cost"), Mapping):
        arguments["error_cost"] = by_mistake(prices, [str(label) for label in classes])
    if "menu" in arguments:
        menu = arguments["menu"] = arguments["menu"] and Menu.read(arguments["menu"])
    if intake:
        arguments["menu"] = with_intake(menu or unit_menu(), intake)
    return arguments


def by_mistake(prices: Mapping[str, float], labels: Sequence[str]) -> dict[str, Any]:
    """Nest the keys TRUTH:DIAGNOSIS. Such a price overrides the one for its whole TRUTH."""
    # Labels may hold a colon themselves, so a pair is recognised by its two labels.
    pairs = {f"{truth}:{said}": (truth, said) for truth in labels for said in labels}
    mistakes = {key: pairs[key] for key in prices if key in pairs and key not in labels}
    nested: dict[str, Any] = {key: prices[key] for key in prices if key not in mistakes}
    for key, (truth, said) in mistakes.items():
        if not isinstance(nested.get(truth), dict):
            nested[truth] = {s: prices[truth] for s in labels if truth in prices and s != truth}
        nested[truth][said] = prices[key]
    return nested
