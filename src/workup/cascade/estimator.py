"""The planned cascade."""

from collections.abc import Mapping
from typing import Any, Self, Unpack

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from workup._utils.checks import one_of
from workup.cascade.base import BaseCascade, estimator_of, fitted_policy
from workup.certification import CONFIDENCE
from workup.certification.certify import certified_by, sequence_for
from workup.certification.exact_tests import ExactTests
from workup.data.arguments import ColumnLike, DictionaryLike, Groups, TableLike
from workup.errors import InputError
from workup.fitting.fitted_planner import FittedPlanner
from workup.model_file.conversion import store_planner
from workup.model_file.schema import StoredModel
from workup.policy.certificate import Certificate
from workup.problem.losses import ByLabel, ErrorCost
from workup.problem.menu import MenuLike
from workup.problem.settings import (
    BeliefName,
    Changes,
    CovarianceName,
    PlannerName,
    Prior,
    Seed,
    Settings,
)
from workup.problem.terms import TermArguments

_RETARGETABLE = tuple(Changes.__annotations__)


class Cascade(BaseCascade):
    """Learn which test to order next for each case, when to stop, and when to refer.

    With no `error_cost`, `mean_cost` or `max_cost`, it chooses the cheapest policy whose accuracy
    is within one standard error of the best.

    Parameters
    ----------
    menu : Menu, optional
        The price list. Without one, each column is a test that costs 1.
    error_cost : number, {truth: price} or {truth: {diagnosis: price}}, optional
        The price of a wrong diagnosis, in the same money as the tests. Give one price, a price for
        each true diagnosis, or a price for each particular mistake. The policy minimises the spend
        on tests plus the cost of its errors.
    mean_cost : number, optional
        The budget: the most to spend per case, on average. With an `error_cost`, the policy spends
        less if further tests are not worth their price.
    spend_budget : bool
        Spend the whole of `mean_cost`, even on tests that are not worth their price. `error_cost`
        then only says how the errors compare with each other.
    max_cost : number, optional
        The most to spend on any one case. With no other goal, the policy keeps ordering as long as
        a test that it can afford gives any information.
    refer_cost : number, optional
        The price of referring a case in place of a diagnosis. Needs `error_cost` or `terms`.
    terms : dict, optional
        Requirements on the errors, as in ``{"max_missed": {"ill": 0.02, "well": 0.05}}``. The keys
        are the arguments of `certify`. The policy meets them in cross-validation, which is not a
        guarantee: use `certify` for that. Within them it minimises the cost of tests and referrals,
        and of errors too if those have a price.
    prevalence : {label: share}, optional
        How common each class is where the model will be used.
    max_rounds : int, optional
        Order tests in rounds, such as blood draws, and use at most this many. A fee that several
        tests share is then paid in each round.
    wait_cost : number, optional
        The price of waiting one hour for results. With it, the policy orders in rounds. Needs
        `error_cost`.
    belief : {"auto", "gaussian", "subgroups", "forest", "tree", "compact"}
        The statistical model of the results. "auto" combines them, with weights that are chosen by
        cross-validation.
    planner : {"auto", "greedy", "lookahead", "reflex"}
        How the next test is chosen. "greedy" takes the test that tells most for its price.
        "lookahead" also considers the tests that could follow it. "auto" looks ahead if some tests
        are useful only together. "reflex" orders the required tests, and then all the others if
        the case is still uncertain.
    covariance : {"full", "diagonal", "sparse"}
        How the Gaussian belief relates the columns: every pair, not at all, or only some pairs,
        which it learns.
    prior : {label: {"mean": ..., "sd" or "covariance": ..., "worth": cases}}, optional
        An expert's estimate of each class's results, in the columns' own units, for the Gaussian
        belief. "worth" is the number of cases that the estimate counts as.
    min_coverage : float, optional
        Leave out any test that was recorded for less than this share of the training cases.
    dictionary : path or frame, optional
        A data dictionary: each column's unit, kind, categories and codes for a missing result.
    random_state : int, RandomState or None
        The seed for random choices. The same integer gives the same model.
    n_jobs : int, optional
        The number of processor cores to use, or -1 for all. The result does not depend on it.

    Attributes
    ----------
    classes_ : ndarray
        The diagnoses, as they were spelled in `y`.
    menu_ : Menu
        The price list that the model uses.
    belief_weights_ : dict
        The weight of each statistical model that is in use.
    frontier_ : DataFrame
        The trade-off curve: the accuracy at each level of spend, from cross-validation. It is
        absent after a `retarget` to settings for which it does not apply.
    certificate_ : Certificate or None
        What `certify` guaranteed, if it has been called.
    partial_correlations_ : DataFrame
        Each pair of columns' correlation given all the others, if `covariance` is "sparse".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = Cascade(max_cost=1, random_state=0).fit(X, y)
    >>> model.advise({}).action
    'order'
    >>> model.advise({"petal width (cm)": 0.2}).diagnosis
    0
    """

    _fitted: FittedPlanner
    _settings_type = Settings
    _learn = FittedPlanner.fit

    def __init__(
        self,
        menu: MenuLike | None = None,
        *,
        error_cost: ErrorCost | None = None,
        mean_cost: float | None = None,
        spend_budget: bool = False,
        max_cost: float | None = None,
        refer_cost: float | None = None,
        terms: TermArguments | None = None,
        prevalence: ByLabel | None = None,
        max_rounds: int | None = None,
        wait_cost: float | None = None,
        belief: BeliefName = "auto",
        planner: PlannerName = "auto",
        covariance: CovarianceName = "full",
        prior: Prior | None = None,
        min_coverage: float | None = None,
        dictionary: DictionaryLike | None = None,
        random_state: Seed | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.menu = menu
        self.error_cost = error_cost
        self.mean_cost = mean_cost
        self.spend_budget = spend_budget
        self.max_cost = max_cost
        self.refer_cost = refer_cost
        self.terms = terms
        self.prevalence = prevalence
        self.max_rounds = max_rounds
        self.wait_cost = wait_cost
        self.belief = belief
        self.planner = planner
        self.covariance = covariance
        self.prior = prior
        self.min_coverage = min_coverage
        self.dictionary = dictionary
        self.random_state = random_state
        self.n_jobs = n_jobs

    def retarget(
        self,
        X: TableLike | None = None,
        y: ColumnLike | None = None,
        groups: Groups | None = None,
        **settings: Unpack[Changes],
    ) -> Self:
        """Make a copy of the model for other prices, budgets or prevalence, without a new fit.

        Small changes need no cases. For a larger one, workup has to choose again when to stop
        testing, and raises an `InputError` that asks for the training cases.

        Parameters
        ----------
        X : array, pandas or Polars frame, optional
            The training cases.
        y : array or series, optional
            Their true diagnoses. Give both `X` and `y`, or neither.
        groups : array, column name or False, optional
            Each case's patient, as for `fit`.
        **settings
            New values for `menu`, `error_cost`, `mean_cost`, `spend_budget`, `max_cost`,
            `refer_cost`, `terms`, `prevalence`, `max_rounds`, `wait_cost`, `planner` or `n_jobs`.
            A setting that you leave out stays as it is, and None clears one.

        Returns
        -------
        Cascade
            A new fitted model, which has no certificate. This one is not changed.
        """
        check_is_fitted(self)
        for name in settings:
            if name in Settings.names() and name not in _RETARGETABLE:
                raise InputError(f"Changing {name} needs a new fit, not retarget.")
            one_of(name, _RETARGETABLE, "setting")
        if (X is None) != (y is None):
            raise InputError("Give retarget both the cases and their labels, or neither.")
        changes: Changes = {"n_jobs": self.n_jobs, **settings}
        changes["planner"] = settings.get("planner", self._fitted.settings.planner) or "auto"
        if X is None:
            return estimator_of(self, self._fitted.retargeted(changes), **changes)
        return estimator_of(self, self._fitted.redrawn(changes, X, y, groups), **changes)

    def certify(
        self,
        X: TableLike,
        y: ColumnLike,
        groups: Groups | None = None,
        *,
        min_sensitivity: Mapping[Any, float] | None = None,
        max_missed: Mapping[Any, float] | None = None,
        min_predictive_value: Mapping[Any, float] | None = None,
        max_error: float | None = None,
        max_referral: float | None = None,
        confidence: float = CONFIDENCE,
    ) -> Self:
        """Make a copy of the model that is guaranteed, with this confidence, to meet requirements.

        workup tries several ways to weigh the errors and to stop testing. Of those that pass exact
        statistical tests on these cases, it takes the one with the lowest total cost. If you give
        no requirement, the model's own `terms` are certified.

        Parameters
        ----------
        X : array, pandas or Polars frame
            Cases that played no part in `fit` or in any other choice.
        y : array or series
            Their true diagnoses.
        groups : array, column name or False, optional
            Each case's patient, as for `fit`. One case of each patient, drawn at random, is used.
        min_sensitivity : {label: share}, optional
            At least this share of the class must get its diagnosis. A referred case does not count
            as found. With two classes, the sensitivity for the healthy label is the specificity.
        max_missed : {label: share}, optional
            At most this share of the class may get a wrong diagnosis. A referral does not count as
            a miss.
        min_predictive_value : {label: share}, optional
            At least this share of the cases that get this diagnosis must really have it.
        max_error : float, optional
            At most this share of the cases that are not referred may get a wrong diagnosis.
        max_referral : float, optional
            At most this share of the cases may be referred. Only a model with a `refer_cost`
            refers.
        confidence : float
            How sure the certificate must be that all the requirements are met, such as 0.95.

        Returns
        -------
        Cascade
            A new model, whose `certificate_` states the guarantee. `retarget` removes it.

        Raises
        ------
        InputError
            If there are too few cases, or no policy passes. The message says what is needed.
        """
        check_is_fitted(self)
        goal = self._fitted.goal
        arguments: TermArguments = {
            "min_sensitivity": min_sensitivity,
            "max_missed": max_missed,
            "min_predictive_value": min_predictive_value,
            "max_error": max_error,
            "max_referral": max_referral,
            "confidence": confidence,
        }
        terms = ExactTests.of(goal, arguments)
        cases = goal.task.cases(X, y, groups)
        sequence, rows = sequence_for(self._fitted, terms, cases, self.n_jobs)
        certified = certified_by(self._fitted, sequence, cases.take(rows))
        return estimator_of(self, certified, n_jobs=self.n_jobs)

    @property
    def certificate_(self) -> Certificate | None:
        """What `certify` guaranteed, or None. If another version gave it, see `needs_renewal`."""
        return fitted_policy(self).certificate or self._fitted.outdated_certificate

    @property
    def frontier_(self) -> pd.DataFrame:
        """The trade-off curve: the accuracy at each level of spend, from cross-validation."""
        if (table := fitted_policy(self).frontier_table) is None:
            raise AttributeError(
                "frontier_ does not apply to the new settings. Give retarget the training cases "
                "to compute it again."
            )
        return table

    @property
    def belief_weights_(self) -> dict[str, float]:
        """The weight of each statistical model that is in use."""
        check_is_fitted(self)
        return dict(self._fitted.belief_weights)

    def _stored(self) -> StoredModel:
        return store_planner(self._fitted)
