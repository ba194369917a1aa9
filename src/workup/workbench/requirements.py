"""Read the amounts and percentages that were typed, and the requirements among them."""

from collections.abc import Iterable
from typing import Any

from workup.data.values import parse_number
from workup.errors import InputError
from workup.workbench.controls import CLASS_REQUIREMENTS, REQUIREMENTS
from workup.workbench.sheets import Sheet


def amount(text: str, control: str) -> float:
    if (number := parse_number(text)) is None or number < 0 or text[0] in "<>≤≥":
        raise InputError(
            f"{control}: write a number of 0 or more, such as 1500 or 0.25, not {text!r}."
        )
    return number


def share(text: str, control: str) -> float:
    """0.9 could be meant as 90%, so a percentage below 1 needs its sign."""
    percent = amount(text.removesuffix("%") or text, control)
    if not 0 < percent < 100 or (percent < 1 and not text.endswith("%")):
        raise InputError(
            f"{control}: write a percentage between 0 and 100, such as 90 or 2. "
            "If it is below 1, add the sign, as in 0.5%."
        )
    return round(percent / 100, 12)


def shares(by_class: Sheet, field: str, label: str, classes: Iterable[str]) -> dict[str, float]:
    typed = {each: by_class.text(field, each) for each in classes}
    return {each: share(text, f"“{label}” for {each!r}") for each, text in typed.items() if text}


def requirements(form: Sheet, by_class: Sheet, classes: list[str]) -> dict[str, Any]:
    """As the keyword arguments of `Cascade.certify`."""
    terms: dict[str, Any] = {
        name: shares(by_class, name, control.label, classes)
        for name, control in CLASS_REQUIREMENTS.items()
    }
    for name, control in REQUIREMENTS.items():
        terms[name] = (text := form.text(name)) and share(text, f"“{control.label}”")
    return {name: limit for name, limit in terms.items() if limit}
