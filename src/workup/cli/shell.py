"""Commands as a user would type them into this system's shell."""

import re
import shlex
import sys
from collections.abc import Iterable

import typer


def typed(words: Iterable[str]) -> str:
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, words))


def command_of(context: typer.Context) -> str:
    """What would repeat this run."""
    words = ["workup", str(context.info_name)]
    for parameter in context.command.params:
        value = context.params[str(parameter.name)]
        if value == parameter.default or value is None:
            continue
        flag = parameter.opts[:1] if parameter.param_type_name == "option" else []
        for each in value if isinstance(value, list | tuple) else [value]:
            words += flag if each is True else [*flag, str(each)]
    return typed(words)


def _for_windows(word: str) -> str:
    """`subprocess.list2cmdline` quotes for programs only, and leaves < > & | to the shell."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
