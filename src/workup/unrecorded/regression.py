"""What a column's result is expected to be, from the case's class and its other results."""

from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Floats, Ints

_MAX_PREDICTORS = 24
_PENALTIES = np.geomspace(1e-2, 1e5, 15)


@dataclass(frozen=True, eq=False)
class Regression:
    """A ridge regression on the most telling features, with an intercept for each class."""

    predictors: Ints
    slopes: Floats  # (predictors, outputs)
    intercepts: Floats  # (classes, outputs)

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
        best = best[:_MAX_PREDICTORS]
        slopes = _ridge(x[:, best] / spreads[best], y, len(y) - len(np.unique(truth)))
        slopes /= spreads[best, None]
        rest = targets - features[:, allowed[best]] @ slopes
        # One imagined case keeps a class with few results, or none, near the others.
        return cls(allowed[best], slopes, (members @ rest + rest.mean(axis=0)) / (sizes + 1))

    def __call__(self, features: Floats, rows: Ints, truth: Ints) -> Floats:
        """(rows, outputs), for these rows of all the `features` and classes."""
        inputs = features[rows[:, None], self.predictors]
        return np.asarray(inputs @ self.slopes + self.intercepts[truth[rows]])


def _ridge(x: Floats, y: Floats, freedom: int) -> Floats:
    """The slopes at the penalty that generalised cross-validation picks."""
    scales, axes = np.linalg.eigh(x.T @ x)
    along = axes.T @ (x.T @ y)
    inverse = 1 / (scales + _PENALTIES[:, None])
    explained = (2 * inverse - scales * inverse**2) @ np.square(along).sum(axis=1)
    left = freedom - inverse @ scales
    scores = np.where(left > 1, (np.square(y).sum() - explained) / left.clip(1) ** 2, np.inf)
    return np.asarray(axes @ (inverse[-1 - scores[::-1].argmin(), :, None] * along))
