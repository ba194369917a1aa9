import numpy as np
import pandas as pd
import pytest

from workup import Cascade


class Ward:
    """Everyone gets a cheap screen, and the policy picks about half for the marker."""

    def __init__(self):
        self.X, self.y = self.draw(800, seed=0)
        menu = {"sex": 0, "screen": 1, "marker": 25}
        self.settings = {"menu": menu, "error_cost": 400, "belief": "gaussian", "random_state": 0}
        self.model = Cascade(**self.settings).fit(self.X, self.y)

    @staticmethod
    def draw(n, seed, prevalence=0.3):
        rng = np.random.default_rng(seed)
        ill = rng.random(n) < prevalence
        screen = rng.normal(2 * ill)
        cases = {"sex": rng.choice(["f", "m"], n), "screen": screen}
        cases["marker"] = 20 + 0.8 * screen + rng.normal(2 * ill)
        return pd.DataFrame(cases), pd.Series(np.where(ill, "ill", "well"))

    def months(self, n, seed=1, each=300, **more):
        """Complete cases, their outcomes and their dates."""
        dates = pd.date_range("2025-01-01", periods=n, freq="MS").repeat(each)
        return *self.draw(n * each, seed, **more), dates

    def ordered(self, X):
        tests = self.model.replay(X, units={"marker": "U"})["tests"]
        return X.assign(marker=X["marker"].where(tests.map(lambda path: "marker" in path)))


@pytest.fixture(scope="session")
def ward():
    return Ward()
