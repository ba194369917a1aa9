"""What every cascade estimator offers once it has a policy."""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from workup._utils.arrays import Array, Floats
from workup.model_file.archive import write_archive
from workup.model_file.values import Records
from workup.policy.advice import Advice
from workup.policy.advising import advise, positions_of_tests
from workup.policy.goal import Goal
from workup.policy.protocol import Policy
from workup.policy.replay import Paths
from workup.policy.trail import replay_in_jobs, trail
from workup.problem.losses import Losses
from workup.problem.menu import Menu
from workup.problem.ordering import OrderingRules
from workup.problem.task import Task

FORMAT = "workup model"
FORMAT_VERSION = 1


class BaseCascade(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A subclass fits a model: a dataclass with a `goal`, made of the types in `_records`."""

    _records: ClassVar[Records]
    _model: Any

    @abstractmethod
    def _policy(self, rules: OrderingRules) -> Policy: ...

    def advise(
        self,
        results: Mapping[str, Any],
        *,
        ordered: Iterable[str] | None = None,
        unavailable: Iterable[str] = (),
    ) -> Advice:
        """Say what to do next for one case.

        Parameters
        ----------
        results : mapping
            The results so far, by column. None or NaN is a test that was paid for and failed.
        ordered : list of str, optional
            The tests bought so far, in order. By default, the cheapest that cover the results.
        unavailable : list of str
            Tests that cannot be ordered for this case.
        """
        task, rules = self._task, self._goal.rules
        if blocked := positions_of_tests(task, unavailable):
            rules = rules.without(blocked)
        return advise(task, self._policy(rules), results, ordered)

    def replay(self, X: Any) -> pd.DataFrame:
        """Run the policy on recorded cases, showing it only the results that it orders.

        Returns
        -------
        DataFrame
            A row per case: ``diagnosis``, ``referred``, ``cost``, ``tests`` (in the order bought),
            ``gaps`` (those of them with a result that nobody recorded) and ``p_<class>``.
        """
        values = self._task.encode(X)
        return self._trail(X, values, self._paths(values))

    def predict_proba(self, X: Any) -> Floats:
        """The class probabilities where each case stops, in the order of `classes_`."""
        return self._paths(self._task.encode(X)).probs

    def predict(self, X: Any) -> Array:
        """The diagnosis of least loss where each case stops, even if the case is referred."""
        diagnosis, _ = self._losses.decide(self.predict_proba(X))
        return np.asarray(self.classes_[diagnosis])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `workup.load` opens."""
        check_is_fitted(self)
        content = {
            "estimator": type(self).__name__,
            "settings": self._records.pack(self._settings),
            "model": self._records.pack(self._model),
        }
        write_archive(path, FORMAT, FORMAT_VERSION, content)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @classmethod
    def _restore(cls, content: Mapping[str, Any]) -> Self:
        settings, model = (cls._records.unpack(content[part]) for part in ("settings", "model"))
        return cls(**settings)._adopt(model)

    def _adopt(self, model: Any) -> Self:
        """Become the fitted estimator for this model, under the present settings."""
        task = model.goal.task
        self._model = model
        # Kept apart from the arguments, which set_params may change without a new fit.
        settings = self.get_params(deep=False)
        if settings["menu"] is not None:
            settings["menu"] = task.menu
        if not isinstance(settings["random_state"], Integral):
            settings["random_state"] = None
        self._settings = copy.deepcopy(settings)
        self.classes_, self.menu_ = task.labels.classes, task.menu
        self.n_features_in_ = len(task.schema.inputs)
        self.__dict__.pop("feature_names_in_", None)
        if task.schema.named:
            self.feature_names_in_ = np.array(task.schema.inputs, dtype=object)
        return self

    def _draw_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    @property
    def _goal(self) -> Goal:
        check_is_fitted(self)
        goal: Goal = self._model.goal
        return goal

    @property
    def _task(self) -> Task:
        return self._goal.task

    @property
    def _losses(self) -> Losses:
        return self._goal.losses

    def _paths(self, values: Floats) -> Paths:
        policy = self._policy(self._goal.rules)
        return replay_in_jobs(policy, values, getattr(self, "n_jobs", None))

    def _trail(self, X: Any, values: Floats, paths: Paths) -> pd.DataFrame:
        index = X.index if isinstance(X, pd.DataFrame) else None
        return trail(self._goal, values, paths, index)

    def _replay_all(self, X: Any) -> pd.DataFrame:
        """The trail of ordering every test for every case."""
        task = self._task
        values = task.encode(X)
        everything = Menu([replace(test, required=True) for test in task.menu.tests])
        policy = self._policy(OrderingRules(everything, task.schema.names))
        return self._trail(X, values, replay_in_jobs(policy, values, getattr(self, "n_jobs", None)))
