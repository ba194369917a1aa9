"""A saved model on other cases, such as those of another site."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workup._utils import parallel
from workup._utils.arrays import Ints
from workup._utils.atomic import FilePath
from workup.cascade.base import BaseCascade, fitted_policy, jobs_of
from workup.data.arguments import ColumnLike, ColumnNames, Frame, Groups, Label, TableLike
from workup.data.frames import CaseTable, as_table, is_frame
from workup.errors import InputError
from workup.evaluation.figures import Asked, figures
from workup.evaluation.findings import Inputs
from workup.evaluation.fixed_panel.models import SimpleRules
from workup.evaluation.fixed_panel.rival import FixedPanels
from workup.evaluation.outer import MAX_CASES_FOR_FOLDS, N_FOLDS, completed
from workup.evaluation.rivals import RIVALS, AllTests, IntakeOnly, RecordedPractice, for_all
from workup.evaluation.rule_validation import RuleUse, rule_figures
from workup.evaluation.runs import (
    Evaluation,
    RivalRun,
    StrategyRuns,
    joined_rivals,
    run_rivals,
    run_strategies,
)
from workup.evaluation.sections.shortages import shortages
from workup.evaluation.site_decision import development_figures
from workup.evaluation.spending import sample_of
from workup.evaluation.strategies import Training
from workup.evaluation.versions import Versions
from workup.fitting.folds import split
from workup.policy.fitted import FittedPolicy, terms_in_force
from workup.policy.rule_table.sql import DEFAULT_TABLE
from workup.policy.rule_table.steps import RuleTable, is_model_file
from workup.problem.losses import ByLabel
from workup.problem.menu import MenuLike
from workup.problem.settings import Changes
from workup.problem.task import Cases
from workup.problem.terms import TermArguments
from workup.unrecorded.support import unknown_columns

_MIN_PATIENTS_FOR_A_PANEL = 30


def validate(
    model: BaseCascade | FilePath | Frame,
    X: TableLike,
    y: ColumnLike,
    groups: Groups | None = None,
    *,
    menu: MenuLike | None = None,
    prevalence: ByLabel | None = None,
    by: ColumnNames | None = None,
    healthy: Label | None = None,
    fixed_panel: bool = True,
    compare: ColumnNames | None = None,
    margin: float = 1.0,
    confirm: ColumnNames | None = None,
    units: Mapping[str, str] | None = None,
    terms: TermArguments | None = None,
    sql_table: str = DEFAULT_TABLE,
) -> dict[str, Any]:
    """Score a fitted model or a rule table on cases that it has not seen. Nothing is tuned on them.

    Parameters
    ----------
    model : Cascade, NeuralCascade, path or frame
        A path or a frame is a rule table, as `workup export` writes it or as you typed it.
    X, y : cases and their labels
        Columns are matched by name.
    groups : array, column name or False, optional
        Each case's patient, as for `fit`. Intervals then count patients. A model that was fitted
        on several cases of a patient needs them.
    menu, prevalence : optional
        This site's price list and class shares, as for `Cascade`. They void a certificate.
    by : column name or list of them, optional
        Columns that define subgroups. By default `sex` or `gender`, and `age`, if present.
    healthy : label, optional
        The class without disease; a miss is an error on any other. By default it is a class
        whose whole label is a word such as "healthy" or "normal". Without one, errors are given
        by class.
    fixed_panel : bool
        Whether to compare with the best fixed panel and reflex rule, which take most of the time.
    compare : column name or list of them, optional
        Columns of diagnoses on record, such as the doctors', to set beside the policy's.
    margin : float
        The points of accuracy within which a fixed panel counts as being as good.
    confirm : column name or list of them, optional
        Columns that are real tests, although the diagnosis can be read almost directly from them.
    units : {column: unit}, optional
        A column that seems to be in another unit is refused, unless this states its unit or the
        cases come from `read_table` with a dictionary that does.
    terms : dict, optional
        For a rule table: what to certify, as the keyword arguments of `Cascade.certify`.
    sql_table : str
        For a rule table: the table that ``result["rule_table"]["sql"]`` selects from.

    Returns
    -------
    dict
        Every figure, as `workup validate --json` prints it and `workup.plots` draws it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from workup import Cascade
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = Cascade(max_cost=1, belief="gaussian", random_state=0).fit(X[::2], y[::2])
    >>> result = validate(model, X[1::2], y[1::2], fixed_panel=False)
    >>> result["policy"]["mean_cost"]["value"]
    1.0
    """
    asked, table = Asked(by, healthy, compare, margin, confirm), as_table(X).in_units(units)
    target = str(y.name) if isinstance(y, pd.Series) and y.name is not None else None
    path = model if isinstance(model, str | os.PathLike) else None
    inputs = Inputs.of(None, path, target).entry
    if not isinstance(model, BaseCascade):
        if is_model_file(model) if isinstance(model, str | os.PathLike) else not is_frame(model):
            raise InputError(
                f"validate needs a fitted model or a rule table, not {model!r}. "
                "workup.load opens a model file."
            )
        use = RuleUse(menu, prevalence, terms, sql_table)
        return rule_figures(RuleTable.read(model), table, y, groups, use, asked, n_jobs=1) | inputs
    if terms:
        raise InputError(
            "Only a rule table takes terms here. For a model, call its certify method."
        )
    fitted = at_site(home := fitted_policy(model), menu, prevalence)
    found = validation_figures(fitted, home, table, y, groups, asked, jobs_of(model), fixed_panel)
    return found | inputs


def validation_figures(
    fitted: FittedPolicy,
    home: FittedPolicy,
    X: TableLike | CaseTable,
    y: ColumnLike,
    groups: Groups | None,
    asked: Asked,
    n_jobs: int | None,
    fixed_panel: bool = True,
) -> dict[str, Any]:
    """`home` is the model as it was saved, and `fitted` as it is used at this site."""
    table = as_table(X)
    task, frame = fitted.goal.task, table.frame
    if not len(table):
        raise InputError("There are no cases to validate on.")
    if not table.named and len(table.names) == len(task.schema.inputs):
        frame = frame.set_axis(list(task.schema.inputs), axis=1)
    questions, cases = asked.about(fitted, frame), task.cases(table, y, groups)

    versions = Versions.of(task, cases, np.arange(len(cases)), fitted.settings.stated_seed, n_jobs)
    everything = for_all(tuple(fitted.goal.rules.names), len(cases))
    rivals = RIVALS
    if shortages(fitted.goal, versions, everything, unknown_columns(task)):
        # As where the policy itself ordered the tests: nothing shows what others would have found.
        rivals, fixed_panel = (IntakeOnly, RecordedPractice), False
    learns = fixed_panel and len(np.unique(cases.patients)) >= _MIN_PATIENTS_FOR_A_PANEL
    training, places = Training(fitted, n_jobs=n_jobs), np.arange(len(versions.rows))
    run = run_strategies(training, versions.cases, places, [AllTests] if learns else rivals)
    if learns:
        run = replace(run, rivals=_local_rivals(fitted, cases, versions, run, n_jobs))
    evaluation = Evaluation.of("new_cases", fitted, cases, versions, run)
    return figures(fitted, evaluation, questions, home=development_figures(home))


def at_site(
    fitted: FittedPolicy, menu: MenuLike | None, prevalence: ByLabel | None
) -> FittedPolicy:
    changes = Changes()
    if menu is not None:
        changes["menu"] = menu
    if prevalence is not None:
        changes["prevalence"] = prevalence
    return fitted.at_site(changes) if changes else fitted


def _local_rivals(
    fitted: FittedPolicy, cases: Cases, versions: Versions, run: StrategyRuns, n_jobs: int | None
) -> dict[str, RivalRun]:
    """A model file holds no cases, so the rivals learn from these, fold by fold."""
    n_folds = N_FOLDS if len(cases) <= MAX_CASES_FOR_FOLDS else 2
    folds = split(cases.truth, cases.groups, n_folds, fitted.settings.stated_seed)
    folds = [(train, versions.of_rows(test)) for train, test in folds]
    jobs = [(fitted, cases, run, train, versions.cases.take(places)) for train, places in folds]
    parts = parallel.run(_run_fold, jobs, n_jobs, "Choosing fixed panels")
    order = np.argsort(np.concatenate([places for _, places in folds]))
    return {name: rival.take(order) for name, rival in joined_rivals(parts).items()}


def _run_fold(
    fitted: FittedPolicy, cases: Cases, run: StrategyRuns, train: Ints, scored: Cases
) -> dict[str, RivalRun]:
    part = completed(fitted, cases.take(train))
    sample, ours = sample_of(fitted, part), run.rivals[AllTests.name].outcomes.take(train)
    our_loss = sample.mean(fitted.goal.losses.incurred(sample.truth, ours.diagnosis, ours.referred))
    panels = FixedPanels(fitted.goal, part, fitted.settings.stated_seed, terms_in_force(fitted))
    spend = sample.mean(run.policy.cost[train])
    simple = SimpleRules.fit(panels, fitted.settings, cases.take(train), spend)
    training = Training(fitted, part, panels, simple, our_loss)
    return run_rivals(training, scored, RIVALS)
