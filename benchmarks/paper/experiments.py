"""Each experiment gives a table of raw results for one data set."""

import time
from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from benchmarks.paper.fitting import (
    BATCH,
    Setting,
    compile_seconds,
    figures,
    fit,
    grid,
    padded,
    plan,
)
from benchmarks.paper.sets import N_INFORMATIVE, REAL, DataSet
from benchmarks.protocol import retargeted
from workup import Cascade
from workup.neural import training
from workup.neural.training_data import TrainingRun
from workup.problem.side_information import UNLABELLED

PLANNED = "Cascade"
TUNING_D = 5
FEW_LABEL_DS = (1, 5, 9)
PERCENTS = (10, 50)
# The method, how unlabelled cases are used, and the first layer's density.
FEW_LABEL_VARIANTS = {
    "network": ("network", None, "conditioned"),
    "shared": ("shared", None, "conditioned"),
    "warm start alone": ("shared", "start", "conditioned"),
    "unlabelled": ("shared", "throughout", "conditioned"),
    "outside neuron": ("shared", "throughout", "outside"),
}
_TIMED_CALLS = (1, 2, 3, 4, 6, 8, 12, 16)


def tune(data: DataSet, method: str) -> pd.DataFrame:
    rest, validation = data.tuning
    seeds = [(TUNING_D, seed) for seed in range(data.effort.n_seeds)]
    runs = [run for setting in grid(method) for run in plan(data, method, setting, rest, seeds)]
    settings = [setting for setting in grid(method) for _ in seeds]
    return pd.DataFrame(
        asdict(setting) | figures(model, data.cases.take(validation))
        for setting, model in zip(settings, fit(runs, data.n_rounds(method)), strict=True)
    )


def best_setting(tuned: pd.DataFrame) -> Setting:
    return Setting(*tuned.groupby(list(asdict(Setting())))["cost"].mean().idxmin())


def sweep(data: DataSet, method: str, setting: Setting) -> pd.DataFrame:
    keys, runs = [], []
    for fold, (train, _) in enumerate(data.folds):
        keys += [{"fold": fold, "d": d} for d in data.effort.ds]
        runs += plan(data, method, setting, train, [(d, 10 * fold + d) for d in data.effort.ds])
    return _tested(data, keys, runs)


def planned_sweep(data: DataSet) -> pd.DataFrame:
    rows = []
    for fold, (train, test) in enumerate(data.folds):
        started = time.process_time()
        model = Cascade(error_cost=data.error_cost(TUNING_D), random_state=fold)
        model.fit(data.X.iloc[train], data.y.iloc[train])
        seconds = time.process_time() - started
        for d in data.effort.ds:
            rows.append(
                {"fold": fold, "d": d, "seconds": seconds} | _planned(data, model, d, train, test)
            )
    return pd.DataFrame(rows)


def timing(data: DataSet, settings: Mapping[str, Setting]) -> pd.DataFrame:
    """Validation cost against CPU time per run. Methods take turns, so a busy spell hits all."""
    rest, validation = data.tuning
    ds, n_calls = data.effort.ds, data.effort.n_rounds // training.ROUNDS_PER_CALL
    streams, seconds, compiled, rows = {}, {}, {}, []
    for method, setting in settings.items():
        started = time.process_time()
        runs = plan(data, method, setting, rest, [(d, d) for d in ds])
        seconds[method] = (time.process_time() - started) / BATCH
        compiled[method] = compile_seconds(runs[0])
        streams[method] = training.checkpoints(padded(runs), data.effort.n_rounds, n_calls)
    for call in range(1, n_calls + 1):
        for method, stream in streams.items():
            started = time.process_time()
            models = next(stream)
            seconds[method] += (time.process_time() - started) / BATCH
            if call in _TIMED_CALLS:
                clock = {"seconds": seconds[method], "compile_seconds": compiled[method]}
                rows += [
                    {"method": method, "d": d, "round": call * training.ROUNDS_PER_CALL}
                    | clock
                    | figures(model, data.cases.take(validation))
                    for d, model in zip(ds, models, strict=False)
                ]
    return pd.DataFrame(rows)


def few_labels(data: DataSet, variant: str, setting: Setting) -> pd.DataFrame:
    method, use, density = FEW_LABEL_VARIANTS[variant]
    keys, runs = [], []
    for percent in PERCENTS if data.name in REAL else PERCENTS[:1]:
        for fold in range(len(data.folds)):
            labelled, hidden = data.hide_labels(fold, percent)
            prices = [(d, 10 * fold + d) for d in FEW_LABEL_DS]
            new = plan(data, method, setting, labelled, prices, hidden if use else None, density)
            runs += map(_labelled_episodes, new) if use == "start" else new
            keys += [{"percent": percent, "fold": fold, "d": d} for d in FEW_LABEL_DS]
    return _tested(data, keys, runs)


def planned_few_labels(data: DataSet, use_unlabelled: bool) -> pd.DataFrame:
    rows = []
    for fold, (_, test) in enumerate(data.folds):
        labelled, hidden = data.hide_labels(fold, PERCENTS[0])
        model = Cascade(error_cost=data.error_cost(TUNING_D), belief="gaussian", random_state=fold)
        unlabelled = data.X.iloc[hidden] if use_unlabelled else None
        model.fit(data.X.iloc[labelled], data.y.iloc[labelled], unlabelled=unlabelled)
        for d in FEW_LABEL_DS:
            key = {"percent": PERCENTS[0], "fold": fold, "d": d}
            rows.append(key | _planned(data, model, d, labelled, test))
    return pd.DataFrame(rows)


def _labelled_episodes(run: TrainingRun) -> TrainingRun:
    chance = run.data.chance * (run.data.truth != UNLABELLED)
    return replace(run, data=replace(run.data, chance=chance / chance.sum()))


def _tested(data: DataSet, keys: list[dict[str, int]], runs: list[TrainingRun]) -> pd.DataFrame:
    n_rounds = data.n_rounds(runs[0].data.architecture.method)
    return pd.DataFrame(
        key
        | figures(model, data.cases.take(data.folds[key["fold"]][1]))
        | {"episodes": model.learning_curve["episodes"][-1]}
        for key, model in zip(keys, fit(runs, n_rounds), strict=True)
    )


def _planned(
    data: DataSet, model: Cascade, d: int, train: np.ndarray, test: np.ndarray
) -> dict[str, float]:
    training = data.X.iloc[train], data.y.iloc[train]
    trail = retargeted(model, *training, error_cost=data.error_cost(d)).replay(data.X.iloc[test])
    accuracy, tests = (trail["diagnosis"] == data.y.iloc[test]).mean(), trail["cost"].mean()
    informative = set(data.X.columns[:N_INFORMATIVE])
    return {
        "accuracy": accuracy,
        "tests": tests,
        "informative": np.mean([len(informative & set(tests)) for tests in trail["tests"]]),
        "cost": 1 - accuracy + tests / data.error_cost(d),
    }
