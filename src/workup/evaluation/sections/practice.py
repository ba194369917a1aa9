"""Today's practice beside the policy: a column of diagnoses on record, or a clinical score."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Array, Bools, Floats, Ints
from workup.data.column import Column
from workup.data.names import Names
from workup.data.reading import ColumnReading
from workup.data.values import is_missing, parse_number
from workup.errors import InputError
from workup.evaluation.findings import Difference, ErrorsPer1000, RecordedFigures, ScoreFigures
from workup.evaluation.metrics import Estimate, Sample
from workup.evaluation.runs import Evaluation
from workup.evaluation.sections.comparison import estimate_of, measures_of, per_1000
from workup.evaluation.subject import Subject
from workup.policy.trail import Outcomes
from workup.problem.labels import Labels

_RESAMPLES = 400


def on_record(
    labels: Labels,
    table: pd.DataFrame,
    columns: Any,
    healthy: int | None,
    priced: Iterable[str] = (),
) -> dict[str, Array]:
    """The named columns: class positions with -1 for a blank, or scores as floats with NaN."""
    names, found = Names(map(str, table.columns)), dict[str, Array]()
    columns = [] if columns is None else [columns] if isinstance(columns, str) else columns
    if not isinstance(columns, list | tuple):
        raise InputError("compare takes the name of a column of X, or a list of such names.")
    for asked in columns:
        cells = table.iloc[:, names.require(asked, "column to compare:")]
        if Names(priced).find(name := str(cells.name)) is not None:
            raise InputError(
                f"Column {name!r} is a test of this model, so the policy cannot be compared with "
                "it. Choose a column of diagnoses or scores that is not on the price list."
            )
        codes, distinct = pd.factorize(cells)
        what = f"diagnosis in column {name!r} (leave a cell blank where there is none):"
        try:
            known = [-1 if is_missing(str(word)) else labels.index(word, what) for word in distinct]
            found[name] = np.array([*known, -1])[codes]
        except InputError:
            words = [str(word) for word in distinct if not is_missing(str(word))]
            if None in map(parse_number, words):
                raise
            found[name] = _scores(name, cells, healthy)
    return found


def _scores(name: str, cells: pd.Series, healthy: int | None) -> Floats:
    if healthy is None:
        raise InputError(
            f"Column {name!r} holds numbers that are not diagnoses, so it is taken as a score. To "
            "compare with a score, name the class without disease: healthy (--healthy)."
        )
    return Column.learn(name, cells, ColumnReading("number")).encode(cells)


def against_practice(
    fitted: Subject, evaluation: Evaluation, recorded: Mapping[str, Array], healthy: int | None
) -> dict[str, RecordedFigures | ScoreFigures]:
    """For each column of `on_record`: its figures on the cases that have one."""
    found: dict[str, RecordedFigures | ScoreFigures] = {}
    for column, cells in recorded.items():
        said, is_score = cells[evaluation.run.rows], cells.dtype.kind == "f"
        if not (has := ~np.isnan(said) if is_score else said >= 0).any():
            raise InputError(f"Column {column!r} has no diagnosis for any of the scored cases.")
        sample, policy = evaluation.sample.take(has), evaluation.run.policy.take(has)
        if is_score and healthy is not None:
            found[column] = _score(column, sample, policy, said[has], healthy)
        else:
            found[column] = _diagnoses(fitted, sample, policy, said[has], healthy)
    return found


def _diagnoses(
    fitted: Subject, sample: Sample, policy: Outcomes, said: Ints, healthy: int | None
) -> RecordedFigures:
    rival = replace(policy, diagnosis=said, referred=np.zeros(len(said), bool))
    ours, theirs = (measures_of(sample, each, fitted, healthy) for each in (policy, rival))
    names = ["errors", *["misses"] * (healthy is not None), *["loss"] * fitted.goal.losses.priced]
    own = per_1000({name: estimate_of(sample, name, theirs, None) for name in names})
    lead = per_1000({name: estimate_of(sample, name, ours, theirs) for name in names})
    right, classes = said == sample.truth, range(len(fitted.goal.task.labels))
    by_class = [sample.share_among(right, sample.truth == k) for k in classes]
    return RecordedFigures(
        cases=sample.count(),
        accuracy=sample.share(right),
        per_1000=ErrorsPer1000(**own),
        difference=Difference(sample.accuracy_gain(policy, rival), ErrorsPer1000(**lead)),
        sensitivity=None if healthy is None else sample.share_among(right, sample.truth != healthy),
        specificity=None if healthy is None else by_class[healthy],
        by_class=by_class,
    )


def _score(
    column: str, sample: Sample, policy: Outcomes, scores: Floats, healthy: int
) -> ScoreFigures:
    ill, kept = sample.truth != healthy, (policy.diagnosis != healthy) | policy.referred
    two = replace(sample, truth=ill.astype(np.intp))
    if (auc := two.auc(np.column_stack([-scores, scores]))) is None:
        raise InputError(f"Column {column!r} needs a score for both ill and healthy patients.")
    if not (higher_is_ill := auc.value >= 0.5):
        auc, scores = auc.complement(), -scores
    levels, place = np.unique(-scores, return_inverse=True)

    def matched(weights: Floats) -> tuple[int, float]:
        """The place of the highest cut that finds as many, and the policy's lead in specificity."""
        found = np.cumsum(np.bincount(place, weights * ill, len(levels)))
        cut = int(np.argmax(found >= min(weights @ (ill & kept), found.max()) * (1 - 1e-9)))
        lead = weights @ (~ill * ((place <= cut).astype(float) - kept))
        return cut, float(lead / max(weights @ ~ill, 1e-300))

    cut, lead = matched(sample.weights)
    flagged = place <= cut
    # The cut is itself estimated, so each resample of the patients matches it anew.
    rng, n = np.random.default_rng(0), sample.patients.max() + 1
    leads = [
        matched(sample.weights * rng.poisson(1, n)[sample.patients])[1] for _ in range(_RESAMPLES)
    ]
    paired = sample.take(~ill).difference(~kept[~ill], ~flagged[~ill])
    low, high = np.quantile(leads, [0.025, 0.975]).tolist()
    ours, theirs = (_rates(sample, ill, each) for each in (kept, flagged))
    return ScoreFigures(
        cases=sample.count(),
        auc=auc,
        higher_is_ill=higher_is_ill,
        cut=float(-levels[cut] if higher_is_ill else levels[cut]) + 0.0,
        **theirs,
        policy=ours,
        difference={"specificity": Estimate(lead, min(low, paired.low), max(high, paired.high))},
    )


def _rates(sample: Sample, ill: Bools, flagged: Bools) -> dict[str, Estimate]:
    return {
        "sensitivity": sample.take(ill).share(flagged[ill]),
        "specificity": sample.take(~ill).share(~flagged[~ill]),
    }
