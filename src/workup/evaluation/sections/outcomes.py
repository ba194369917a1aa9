"""How the patients end: ruled out, ruled in or referred, and how each strategy meets the terms."""

from typing import Literal

import numpy as np

from workup._utils.arrays import Bools
from workup.data.arguments import Label
from workup.evaluation import claims
from workup.evaluation.findings import OutcomeFigures, TermFigures
from workup.evaluation.rivals import RecordedPractice
from workup.evaluation.runs import Evaluation
from workup.evaluation.strategies import Replayed
from workup.evaluation.subject import Subject, terms_of

_Way = tuple[Literal["ruled_out", "ruled_in", "diagnosed", "referred"], Label | None, Bools]


def outcome_figures(
    fitted: Subject, evaluation: Evaluation, healthy: int | None
) -> list[OutcomeFigures]:
    sample, done, labels = evaluation.sample, evaluation.run.policy, fitted.goal.task.labels.plain
    said, ill = np.where(done.referred, -1, done.diagnosis), sample.truth != healthy
    ways: list[_Way] = [("diagnosed", label, said == k) for k, label in enumerate(labels)]
    if healthy is not None:
        disease = labels[1 - healthy] if len(labels) == 2 else None
        ways = [
            ("ruled_out", labels[healthy], said == healthy),
            ("ruled_in", disease, (said != healthy) & ~done.referred),
        ]
    ways.append(("referred", None, done.referred))
    rows = []
    for outcome, label, here in ways:
        well = None if healthy is None else sample.share_of_class(healthy, here)
        reached = sample.share_among(here, here) is not None
        rows.append(
            OutcomeFigures(
                outcome=outcome,
                label=label,
                share=sample.share(here),
                with_disease=well and well.complement(),
                share_of_disease=None if healthy is None else sample.share_among(here, ill),
                by_class=[sample.share_among(here, sample.truth == k) for k in range(len(labels))],
                mean_cost=sample.take(here).average(done.cost[here]) if reached else None,
            )
        )
    return rows


def term_figures(fitted: Subject, evaluation: Evaluation) -> list[TermFigures]:
    run, n_classes = evaluation.run, len(fitted.goal.task.labels)
    strategies = {Replayed.name: run.policy} | {
        name: rival.outcomes
        for name, rival in reversed(run.rivals.items())
        if rival.kind is not RecordedPractice
    }
    return [
        TermFigures(
            term.kind,
            term.label,
            term.limit,
            {
                name: claims.observed(term, evaluation.sample, outcomes, n_classes)
                for name, outcomes in strategies.items()
            },
        )
        for term in terms_of(fitted)
    ]
