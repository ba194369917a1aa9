"""How workup tells its user that something is wrong, or worth knowing."""

import difflib
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """Input that workup cannot use. The message names the cause and the remedy."""


class Notice(UserWarning):
    """Something workup decided about the input, which the user should know."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=2)


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or else the choices."""
    choices = {str(choice).casefold(): str(choice) for choice in known}
    nearest = difflib.get_close_matches(str(name).casefold(), choices, n=1)
    if nearest:
        return f"Did you mean {choices[nearest[0]]!r}?"
    return f"The choices are {listed(choices.values())}."
