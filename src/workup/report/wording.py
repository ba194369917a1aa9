"""Figures and sentences that the report and the terminal share."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from workup._utils.numerals import money as money
from workup._utils.numerals import percent as percent
from workup._utils.numerals import probability as probability
from workup.errors import counted

if TYPE_CHECKING:  # `workup next` must not wait for this
    from workup.evaluation.metrics import Estimate

_STRATEGIES = {
    "policy": "This policy",
    "fixed_panel": "Best fixed panel",
    "reflex": "Best reflex rule",
    "recorded_practice": "The doctors' tests",
    "intake_only": "No paid tests",
}
# Labels that say nothing without the name of their column.
_BARE_LABEL = re.compile(
    r"[-+\d.]+|.|yes|no|true|false|pos(itive)?|neg(ative)?|present|absent", re.I
)
DECISIONS = {
    "unusable": "Do not use this policy.",
    "policy": "Adopt the policy.",
    "simpler": "Adopt a simpler rule instead.",
    "holds": "The policy holds here.",
    "fails": "The policy fails here.",
    "undecided": "Undecided.",
}


def interval(estimate: Estimate) -> str:
    return f"{100 * estimate.low:.1f} to {percent(estimate.high)}"


def share(estimate: Mapping[str, float] | None) -> str:
    """An estimate from the JSON, with its interval."""
    if estimate is None:
        return "no cases"
    low, high = (100 * estimate[end] for end in ("low", "high"))
    return f"{percent(estimate['value'])} ({low:.1f} to {high:.1f})"


def count(amount: float, signed: bool = False) -> str:
    """A figure for 1,000 cases."""
    amount = round(amount, 9)  # or rounding error would read as a difference
    digits = f"{abs(amount):.2g}" if 0 < abs(amount) < 1 else f"{abs(amount):,.0f}"
    return ("-" if amount < 0 else "+" if signed and amount else "") + digits


def diagnosis(label: object, target: str | None) -> str:
    """A class's name. One such as 1 or "yes" follows the name of its column."""
    if not _BARE_LABEL.fullmatch(str(label)):
        return str(label)
    return f"{target} = {label}" if target else f"class {label}"


def class_name(result: Mapping[str, Any], label: object) -> str:
    return diagnosis(label, result.get("inputs", {}).get("target"))


def wrapped(text: str, room: float, width: Callable[[str], float] = len) -> list[str]:
    """Lines for a chart. A word is split only if it fits on no line, at a `_` if it has one."""

    def fits(piece: str) -> bool:
        return width(piece.rstrip(" ")) <= room

    pieces = [text]
    for smaller in ("[^ ]+ *", "[^_]*_|[^_]+", "(?s)."):
        pieces = [part for p in pieces for part in ([p] if fits(p) else re.findall(smaller, p))]
    lines = [""]
    for piece in pieces:
        if fits(lines[-1] + piece):
            lines[-1] += piece
        else:
            lines.append(piece)
    return [line.rstrip(" ") for line in lines]


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """For a terminal: indented, with names on the left and figures lined up on the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in rows
    ]


def method(result: Mapping[str, Any]) -> str:
    """The cases that the figures come from."""
    how = result["method"]
    text = counted(how["scored"])
    if how["design"] == "new_cases":
        text += f" of {counted(how['patients'], 'patient')}" if how["patients"] else ""
    else:
        if how["design"] == "set_aside":
            text += f" of {how['cases']:,}, set aside for the certificate"
        elif how["folds"] == 1:
            text += f" of {how['cases']:,}, held out from a second fit"
        else:
            text = f"{how['folds']}-fold cross-validation on {text}"
        text += ", keeping each patient's cases together" if how["patients"] else ""
    return text + (", at the stated prevalence" if how["weighted"] else "")


def referrals(result: Mapping[str, Any]) -> str:
    """How referred cases count."""
    policy = result["policy"]
    text = f"{percent(policy['referred']['value'])} of cases are referred. "
    if "rule_table" in result:
        text += (
            "They get no diagnosis, so they lower the accuracy but are neither errors nor misses."
        )
    elif result["terms"]:
        text += "Accuracy uses the diagnosis that they would have got, but they are not misses."
    else:
        text += "Accuracy and misses use the diagnosis that they would have got."
    if (rest := policy["accuracy_diagnosed"]) is None:
        return text
    return f"{text} Among the other cases, accuracy is {share(rest)}."


def origin(result: Mapping[str, Any]) -> str:
    """Whose figures they are, and how far they can be trusted."""
    design, saved = result["method"]["design"], result["saved_model"]
    if rules := result.get("rule_table"):
        text = f"The code that identifies this version of the rule is {rules['digest'][:19]}. "
        if model := rules["model_digest"]:
            state = "is unchanged" if rules["as_exported"] else "has been edited"
            text += f"It {state} since it was exported from the model {model[:19]}. "
        return f"{text}If any of these cases helped to write it, the figures are too optimistic."
    if design == "new_cases":
        return "Nothing in the policy was tuned on these cases."
    if result["format"] < 3:
        return (
            "The figures are those of cross-validation models, which had not seen the cases that "
            f"they diagnosed. The saved model itself spends {money(saved['mean_cost'])} a case."
        )
    if design == "set_aside":
        return (
            "These cases helped to choose the policy, so the figures may be too optimistic. Only "
            "the certified limits are guaranteed."
        )
    return (
        "No case was diagnosed by a model that had seen it. The spend is that of the saved model."
    )


def outcomes(result: Mapping[str, Any]) -> dict[str, Any]:
    """The ways in which a patient can end, by their titles."""
    ways = {}
    for way in result["outcomes"]:
        title = way["outcome"].replace("_", " ").capitalize()
        if way["outcome"] == "diagnosed":
            title += f" {class_name(result, way['label'])}"
        if way["outcome"] != "referred" or way["share"]["value"]:
            ways[title] = way
    return ways


def term(result: Mapping[str, Any], figures: Mapping[str, Any]) -> str:
    from workup.evaluation.phrases import requirement  # `workup next` must not wait for this

    text = requirement(figures["kind"], figures["label"], figures["limit"], result["healthy"])
    return text[0].upper() + text[1:]


def strategy(name: str) -> str:
    """The title of a strategy, from its name in the JSON."""
    return _STRATEGIES.get(name, name.replace("_", " ").capitalize())


def strategies(result: Mapping[str, Any]) -> dict[str, Any]:
    """The policy and its rivals. Where the doctors ordered all tests, they are not listed twice."""
    shown = {"policy": result["policy"], **result["rivals"]}
    spend = {name: each["mean_cost"]["value"] for name, each in shown.items()}
    if math.isclose(spend["recorded_practice"], spend.get("all_tests", math.nan)):
        del shown["recorded_practice"]
    return shown


def diagnosing(result: Mapping[str, Any]) -> dict[str, Any]:
    """The strategies whose diagnoses are known. Of recorded practice, only the bill is."""
    return {name: each for name, each in strategies(result).items() if name != "recorded_practice"}


def titled(result: Mapping[str, Any], name: str, unit: bool = False) -> str:
    """A column, or the test that is named after it, under its label in the data dictionary."""
    column = result["columns"].get(name, {})
    title: str = column.get("label") or name
    return f"{title} ({column['unit']})" if unit and column.get("unit") else title


def rounds(mean_rounds: float, mean_wait: float) -> str:
    """To follow a mean number of tests."""
    return f", in {mean_rounds:.1f} rounds and {mean_wait:,.0f} minutes"
