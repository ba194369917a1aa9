"""The protocol's two fixed panels: plain forward selection, sharing no code with workup."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.protocol import Split

LARGE = 1000  # cases


def logistic(n_cases: int) -> Any:
    return make_pipeline(
        SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression(max_iter=1000)
    )


def lightgbm(n_cases: int) -> Any:
    leaves = 15 if n_cases > LARGE else 4
    return LGBMClassifier(n_estimators=50, num_leaves=leaves, reg_lambda=1, n_jobs=1, verbose=-1)


def as_arrays(split: Split) -> tuple[Any, Any, Any]:
    """The training cases, the test cases and the training labels."""
    coded, n_train = _as_numbers(pd.concat([split.X_train, split.X_test])), len(split.X_train)
    return coded[:n_train], coded[n_train:], split.y_train.to_numpy()


def inner_folds(X: Any, y: Any) -> list[tuple[Any, Any]]:
    folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))
    return folds[:1] if len(X) > LARGE else folds


def forward_selection(split: Split, make: Callable[[int], Any]) -> tuple[dict[int, float], float]:
    """Test accuracy at each cap, and the CPU seconds that choosing the columns took."""
    X, X_test, y = as_arrays(split)
    folds = inner_folds(X, y)

    def loss(columns: list[int]) -> float:
        total = 0.0
        for train, test in folds:
            model = make(len(X)).fit(X[train][:, columns], y[train])
            probs = model.predict_proba(X[test][:, columns])
            total += log_loss(y[test], probs, labels=model.classes_)
        return total

    started = time.process_time()
    chosen: list[int] = []
    while len(chosen) < max(split.caps):
        rest = [column for column in range(X.shape[1]) if column not in chosen]
        chosen.append(min(rest, key=lambda column: loss([*chosen, column])))
    seconds = time.process_time() - started

    accuracies = {
        cap: make(len(X)).fit(X[:, chosen[:cap]], y).score(X_test[:, chosen[:cap]], split.y_test)
        for cap in split.caps
    }
    return accuracies, seconds


def _as_numbers(frame: pd.DataFrame) -> Any:
    """Categories as integer codes in alphabetical order, and gaps as NaN."""
    columns = []
    for _, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            column = column.astype("category").cat.codes.where(column.notna())
        columns.append(column.to_numpy(float))
    return np.column_stack(columns)
