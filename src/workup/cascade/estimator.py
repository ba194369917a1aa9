"""The planned cascade."""

from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from workup._utils import parallel
from workup._utils.checks import one_of
from workup.beliefs.registry import FITTERS
from workup.beliefs.sparse import COVARIANCES
from workup.beliefs.training import BeliefSettings
from workup.cascade.certifying import Certifying
from workup.errors import InputError, listed
from workup.fitting.fitted_planner import FittedPlanner
from workup.model_file.records import CASCADE_RECORDS
from workup.policy.goal import Goal
from workup.policy.protocol import Policy
from workup.problem.ordering import OrderingRules
from workup.problem.side_information import SideInformation
from workup.problem.task import Task

_RETARGETABLE = (
    "menu",
    "error_cost",
    "mean_cost",
    "max_cost",
    "refer_cost",
    "prevalence",
    "planner",
    "n_jobs",
)


class Cascade(Certifying):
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
        An upper bound on the average spend. `error_cost` then only weighs the errors.
    max_cost : number, optional
        A hard cap for each case. Alone, it orders while a test that fits has any information.
    refer_cost : number, optional
        The price of referring a case in place of a diagnosis. Needs `error_cost`.
    prevalence : {label: share}, optional
        How common each class is where the model will be used.
    belief : {"auto", "gaussian", "subgroups", "forest"}
        The model of the results. "auto" pools them, with weights chosen out of fold.
    planner : {"auto", "greedy", "lookahead"}
        "auto" looks ahead only where that wins out of fold.
    covariance : {"full", "diagonal", "sparse"}
        Of the Gaussian belief. "sparse" learns a graph of the columns.
    prior : {label: {"mean": ..., "sd" or "covariance": ..., "worth": cases}}, optional
        An expert's moments for the Gaussian belief, in the columns' own units.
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

    _records = CASCADE_RECORDS
    _model: FittedPlanner

    def __init__(
        self,
        menu: Any = None,
        *,
        error_cost: Any = None,
        mean_cost: float | None = None,
        max_cost: float | None = None,
        refer_cost: float | None = None,
        prevalence: Any = None,
        belief: str = "auto",
        planner: str = "auto",
        covariance: str = "full",
        prior: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.menu = menu
        self.error_cost = error_cost
        self.mean_cost = mean_cost
        self.max_cost = max_cost
        self.refer_cost = refer_cost
        self.prevalence = prevalence
        self.belief = belief
        self.planner = planner
        self.covariance = covariance
        self.prior = prior
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, unlabelled: Any = None) -> Self:
        """Learn from past cases.

        Parameters
        ----------
        X : array, pandas or Polars frame
            Numbers, words and gaps.
        y : labels
        groups : array, optional
            Each case's patient. No patient's cases are parted by a fold.
        unlabelled : array or frame, optional
            More cases, without a diagnosis, for the Gaussian belief to learn from.
        """
        belief = one_of(self.belief, ("auto", *FITTERS), "belief")
        covariance = one_of(self.covariance, COVARIANCES, "covariance")
        task = Task.learn(X, y, self.menu)
        goal = Goal.of(task, self.get_params(deep=False))
        cases = task.cases(X, y, groups)
        seed = self._draw_seed()
        recipe = BeliefSettings(
            seed, covariance, SideInformation.of(task, unlabelled, self.prior, seed)
        )
        if belief not in ("auto", "gaussian") and (recipe.outside or covariance != "full"):
            raise InputError(
                f"covariance, prior and unlabelled are for the Gaussian belief, not {belief!r}."
            )
        with parallel.one_thread():
            return self._adopt(FittedPlanner.fit(goal, cases, belief, recipe, self.n_jobs))

    def retarget(self, X: Any = None, y: Any = None, groups: Any = None, **settings: Any) -> Self:
        """A new fitted model with other prices, budgets or prevalence, and the same belief.

        An omitted setting is kept, and one set to None is cleared. Without cases the model moves
        along its stored frontier or, where that no longer holds, drops it and plans from the
        belief. With the training cases it draws a new frontier, which a `mean_cost` then needs.
        """
        check_is_fitted(self)
        for name in settings:
            if name in self._settings and name not in _RETARGETABLE:
                raise InputError(f"Changing {name} needs a new fit, not retarget.")
            one_of(name, _RETARGETABLE, "setting")
        if (X is None) != (y is None):
            raise InputError("Give retarget both the cases and their labels, or neither.")
        merged = self._settings | {"n_jobs": self.n_jobs} | settings
        merged["planner"] = merged["planner"] or "auto"
        task = self._task.with_menu(settings["menu"]) if "menu" in settings else self._task
        goal = Goal.of(task, merged)
        if X is None:
            return type(self)(**merged)._adopt(self._model.retargeted(goal))
        cases = task.cases(X, y, groups)
        if absent := [label for k, label in enumerate(self.classes_) if k not in cases.truth]:
            raise InputError(f"No case has the class {listed(absent)}; give the training cases.")
        outside = SideInformation.of(task, None, merged["prior"], self._model.seed)
        with parallel.one_thread():
            model = self._model.redrawn(goal, cases, outside, merged["n_jobs"])
        return type(self)(**merged)._adopt(model)

    @property
    def frontier_(self) -> pd.DataFrame:
        check_is_fitted(self)
        if (curve := self._model.curve) is None:
            raise AttributeError(
                "frontier_ did not hold for the new settings. Give retarget the cases to draw one."
            )
        return curve.frame(self._losses, self._plan)

    @property
    def belief_weights_(self) -> dict[str, float]:
        check_is_fitted(self)
        return dict(self._model.weights)

    @property
    def partial_correlations_(self) -> pd.DataFrame:
        names = list(self._task.schema.names)
        if self._model.graph is None:
            raise AttributeError('partial_correlations_ needs covariance="sparse".')
        return pd.DataFrame(self._model.graph, index=names, columns=names, copy=True)

    def _policy(self, rules: OrderingRules) -> Policy:
        return self._model.policy(rules, self._losses, self._plan)
