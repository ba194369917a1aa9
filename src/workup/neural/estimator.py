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
    """The probabilistic cascade of Shpakova and Sokolovska (2021), and five related methods.

    It learns by trial and error what each test is worth at one set of prices. Fitting needs the
    extra ``neural``; a fitted model does not.

    Parameters
    ----------
    menu : Menu, optional
        The price list. Without one, each column is a test that costs 1.
    error_cost : number, {truth: price} or {truth: {diagnosis: price}}
        The price of a wrong diagnosis, in the same money as the tests. Required.
    max_cost : number, optional
        The most to spend on any one case.
    method : {"shared", "network", "diagonal", "full", "expected", "janisch"}
        "shared" is the paper's method. Its classifier, which diagnoses, and its rejector, which
        decides whether to test further, use and update the same Gaussian model of the results.
    covariance : {"diagonal", "full", "sparse"}
        How the Gaussian model of "shared" and "expected" relates the columns: not at all, every
        pair, or only some pairs. The method "full" also takes "sparse".
    prior : {label: {"mean": ..., "sd" or "covariance": ..., "worth": ...}}, optional
        An expert's estimate of each class's results, and the number of cases that it counts as.
    density : {"conditioned", "outside"}
        How the rejector averages over results that are not yet known. "conditioned" uses the
        learned Gaussian model, given the results so far. "outside" uses a fixed one, from
        `unlabelled` cases or a `prior`.
    n_rounds : int
        The number of training rounds, rounded up to a multiple of 25.
    learning_rate : float
        The size of each training step. Lower it if training diverges.
    epsilon_decay : float
        The chance of a random action is multiplied by this each round, down to 0.2.
    early_stopping : bool, optional
        Hold out a sixth of the cases, and keep the weights that did best on them. By default
        only "janisch" does.
    min_coverage : float, optional
        Leave out any test that was recorded for less than this share of the training cases.
    dictionary : path or frame, optional
        A data dictionary: each column's unit, kind, categories and codes for a missing result.
    random_state : int, RandomState or None
        The seed for random choices. The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The diagnoses, as they were spelled in `y`.
    menu_ : Menu
        The price list that the model uses.
    learning_curve_ : DataFrame
        A row per checkpoint. Its costs are those of training cases, or of the held-out ones that
        chose the weights, so they are lower than they would be on new cases.
    partial_correlations_ : DataFrame
        Each pair of columns' correlation given all the others, if `covariance` is "sparse".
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
        """The costs at each checkpoint of training. They are lower than on new cases."""
        check_is_fitted(self)
        return pd.DataFrame(self._fitted.network.learning_curve)

    def _stored(self) -> StoredModel:
        return self._fitted.stored()
