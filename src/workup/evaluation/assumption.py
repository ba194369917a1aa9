"""What a decision says about results that nobody recorded, and when those prevent one."""

from collections.abc import Iterator
from itertools import chain

from workup.errors import counted, listed
from workup.evaluation.findings import Conclusion, Findings, Gaps, Shortage
from workup.evaluation.phrases import less_than, roughly
from workup.evaluation.rivals import RecordedPractice
from workup.unrecorded.support import ENOUGH

_MAX_SHORTAGES_QUOTED = 3
_TO_SPARE = 2  # times the patients at which just enough would be expected
_MUCH = 0.05  # of the results


def cannot_answer(found: Findings, no_test_helps: bool) -> Conclusion | None:
    gaps, n_cases = found.gaps, found.method.scored
    if gaps.too_few:
        causes = " ".join(map(_shortage, gaps.too_few[:_MAX_SHORTAGES_QUOTED]))
        tests = list(dict.fromkeys(chain(*(each.tests for each in gaps.too_few))))
        fewest = min(each.cases for each in gaps.too_few)
    elif gaps.left_out and no_test_helps:
        causes = f"No test was shown to help, but {_left_out(gaps)}"
        tests, fewest = gaps.left_out, min(row.cases for row in found.classes if row.cases)
    else:
        return None
    patients = roughly(_TO_SPARE * ENOUGH * n_cases / fewest)
    return Conclusion(
        "undecided",
        f"Too many results are missing to judge the policy. {causes}",
        f"Do {listed(tests, 30)} on about {patients} randomly chosen patients, whatever the doctor "
        "expects, and add them to the table.",
    )


def more_cases(gaps: Gaps, n_cases: int, factor: float, usual_step: str) -> tuple[str, str]:
    """What would settle a question that needs `factor` times the evidence, and the next step."""
    if gaps.estimated_results < _MUCH:
        return f"About {roughly(n_cases * factor)} cases in all would settle it.", usual_step
    patients = roughly(gaps.worth * (factor - 1))
    return (
        f"About {patients} more patients with every result would settle it.",
        f"Do {listed(gaps.to_record, 30)} on about {patients} randomly chosen patients, and add "
        "them to the table.",
    )


def notes(found: Findings, conclusion: Conclusion) -> Iterator[str]:
    """For a table with unrecorded results."""
    gaps = found.gaps
    if gaps.in_table and (practice := found.comparison.rivals.get(RecordedPractice.name)):
        lead = practice.difference.per_1000.spend
        yield f"The policy spends {less_than('the doctors', lead)}."
    if gaps.estimated_results:
        yield (
            f"Of the results that the policy orders, {_percent(gaps.estimated_results)} are "
            "missing and were estimated. That assumes that doctors chose tests only by what is in "
            "the table, including the diagnosis."
        )
    if conclusion.leeway is not None and gaps.estimated_cases:
        yield _tipping_point(conclusion, conclusion.leeway / gaps.estimated_cases)
    if gaps.left_out and not conclusion.reason.endswith(_left_out(gaps)):
        yield f"Not every test was considered: {_left_out(gaps)}"


def _shortage(each: Shortage) -> str:
    which, it = " and ".join(map(repr, each.tests)), "both" if each.tests[1:] else "it"
    return (
        f"{which} would be ordered for {counted(each.cases)} of {str(each.label)!r}, but the table "
        f"has {it} for {each.recorded:,} of them."
    )


def _tipping_point(conclusion: Conclusion, share: float) -> str:
    if share >= 1:
        return "So few cases have an estimated result that the decision does not depend on them."
    side = "higher" if conclusion.outcome in ("policy", "holds") else "lower"
    alone = " alone" if conclusion.outcome in ("policy", "simpler") else ""
    return (
        "The decision would change if, among cases with an estimated result, the true error rate "
        f"of the policy{alone} were {100 * share:.2g} points {side} than estimated."
    )


def _left_out(gaps: Gaps) -> str:
    return f"too few patients have a result for {listed(gaps.left_out)} to learn from."


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
