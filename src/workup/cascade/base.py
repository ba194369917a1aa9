"""What every cascade estimator offers once it has a policy."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from workup._utils.arrays import Array, Floats
from workup._utils.atomic import FilePath
from workup.data.arguments import ColumnLike, Groups, TableLike
from workup.data.frames import as_table
from workup.errors import notify
from workup.model_file.archive import write_model
from workup.model_file.schema import StoredModel
from workup.policy.advice import Advice
from workup.policy.advising import advise
from workup.policy.fitted import FittedPolicy
from workup.policy.replay import Paths
from workup.policy.trail import replay_in_jobs, replay_table
from workup.problem.settings import Settings
from workup.problem.task import Task

Estimator = TypeVar("Estimator", bound="BaseCascade")


class BaseCascade(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """The public face of a `FittedPolicy`. A subclass says how one is learned and stored."""

    _fitted: FittedPolicy
    _settings_type: ClassVar[type[Settings]]
    _learn: Callable[..., FittedPolicy]  # from settings, task, cases and unlabelled cases

    @abstractmethod
    def _stored(self) -> StoredModel: ...

    def fit(
        self,
        X: TableLike,
        y: ColumnLike,
        groups: Groups | None = None,
        unlabelled: TableLike | None = None,
    ) -> Self:
        """Learn from past cases.

        Parameters
        ----------
        X : array, pandas or Polars frame
            A row for each case and a column for each result. Cells may be numbers, words or empty.
        y : array or series
            Each case's true diagnosis.
        groups : array, column name or False, optional
            Each case's patient, so that no patient is used both to train and to test. This is not
            a sample weight. By default, a column such as ``patient_id`` is used if its values
            repeat, and if that is in doubt an `InputError` asks you to say. False says that each
            row is a different patient.
        unlabelled : array or frame, optional
            More cases, with the same columns and no diagnosis. Only Gaussian models use them.

        Returns
        -------
        self
            The fitted model.
        """
        settings = settings_of(self)
        task, cases = Task.with_cases(settings, X, y, groups)
        return _adopt(self, self._learn(settings, task, cases, unlabelled).expecting(cases))

    def advise(
        self,
        results: Mapping[str, Any],
        *,
        ordered: Iterable[str] | Iterable[Iterable[str]] | None = None,
        unavailable: Iterable[str] = (),
        by_test: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> Advice:
        """Say what to do next for one case.

        Parameters
        ----------
        results : mapping
            The results so far, by column name. None or NaN means that the test was ordered and
            paid for, but gave no result.
        ordered : list of str, optional
            The names of the tests ordered so far, in order. By default, workup assumes the
            cheapest tests that give these results. If the policy orders in rounds, give a list of
            rounds. A flat list then counts as one round.
        unavailable : list of str, optional
            The names of tests that cannot be ordered for this case.
        by_test : mapping, optional
            More results, as ``{test: {column: value}}``, for when two `ordered` tests measure the
            same column. The later result counts. ``{}`` means that the test failed.

        Returns
        -------
        Advice
            Whether to order, wait, diagnose or refer, with the reason and the probabilities.
        """
        return advise(fitted_policy(self), results, ordered, unavailable, by_test)

    def replay(self, X: TableLike, *, units: Mapping[str, str] | None = None) -> pd.DataFrame:
        """Run the policy on recorded cases, showing it only the results that it orders.

        Parameters
        ----------
        X : array, pandas or Polars frame
            A row for each case, with the columns that the model was fitted on.
        units : {column: unit}, optional
            The units of these cases' results. A column that seems to be in another unit than in
            training is refused, unless you state its unit here.

        Returns
        -------
        DataFrame
            A row for each case, with ``diagnosis``, ``referred``, ``cost``, ``tests`` (in the order
            that they were ordered), ``gaps`` (the ordered tests that had a missing result) and
            ``p_<class>`` (the final probability of each class). A policy that orders in rounds
            adds ``rounds`` and ``wait``, in minutes.
        """
        return replay_table(fitted_policy(self), as_table(X).in_units(units), jobs_of(self))

    def predict_proba(self, X: TableLike) -> Floats:
        """Give each class's probability after the tests that the policy orders.

        Parameters
        ----------
        X : array, pandas or Polars frame
            A row for each case, with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (cases, classes)
            The probabilities, with the classes in the order of `classes_`.
        """
        return self._paths(X).probs

    def predict(self, X: TableLike) -> Array:
        """Diagnose each case from the tests that the policy orders.

        Parameters
        ----------
        X : array, pandas or Polars frame
            A row for each case, with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (cases,)
            The diagnosis with the lowest expected cost of error, even for a case that is referred.
            If errors have unequal prices, it may not be the most likely one.
        """
        diagnosis, _ = self._paths(X).verdicts(self._fitted.losses)
        return np.asarray(self.classes_[diagnosis])

    def _paths(self, X: TableLike) -> Paths:
        values = fitted_policy(self).goal.task.encode(X, singly=False)
        return replay_in_jobs(self._fitted.policy(), values, jobs_of(self))

    def save(self, path: FilePath) -> None:
        """Write the model to one file, which `workup.load` opens.

        Parameters
        ----------
        path : str or path
            The file to write, such as ``model.workup``. An existing file is replaced.
        """
        if (name := type(self).__name__) != (kind := fitted_policy(self).estimator):
            notify(f"The file will open as a {kind}, without anything that {name} adds to it.")
        write_model(path, self._stored())

    @property
    def partial_correlations_(self) -> pd.DataFrame:
        """Each pair of columns' correlation given all the others, if `covariance` is "sparse"."""
        if (graph := fitted_policy(self).graph) is None:
            raise AttributeError('partial_correlations_ needs covariance="sparse".')
        names = list(self._fitted.goal.task.schema.names)
        return pd.DataFrame(graph, index=names, columns=names, copy=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def fitted_policy(model: BaseCascade) -> FittedPolicy:
    """The way in for the rest of workup, which sees no estimator's insides."""
    check_is_fitted(model)
    return model._fitted  # noqa: SLF001


def settings_of(model: BaseCascade) -> Settings:
    """The estimator's arguments as they are now, with any dictionary read."""
    kind = model._settings_type  # noqa: SLF001
    # Not `get_params`, since a user's subclass may fix some arguments and add others.
    arguments = {name: getattr(model, name) for name in kind.names()}
    if arguments["dictionary"] is not None:
        from workup.tables.dictionaries import dictionary_entries  # slow to import

        arguments["dictionary"] = dictionary_entries(arguments["dictionary"])
    return kind(**arguments)


def jobs_of(model: BaseCascade) -> int | None:
    n_jobs: int | None = vars(model).get("n_jobs")
    return n_jobs


def estimator_of(like: Estimator, fitted: FittedPolicy, **arguments: Any) -> Estimator:
    """The reverse of `fitted_policy`: a copy of `like` with the fitted settings, unless given."""
    model = copy.copy(like)
    model.__dict__.update(copy.deepcopy(fitted.settings.arguments()) | arguments)
    return _adopt(model, fitted)


def _adopt(model: Estimator, fitted: FittedPolicy) -> Estimator:
    task = fitted.goal.task
    model._fitted = fitted  # noqa: SLF001
    model.classes_, model.menu_ = task.labels.classes, task.menu
    model.n_features_in_ = len(task.schema.inputs)
    model.__dict__.pop("feature_names_in_", None)
    if task.schema.named:
        model.feature_names_in_ = np.array(task.schema.inputs, dtype=object)
    return model
