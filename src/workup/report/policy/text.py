"""A report's decision and main figures, as lines of text."""

from collections.abc import Mapping
from typing import Any

from workup.report import wording


def decision_lines(result: Mapping[str, Any]) -> list[str]:
    decision = result["decision"]
    headline = f"Decision: {wording.DECISIONS[decision['outcome']]}"
    return [headline, decision["reason"], *decision["remarks"], f"Next: {decision['next_step']}"]


def figure_lines(result: Mapping[str, Any], subgroups: bool) -> list[str]:
    lines = [f"On {wording.method(result)}:"]
    for name, strategy in wording.diagnosing(result).items():
        accuracy = strategy["accuracy"]
        lines.append(
            f"  {wording.strategy(name):<19}accuracy {wording.percent(accuracy['value'])} "
            f"(95% interval {100 * accuracy['low']:.1f} to {wording.percent(accuracy['high'])}), "
            f"mean spend {wording.money(strategy['mean_cost']['value'])} "
            f"on {strategy['mean_tests']['value']:.1f} tests"
        )
        if "mean_rounds" in strategy:
            lines[-1] += wording.rounds(
                *(strategy[n]["value"] for n in ("mean_rounds", "mean_wait"))
            )
    lines.append(wording.origin(result))
    if result["policy"]["referred"]["value"]:
        lines.append(wording.referrals(result["policy"]))
    lines += [
        f"Sensitivity for {str(row['label'])!r}: {wording.share(row['sensitivity'])}"
        for row in result["classes"]
    ]
    if subgroups:
        lines += ["", "By subgroup:"]
        lines += [
            f"  {row['column']!r} {row['level']!r}, {row['cases']:,} cases: "
            f"accuracy {wording.share(row['accuracy'])}, "
            + f"sensitivity {wording.share(row['sensitivity'])}, " * result["healthy_is_known"]
            + f"mean spend {wording.money(row['mean_cost']['value'])}"
            for row in result["subgroups"]
        ]
    lines += ["", *result["verdict"]]
    if not result["healthy_is_known"]:
        return [*lines, "To count missed disease, name the healthy class with --healthy."]
    return [*lines, f"Misses take {str(result['healthy'])!r} as the healthy class (--healthy)."]
