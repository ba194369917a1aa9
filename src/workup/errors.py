"""How workup tells its user that something is wrong, or worth knowing."""

import difflib
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import currentframe
from traceback import walk_stack

_silenced = ContextVar("silenced", default=False)


class InputError(ValueError):
    """Input that workup cannot use. The message names the cause and the remedy."""


class Notice(UserWarning):
    """Something workup decided about the input, which the user should know."""


def notify(message: str) -> None:
    """Warn at the line that called into workup."""
    if _silenced.get():
        return
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
    # The outermost of our frames, since those of joblib or contextlib may lie between them.
    ours = [level for level, name in enumerate(modules, 1) if name.split(".")[0] == "workup"]
    warnings.warn(message, Notice, stacklevel=ours[-1] + 1)


@contextmanager
def without_notices() -> Iterator[None]:
    """For work on cases whose notices have been given. Other threads still give theirs."""
    token = _silenced.set(True)
    try:
        yield
    finally:
        _silenced.reset(token)


@contextmanager
def about(place: object) -> Iterator[None]:
    """Put a file's name, or another place, on an error from code that only sees its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def cause_of(error: InputError | OSError) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, uses in Counter(names).items() if uses > 1]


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


def counted(count: float, noun: str = "case") -> str:
    """As in "1 case" and "1,200 cases"."""
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"
