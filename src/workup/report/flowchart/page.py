"""A scored chart as one printable page."""

import pandas as pd

from workup.errors import counted, listed
from workup.evaluation.findings import Inputs
from workup.evaluation.phrases import more_or, range_of
from workup.flowchart.scoring import ScoredFlowchart
from workup.policy.chart import boxes
from workup.policy.rule_table.steps import STEP_COLUMNS
from workup.report import wording
from workup.report.flowchart import layout
from workup.report.rendering import render

MAX_CLASSES_LISTED = 6
_ALSO_SHOWN = ("test_codes", "column_code", "unit", "other_values")


def flowchart_page(
    scored: ScoredFlowchart,
    table: pd.DataFrame,
    inputs: Inputs,
    title: str | None = None,
    note: str | None = None,
) -> str:
    """`table` is the chart's rule table."""
    chart = scored.chart
    names = [wording.diagnosis(label, inputs.target) for label in chart.task.labels.plain]
    asked = {chart.task.schema.names[box.question.column] for box in boxes(chart.root)}
    intake = (name for test in chart.task.menu.tests if test.at_intake for name in test.reveals)
    least_found = sorted(scored.found.items(), key=lambda pair: pair[1])[:MAX_CLASSES_LISTED]
    return render(
        __package__,
        "flowchart.html",
        title=title or "Which test to order next",
        note=note,
        inputs=inputs,
        labels=chart.task.labels.plain,
        difference=_difference(scored),
        say=wording,
        scored=scored,
        method=method(scored),
        caveats=caveats(scored),
        sizes=layout,
        layout=layout.lay_out(chart, inputs.target),
        intake=[chart.task.schema.title(name) for name in dict.fromkeys(intake) if name in asked],
        found=[(names[label], *shares) for label, shares in least_found],
        warning=warning(scored),
        table=table[[*STEP_COLUMNS, *(name for name in _ALSO_SHOWN if table[name].any())]],
        digests=table.iloc[0],
    )


def warning(scored: ScoredFlowchart) -> str | None:
    """If the whole interval of its accuracy against the policy's is below zero."""
    if scored.accuracy_gain.high >= 0:
        return None
    ours, theirs = (wording.percent(each.accuracy.value) for each in (scored.score, scored.policy))
    return (
        f"This flowchart is clearly less accurate than the full policy: {ours} against {theirs}. "
        "Use the full policy where you can."
    )


def _difference(scored: ScoredFlowchart) -> str:
    gain = scored.accuracy_gain.times(1000)
    return (
        f"Of every 1,000 cases, the flowchart gets {more_or('fewer', gain.value)} right than the "
        f"full policy ({range_of('fewer', gain)})."
    )


def method(scored: ScoredFlowchart) -> str:
    """Where the figures come from."""
    made = f"This flowchart was made from {scored.n_shaping:,} cases"
    weighted = " The figures are weighted to the stated prevalence." * scored.weighted
    if scored.n_folds is None:
        return f"{made}, and tested on {scored.n_scored:,} others.{weighted}"
    seen = ", which include the model's training cases" if scored.refitted else ""
    part = f" on {scored.n_scored:,} of them" * (scored.n_scored < scored.n_shaping)
    again = "the model and the chart were" if scored.refitted else "the chart was"
    return (
        f"{made}{seen}. Its accuracy comes from cross-validation{part}: "
        f"{again} made again without the cases being tested. The spend is this chart's own."
        f"{weighted}"
    )


def caveats(scored: ScoredFlowchart) -> list[str]:
    said = [
        f"The policy aims at {term}. The flowchart has {wording.percent(rate.value)} "
        f"({wording.interval(rate)}){'' if term.meets(rate.value) else ', which falls short'}."
        for term, rate in scored.terms
        if rate
    ]
    if scored.too_few:
        said.append(
            "Do not rely on these figures: among the patients who would be tested, too few have a "
            f"result for {listed(scored.too_few)}."
        )
    if scored.unrecorded:
        said.append(
            f"{wording.percent(scored.unrecorded)} of the results behind these figures are missing "
            "and were estimated. That assumes that doctors chose tests only by what is in the "
            "table, including the diagnosis."
        )
    if not scored.refitted:
        said.append("If the model was fitted on any of the test cases, the figures are optimistic.")
    if scored.certificate_is_void:
        said.append("The model's certificate is no longer valid.")
    if scored.of_certified_policy:
        said.append("The model's certificate does not cover the flowchart.")
    if scored.of_certified_policy and scored.refitted:
        said.append(
            "Some of these cases helped to choose the certified policy, so the figures may be "
            "optimistic."
        )
    return said


def summary(scored: ScoredFlowchart) -> list[str]:
    """The page's figures as lines of text."""
    refers = bool(scored.score.referred or scored.policy.referred)
    rows = [["", "Accuracy (95% interval)", *["Referred"] * refers, "Spend per case"]]
    for name, score in (("Flowchart", scored.score), ("Full policy", scored.policy)):
        accuracy, referred = wording.share(vars(score.accuracy)), wording.percent(score.referred)
        rows.append([name, accuracy, *[referred] * refers, wording.money(score.mean_cost)])
    size = counted(len(list(boxes(scored.chart.root))), "question")
    return [
        *filter(None, [warning(scored)]),
        f"The flowchart has {size}. {_difference(scored)}",
        "",
        *wording.table(rows),
        method(scored),
        *caveats(scored),
    ]
