"""Make a message that names a flag or a Python argument name the page's control instead."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple


class Control(NamedTuple):
    """`stands_for` has what messages call it: flags, or a command in backticks."""

    label: str
    stands_for: tuple[str, ...] = ()
    hint: str = ""
    choice: str = ""  # the entry of its list that the flag picks
    by_column: bool = False  # it has a row for each column, and the flag takes COLUMN[=VALUE]
    is_file: bool = False  # so a flag's value cannot be typed into it


_OTHERWISE_NAMED = {"groups": "--group", "same_units": "--same-unit"}
_FLAG = r"--[a-z]+(?:-[a-z]+)*"
_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)"""
_COMMANDS = "fit|refit|retarget|validate|monitor|export|pivot|check|serve"
_MENTION = re.compile(
    rf"""
    (?<![\w./\\-])(?:
        (?P<kept> {_QUOTED} | “[^”]*” | `[^`\n]*` | ^\ *workup\ (?:{_COMMANDS})\ .*
            | workup\ (?:{_COMMANDS})\b.*?(?=[,.;:](?:\s|$)|$) )
      | (?P<verb>(?:[Pp]ass|[Ss]et)\ )? (?:an?\ (?:second\ )?(?=--))?
        (?: (?P<argument>[a-z_]+)(?:=\w+)?\ \((?P<explained>{_FLAG}(?:\ \w+)?)\)
          | (?:[a-z]+_[a-z_]+,\ )? (?P<flag>{_FLAG})
            (?:\ (?P<value>{_QUOTED}) (?:\ (?P=flag)\ (?P<second>{_QUOTED}))? )?
          | (?P<name>[a-z]+(?:_[a-z]+)+)(?P<equals>=)?
        )(?(equals)|(?![\w-]|\.\w))
    )""",
    re.VERBOSE | re.MULTILINE,
)


class Wording:
    """For one part of the page. Of two controls that stand for a flag, the later one is named."""

    def __init__(self, *groups: Iterable[Control]) -> None:
        self.controls = {flag: c for group in groups for c in group for flag in c.stands_for}

    def __call__(self, message: str) -> str:
        """Quoted text is the user's own, and a command must still run, so both are left alone."""
        return _MENTION.sub(self._reworded, message)

    def _reworded(self, found: re.Match[str]) -> str:
        if kept := found["kept"]:
            return f"“{self.controls[kept].label}”" if kept in self.controls else kept
        if name := found["name"]:
            if _flag_of(name) not in self.controls:
                return found[0]
            return self._phrase(found["verb"], _flag_of(name)) + " = " * bool(found["equals"])
        if flag := found["explained"]:
            if _flag_of(found["argument"]) == flag.split()[0]:
                return self._phrase(found["verb"], flag)
            return found[0].replace(flag, self._phrase(None, flag))
        phrase = self._phrase(found["verb"], found["flag"], found["value"])
        if second := found["second"]:
            phrase += f" and {self._phrase(None, found['flag'] + ' again', second)}"
        return phrase

    def _phrase(self, verb: str | None, flag: str, value: str | None = None) -> str:
        if (control := self.controls.get(flag)) is None:
            words = verb and verb.strip(), "the command line's option", flag, value
            return " ".join(filter(None, words))
        place = f"“{control.label}”"
        if value and control.by_column:
            column, _, code = ast.literal_eval(value).rpartition("=")
            if control.choice:
                column = ast.literal_eval(value)
            value, place = repr(code), place + f" in the row of {column!r}" * bool(column)
        if control.choice:
            action, phrase = "choose", f"{control.choice!r} under {place}"
        elif value and not control.is_file:
            action, phrase = "put", f"{value} under {place}"
        else:
            action, phrase = "use", place
        if verb is None:
            return phrase
        return f"{action.capitalize() if verb.istitle() else action} {phrase}"


def _flag_of(argument: str) -> str:
    return _OTHERWISE_NAMED.get(argument) or "--" + argument.replace("_", "-")
