"""Figures and sentences that the report and the terminal share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from workup._utils.numerals import money as money
from workup._utils.numerals import percent as percent
from workup._utils.numerals import probability as probability

if TYPE_CHECKING:  # `workup next` must not wait for this
    from workup.evaluation.metrics import Estimate

_STRATEGIES = {
    "policy": "This policy",
    "fixed_panel": "Best fixed panel",
    "reflex": "Best reflex rule",
}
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


def points(gain: Estimate) -> str:
    return f"{100 * gain.value:+.1f} points ({100 * gain.low:+.1f} to {100 * gain.high:+.1f})"


def share(estimate: Mapping[str, float] | None) -> str:
    """An estimate from the JSON, with its interval."""
    if estimate is None:
        return "no cases"
    low, high = (100 * estimate[end] for end in ("low", "high"))
    return f"{percent(estimate['value'])} ({low:.1f} to {high:.1f})"


def count(amount: float, signed: bool = False) -> str:
    """A figure for 1,000 cases."""
    digits = f"{abs(amount):.2g}" if 0 < abs(amount) < 1 else f"{abs(amount):,.0f}"
    return ("-" if amount < 0 else "+" if signed and amount else "") + digits


def method(result: Mapping[str, Any]) -> str:
    """Where the figures come from."""
    how = result["method"]
    scored, cases = f"{how['scored']:,}", f"{how['cases']:,}"
    if how["design"] == "new_cases":
        text = f"{scored} cases" + (f" of {how['patients']:,} patients" if how["patients"] else "")
    else:
        if how["design"] == "set_aside":
            text = f"the {scored} of {cases} cases that were set aside from the fit"
        elif how["folds"] == 1:
            text = f"{scored} of the {cases} cases, held out from a second fit"
        else:
            text = f"{scored} cases, each held out in one of {how['folds']} refits"
        text += ", keeping each patient's cases together" if how["patients"] else ""
    return text + (", at the stated prevalence" if how["weighted"] else "")


def referrals(result: Mapping[str, Any]) -> str:
    """How referred cases count."""
    policy = result["policy"]
    text = (
        f"{percent(policy['referred']['value'])} of cases are referred. Accuracy counts each of "
        "them by the diagnosis it would have got, right or wrong"
    )
    text += ". A referral is no miss" if result["terms"] else ", and so do misses"
    if (rest := policy["accuracy_diagnosed"]) is None:
        return f"{text}."
    return f"{text}. Among the other cases accuracy is {share(rest)}."


def origin(result: Mapping[str, Any]) -> str:
    """Whose figures they are, and how far they can be trusted."""
    design, saved = result["method"]["design"], result["saved_model"]
    if design == "new_cases":
        return "Nothing in the policy was tuned on these cases."
    if result["format"] < 3:
        return (
            "The figures come from stand-ins for the saved model, which did not see the cases that "
            f"they scored. The saved model itself spends {money(saved['mean_cost'])} a case."
        )
    if design == "set_aside":
        return (
            "Every figure is the saved policy's. These cases helped to choose it, so the figures "
            "can flatter it. The certified limits are the guarantee."
        )
    return (
        "Spend, tests and paths are the saved model's, on the cases that it was fitted on. "
        "Diagnoses and referrals come from refits that did not see the cases that they scored."
    )


def outcomes(result: Mapping[str, Any]) -> dict[str, Any]:
    """The ways in which a patient can end, by their titles."""
    ways = {}
    for way in result["outcomes"]:
        title = way["outcome"].replace("_", " ").capitalize()
        if way["outcome"] != "referred" or way["share"]["value"]:
            ways[f"{title} {way['label']}" if way["outcome"] == "diagnosed" else title] = way
    return ways


def term(figures: Mapping[str, Any]) -> str:
    from workup.problem.terms import wording  # `workup next` must not wait for this

    text = wording(figures["kind"], figures["label"], figures["limit"])
    return text[0].upper() + text[1:]


def strategy(name: str) -> str:
    """The title of a strategy, from its name in the JSON."""
    return _STRATEGIES.get(name, name.replace("_", " ").capitalize())


def diagnosing(result: Mapping[str, Any]) -> dict[str, Any]:
    """The strategies whose diagnoses are known. Of recorded practice, only the bill is."""
    strategies = {"policy": result["policy"], **result["rivals"]}
    return {name: each for name, each in strategies.items() if name != "recorded_practice"}


def titled(result: Mapping[str, Any], name: str, unit: bool = False) -> str:
    """A column, or the test that is named after it, under its label in the data dictionary."""
    column = result["columns"].get(name, {})
    title: str = column.get("label") or name
    return f"{title} ({column['unit']})" if unit and column.get("unit") else title


def rounds(mean_rounds: float, mean_wait: float) -> str:
    """To follow a mean number of tests."""
    return f", in {mean_rounds:.1f} rounds and {mean_wait:,.0f} minutes"
