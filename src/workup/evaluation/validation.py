"""A saved model on other cases, such as those of another site."""

from dataclasses import replace
from typing import Any

import numpy as np

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup.cascade.base import BaseCascade
from workup.cascade.estimator import Cascade
from workup.data.frames import as_table
from workup.data.names import Names
from workup.errors import InputError, notify
from workup.evaluation.figures import figures
from workup.evaluation.fixed_panel.rival import FixedPanels
from workup.evaluation.fixed_panel.search import Panel
from workup.evaluation.metrics import Outcomes
from workup.evaluation.outer import MAX_CASES_FOR_FOLDS, N_FOLDS, seed_of, without_notices
from workup.evaluation.sections.cohort import subgroups_of
from workup.evaluation.sections.comparison import healthy_class
from workup.evaluation.strategies import (
    Evaluation,
    StrategyRuns,
    patients_of,
    run_policy,
    sample_of,
)
from workup.fitting.folds import split
from workup.policy.goal import Goal
from workup.problem.task import Cases

_MIN_PATIENTS_FOR_A_PANEL = 30


def validate(
    model: BaseCascade,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    menu: Any = None,
    prevalence: Any = None,
    by: Any = None,
    healthy: Any = None,
    fixed_panel: bool = True,
) -> dict[str, Any]:
    """Score a fitted model on cases that it has not seen. Nothing is tuned on them.

    Parameters
    ----------
    model : Cascade or NeuralCascade
    X, y : cases and their labels
        Columns are matched by name.
    groups : array or column name, optional
        Each case's patient. Intervals then count patients, and no patient crosses a fold.
    menu, prevalence : optional
        This site's price list and class shares, as for `Cascade`. They void a certificate.
    by : column name or list of them, optional
        Columns that define subgroups. By default `sex` or `gender`, and `age`, if present.
    healthy : label, optional
        The class without disease; a miss is an error on any other. Guessed by default.
    fixed_panel : bool
        Whether to compare with the best fixed panel, which takes most of the time.

    Returns
    -------
    dict
        Every figure, as `workup validate --json` prints it and `workup.plots` draws it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = Cascade(max_cost=1, belief="gaussian", random_state=0).fit(X[::2], y[::2])
    >>> result = validate(model, X[1::2], y[1::2], fixed_panel=False)
    >>> result["policy"]["mean_cost"]["value"]
    1.0
    """
    if not isinstance(model, BaseCascade):
        raise InputError(f"validate needs a fitted model, not {model!r}. workup.load opens a file.")
    model = at_site(model, menu, prevalence)
    table = as_table(X)
    frame = table.frame
    if not len(table):
        raise InputError("There are no cases to validate on.")
    if isinstance(groups, str):
        groups = table.column(Names(table.names).require(groups, "column for groups:"))
    cases = model._task.cases(table, y, groups)
    if not table.named:
        frame = frame.set_axis(list(model._task.schema.inputs), axis=1)
    subgroups, well = subgroups_of(frame, by), healthy_class(model, healthy)

    with without_notices():
        run = run_policy(model, frame, np.arange(len(cases)), full=True)
        if fixed_panel and len(np.unique(patients_of(cases))) >= _MIN_PATIENTS_FOR_A_PANEL:
            run = _with_local_panel(model, cases, run)
    evaluation = Evaluation("new_cases", cases, 0, run, sample_of(model, cases))
    return figures(model, evaluation, subgroups, well)


def at_site(model: BaseCascade, menu: Any, prevalence: Any) -> BaseCascade:
    task = model._task
    changes = {"menu": menu, "prevalence": prevalence}
    if not (changes := {name: value for name, value in changes.items() if value is not None}):
        return model
    if not isinstance(model, Cascade):
        raise InputError(
            "A neural cascade keeps the prices and prevalence that it was fitted with."
        )
    settings = model._settings | {"n_jobs": model.n_jobs} | changes
    goal = Goal.of(task if menu is None else task.with_menu(menu), settings)
    if model.certificate_ is not None:
        notify(
            "Another menu or prevalence voids the certificate, so these figures are for the "
            "retargeted, uncertified policy. Leave both out to score the certified one."
        )
    try:
        fitted = model._model.retargeted(goal)
    except InputError:
        # A new frontier would have to be drawn from the very cases that are to be scored.
        notify(
            "The policy keeps its stopping threshold, so its mean spend can differ at this site."
        )
        fitted = replace(model._model, goal=goal, curves=(), certificate=None)
    return Cascade(**settings)._adopt(fitted)


def _with_local_panel(model: BaseCascade, cases: Cases, run: StrategyRuns) -> StrategyRuns:
    """A model file holds no cases, so the panel is learned from these, fold by fold."""
    n_folds = N_FOLDS if len(cases) <= MAX_CASES_FOR_FOLDS else 2
    folds = split(cases.truth, cases.groups, n_folds, seed_of(model))
    jobs = [(model, cases, run, train, test) for train, test in folds]
    n_jobs = getattr(model, "n_jobs", None)
    parts = parallel.run(_panel_fold, jobs, n_jobs, "Choosing fixed panels")
    order = np.argsort(np.concatenate([test for _, test in folds]))
    by_budget = zip(*(outcomes for _, outcomes in parts), strict=True)
    outcomes = [Outcomes.joined(pieces).take(order) for pieces in by_budget]
    return run.with_panels([panel for panel, _ in parts], outcomes)


def _panel_fold(
    model: BaseCascade, cases: Cases, run: StrategyRuns, train: Ints, test: Ints
) -> tuple[Panel, list[Outcomes]]:
    spend = sample_of(model, cases.take(train)).mean(run.policy.cost[train])
    return FixedPanels(model, cases, train, test, seed_of(model)).run(test, spend, model._losses)
