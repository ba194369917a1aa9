"""Made-up problems with a known distribution. CUBE and CUBE-NM are as AFABench configures them."""

import numpy as np
import pandas as pd

from workup import Menu

Problem = tuple[pd.DataFrame, pd.Series, Menu]


def _blocks(rng: np.random.Generator, y: np.ndarray, active: np.ndarray, count: int) -> np.ndarray:
    """Blocks of ten columns. In the active one, columns y to y + 2 hold the label's three bits."""
    means = np.full((len(y), 10 * count), 0.5)
    for bit in range(3):
        means[np.arange(len(y)), 10 * active + y + bit] = (y >> bit) & 1
    return rng.normal(means, 0.3)


def _at_unit_prices(values: np.ndarray, y: np.ndarray) -> Problem:
    X = pd.DataFrame(values).add_prefix("x")
    return X, pd.Series(y), Menu(dict.fromkeys(X, 1))


def cube(n_cases: int, seed: int) -> Problem:
    rng = np.random.default_rng(seed)
    y = rng.integers(8, size=n_cases)
    return _at_unit_prices(_blocks(rng, y, np.zeros_like(y), 2), y)


def cube_nm(n_cases: int, seed: int) -> Problem:
    """A panel of five context columns says which of five blocks is active, and nothing else."""
    rng = np.random.default_rng(seed)
    y, context = rng.integers(8, size=n_cases), rng.integers(5, size=n_cases)
    values = np.hstack([rng.normal(np.eye(5)[context], 0.1), _blocks(rng, y, context, 5)])
    X = pd.DataFrame(values).add_prefix("x")
    rows = [{"test": "context", "cost": 1, "reveals": list(X.columns[:5])}]
    return X, pd.Series(y), Menu(rows + [{"test": name, "cost": 1} for name in X.columns[5:]])


def parity(n_cases: int, seed: int) -> Problem:
    """The label is the parity of two of ten binary columns."""
    rng = np.random.default_rng(seed)
    values = rng.integers(2, size=(n_cases, 10))
    return _at_unit_prices(values, values[:, rng.choice(10, 2, replace=False)].sum(axis=1) % 2)


def syn1(n_cases: int, seed: int) -> Problem:
    """From INVASE (Yoon, Jordon and van der Schaar, 2019). The last column says which matter."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_cases, 11))
    logit = np.where(x[:, 10] < 0, 4 * x[:, 0] * x[:, 1], 1.2 * (x[:, 2:6] ** 2).sum(axis=1) - 4.2)
    return _at_unit_prices(x, (rng.random(n_cases) < 1 / (1 + np.exp(logit))).astype(int))
