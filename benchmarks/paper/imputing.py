"""Filling in the unbought results first, against integrating them out."""

import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression

from benchmarks.paper.experiments import TUNING_D
from benchmarks.paper.fitting import Setting, fit, paths, plan
from benchmarks.paper.sets import DataSet
from workup.neural.maths import NUMPY
from workup.neural.policy import TrainedNetwork


def imputers() -> dict[str, SimpleImputer | IterativeImputer]:
    forest = RandomForestRegressor(8, max_features="sqrt", min_samples_leaf=5, random_state=0)
    return {
        "mean": SimpleImputer(keep_empty_features=True),
        "linear": IterativeImputer(max_iter=5, keep_empty_features=True, random_state=0),
        "forest": IterativeImputer(forest, max_iter=2, keep_empty_features=True, random_state=0),
    }


def imputing(data: DataSet, setting: Setting) -> pd.DataFrame:
    """Every way sees the same results: those that "shared" ordered, or as many drawn at random."""
    runs = [
        run
        for fold, (train, _) in enumerate(data.folds)
        for run in plan(data, "shared", setting, train, [(TUNING_D, 10 * fold + TUNING_D)])
    ]
    rows = []
    for fold, model in enumerate(fit(runs, data.effort.n_rounds)):
        train, test = (data.cases.take(part) for part in data.folds[fold])
        ordered = (paths(model, test).tests[:, :, None] == np.arange(data.X.shape[1])).any(axis=1)
        shuffled = np.random.default_rng(fold).permuted(ordered, axis=1)
        shown = np.vstack([np.where(mask, test.values, np.nan) for mask in (ordered, shuffled)])
        past, x = model.features.encode(train.values), model.features.encode(shown)
        named = {("integrated out", "Gaussian"): _diagnose(model, x)}
        for name, imputer in imputers().items():
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                logistic = LogisticRegression().fit(imputer.fit_transform(past), train.truth)
            filled = imputer.transform(x)
            named[name, "Gaussian"] = _diagnose(model, filled)
            named[name, "logistic"] = logistic.predict(filled)
        for (way, classifier), diagnoses in named.items():
            right = (diagnoses.reshape(2, -1) == test.truth).mean(axis=1)
            rows += [
                {"fold": fold, "tests": tests, "way": way, "classifier": classifier, "accuracy": a}
                for tests, a in zip(("ordered", "random"), right, strict=True)
            ]
    return pd.DataFrame(rows)


def _diagnose(model: TrainedNetwork, x: np.ndarray) -> np.ndarray:
    seen = np.nan_to_num(x), 1.0 - np.isnan(x)
    return model.architecture.class_scores(NUMPY, model.weights, model.fixed, *seen).argmax(axis=1)
