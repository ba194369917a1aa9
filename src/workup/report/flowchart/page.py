"""A scored chart as one printable page."""

import pandas as pd

from workup.errors import listed
from workup.flowchart.scoring import ScoredFlowchart
from workup.policy.chart import boxes
from workup.policy.rule_table.steps import STEP_COLUMNS
from workup.report import wording
from workup.report.flowchart import layout
from workup.report.rendering import render

MAX_CLASSES_LISTED = 6
_ALSO_SHOWN = ("test_codes", "column_code", "unit", "other_values")


def flowchart_page(scored: ScoredFlowchart, table: pd.DataFrame, title: str) -> str:
    """`table` is the chart's rule table."""
    chart = scored.chart
    asked = {chart.task.schema.names[box.question.column] for box in boxes(chart.root)}
    intake = (name for test in chart.task.menu.tests if test.at_intake for name in test.reveals)
    least_found = sorted(scored.found.items(), key=lambda pair: pair[1])[:MAX_CLASSES_LISTED]
    return render(
        __package__,
        "flowchart.html",
        title=title,
        say=wording,
        scored=scored,
        method=method(scored),
        caveats=caveats(scored),
        sizes=layout,
        layout=layout.lay_out(chart),
        intake=[chart.task.schema.title(name) for name in dict.fromkeys(intake) if name in asked],
        found=[(chart.task.labels.plain[label], *shares) for label, shares in least_found],
        warning=warning(scored),
        table=table[[*STEP_COLUMNS, *(name for name in _ALSO_SHOWN if table[name].any())]],
        digests=table.iloc[0],
    )


def warning(scored: ScoredFlowchart) -> str | None:
    """If the whole interval of its accuracy against the policy's is below zero."""
    if (gain := scored.accuracy_gain).high >= 0:
        return None
    ours, theirs = (wording.percent(each.accuracy.value) for each in (scored.score, scored.policy))
    return (
        f"This flowchart is clearly less accurate than the full policy: {ours} against {theirs}. "
        f"It loses {-100 * gain.value:.1f} points (95% interval {-100 * gain.high:.1f} to "
        f"{-100 * gain.low:.1f}). Use the full policy where you can."
    )


def method(scored: ScoredFlowchart) -> str:
    """Where the figures come from."""
    if scored.n_folds is None:
        return (
            f"This flowchart was shaped by {scored.n_shaping:,} cases, and scored on "
            f"{scored.n_scored:,} others."
        )
    again = "the model was fitted and a chart drawn" if scored.refitted else "a chart was drawn"
    why = ", which include the model's training cases" if scored.refitted else ""
    times = "" if scored.n_folds == 1 else f" {scored.n_folds} times,"
    return (
        f"This flowchart was shaped by all {scored.n_shaping:,} cases{why}. The spend is its own. "
        f"The accuracy is that of its method: {again} again{times} without the cases being "
        f"scored ({scored.n_scored:,} in all)."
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
            f"Do not rely on these figures: too few patients have {listed(scored.too_few)} on "
            "record, among those who would be tested."
        )
    if scored.unrecorded:
        said.append(
            f"{wording.percent(scored.unrecorded)} of the results behind these figures were "
            "not recorded. They are estimated, on the assumption that doctors chose tests only by "
            "what is in the table, the diagnosis included."
        )
    if not scored.refitted:
        said.append(
            "If the model was trained on any of the scored cases, the figures are optimistic."
        )
    if scored.certificate_is_void:
        said.append("The model's certificate is void.")
    if scored.of_certified_policy:
        said.append("The model's certificate does not cover the flowchart.")
    if scored.of_certified_policy and scored.refitted:
        said.append(
            "The refits keep its weights and threshold, which some of these cases helped to choose."
        )
    return said


def summary(scored: ScoredFlowchart) -> list[str]:
    """The page's figures as lines of text."""
    lines = [f"Decision boxes: {len(list(boxes(scored.chart.root)))}. {method(scored)}"]
    for name, score in (("Flowchart", scored.score), ("Full policy", scored.policy)):
        referred = f", {wording.percent(score.referred)} referred" if score.referred else ""
        pace = wording.rounds(score.mean_rounds, score.mean_wait) if scored.chart.in_rounds else ""
        lines.append(
            f"  {name:<13}accuracy {wording.percent(score.accuracy.value)} "
            f"(95% interval {wording.interval(score.accuracy)}), mean spend "
            f"{wording.money(score.mean_cost)} on {score.mean_tests:.1f} tests{pace}{referred}"
        )
    at = ", at the stated prevalence" if scored.weighted else ""
    gain = f"Accuracy against the policy{at}: {wording.points(scored.accuracy_gain)}."
    return [*filter(None, [warning(scored)]), *lines, gain, *caveats(scored)]
