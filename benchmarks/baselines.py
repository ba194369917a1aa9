"""What a user would build in an afternoon. They share no code with workup.

Each gives the spend and the diagnosis of every test case. All choices are made on training cases.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from benchmarks.fixed_panels import as_arrays, lightgbm, logistic
from benchmarks.protocol import Split

MAX_STAGES, SHORTLIST = 8, 6
BARS = (0, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 1)
LEAF_SIZES = (1, 3, 10, 30, 100)

Result = tuple[np.ndarray, np.ndarray]


def total(result: Result, truth: pd.Series | np.ndarray, error_cost: float) -> float:
    spend, said = result
    return float(np.mean(spend + error_cost * (said != np.asarray(truth))))


def _folds(X: np.ndarray, y: np.ndarray) -> list:
    return list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))


def tree(split: Split, prices: np.ndarray, error_cost: float) -> Result:
    """A decision tree that pays once for each column on a case's path. A blank is below all."""
    X, X_test, y = as_arrays(split)
    X, X_test = (np.where(np.isnan(each), np.nanmin(X) - 1, each) for each in (X, X_test))

    def run(leaf_size: int, rows: np.ndarray | slice, cases: np.ndarray) -> Result:
        model = DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=leaf_size, random_state=0
        )
        model.fit(X[rows], y[rows])
        asks = model.tree_.feature[:, None] == np.arange(len(prices))
        return (model.decision_path(cases) @ asks > 0) @ prices, model.predict(cases)

    def held_out(leaf_size: int) -> float:
        return sum(total(run(leaf_size, a, X[b]), y[b], error_cost) for a, b in _folds(X, y))

    return run(min(LEAF_SIZES, key=held_out), slice(None), X_test)


def staged(split: Split, prices: np.ndarray, error_cost: float) -> Result:
    """One order of tests for all, a classifier at each stage, and a stop once it is sure."""
    X, X_test, labels = as_arrays(split)
    classes, y = np.unique(labels, return_inverse=True)
    folds, shares = _folds(X, y), np.bincount(y) / len(y)
    filled = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    standard = np.nan_to_num((filled - filled.mean(axis=0)) / filled.std(axis=0).clip(1e-9))

    def trial(columns: list[int], make) -> tuple[float, np.ndarray]:
        probs = cross_val_predict(make(len(y)), X[:, columns], y, cv=folds, method="predict_proba")
        return log_loss(y, probs), probs

    order: list[int] = []
    held_out, tested = ([np.tile(shares, (len(each), 1))] for each in (X, X_test))
    while len(order) < min(MAX_STAGES, len(prices)):
        residuals, known = np.eye(len(classes))[y] - held_out[-1], standard[:, order]
        news = standard - known @ np.linalg.lstsq(known, standard)[0]
        score = np.square(residuals.T @ news).sum(axis=0) / (np.square(news).sum(axis=0) + 1e-6)
        score[order] = -1
        shortlist = np.argsort(-score / prices)[: min(SHORTLIST, len(prices) - len(order))]
        trials = {
            (column, make): trial([*order, column], make)
            for column in shortlist.tolist()
            for make in (logistic, lightgbm)
        }
        before = log_loss(y, held_out[-1])
        best = max(trials, key=lambda key: (before - trials[key][0]) / prices[key[0]])
        order.append(best[0])
        held_out.append(trials[best][1])
        tested.append(best[1](len(y)).fit(X[:, order], y).predict_proba(X_test[:, order]))
    spends = np.append(0, np.cumsum(prices[order]))

    def run(probs: list[np.ndarray], bar: float, n_stages: int) -> Result:
        sure = np.max(probs[: n_stages + 1], axis=2) >= bar
        sure[-1] = True
        stop = sure.argmax(axis=0)
        return spends[stop], classes[np.argmax(probs, axis=2)[stop, np.arange(len(stop))]]

    rules = [(bar, n_stages) for bar in BARS for n_stages in range(len(order) + 1)]
    return run(
        tested, *min(rules, key=lambda rule: total(run(held_out, *rule), labels, error_cost))
    )
