"""The published cascade as an estimator."""

from importlib import import_module
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from workup._utils import parallel
from workup._utils.checks import amount, one_of
from workup.beliefs.sparse import COVARIANCES, partial_correlations
from workup.cascade.base import BaseCascade
from workup.errors import InputError, notify
from workup.fitting.folds import split
from workup.model_file.records import GOAL_TYPES
from workup.model_file.values import Records
from workup.neural.architecture import DENSITIES, METHODS, Architecture
from workup.neural.features import Features
from workup.neural.policy import FittedNetwork, NeuralPolicy
from workup.neural.training_data import TrainingData, TrainingRun
from workup.policy.goal import Goal
from workup.policy.protocol import Policy
from workup.problem.ordering import OrderingRules
from workup.problem.side_information import SideInformation
from workup.problem.task import Cases, Task

_MAX_WATCHED = 500
_HELD_OUT_ONE_IN = 6


class MissingExtraError(InputError, ImportError):
    """JAX or Optax is not installed."""


class NeuralCascade(BaseCascade):
    """The probabilistic cascade of Shpakova and Sokolovska (2021), or one of its five rivals.

    It learns by trial and error what each test is worth at one set of prices. Fitting needs the
    extra ``neural``; a fitted model does not.

    Parameters
    ----------
    menu : Menu, optional
        The price list. Without one, each column is a test that costs 1.
    error_cost : number, {truth: price} or {truth: {diagnosis: price}}
        The price of a wrong diagnosis, in the menu's money. Required.
    max_cost : number, optional
        A hard cap for each case.
    method : {"shared", "network", "diagonal", "full", "expected", "janisch"}
        "shared" is the paper's: its classifier and rejector read and update the same Gaussians.
    covariance : {"diagonal", "full", "sparse"}
        Of the Gaussians of "shared" and "expected". The method "full" also takes "sparse".
    prior : {label: {"mean": ..., "sd" or "covariance": ..., "worth": ...}}, optional
        What an expert knows of each class, and how many cases that is worth.
    density : {"conditioned", "outside"}
        What the rejector's first layer integrates over: the learned Gaussians given the results so
        far, or the fixed ones that `unlabelled` cases or a `prior` gave.
    n_rounds : int
        The length of training, rounded up to a multiple of 25.
    learning_rate : float
    epsilon_decay : float
        The chance of a random action is multiplied by this each round, down to 0.2.
    early_stopping : bool, optional
        Hold out a sixth of the cases, and keep the weights that did best on them. By default
        only "janisch" does.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : ndarray
    menu_ : Menu
    learning_curve_ : DataFrame
        A row per checkpoint. Its costs are those of training cases, or of the held-out ones that
        chose the weights, so they flatter the model.
    partial_correlations_ : DataFrame
        The learned graph, with ``covariance="sparse"``.
    """

    # These names, the types' fields and the keys of the weights are the file format.
    _records = Records(
        GOAL_TYPES | {"design": Architecture, "features": Features, "neural": FittedNetwork}
    )
    _model: FittedNetwork

    def __init__(
        self,
        menu: Any = None,
        *,
        error_cost: Any = None,
        max_cost: float | None = None,
        method: str = "shared",
        covariance: str = "diagonal",
        prior: Any = None,
        density: str = "conditioned",
        n_rounds: int = 2000,
        learning_rate: float = 0.01,
        epsilon_decay: float = 0.99,
        early_stopping: bool | None = None,
        random_state: Any = None,
    ) -> None:
        self.menu = menu
        self.error_cost = error_cost
        self.max_cost = max_cost
        self.method = method
        self.covariance = covariance
        self.prior = prior
        self.density = density
        self.n_rounds = n_rounds
        self.learning_rate = learning_rate
        self.epsilon_decay = epsilon_decay
        self.early_stopping = early_stopping
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, unlabelled: Any = None) -> Self:
        """Learn from past cases.

        Parameters
        ----------
        X : array, pandas or Polars frame
            Numbers, words and gaps.
        y : labels
        groups : array, optional
            Each case's patient. Early stopping holds out whole patients.
        unlabelled : array or frame, optional
            More cases, with the same columns and no diagnosis.
        """
        training = _training()
        design, seed = self._design(), self._draw_seed()
        self._check_training()
        task = Task.learn(X, y, self.menu)
        goal = Goal.of(task, self.get_params(deep=False))
        cases, held_out = task.cases(X, y, groups), None
        outside = SideInformation.of(task, unlabelled, self.prior, seed)
        if design.density == "outside" and outside is None:
            raise InputError('density="outside" needs unlabelled cases or a prior.')
        if design.method == "janisch" if self.early_stopping is None else self.early_stopping:
            cases, held_out = hold_out(cases, seed)
        with parallel.one_thread():
            lesson = TrainingData.of(design, task, cases, outside)
            run = TrainingRun(lesson, goal, self.learning_rate, self.epsilon_decay, seed, held_out)
            (model,) = training.train([run], self.n_rounds, cases.sample(_MAX_WATCHED, seed))
        return self._adopt(model)

    @property
    def learning_curve_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame(self._model.curve)

    @property
    def partial_correlations_(self) -> pd.DataFrame:
        check_is_fitted(self)
        if (correlation := self._model.fixed.get("correlation")) is None:
            raise AttributeError('partial_correlations_ needs a fit with covariance="sparse".')
        graph = self._model.features.by_column(partial_correlations(np.linalg.inv(correlation)))
        names = list(self._task.schema.names)
        return pd.DataFrame(graph, index=names, columns=names)

    def _policy(self, rules: OrderingRules) -> Policy:
        return NeuralPolicy(self._model, rules)

    def _design(self) -> Architecture:
        method = one_of(self.method, METHODS, "method")
        covariance = one_of(self.covariance, COVARIANCES, "covariance")
        if method == "full" and covariance == "diagonal":
            covariance = "full"
        elif method in ("network", "diagonal", "janisch") and covariance != "diagonal":
            notify(f"The method {method!r} has no {covariance} covariance, so that is not used.")
            covariance = "diagonal"
        design = Architecture(method, covariance, one_of(self.density, DENSITIES, "density"))
        if design.density == "outside" and not design.generalised:
            raise InputError('density="outside" needs the method "shared" or "expected".')
        return design

    def _check_training(self) -> None:
        if self.error_cost is None:
            raise InputError(
                "NeuralCascade needs error_cost: the price of a wrong diagnosis, in the same "
                "money as the tests."
            )
        if not isinstance(self.n_rounds, Integral) or self.n_rounds < 1:
            raise InputError(f"n_rounds must be a whole number above 0, not {self.n_rounds!r}.")
        if not amount(self.learning_rate, "learning_rate"):
            raise InputError("learning_rate must be above 0.")
        if amount(self.epsilon_decay, "epsilon_decay") > 1:
            raise InputError(f"epsilon_decay must be at most 1, not {self.epsilon_decay:g}.")
        if self.early_stopping not in (None, True, False):
            raise InputError(f"early_stopping must be True or False, not {self.early_stopping!r}.")


def hold_out(cases: Cases, seed: int) -> tuple[Cases, Cases]:
    """The cases to learn from, and those that choose when to stop."""
    train, held = split(cases.truth, cases.groups, _HELD_OUT_ONE_IN, seed)[0]
    return cases.take(train), cases.take(held).sample(10 * _MAX_WATCHED, seed)


def _training() -> Any:
    try:
        return import_module("workup.neural.training")
    except ModuleNotFoundError as error:
        if (error.name or "jax").partition(".")[0] not in ("jax", "jaxlib", "optax"):
            raise
        raise MissingExtraError(
            "Fitting a NeuralCascade needs JAX and Optax. In a clone of workup, run: "
            'pip install ".[neural]"'
        ) from None
