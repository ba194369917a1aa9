"""A made-up disease, of which any number of cases can be drawn."""

import numpy as np
import pandas as pd

from workup import Cascade

PRICES = {"age": 0, "marker": 2, "enzyme": 4, "scan": 30, "noise": 1}


def draw(
    n: int, seed: int, share: float = 0.35, gaps: float = 0.03
) -> tuple[pd.DataFrame, pd.Series]:
    """Heavy tails, a silent form of the disease and gaps, so that no belief is the true one."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < share
    overt = ill & (rng.random(n) < 0.8)
    X = pd.DataFrame(
        {
            "age": rng.normal(55 + 5 * ill, 10),
            "marker": np.exp(rng.normal(1.6 * overt, 1)),
            "enzyme": 1.5 * ill + rng.standard_t(4, n),
            "scan": np.where(rng.random(n) < gaps, np.nan, rng.normal(3 * ill, 1)),
            "noise": rng.normal(size=n),
        }
    )
    return X, pd.Series(np.where(ill, "ill", "well"))


def estimator(seed: int, **settings: object) -> Cascade:
    defaults = {"error_cost": 150, "belief": "gaussian", "planner": "greedy", "random_state": seed}
    return Cascade(PRICES, **defaults | settings)
