"""A call's result together with what it had to say, for a page to show beside the cause."""

import os
import re
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import Any, Generic, TypeVar

from workup.errors import InputError, Notice, cause_of

Result = TypeVar("Result", covariant=True)
Returned = TypeVar("Returned")
FAILED = (
    "This step failed because of a fault in workup. Your work is unchanged. "
    "The terminal in which you started workup has the details."
)


@dataclass(frozen=True)
class Attempt(Generic[Result]):
    """With neither a `value` nor an `error`, it has not been made."""

    value: Result | None = None
    error: str = ""
    notices: tuple[str, ...] = ()


def attempt(work: Callable[..., Returned], *arguments: Any) -> Attempt[Returned]:
    value, error = None, ""
    with warnings.catch_warnings(record=True, action="always", category=Notice) as given:
        try:
            value = work(*arguments)
        except (InputError, OSError) as cause:
            error = _by_name(cause_of(cause))
        except Exception:  # or a fault of ours would lock the user out of their work
            traceback.print_exc()
            error = FAILED
    notices = (_by_name(str(each.message)) for each in given if each.category is Notice)
    return Attempt(value, error, tuple(dict.fromkeys(notices)))


def new_folder() -> Path:
    """Inside the workbench's own, which is the temporary folder for as long as it is open."""
    return Path(mkdtemp())


def _by_name(message: str) -> str:
    """A user knows a file by its name, not by where the workbench put it."""
    folder, separator = re.escape(gettempdir()), re.escape(os.sep)
    return re.sub(rf"{folder}({separator}tmp\w+)*{separator}", "", message)
