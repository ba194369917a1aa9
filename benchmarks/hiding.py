"""Complete tables, and ways in which doctors might have left about half of the tests undone."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.feature_selection import mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from workup import Menu

SETS = ("cardiotocography", "spambase", "retinopathy", "splice", "bank_marketing")
N_COLUMNS, N_FREE, PANEL = 20, 3, 4
MAX_PAST, MAX_NEW = 2000, 4000


@dataclass(frozen=True)
class Hospital:
    """Past and new cases with every result. The first columns are free, and the others cost 1."""

    X: pd.DataFrame
    y: pd.Series
    X_new: pd.DataFrame
    y_new: pd.Series

    @classmethod
    def of(cls, folder: Path, name: str, seed: int) -> "Hospital":
        table = pd.read_csv(folder / name / "data.csv").drop_duplicates()
        past, new = train_test_split(
            table, train_size=0.6, stratify=table["target"], random_state=seed
        )
        past, new = past[:MAX_PAST], new[:MAX_NEW]
        y, y_new = past.pop("target"), new.pop("target")
        codes = past.apply(lambda column: pd.factorize(column, sort=True)[0])
        information = mutual_info_classif(codes, y, random_state=seed)
        best = past.columns[np.argsort(-information)[:N_COLUMNS]]
        columns = np.random.default_rng(seed).permutation(best)
        return cls(past[columns], y, new[columns], y_new)

    @property
    def menu(self) -> Menu:
        return Menu({name: float(place >= N_FREE) for place, name in enumerate(self.X)})

    @property
    def ill(self) -> np.ndarray:
        return (self.y != self.y.mode()[0]).to_numpy()

    def risk(self, n_columns: int) -> np.ndarray:
        """Each case's rank, from 0 to 1, by the chance of illness given the first columns."""
        known = pd.get_dummies(self.X.iloc[:, :n_columns]).rank(pct=True)
        risk = LogisticRegression().fit(known, self.ill).decision_function(known)
        return rankdata(risk) / len(risk)

    def hidden(self, way: str, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        done = WAYS[way](self, rng.random(self.X.shape))
        done[:, :N_FREE] = True
        return self.X.where(done)


def _by_risk(hospital: Hospital, draws: np.ndarray, n_known: int) -> np.ndarray:
    done = draws < 0.15 + 0.7 * hospital.risk(n_known)[:, None]
    done[:, :n_known] = True
    return done


def _in_panels(hospital: Hospital, draws: np.ndarray) -> np.ndarray:
    panel = (np.arange(draws.shape[1]) - N_FREE).clip(0) // PANEL
    return _by_risk(hospital, draws[:, panel], N_FREE)


def _by_own_result(hospital: Hospital, draws: np.ndarray) -> np.ndarray:
    """Against the assumption: a test is done more often when its own result points to illness."""
    ranks = hospital.X.apply(lambda column: pd.factorize(column, sort=True)[0]).rank(pct=True)
    rising = ranks[hospital.ill].mean() > ranks[~hospital.ill].mean()
    return draws < 0.15 + 0.7 * np.where(rising, ranks, 1 - ranks)


# Each takes a uniform number for each cell, and says which results are on record.
WAYS: dict[str, Callable[[Hospital, np.ndarray], np.ndarray]] = {
    "at random": lambda hospital, draws: draws < 0.5,
    "by intake": lambda hospital, draws: _by_risk(hospital, draws, N_FREE),
    "by label": lambda hospital, draws: draws < np.where(hospital.ill, 0.8, 0.35)[:, None],
    "by first tests": lambda hospital, draws: _by_risk(hospital, draws, N_FREE + 2),
    "whole panels": _in_panels,
    "some tests rare": lambda hospital, draws: draws < np.resize([0.95, 0.05], draws.shape[1]),
    "by own result": _by_own_result,
}
