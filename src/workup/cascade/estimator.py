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

    With no `error_cost`, `mean_cost` or `max_cost`, it takes the cheapest point of the frontier
    that is within one standard error of the best.

    Parameters
    ----------
    menu : Menu, optional
        The price list. Without one, each column is a test that costs 1.
    error_cost : number, {truth: price} or {truth: {diagnosis: price}}, optional
        The price of a wrong diagnosis, in the menu's money. The policy minimises spend + errors.
    mean_cost : number, optional
        A ceiling on the average spend. With an `error_cost`, the policy spends less if that is
        cheaper in all.
    spend_budget : bool
        Use `mean_cost` up, even on tests that do not repay their price. `error_cost` then only
        says how the errors compare with each other.
    max_cost : number, optional
        A hard cap for each case. Alone, it orders while a test that fits has any information.
    refer_cost : number, optional
        The price of referring a case in place of a diagnosis. Needs `error_cost` or `terms`.
    terms : dict, optional
        Floors and ceilings to meet on held-out folds, with no certificate. The keys are the
        arguments of `certify`, as in ``{"max_missed": {"ill": 0.02, "well": 0.05}}``. Within
        them the policy minimises spend + referrals, and errors too if those have a price.
    prevalence : {label: share}, optional
        How common each class is where the model will be used.
    max_rounds : int, optional
        Order sets of tests, at most this many times. A fee is then paid in each round.
    wait_cost : number, optional
        The price of an hour's wait for results. It also orders in rounds. Needs `error_cost`.
    belief : {"auto", "gaussian", "subgroups", "forest", "tree", "compact"}
        The model of the results. "auto" pools them, with weights chosen out of fold.
    planner : {"auto", "greedy", "lookahead", "reflex"}
        "auto" looks ahead where the belief finds tests that pay off only together. "reflex" orders
        the required tests, and then all the others if the case is still uncertain.
    covariance : {"full", "diagonal", "sparse"}
        Of the Gaussian belief. "sparse" learns a graph of the columns.
    prior : {label: {"mean": ..., "sd" or "covariance": ..., "worth": cases}}, optional
        An expert's moments for the Gaussian belief, in the columns' own units.
    min_coverage : float, optional
        A test that is on record for a smaller share of the training cases is left out.
    dictionary : path or frame, optional
        A data dictionary: each column's unit, kind, levels and codes for missing.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads for folds and replays. The result does not depend on it.

    Attributes
    ----------
    classes_ : ndarray
    menu_ : Menu
        The price list in force.
    belief_weights_ : dict
        The weight of each belief in use.
    frontier_ : DataFrame
        Out-of-fold figures for each operating point. Absent once `retarget` has voided it.
    partial_correlations_ : DataFrame
        The learned graph, if `covariance` is "sparse".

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
        """A new fitted model with other prices, budgets or prevalence, and the same belief.

        An omitted setting is kept, and one set to None is cleared. Without cases the model moves
        along its stored frontier, or keeps its stopping rule after a small change. Any other change
        raises an `InputError` that asks for the training cases, from which it draws a new frontier.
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
        """A new model whose floors and ceilings hold for the whole policy, with this confidence.

        Of the class weights and stopping thresholds that pass exact tests, it takes those with
        the least total. `certificate_` has the result; `retarget` voids it. If no term is given,
        those of the model's own `terms` are certified.

        Parameters
        ----------
        X, y : cases and their labels
            These must have played no part in `fit` or in any other choice.
        groups : array, column name or False, optional
            Each case's patient, as for `fit`. One case of each patient, drawn at random, is used.
        min_sensitivity : {label: floor}, optional
            The share of a class that must get its diagnosis. A referred case is not found.
            With two classes, a floor on the healthy label is a floor on specificity.
        max_missed : {label: ceiling}, optional
            The share of a class that may get another diagnosis. A referral is no miss.
        min_predictive_value : {label: floor}, optional
            Of the cases that get this diagnosis, the share that must have it.
        max_error : float, optional
            A ceiling on the share of wrong diagnoses among the cases that are not referred.
        max_referral : float, optional
            A ceiling on the share of referred cases. Only a model with a `refer_cost` refers.
        confidence : float

        Raises
        ------
        InputError
            If the cases are too few or no candidate passes. It says how many cases are needed.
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
        """What `certify` showed, or None. One from an earlier workup may have `needs_renewal`."""
        return fitted_policy(self).certificate or self._fitted.lapsed

    @property
    def frontier_(self) -> pd.DataFrame:
        if (table := fitted_policy(self).frontier_table) is None:
            raise AttributeError(
                "frontier_ does not apply to the new settings. Give retarget the training cases "
                "to compute it again."
            )
        return table

    @property
    def belief_weights_(self) -> dict[str, float]:
        check_is_fitted(self)
        return dict(self._fitted.belief_weights)

    def _stored(self) -> StoredModel:
        return store_planner(self._fitted)
