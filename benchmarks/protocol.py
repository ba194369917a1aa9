"""The data sets, splits and budgets that every method is measured on."""

import argparse
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

from workup import Cascade, InputError, Notice

SETS = ("wdbc", "heart", "mammographic", "pima", "hypothyroid", "spambase")
N_SPLITS = 5
CAPS = (1, 2, 3, 5, 8)
MEAN_COSTS = {"wdbc": 2.0, "heart": 3.0, "hypothyroid": 1.5, "spambase": 4.0}


@dataclass(frozen=True)
class Split:
    number: int
    X_train: pd.DataFrame
    y_train: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series

    @property
    def caps(self) -> list[int]:
        return [cap for cap in CAPS if cap <= self.X_train.shape[1]]


def splits(folder: Path, name: str, count: int = N_SPLITS, seed: int = 0) -> Iterator[Split]:
    """The first `count` of the five 70/30 splits of `folder/name/data.csv`.

    Reported figures use seed 0. Any other seed is for trying out changes.
    """
    X = pd.read_csv(folder / name / "data.csv")
    y = X.pop("target")
    # The peers' figures for wdbc used scikit-learn's coding of the label, which shapes the splits.
    yield from splits_of(X, y, 1 - y if name == "wdbc" else y, count, seed)


def splits_of(
    X: pd.DataFrame, y: pd.Series, strata: pd.Series, count: int, seed: int
) -> Iterator[Split]:
    splitter = StratifiedShuffleSplit(n_splits=N_SPLITS, test_size=0.3, random_state=seed)
    for number, (train, test) in enumerate(islice(splitter.split(X, strata), count)):
        yield Split(number, X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test])


def print_parts(parts: Mapping[str, Callable[[Any], Iterable[str]]], options: Any) -> None:
    """The tables of the parts that `options.parts` names."""
    with quietly_on_one_thread():
        for name in options.parts:
            print(*parts[name](options), sep="\n", flush=True)


def arguments(description: str | None, sets: tuple[str, ...]) -> argparse.ArgumentParser:
    """The options of every benchmark on real tables."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--sets", nargs="+", default=sets, metavar="NAME")
    parser.add_argument("--splits", type=int, default=N_SPLITS, choices=range(1, N_SPLITS + 1))
    parser.add_argument("--seed", type=int, default=0, help="of the splits")
    return parser


@contextmanager
def quietly_on_one_thread() -> Iterator[None]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=Notice):
        yield


def retargeted(model: Cascade, X: Any, y: Any, **settings: Any) -> Cascade:
    """As a user would: from what is stored, or with the training cases if it asks for them."""
    try:
        return model.retarget(**settings)
    except InputError:
        return model.retarget(X, y, **settings)
