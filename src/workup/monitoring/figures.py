"""The figures of some cases in use, beside what was expected."""

from collections.abc import Iterator

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.data.column import Column
from workup.monitoring.alarms import Watch, Watched
from workup.monitoring.bounds import agreed
from workup.monitoring.findings import (
    Adherence,
    ClassOutcomes,
    Figures,
    Outcomes,
    Results,
    Share,
    Spend,
)
from workup.monitoring.use import UNKNOWN, Use
from workup.problem.task import Task


def figures_of(watch: Watch, task: Task, rows: Ints, healthy: int | None) -> Figures:
    if not (use := watch.use.take(rows)).can_show():
        return Figures(len(use))
    advised = use.advised
    *diagnoses, referred = (
        Share(np.mean(advised.verdict == measure.position), expected)
        for measure, expected in zip(watch.measures, watch.expected.mean, strict=True)
        if measure.kind == "verdict"
    )
    return Figures(
        cases=len(use),
        spend=Spend(use.spend.mean(), advised.cost.mean(), watch.baseline.mean_spend),
        advice=Adherence(use.followed.mean(), 1 - advised.on_course.mean(), use.extra.mean()),
        diagnoses=dict(zip(task.labels.plain, diagnoses, strict=True)),
        referred=referred,
        results=list(results_of(watch, task, use)),
        outcomes=_outcomes(watch, task, use, healthy),
    )


def results_of(watch: Watch, task: Task, use: Use) -> Iterator[Results]:
    counted = use.advised.counted
    for (kind, index, position), share in zip(watch.measures, watch.expected.mean, strict=True):
        if kind not in ("level", "category"):
            continue
        column, has = task.schema.columns[index], counted[:, index]
        values, shown = use.advised.values[has, index], use.can_show(has)
        if column.categories is not None:
            value = float(np.mean(values == position)) if shown else None
            yield Results(column.name, column.categories[position], len(values), value, share)
            continue
        now = _median(column, values) if shown else None
        usual = _median(column, watch.baseline.scoring.marks[index])
        yield Results(column.name, None, len(values), now, usual)


def _median(column: Column, values: Floats) -> float | None:
    """None if it is a blank."""
    median = float(np.quantile(values, 0.5, method="inverted_cdf"))
    return None if median == column.blank else median


def _outcomes(watch: Watch, task: Task, use: Use, healthy: int | None) -> Outcomes | None:
    if not (known := use.truth != UNKNOWN).any():
        return None
    n_classes = len(task.labels)
    groups = np.vstack([np.eye(n_classes, dtype=bool), np.arange(n_classes) != healthy])
    found, usual = use.found(groups), agreed(watch.expectations)
    *by_class, ill = (
        figure if n and use.can_show(known & group[use.truth]) else None
        for group, n, figure in zip(groups, found[0].patients, agreed(found), strict=True)
    )
    classes = []
    for k, label in enumerate(task.labels.plain):
        expected = usual[watch.measures.index(Watched("sensitivity", position=k))].value
        classes.append(ClassOutcomes(label, int(np.sum(use.truth == k)), by_class[k], expected))
    pair = (None, None) if healthy is None else (ill, by_class[healthy])
    return Outcomes(int(known.sum()), known.mean(), *pair, classes)
