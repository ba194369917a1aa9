"""What a column's result is expected to be, from the case's class and its other results."""

from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats, Ints

_MAX_PREDICTORS, _CASES_PER_PREDICTOR = 24, 10
_PENALTIES = np.geomspace(1e-2, 1e5, 15)


@dataclass(frozen=True, eq=False)
class Regression:
    """A ridge regression on the most telling features, with an intercept for each class."""

    predictors: Ints
    slopes: Floats  # (predictors, outputs)
    intercepts: Floats  # (classes, outputs)
    fitted: Floats  # (cases, outputs), for the cases that it learned from
    # Theirs as if each had been left out. Smaller ones would let a draw give its class away.
    residuals: Floats

    @classmethod
    def fit(
        cls, features: Floats, allowed: Ints, targets: Floats, truth: Ints, n_classes: int
    ) -> "Regression":
        """`targets` is (cases, outputs). Of the (cases, features), it may use those `allowed`."""
        members = np.eye(n_classes)[truth].T
        sizes = members.sum(axis=1, keepdims=True)
        x, y = (a - (members @ a / sizes.clip(1))[truth] for a in (features[:, allowed], targets))
        spreads = np.sqrt(np.square(x).mean(axis=0)).clip(1e-6)
        best = np.argsort(-np.square(x.T @ y).sum(axis=1) / spreads**2, kind="stable")
        best = best[: min(_MAX_PREDICTORS, len(y) // _CASES_PER_PREDICTOR)]
        x = x[:, best] / spreads[best]
        slopes, leverage = _ridge(x, y, len(y) - len(np.unique(truth)))
        residuals = (y - x @ slopes) / (1 - leverage - 1 / (sizes[truth, 0] + 1)).clip(0.1)[:, None]
        slopes /= spreads[best, None]
        rest = targets - features[:, allowed[best]] @ slopes
        # A class keeps as much of its own mean as stands out from chance (James and Stein).
        own = members @ (rest - rest.mean(axis=0)) / sizes.clip(1)
        chance = np.square(residuals).mean(axis=0) * (1 / sizes.clip(1) - 1 / len(y))
        kept = own * (1 - chance / (own**2 + 1e-12)).clip(0)
        intercepts = rest.mean(axis=0) + kept
        return cls(allowed[best], slopes, intercepts, targets - rest + intercepts[truth], residuals)

    def __call__(self, features: Floats, rows: Ints, truth: Ints) -> Floats:
        """(rows, outputs), for these rows of all the `features` and classes."""
        inputs = features[rows[:, None], self.predictors]
        return np.asarray(inputs @ self.slopes + self.intercepts[truth[rows]])


def _ridge(x: Floats, y: Floats, freedom: int) -> tuple[Floats, Floats]:
    """Slopes and leverages, at the penalty that generalised cross-validation picks."""
    scales, axes = np.linalg.eigh(x.T @ x)
    along = axes.T @ (x.T @ y)
    inverse = 1 / (scales + _PENALTIES[:, None])
    explained = (2 * inverse - scales * inverse**2) @ np.square(along).sum(axis=1)
    left = freedom - inverse @ scales
    scores = np.where(left > 1, (np.square(y).sum() - explained) / left.clip(1) ** 2, np.inf)
    picked = inverse[-1 - scores[::-1].argmin()]
    return axes @ (picked[:, None] * along), np.square(x @ axes) @ picked
