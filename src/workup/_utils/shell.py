"""Commands as a user would type them into this system's shell."""

import re
import shlex
import sys
from collections.abc import Iterable


def typed(words: Iterable[str]) -> str:
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, words))


def _for_windows(word: str) -> str:
    """`subprocess.list2cmdline` quotes for programs only, and leaves < > & | to the shell."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
