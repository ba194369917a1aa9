"""A report's decision and main figures, as lines of text."""

from collections.abc import Iterator, Mapping
from typing import Any

from workup.errors import listed
from workup.report import wording


def headline(result: Mapping[str, Any]) -> str:
    text = wording.DECISIONS[result["decision"]["outcome"]]
    return text.replace("policy", "rule table") if "rule_table" in result else text


def strategy(result: Mapping[str, Any], name: str) -> str:
    is_rule = name == "policy" and "rule_table" in result
    return "This rule table" if is_rule else wording.strategy(name)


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
        shares |= {"with_disease": "Of them, ill", "share_of_disease": "Of all ill patients"}
    rows = [["", *shares.values(), "Spend per case"]]
    for title, way in ways.items():
        cells = [wording.percent(way[key]["value"]) if way[key] else "" for key in shares]
        rows.append(
            [title, *cells, wording.money(way["mean_cost"]["value"]) if way["mean_cost"] else ""]
        )
    return wording.table(rows)


def figure_lines(result: Mapping[str, Any], subgroups: bool) -> list[str]:
    """A small table, and what a reader must know so as not to misread it."""
    lines = [*wording.table(_comparison(result)), *_cautions(result)]
    if subgroups:
        lines += ["", *wording.table(_subgroups(result))]
    return lines


def _comparison(result: Mapping[str, Any]) -> list[list[str]]:
    shown = wording.strategies(result)
    if result["decision"]["rival"] != "intake_only":
        shown.pop("intake_only", None)
    rows = {}
    for name, each in shown.items():
        known = each if name in wording.diagnosing(result) else {"mean_cost": each["mean_cost"]}
        rows[strategy(result, name)] = known
    rows |= {f"Column {name!r}": c for name, c in result["compared"].items() if "accuracy" in c}

    def cells(row: Mapping[str, Any]) -> dict[str, str]:
        misses, referred = row.get("per_1000", {}).get("misses"), row.get("referred")
        return {
            "Accuracy (95% interval)": wording.share(row["accuracy"]) if "accuracy" in row else "",
            "Missed per 1,000": wording.count(misses["value"]) if misses else "",
            "Referred": wording.percent(referred["value"])
            if referred and referred["value"]
            else "",
            "Spend per case": wording.money(row["mean_cost"]["value"])
            if "mean_cost" in row
            else "",
        }

    table = {name: cells(row) for name, row in rows.items()}
    used = [heading for heading in cells({}) if any(row[heading] for row in table.values())]
    return [["", *used], *([name, *(row[h] for h in used)] for name, row in table.items())]


def _cautions(result: Mapping[str, Any]) -> Iterator[str]:
    design = result["method"]["design"]
    yield f"From {wording.method(result)}. {wording.origin(result)}"
    if result["healthy_is_known"]:
        healthy = wording.class_name(result, result["healthy"])
        yield f"Missed: ill patients with a wrong diagnosis, taking {healthy!r} as healthy."
    if result["policy"]["referred"]["value"]:
        yield wording.referrals(result)
    if not result["skill"] and result["decision"]["outcome"] != "unusable":
        yield "These cases do not show that the policy is better than guessing."
    if design == "new_cases":  # whose reason has each class's figures, and each term's
        if moved := [
            c["column"] for c in result.get("shift", {}).get("columns", ()) if c["shifted"]
        ]:
            yield f"These columns differ from the development data: {listed(moved)}."
        return
    yield _least_found(result)
    for term in result["terms"]:
        if certificate := result["certificate"]:
            state = f"certified at {100 * certificate['confidence']:g}% confidence"
        else:
            state = "an aim, not certified"
        here = wording.share(term["observed"]["policy"])
        yield f"{wording.term(result, term)}: {state}. Here: {here}."


def _least_found(result: Mapping[str, Any]) -> str:
    """Accuracy alone would hide a rare class that is seldom found."""
    rows = [row for row in result["classes"] if row["sensitivity"]]
    if result["healthy_is_known"] and len(rows) == len(result["classes"]) == 2:
        ill = next(row for row in rows if row["label"] != result["healthy"])
        found, cleared = (wording.share(ill[name]) for name in ("sensitivity", "specificity"))
        return f"Sensitivity is {found}, and specificity is {cleared}."
    row = min(rows, key=lambda row: row["sensitivity"]["value"])
    name, found = wording.class_name(result, row["label"]), wording.share(row["sensitivity"])
    return f"The lowest sensitivity is for {name!r}: the policy finds {found}."


def _subgroups(result: Mapping[str, Any]) -> list[list[str]]:
    shares = ["accuracy", *["sensitivity"] * result["healthy_is_known"]]
    return [
        ["Subgroup", "Cases", *map(str.capitalize, shares), "Spend per case"],
        *(
            [
                f"{row['column']!r} {row['level']!r}",
                f"{row['cases']:,}",
                *(wording.share(row[name]) for name in shares),
                wording.money(row["mean_cost"]["value"]),
            ]
            for row in result["subgroups"]
        ),
    ]
