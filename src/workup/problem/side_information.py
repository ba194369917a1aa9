"""Knowledge from outside the labelled cases: unlabelled ones, and an expert's stated moments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats, Ints
from workup._utils.checks import amount, one_of
from workup.data.names import Names
from workup.errors import InputError
from workup.problem.task import Task

UNLABELLED = -1
_MAX_UNLABELLED = 20_000
_DEFAULT_WORTH = 30


@dataclass(frozen=True)
class SideInformation:
    """Weighted cases, with NaN if missing. A prior is pseudo-cases with exactly its moments."""

    values: Floats
    truth: Ints
    weight: Floats

    @classmethod
    def of(cls, task: Task, unlabelled: Any, prior: Any, seed: int) -> "SideInformation | None":
        rng = np.random.default_rng(seed)
        parts = []
        if unlabelled is not None and len(values := task.encode(unlabelled)):
            values = values[np.sort(rng.permutation(len(values))[:_MAX_UNLABELLED])]
            parts.append((values, np.full(len(values), UNLABELLED), np.ones(len(values))))
        if prior is not None:
            if not isinstance(prior, Mapping):
                raise InputError('prior must be {label: {"mean": ..., "sd" or "covariance": ...}}.')
            for label, stated in sorted(task.labels.by_class(prior, "prior").items()):
                what = f"prior for {str(task.labels.plain[label])!r}"
                values, worth = _pseudo_cases(task, stated, what, rng)
                n_cases = len(values)
                parts.append((values, np.full(n_cases, label), np.full(n_cases, worth / n_cases)))
        return cls(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _pseudo_cases(
    task: Task, stated: Any, what: str, rng: np.random.Generator
) -> tuple[Floats, float]:
    keys = set(stated) if isinstance(stated, Mapping) else set()
    for key in keys:
        one_of(key, ("mean", "sd", "covariance", "worth"), f"entry of the {what}:")
    if "mean" not in keys or len(keys & {"sd", "covariance"}) != 1:
        raise InputError(f'The {what} needs "mean", and one of "sd" and "covariance".')
    try:
        columns, mean, covariance = _moments(task, stated)
        if not np.allclose(covariance, covariance.T) or not np.isfinite(mean).all():
            raise ValueError("the means must be finite and the covariance symmetric")
        root = np.linalg.cholesky(covariance)
    except (ValueError, TypeError) as error:
        raise InputError(f"The {what} cannot be used: {error}") from None
    draws = rng.normal(size=(100 + 2 * len(columns), len(columns)))
    draws = np.vstack([draws, -draws])
    white = np.linalg.solve(np.linalg.cholesky(draws.T @ draws / len(draws)), draws.T)
    values = np.full((len(draws), len(task.schema.names)), np.nan)
    values[:, columns] = mean + (root @ white).T
    return values, amount(stated.get("worth", _DEFAULT_WORTH), f"The worth of the {what}")


def _moments(task: Task, stated: Mapping[str, Any]) -> tuple[list[int], Floats, Floats]:
    names = Names(task.schema.names)

    def by_column(entry: Any) -> pd.Series:
        if isinstance(entry, Mapping | pd.Series):
            return pd.Series(entry, dtype=float).rename(lambda name: names.require(name, "column"))
        return pd.Series(entry, index=range(len(task.schema.names)), dtype=float)

    mean = by_column(stated["mean"])
    columns = list(mean.index)
    for column in (task.schema.columns[index] for index in columns):
        if column.categories is not None:
            raise ValueError(f"column {column.name!r} holds words, which have no mean.")
    if "sd" in stated:
        sd = by_column(stated["sd"]).reindex(columns).to_numpy()
        if not (sd > 0).all():
            raise ValueError("each column with a mean needs an sd above 0.")
        return columns, mean.to_numpy(), np.diag(sd**2)
    covariance = stated["covariance"]
    if isinstance(covariance, pd.DataFrame):
        order = [task.schema.names[index] for index in columns]
        covariance = covariance.reindex(index=order, columns=order)
    covariance = np.asarray(covariance, dtype=float)
    if covariance.shape != (len(columns),) * 2 or not np.isfinite(covariance).all():
        raise ValueError("the covariance needs a row and a column of numbers for each mean.")
    return columns, mean.to_numpy(), covariance
