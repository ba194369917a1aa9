"""The published cascade as an estimator."""

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from workup.cascade.base import BaseCascade
from workup.data.arguments import DictionaryLike
from workup.model_file.schema import StoredModel
from workup.neural.architecture import DensityName, MethodName
from workup.neural.fitted_network import FittedNetwork
from workup.neural.settings import NeuralSettings
from workup.problem.losses import ErrorCost
from workup.problem.menu import MenuLike
from workup.problem.settings import CovarianceName, Prior, Seed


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
    min_coverage : float, optional
        A test that is on record for a smaller share of the training cases is left out.
    dictionary : path or frame, optional
        A data dictionary: each column's unit, kind, levels and codes for missing.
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

    _fitted: FittedNetwork
    _settings_type = NeuralSettings
    _learn = FittedNetwork.fit

    def __init__(
        self,
        menu: MenuLike | None = None,
        *,
        error_cost: ErrorCost | None = None,
        max_cost: float | None = None,
        method: MethodName = "shared",
        covariance: CovarianceName = "diagonal",
        prior: Prior | None = None,
        density: DensityName = "conditioned",
        n_rounds: int = 2000,
        learning_rate: float = 0.01,
        epsilon_decay: float = 0.99,
        early_stopping: bool | None = None,
        min_coverage: float | None = None,
        dictionary: DictionaryLike | None = None,
        random_state: Seed | None = None,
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
        self.min_coverage = min_coverage
        self.dictionary = dictionary
        self.random_state = random_state

    @property
    def learning_curve_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame(self._fitted.network.learning_curve)

    def _stored(self) -> StoredModel:
        return self._fitted.stored()
