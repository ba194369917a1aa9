"""Every figure about a policy as plain data: the JSON, and all that a report or a plot shows."""

import platform
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workup import __version__
from workup._utils.arrays import Array
from workup._utils.checks import amount
from workup.data.arguments import ColumnNames, Label
from workup.data.names import Names
from workup.errors import notify
from workup.evaluation.findings import Details, DevelopmentFigures, Findings, Method, Site
from workup.evaluation.fixed_panel.rival import panel_curve
from workup.evaluation.rivals import FixedPanel
from workup.evaluation.runs import Evaluation
from workup.evaluation.sections.cautions import cautions
from workup.evaluation.sections.cohort import cohort, subgroup_figures, subgroups_of
from workup.evaluation.sections.comparison import by_class, compare, healthy_class
from workup.evaluation.sections.gaps import gap_figures
from workup.evaluation.sections.outcomes import outcome_figures, term_figures
from workup.evaluation.sections.practice import against_practice, on_record
from workup.evaluation.sections.probabilities import calibration, net_benefit
from workup.evaluation.sections.shift import shifts
from workup.evaluation.sections.usage import commonest_routes, order_rates, other_routes
from workup.evaluation.serialising import plain
from workup.evaluation.strategies import Replayed
from workup.evaluation.subject import Subject
from workup.evaluation.verdict import conclude
from workup.policy.fitted import FittedPolicy
from workup.policy.rule_table.model import RuleModel

FORMAT_VERSION = 3
MAX_ROUTES = 8
_MIN_LINK = 1e-3
_NOT_SHOWN = ("menu", "dictionary", "n_jobs")


@dataclass(frozen=True)
class Questions:
    """What a user wants to know beyond the usual, for each case of an evaluation."""

    subgroups: Mapping[str, pd.Categorical] = field(default_factory=dict)
    healthy: int | None = None
    recorded: Mapping[str, Array] = field(
        default_factory=dict
    )  # diagnoses or scores to compare with
    margin: float = 0.01
    confirmed: Collection[str] = ()  # columns that are real tests, though they give the label


class Asked(NamedTuple):
    """The same, as `validate` takes it."""

    by: ColumnNames | None = None
    healthy: Label | None = None
    compare: ColumnNames | None = None
    margin: float = 1.0
    confirm: ColumnNames | None = None

    def about(self, fitted: Subject, table: pd.DataFrame) -> Questions:
        task = fitted.goal.task
        subgroups, healthy = subgroups_of(table, self.by), healthy_class(task.labels, self.healthy)
        recorded = on_record(task.labels, table, self.compare, healthy, task.priced)
        inputs = task.schema.inputs
        named = [self.confirm] if isinstance(self.confirm, str) else self.confirm or ()
        confirmed = [inputs[Names(inputs).require(name, "column to confirm:")] for name in named]
        margin = amount(self.margin, "margin") / 100
        return Questions(subgroups, healthy, recorded, margin, confirmed)


def figures(
    fitted: Subject,
    evaluation: Evaluation,
    questions: Questions,
    full: bool = True,
    home: DevelopmentFigures | None = None,
) -> dict[str, Any]:
    """The decision, the warnings and the comparison; if `full`, all the rest too."""
    task, healthy = fitted.goal.task, questions.healthy
    completed = evaluation.versions.cases.values[: evaluation.versions.n_cases]
    at_a_site = evaluation.design == "new_cases" and not isinstance(fitted, RuleModel)
    found = Findings(
        warnings=cautions(fitted, evaluation, questions.confirmed),
        method=_method(fitted, evaluation),
        healthy=None if healthy is None else task.labels.plain[healthy],
        healthy_is_known=healthy is not None,
        certificate=fitted.certificate,
        comparison=compare(fitted, evaluation, healthy),
        classes=by_class(evaluation.sample, evaluation.run.policy, task.labels.plain),
        outcomes=outcome_figures(fitted, evaluation, healthy),
        terms=term_figures(fitted, evaluation),
        compared=against_practice(fitted, evaluation, questions.recorded, healthy),
        gaps=gap_figures(fitted, evaluation),
        details=_details(fitted, evaluation, questions) if full else None,
        site=Site(home, shifts(task, evaluation.cases, completed)) if at_a_site else None,
    )
    for caution in found.warnings:
        notify(caution.message)
    verdict = conclude(fitted, evaluation, found, questions.margin)
    return {"format": FORMAT_VERSION, **plain(verdict), **plain(found)}


