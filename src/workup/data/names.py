"""Find what a user means by a name that may differ in letter case or stray blanks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from workup.data.values import fold
from workup.errors import InputError, suggestion


class Names:
    """Positions of known names. An exact match wins; a loose one counts only if it is unique."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = {name: position for position, name in enumerate(names)}

    @cached_property
    def _loose(self) -> dict[str, int]:
        loose = {name: fold(name) for name in self._exact}
        uses = Counter(loose.values())
        return {key: self._exact[name] for name, key in loose.items() if uses[key] == 1}

    def find(self, name: str) -> int | None:
        return self._exact[name] if name in self._exact else self._loose.get(fold(name))

    def match(self, others: Iterable[str]) -> dict[str, int]:
        """The positions of those that are found. A name that one has exactly is no other's."""
        found = {name: place for name in others if (place := self.find(name)) is not None}
        taken = {found[name] for name in found if name in self._exact}
        return {n: place for n, place in found.items() if n in self._exact or place not in taken}

    def require(self, name: object, what: str) -> int:
        position = self.find(str(name))
        if position is None:
            raise InputError(f"Unknown {what} {str(name)!r}. {suggestion(name, self._exact)}")
        return position


def near_twins(names: Iterable[str]) -> list[list[str]]:
    """The sets of names that differ only in letter case, blanks or stray punctuation."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[re.sub(r"[\s_]|(?<=\w)-(?=\w)|[.,;:]+$", "", fold(name))].append(name)
    return [twins for twins in alike.values() if len(twins) > 1]
