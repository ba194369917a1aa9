"""Bring the content of an older file up to the next version, as plain data.

The rest of the code moves on, so what a version left unsaid is written out here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtri

from workup.model_file.values import unpack

_UNRECORDED_READING = (
    dict.fromkeys(["label", "unit", "zeros", "comma"])
    | dict.fromkeys(["blank_is_result", "flags", "point_is_thousands"], False)
    | {"levels": (), "missing": ()}
)


def _from_version_1(content: Any) -> Any:
    """Version 1 wrapped each record as ``{"type": name, "fields": {...}}``."""
    model, settings = _unwrapped(content["model"]), dict(content["settings"]["items"])
    task = model["goal"]["task"]
    task |= task.pop("schema") | task.pop("labels") | task.pop("menu") | {"grouped": False}
    settings |= {"menu": settings["menu"] is not None, "dictionary": None, "min_coverage": None}
    if content["estimator"] == "Cascade":
        settings |= {"max_rounds": None, "wait_cost": None}
    model["goal"]["rounds"] = None
    task["tests"] = [test | {"turnaround": None} for test in task["tests"]]
    for column in task["columns"]:
        kind = "number" if column["categories"] is None else "category"
        column |= {"reading": _UNRECORDED_READING | {"kind": kind}, "blank": None}
    common = {"estimator": content["estimator"], "settings": settings, "goal": model["goal"]}
    common["accuracy_at_home"] = None
    return common | (_planner(model) if content["estimator"] == "Cascade" else _network(model))


def _unwrapped(tree: Any) -> Any:
    if isinstance(tree, list):
        return [_unwrapped(item) for item in tree]
    if not isinstance(tree, dict) or "fields" not in tree:
        return tree
    kind = {"kind": tree["type"]} if tree["type"] in ("gaussian", "mixture", "pool") else {}
    return kind | {name: _unwrapped(part) for name, part in tree["fields"].items()}


def _planner(model: Any) -> Any:
    belief, calibrator, point = model["belief"], model["correction"], model["plan"]
    binning, *_ = [member.pop("grid") for member in belief.get("members", [belief])]
    counts = binning["level_counts"]
    middles = (np.cumsum(counts, axis=1) - counts / 2) / counts.sum(axis=1, keepdims=True)
    binning["level_scores"] = np.where(counts > 0, ndtri(middles.clip(1e-9, 1 - 1e-9)), 0.0)
    calibrator |= {"knots": np.array([1, 3, 8, 20, 60]), "floors": np.array([1e-7, 0.05])}
    if calibrator["trees"] is not None:
        calibrator["trees"]["silent_up_to"] = min(8, len(counts) // 2)
    point["cap"] = np.inf if (allowance := point.pop("allowance", None)) is None else allowance
    point["threshold"] = unpack(point["threshold"])
    certificate, steering = model["certificate"], None
    if certificate is not None:
        steering = certificate["policy"]
        steering |= {"threshold": unpack(steering["threshold"]), "cap": point["cap"]}
    frontiers = [
        curve
        | {"cap": np.full(len(curve["threshold"]), np.inf)}
        | {"mean_rounds": curve["mean_tests"], "mean_wait": np.zeros(len(curve["threshold"]))}
        for curve in model["curves"]
    ]
    return {name: model[name] for name in ("seed", "belief", "graph", "keys")} | {
        "binning": binning,
        "belief_weights": unpack(model["weights"]),
        "calibrator": calibrator,
        "point": point,
        "frontiers": frontiers,
        "certificate": certificate,
        "steering": steering,
        "voided": False,
        "planner_version": 1,
    }


def _network(model: Any) -> Any:
    return {
        "architecture": model["design"] | {"own_share": 0.2},
        "features": model["features"] | {"max_score": 6},
        "weights": unpack(model["weights"]),
        "fixed": unpack(model["fixed"]),
        "learning_curve": unpack(model["curve"]),
    }


def _from_version_2(content: Any) -> Any:
    """Version 2 kept no figures by class, and always used a mean budget up."""
    goal, accuracy = content["goal"], content.pop("accuracy_at_home")
    none = np.zeros(len(goal["task"]["class_counts"]), np.int64)
    goal["task"] |= dict.fromkeys(["patient_column", "row_sketch", "patient_sketch"])
    for test in goal["task"]["tests"]:
        test |= {"not_if": (), "needed_for": (), "code": None}
    for column in goal["task"]["columns"]:
        column["reading"] |= {"code": None, "recode": ()}
        counts = zip(column["categories"] or (), column["counts"], strict=False)
        unordered = column["reading"]["kind"] == "category"
        column["rare"] = [word for word, n in counts if n < 5 and unordered]
        column["withheld"] = column["categories"] is not None and not column["categories"]
    content["development"] = content["baseline"] = None
    if accuracy is not None:
        source = "cases set aside" if content.get("certificate") else "outer folds"
        by_class = dict.fromkeys(["sensitivity", "patients"], none.tolist())
        content["development"] = {"source": source, "accuracy": accuracy, **by_class}
    goal["spend_budget"] = goal["losses"]["priced"] and goal["mean_cost"] is not None
    if content["estimator"] == "Cascade":
        content["settings"]["spend_budget"] = goal["spend_budget"]
        for frontier in content["frontiers"]:
            patients = np.tile(none, (len(frontier["threshold"]), 1))
            frontier |= {"sensitivity": patients.astype(float), "patients": patients}
        for planning in (content["point"], *content["frontiers"]):
            rate = planning["break_even"]  # even 0 meant that room was kept under a cap
            planning |= {"break_even": rate or 0.0, "keeps_room": rate is not None}
        content["settings"]["terms"] = None
        for candidate in (content["steering"], (content["certificate"] or {}).get("policy")):
            if candidate:
                candidate |= {
                    "break_even": content["point"]["break_even"],
                    "planning_weights": candidate["class_weights"],
                    "planning_refer_cost": candidate["refer_cost"],
                }
        if content["certificate"]:
            content["certificate"]["needs_renewal"] = False
        content.setdefault("planner_version", 2)
    return content


# By the version that each one reads.
MIGRATIONS: dict[int, Callable[[Any], Any]] = {1: _from_version_1, 2: _from_version_2}
