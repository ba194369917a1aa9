"""The optimal Bayesian classifier as a scikit-learn estimator."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from workup._utils.arrays import Array, Floats, Ints
from workup.errors import InputError
from workup.study.bins import BinnedColumn, Bins
from workup.study.posterior import DirichletMixture, ErrorEstimate, Posterior
from workup.study.settings import (
    Choices,
    as_alpha,
    as_classes,
    as_decisions,
    as_loss,
    as_prevalence,
    is_random,
)


class OptimalBayesianClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The rule of least expected loss over bins, given a Dirichlet prior for each class.

    A bin is one combination of the columns' levels. Bins count from 0 and the first column
    changes slowest; those named in `columns` come first, in that order. The method is that of
    Dalton and Dougherty (2013), for any number of classes.

    Parameters
    ----------
    prior : number, list, or {class: number or list}
        Each bin's pseudo-count. A single number is a flat prior.
    prevalence : {class: share}, optional
        The classes' shares in the population. Without it they are unknown, and equal until
        specimens with ``drawn="random"`` say otherwise. Chosen specimens never move them.
    prevalence_worth : float, optional
        Makes `prevalence` uncertain: it is worth this many cases.
    loss : matrix, {truth: loss} or {truth: {decision: loss}}, optional
        By default every error costs 1. A matrix has the truth in rows, in the order of `classes_`.
    columns : {name or position: levels or {"cuts": [...]}}, optional
        As in `Study`. Other columns take the levels that the specimens show, sorted; with a
        listed prior, whole numbers are taken as bin numbers, or as 0 and 1, where that fits.
    cuts : list or {name or position: list}, optional
        Cut points for the columns not in `columns`. A value equal to a cut falls above it.

    Attributes
    ----------
    classes_ : array
    counts_ : array of shape (classes, bins)
    decisions_ : array of shape (bins,)
    prevalence_ : array of shape (classes,)
    error_, rmse_ : float
        The Bayesian estimate of this classifier's error, and the estimate's root MSE.

    Examples
    --------
    >>> X, y = [[0], [0], [0], [1], [1], [2], [2]], [0, 0, 0, 0, 1, 1, 1]
    >>> model = OptimalBayesianClassifier(prevalence={0: 0.5, 1: 0.5}).fit(X, y)
    >>> round(model.error_, 4), round(model.estimate_error("histogram").error, 4)
    (0.2976, 0.3214)
    """

    def __init__(
        self,
        prior: Any = 1.0,
        *,
        prevalence: Any = None,
        prevalence_worth: float | None = None,
        loss: Any = None,
        columns: Mapping[Any, Any] | None = None,
        cuts: Any = None,
    ) -> None:
        self.prior = prior
        self.prevalence = prevalence
        self.prevalence_worth = prevalence_worth
        self.loss = loss
        self.columns = columns
        self.cuts = cuts

    def fit(self, X: Any, y: Any, drawn: Any = "chosen") -> Self:
        """`drawn` is "chosen" or "random" (from the population), for all specimens or for each."""
        return self._learn(X, y, None, drawn, first=True)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, drawn: Any = "chosen") -> Self:
        """Add specimens. The first call needs `classes` unless it or `prior` shows them all."""
        return self._learn(X, y, classes, drawn, first=not self.__sklearn_is_fitted__())

    def apply(self, X: Any) -> Ints:
        """The bin of each specimen."""
        check_is_fitted(self)
        X = validate_data(self, _mixed(X), dtype=None, reset=False)
        return _bin_numbers(X, self._columns)

    def predict(self, X: Any) -> Array:
        """The class of least expected loss, which under unequal losses may not be the likeliest."""
        bins = self.apply(X)
        return np.asarray(self.decisions_[bins])

    def predict_proba(self, X: Any) -> Floats:
        bins = self.apply(X)
        joint = self._posterior.density().means[:, bins, 0].T * self.prevalence_
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    def estimate_error(self, rule: Any = None) -> ErrorEstimate:
        """The `error` and `rmse` of this classifier, of "histogram", or of a class for each bin."""
        check_is_fitted(self)
        rule = self.decisions_ if rule is None else rule
        return self._posterior.estimate(as_decisions(as_classes(self.classes_), rule, self.counts_))

    def __sklearn_is_fitted__(self) -> bool:
        return "counts_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = self.cuts is None
        tags.input_tags.string = True
        return tags

    def _learn(self, X: Any, y: Any, given_classes: Any, drawn: Any, *, first: bool) -> Self:
        X, y = validate_data(self, _mixed(X), y, dtype=None, reset=first)
        check_classification_targets(y)
        names = self._class_names(y, given_classes) if first else self.classes_
        classes = as_classes(names)
        if given_classes is not None and set(given_classes) != set(names):
            raise InputError(f"classes={given_classes!r} is not the same as {classes.values}.")
        labels = _codes(y, classes.index)
        if np.ndim(drawn) and np.shape(drawn) != y.shape:
            raise InputError(f"drawn has {len(drawn)} entries, but there are {len(y)} specimens.")
        random = _codes(np.broadcast_to(drawn, y.shape), is_random).astype(bool)

        columns = self._read_columns(X, {} if first else self._columns)
        bins = Bins(list(columns.values()))
        counts = np.zeros((len(classes), bins.count))
        np.add.at(counts, (labels, _bin_numbers(X, columns)), 1)
        random_counts = np.bincount(labels[random], minlength=len(classes)).astype(float)
        if not first:
            places = [
                [columns[position].levels.index(level) for level in column.levels.values]
                for position, column in self._columns.items()
            ]
            counts[:, np.ravel_multi_index(np.ix_(*places), bins.shape).ravel()] += self.counts_
            random_counts += self._random_counts
        prior = DirichletMixture.plain(as_alpha(classes, self.prior, bins.count))
        prevalence = as_prevalence(classes, self.prevalence, self.prevalence_worth)
        prevalence = prevalence.after(random_counts)

        self._posterior = Posterior.of(prior, counts, prevalence, as_loss(classes, self.loss))
        self._columns: dict[int, BinnedColumn] = columns
        self._random_counts: Floats = random_counts
        self.classes_: Array = names
        self.counts_: Floats = counts
        self.prevalence_ = prevalence.shares
        decisions = self._posterior.density().decisions[:, 0]
        self.decisions_ = names[decisions]
        self.error_, self.rmse_ = self._posterior.estimate(decisions)
        return self

    def _class_names(self, y: Array, given: Any) -> Array:
        if isinstance(self.prior, Mapping):
            return np.asarray(unique_labels(list(self.prior)))
        if given is None and isinstance(self.prevalence, Mapping) and len(np.unique(y)) == 1:
            given = [*self.prevalence, y[0]]
        return np.asarray(np.unique(y) if given is None else unique_labels(given))

    def _read_columns(self, X: Array, earlier: dict[int, BinnedColumn]) -> dict[int, BinnedColumn]:
        """By position in X, in the order that numbers the bins."""
        default = [f"x{position}" for position in range(X.shape[1])]
        names = Choices(getattr(self, "feature_names_in_", default), "column")

        def by_position(setting: Any, what: str) -> dict[int, Any]:
            if not isinstance(setting, Mapping):
                raise InputError(f"{what} must be {{column: values}}, not {setting!r}.")
            positions = {
                names.texts[key]
                if isinstance(key, Integral) and key in range(len(names))
                else key: v
                for key, v in setting.items()
            }
            return names.given(positions, what)

        stated = by_position(self.columns or {}, "columns")
        if isinstance(self.cuts, Mapping):
            cuts = by_position(self.cuts, "cuts")
        else:
            cuts = {} if self.cuts is None else dict.fromkeys(range(len(names)), self.cuts)
        columns = {at: BinnedColumn.of(names.texts[at], spec) for at, spec in stated.items()}
        for at, name in enumerate(names.texts):
            if at in columns:
                continue
            if at in cuts:
                columns[at] = BinnedColumn.of(name, {"cuts": cuts[at]})
            elif at not in earlier:
                columns[at] = self._column_seen(name, pd.unique(X[:, at]).tolist(), X.shape[1])
            elif self._listed_bins():  # a new level would move the bins under the prior
                columns[at] = earlier[at]
            else:
                seen = [*earlier[at].levels.values, *pd.unique(X[:, at]).tolist()]
                columns[at] = BinnedColumn.seen(name, seen)
        return columns

    def _column_seen(self, name: str, seen: list[Any], n_columns: int) -> BinnedColumn:
        if n_bins := self._listed_bins():
            levels = range(n_bins if n_columns == 1 else 2)
            if len(levels) ** n_columns == n_bins and all(value in levels for value in seen):
                return BinnedColumn.of(name, levels)
        return BinnedColumn.seen(name, seen)

    def _listed_bins(self) -> int:
        """How many bins the prior lists, or 0 if it is flat over any number."""
        if not np.iterable(self.prior):
            return 0
        rows = list(self.prior.values() if isinstance(self.prior, Mapping) else self.prior)
        if not isinstance(self.prior, Mapping) and all(isinstance(row, Real) for row in rows):
            return len(rows)
        return max((len(list(row)) for row in rows if np.iterable(row)), default=0)


def _mixed(X: Any) -> Any:
    """Keep each value as it was typed when columns of several types become one array."""
    if isinstance(X, pd.DataFrame) and X.dtypes.nunique() > 1:
        narrow = X.columns[X.dtypes == "float32"]
        return X.astype(dict.fromkeys(narrow, str)).astype(dict.fromkeys(narrow, float))
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        return np.array(X, dtype=object)
    return X


def _codes(values: Array, code: Any) -> Ints:
    places, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.array([code(value) for value in distinct.tolist()], np.intp).take(np.asarray(places))


def _bin_numbers(X: Array, columns: dict[int, BinnedColumn]) -> Ints:
    numbers = np.zeros(len(X), np.intp)
    for position, column in columns.items():
        numbers = numbers * len(column.levels) + _levels(X[:, position], column)
    return numbers


def _levels(values: Array, column: BinnedColumn) -> Ints:
    if column.cuts is None or values.dtype.kind not in "iuf":
        return _codes(values, lambda value: column.read(value)[0])
    # A float32 0.7 lies below the float64 one, and would land under a cut at 0.7.
    cuts = np.array(column.cuts, np.float32 if values.dtype == np.float32 else float)
    return np.asarray(cuts.searchsorted(values, side="right"))
