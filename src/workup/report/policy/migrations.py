"""Bring the JSON of an earlier release up to the present format. Its figures stay as they were."""

import copy
from collections.abc import Mapping
from typing import Any

from workup.errors import InputError
from workup.evaluation.figures import FORMAT_VERSION


def migrated(result: Mapping[str, Any]) -> dict[str, Any]:
    if result.get("format") not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            "These are not figures that this workup can read. Give what validate returns, or the "
            "parsed output of --json. If a later workup wrote them, upgrade."
        )
    current = copy.deepcopy(dict(result))
    for step in (_from_format_1, _from_format_2)[result["format"] - 1 :]:
        step(current)
    return current


def _from_format_1(result: dict[str, Any]) -> None:
    result |= {"decision": None, "healthy_is_known": True, "compared": {}, "columns": {}}
    result["gaps"]["share_of_results"] = None
    for strategy in (result["policy"], *result["rivals"].values()):
        strategy["auc"] = None
    for route in result["routes"]:
        route["rounds"] = [[test] for test in route["tests"]]


def _from_format_2(result: dict[str, Any]) -> None:
    """Then a mean budget was always used up, and the figures were those of the plain replay."""
    result["gaps"]["replay"] = None
    result |= {"outcomes": [], "terms": [], "other_routes": None}
    settings = result["settings"]
    settings["spend_budget"] = None not in (settings["error_cost"], settings.get("mean_cost"))
