"""Let commands share a group of flags, which Typer alone cannot do."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, get_args

Made = TypeVar("Made")


class FlagGroup:
    """Marks a command's parameter as what `build` makes of its own flags, less those to `omit`."""

    def __init__(self, build: Callable[..., object], *omit: str) -> None:
        declared = inspect.signature(build := expanded(build)).parameters  # it may have groups too
        self.build, self.flags = build, {n: p for n, p in declared.items() if n not in omit}


def expanded(command: Callable[..., Made]) -> Callable[..., Made]:
    """The command as Typer should see it: with each group's flags in place of the group."""
    groups: dict[str, FlagGroup] = {}
    flags: dict[str, inspect.Parameter] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        *_, mark = None, *get_args(parameter.annotation)
        if isinstance(mark, FlagGroup):
            groups[name] = mark
        flags |= mark.flags if name in groups else {name: parameter}

    @functools.wraps(command)
    def run(**given: Any) -> Made:
        for name, group in groups.items():
            given[name] = group.build(**{flag: given.pop(flag) for flag in group.flags})
        return command(**given)

    by_name = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags.values()]
    run.__annotations__ = {name: flag.annotation for name, flag in flags.items()}
    run.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    return run
