"""Ordinary classifiers for a fixed set of columns: what a fixed panel is read with."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from workup._utils.arrays import Floats, Ints

MAX_CATEGORIES = 20  # rarer ones share the all-zero code
MAX_DEVIATIONS = 6.0
NEWTON_STEPS = 12
LARGE = 1000  # cases

Classifier: TypeAlias = Callable[[Floats], Floats]  # from inputs to class probabilities


class InputEncoder:
    """Turns coded columns into a classifier's input, learning how from the training cases.

    Numbers are standardised and categories become indicators. A gap takes the column's typical
    value and has no indicator, since for the policy too a gap is never evidence.
    """

    def __init__(self, values: Floats, is_category: Sequence[bool]) -> None:
        self._codes: dict[int, Floats] = {}
        self._fills: list[Floats | float] = []
        self._scales: list[float] = []
        for index, column in enumerate(values.T):
            known = column[np.isfinite(column)]
            known = known if len(known) else np.zeros(1)
            if is_category[index]:
                codes, counts = np.unique(known, return_counts=True)
                commonest = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
                self._codes[index] = codes[commonest]
                self._fills.append(counts[commonest] / len(known))
            else:
                self._fills.append(float(np.median(known)))
            self._scales.append(known.std() or 1.0)

    def blocks(self, values: Floats) -> list[Floats]:
        """For each column, an array of shape (cases, inputs made from that column)."""
        blocks = []
        for index, column in enumerate(values.T[:, :, None]):
            if index in self._codes:
                block = np.where(np.isnan(column), self._fills[index], column == self._codes[index])
            else:
                scores = np.nan_to_num((column - self._fills[index]) / self._scales[index])
                block = scores.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
            blocks.append(block)
        return blocks


class Learners:
    """Training cases, and ways to turn some of their columns into class probabilities."""

    def __init__(self, truth: Ints, weights: Floats, n_classes: int) -> None:
        self._truth, self._weights, self._n_classes = truth, weights, n_classes
        counts = np.bincount(truth, weights, n_classes) + 1e-3
        self.prior: Floats = counts / counts.sum()
        self._random = np.random.RandomState(0)

    @property
    def can_learn(self) -> bool:
        return len(np.unique(self._truth)) > 1

    def logistic(self, train: Floats) -> Classifier:
        return self._fitted(LogisticRegression(max_iter=1000), train)

    def quick_logistic(self, train: Floats, new: Floats) -> Floats:
        """`logistic` for the search, by Newton's method on each class against the rest.

        On a few hundred cases, scikit-learn's checks take ten times as long as this fit.
        """
        train, new = (np.column_stack([inputs, np.ones(len(inputs))]) for inputs in (train, new))
        ridge = np.append(np.ones(train.shape[1] - 1), 1e-3)
        probs = np.empty((len(new), self._n_classes))
        for label in range(self._n_classes if self._n_classes > 2 else 1):
            slopes = np.zeros(len(ridge))
            for _ in range(NEWTON_STEPS):
                fitted = expit(train @ slopes)
                gradient = (self._weights * ((self._truth == label) - fitted)) @ train
                hessian = train.T * (self._weights * fitted * (1 - fitted)) @ train
                step = np.linalg.solve(hessian + np.diag(ridge), gradient - ridge * slopes)
                slopes += step
                if abs(step).max() < 0.02:
                    break
            probs[:, label] = expit(new @ slopes) + 1e-12
        if self._n_classes == 2:
            probs[:, 1] = abs(1 - probs[:, 0])
        return np.asarray(probs / probs.sum(axis=1, keepdims=True))

    def boosted(self, train: Floats) -> Classifier:
        from sklearn.ensemble import HistGradientBoostingClassifier  # slow, and only for a report

        large = len(train) > LARGE
        model = HistGradientBoostingClassifier(
            max_iter=60 if large else 25,
            learning_rate=0.15 if large else 0.2,
            max_leaf_nodes=15 if large else 4,
            min_samples_leaf=min(20, max(1, len(train) // 20)),
            max_bins=127,
            l2_regularization=1.0,
            early_stopping=False,
            random_state=0,
        )
        return self._fitted(model, train)

    def tree(self, train: Floats, new: Floats) -> Floats:
        """One smoothed tree: a stand-in for `boosted` that is quick enough to search with."""
        # Regression on class indicators is the Gini criterion, without the checks of labels.
        model = DecisionTreeRegressor(
            max_leaf_nodes=max(4, int(len(train) ** 0.5 / 2)),
            min_samples_leaf=5,
            random_state=self._random,
        )
        train, new = train.astype(np.float32), new.astype(np.float32)
        model.fit(train, np.eye(self._n_classes)[self._truth], self._weights, check_input=False)
        counts = np.tile(2 * self.prior, (model.tree_.node_count, 1))
        np.add.at(counts, (model.tree_.apply(train), self._truth), self._weights)
        leaves: Floats = counts[model.tree_.apply(new)]
        return np.asarray(leaves / leaves.sum(axis=1, keepdims=True))

    def _fitted(self, model: Any, train: Floats) -> Classifier:
        # Boosting takes several times as long with weights, even equal ones.
        weights = self._weights if np.ptp(self._weights) else None
        model.fit(train, self._truth, sample_weight=weights)

        def class_probs(new: Floats) -> Floats:
            probs = np.zeros((len(new), self._n_classes))
            probs[:, model.classes_] = model.predict_proba(new)
            return probs

        return class_probs
