"""Two peers under a real price list. Each offers several operating points.

Every test must reveal the one column of its own name.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.dummy import DummyClassifier
from sklearn.metrics import log_loss

from benchmarks.fixed_panels import as_arrays, inner_folds, lightgbm, logistic
from benchmarks.protocol import Split
from workup import Menu

MAX_PANEL = 10
TRADEOFFS = np.geomspace(1e-5, 0.3, 10)


@dataclass(frozen=True)
class Point:
    """Mean spend and error rate: on inner folds, which choose a point, and on the test cases."""

    inner_spend: float
    inner_error: float
    spend: float
    error: float


def chosen(points: list[Point], error_cost: float) -> Point:
    return min(points, key=lambda point: point.inner_spend + error_cost * point.inner_error)


def fixed_panels(split: Split, menu: Menu) -> Iterator[Point]:
    """Each panel along a forward selection by log-loss per unit of price, for both learners."""
    X, X_test, y = as_arrays(split)
    names, folds = split.X_train.columns, inner_folds(X, y)

    def judged(make: Callable[[int], Any], columns: list[int]) -> tuple[float, float]:
        scores = []
        for train, test in folds:
            model = make(len(X)) if columns else DummyClassifier()
            probs = model.fit(X[train][:, columns], y[train]).predict_proba(X[test][:, columns])
            wrong = model.classes_[probs.argmax(axis=1)] != y[test]
            scores.append((log_loss(y[test], probs, labels=model.classes_), wrong.mean()))
        return tuple(np.mean(scores, axis=0))

    for make in (logistic, lightgbm):
        panel: list[int] = []
        loss, error = judged(make, panel)
        while True:
            model = (make(len(X)) if panel else DummyClassifier()).fit(X[:, panel], y)
            price = menu.price(names[panel])
            yield Point(price, error, price, 1 - model.score(X_test[:, panel], split.y_test))
            if len(panel) == min(MAX_PANEL, len(names)):
                break
            tried = {c: judged(make, [*panel, c]) for c in range(len(names)) if c not in panel}
            worth = {
                c: (loss - tried[c][0]) / (menu.price(names[[*panel, c]]) - price) for c in tried
            }
            panel.append(max(worth, key=worth.get))
            loss, error = tried[panel[-1]]


def cegb(split: Split, menu: Menu) -> Iterator[Point]:
    """LightGBM's cost-efficient boosting. A case pays for the columns on its paths in the trees."""
    X, X_test, y = as_arrays(split)
    names = split.X_train.columns
    price = cache(lambda used: menu.price(names[list(used)]))

    def judged(tradeoff: float, train: Any, cases: Any, truth: Any) -> tuple[float, float]:
        model = lightgbm(len(X)).set_params(
            cegb_tradeoff=tradeoff, cegb_penalty_feature_lazy=[menu.price([n]) for n in names]
        )
        model.fit(X[train], y[train])
        spend = np.mean([price(tuple(row)) for row in _columns_used(model, cases).tolist()])
        return spend, 1 - model.score(cases, truth)

    for tradeoff in TRADEOFFS:
        inner = [judged(tradeoff, train, X[test], y[test]) for train, test in inner_folds(X, y)]
        yield Point(*np.mean(inner, axis=0), *judged(tradeoff, slice(None), X_test, split.y_test))


def _columns_used(model: LGBMClassifier, cases: Any) -> Any:
    def paths(node: dict[str, Any], above: list[int]) -> Iterator[tuple[int, list[int]]]:
        if "split_feature" not in node:
            yield node.get("leaf_index", 0), above
            return
        for side in ("left_child", "right_child"):
            yield from paths(node[side], [*above, node["split_feature"]])

    used = np.zeros(cases.shape, dtype=bool)
    leaves = model.booster_.predict(cases, pred_leaf=True).reshape(len(cases), -1)
    for tree, reached in zip(model.booster_.dump_model()["tree_info"], leaves.T, strict=True):
        for leaf, columns in paths(tree["tree_structure"], []):
            used[np.ix_(reached == leaf, columns)] = True
    return used