def _details(fitted: Subject, evaluation: Evaluation, questions: Questions) -> Details:
    task, run, sample = fitted.goal.task, evaluation.run, evaluation.sample
    labels, healthy, rough = task.labels.plain, questions.healthy, evaluation.uncorrected
    rivals = {name: each.outcomes for name, each in run.rivals.items() if each.kind.has_net_benefit}
    with_curves = {Replayed.name: run.policy} | rivals
    paths = rough.run.ordered, rough.run.policy, rough.sample
    model = None if isinstance(fitted, RuleModel) else fitted
    return Details(
        frontier=_frontier(model, evaluation),
        panel_tests=Counter(chain(*_panels(evaluation))).most_common(),
        calibration=calibration(rough.sample, rough.run.policy.probs, labels) if model else None,
        net_benefit=net_benefit(sample, with_curves, healthy)
        if model and healthy is not None
        else None,
        subgroups=subgroup_figures(evaluation, questions.subgroups, healthy, len(labels)),
        tests=_tests(fitted, evaluation),
        routes=(routes := commonest_routes(*paths, MAX_ROUTES)),
        other_routes=other_routes(*paths, routes),
        graph=_graph(model) if model else None,
        columns={
            column.name: {"label": column.reading.label, "unit": column.reading.unit}
            for column in task.schema.columns
        },
        cohort=cohort(task, evaluation.cases),
        settings=_settings(model) if model else {"estimator": "rule table"},
        versions=_versions(model.libraries if model else ()),
    )


def _method(fitted: Subject, evaluation: Evaluation) -> Method:
    cases = evaluation.cases
    return Method(
        design=evaluation.design,
        cases=len(cases),
        scored=evaluation.versions.n_cases,
        patients=None if not cases.grouped else len(np.unique(cases.patients)),
        folds=evaluation.n_folds,
        panel_folds=len(_panels(evaluation)),
        weighted=fitted.goal.losses.prevalence is not None,
    )


def _panels(evaluation: Evaluation) -> list[tuple[str, ...]]:
    """The fixed panel of each fold."""
    panel = evaluation.run.rivals.get(FixedPanel.name)
    return [stages[0] for stages in panel.stages] if panel else []


def _frontier(fitted: FittedPolicy | None, evaluation: Evaluation) -> dict[str, Any]:
    run, sample = evaluation.run, evaluation.sample
    frontier = fitted.frontier_table if fitted else None
    panel = run.rivals.get(FixedPanel.name)
    panels = [*panel.at_other_budgets, panel.outcomes] if panel else []
    return {
        "policy": []
        if frontier is None
        else frontier.filter(["mean_cost", "accuracy", "mean_rounds", "mean_wait"]).to_dict(
            "records"
        ),
        "fixed_panels": panel_curve(panels, sample),
    }


def _tests(fitted: Subject, evaluation: Evaluation) -> list[dict[str, Any]]:
    """The price list, with the share of cases for which each test is ordered."""
    rates = order_rates(evaluation.run.ordered, evaluation.sample)
    return [
        asdict(test) | {"at_intake": test.at_intake, "ordered": rates.get(test.name, 0.0)}
        for test in fitted.goal.task.menu.tests
    ]


def _graph(fitted: FittedPolicy) -> dict[str, Any] | None:
    if (values := fitted.graph) is None:
        return None
    names = fitted.goal.task.schema.names
    pairs = np.argwhere(np.triu(np.abs(values) > _MIN_LINK, 1))
    links = [{"between": [names[i], names[j]], "correlation": values[i, j]} for i, j in pairs]
    return {"columns": names, "links": sorted(links, key=lambda link: -abs(link["correlation"]))}


def _settings(fitted: FittedPolicy) -> dict[str, Any]:
    given = {
        name: value for name, value in fitted.settings.arguments().items() if name not in _NOT_SHOWN
    }
    if fitted.belief_weights is not None:
        given["belief_weights"] = fitted.belief_weights
    return {"estimator": fitted.estimator} | given


def _versions(libraries: tuple[str, ...]) -> dict[str, str]:
    packages = ["numpy", "scipy", "pandas", "scikit-learn", *libraries]
    ours = {"workup": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in packages}
