"""A report's decision and main figures, as lines of text."""

from collections.abc import Mapping
from typing import Any

from workup.report import wording


def headline(result: Mapping[str, Any]) -> str:
    text = wording.DECISIONS[result["decision"]["outcome"]]
    return text.replace("policy", "rule table") if "rule_table" in result else text


def origin(result: Mapping[str, Any]) -> str:
    """Whose figures they are, and how far they can be trusted."""
    if (rules := result.get("rule_table")) is None:
        return wording.origin(result)
    source = "It names no model that it came from."
    if model := rules["model_digest"]:
        source = f"It is unchanged since it was exported from the model {model[:19]}."
        if not rules["as_exported"]:
            source = f"It has been edited since it was exported from the model {model[:19]}."
    return (
        f"The policy here is the rule table {rules['digest'][:19]}. {source} If any of these cases "
        "helped to write or edit it, the figures flatter it."
    )


def referrals(result: Mapping[str, Any]) -> str:
    """How referred cases count."""
    if "rule_table" not in result:
        return wording.referrals(result)
    policy = result["policy"]
    return (
        f"{wording.percent(policy['referred']['value'])} of cases are referred. They get no "
        "diagnosis, so they lower the accuracy but are neither errors nor misses. Among the other "
        f"cases accuracy is {wording.share(policy['accuracy_diagnosed'])}."
    )


def decision_lines(result: Mapping[str, Any]) -> list[str]:
    decision = result["decision"]
    return [
        f"Decision: {headline(result)}",
        decision["reason"],
        *decision["remarks"],
        f"Next: {decision['next_step']}",
    ]


def outcome_lines(result: Mapping[str, Any]) -> list[str]:
    """A table of how the patients end, for a policy that has terms or refers."""
    ways = wording.outcomes(result)
    if not (result["terms"] or "Referred" in ways):
        return []
    shares = {"share": "Patients"}
    if result["healthy_is_known"]:
        shares |= {"with_disease": "Of them ill", "share_of_disease": "Of all the ill"}
    rows = [["", *shares.values(), "Mean spend"]]
    for title, way in ways.items():
        cells = [wording.percent(way[key]["value"]) if way[key] else "" for key in shares]
        rows.append(
            [title, *cells, wording.money(way["mean_cost"]["value"]) if way["mean_cost"] else ""]
        )
    width = max(map(len, ways))
    return [f"  {title:<{width}}" + "".join(f"{c:>16}" for c in cells) for title, *cells in rows]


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
    lines.append(origin(result))
    if result["policy"]["referred"]["value"]:
        lines.append(referrals(result))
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
