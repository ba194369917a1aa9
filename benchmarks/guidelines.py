"""Made-up cases whose label follows cut-offs, as a guideline's does."""

import numpy as np
import pandas as pd


def _results(rng: np.random.Generator, n_cases: int, **medians: float) -> pd.DataFrame:
    """Skewed results that go together a little."""
    shared = 0.4 * rng.normal(size=(n_cases, 1))
    logs = 0.5 * (shared + rng.normal(size=(n_cases, len(medians))))
    return pd.DataFrame((np.exp(logs) * list(medians.values())).round(2), columns=list(medians))


def thyroid(n_cases: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    rng = np.random.default_rng(seed)
    X = _results(rng, n_cases, tsh=2.5, ft4=15, ft3=4.5, tpo=30, sodium=140, urea=5, age=50, alt=25)
    low = np.where(X.ft4 > 22, "hyperthyroid", np.where(X.ft3 > 6.5, "T3 toxicosis", "subclinical"))
    high = np.where(X.ft4 < 12, "hypothyroid", np.where(X.tpo > 35, "autoimmune", "subclinical"))
    return X, pd.Series(np.where(X.tsh < 1.5, low, np.where(X.tsh > 4, high, "normal")))


def liver(n_cases: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """The cut-off for one test depends on the branch."""
    rng = np.random.default_rng(seed)
    X = _results(rng, n_cases, alt=40, alp=110, ggt=50, bilirubin=15, albumin=40, urea=5, crp=6)
    X["female"] = rng.integers(2, size=n_cases)
    raised = X.alt > np.where(X.female, 33, 50)
    injury = np.where(X.alp > 150, "mixed", np.where(X.bilirubin > 25, "severe", "hepatitis"))
    other = np.where(X.alp > 130, np.where(X.ggt > 60, "cholestasis", "bone"), "normal")
    return X, pd.Series(np.where(raised, injury, other))


def random_guideline(n_cases: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Four levels of questions on twelve results, with five classes. One label in 50 is a slip."""
    rng = np.random.default_rng(seed)
    X = _results(rng, n_cases, **{f"x{index}": 10 for index in range(12)})
    node = np.ones(n_cases, int)
    columns, cuts = rng.integers(12, size=16), 10 * np.exp(rng.normal(0, 0.25, 16))
    for _ in range(4):
        node = 2 * node + (X.to_numpy()[np.arange(n_cases), columns[node]] > cuts[node])
    labels = rng.integers(5, size=32)[node]
    return X, pd.Series(np.where(rng.random(n_cases) < 0.02, rng.integers(5, size=n_cases), labels))
