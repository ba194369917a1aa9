"""Ordering in rounds: how many there may be, how long a test takes, and what waiting costs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

from workup._utils.arrays import Floats
from workup._utils.checks import optional_amount
from workup.data.values import clock_minutes, fold, is_missing, parse_number
from workup.errors import InputError, listed, notify

if TYPE_CHECKING:
    from workup.problem.menu import Test
    from workup.problem.settings import Settings

_MINUTES_IN = {r"|m|mins?|minutes?": 1, r"h|hrs?|hours?": 60, r"d|days?": 1440}
_AMOUNT = re.compile(r"([\d.,e+]+) ?([a-df-z][a-z]*)?\.?")


@dataclass(frozen=True)
class Rounds:
    max_rounds: int | None
    wait_cost: float  # money for an hour

    @classmethod
    def of(cls, settings: "Settings", tests: Sequence["Test"]) -> "Rounds | None":
        """None where the settings ask for one test at a time."""
        most = settings.max_rounds
        wait_cost = optional_amount(settings.wait_cost, "wait_cost")
        if most is None and wait_cost is None:
            return None
        if most is not None and (
            isinstance(most, bool) or not isinstance(most, Integral) or most < 1
        ):
            raise InputError(f"max_rounds must be a whole number of 1 or more, not {most!r}.")
        if wait_cost is not None and settings.error_cost is None:
            raise InputError(
                "wait_cost (--wait-cost) needs error_cost (--error-cost), because the price of "
                "waiting is weighed against the price of a wrong diagnosis."
            )
        paid = [test for test in tests if not test.at_intake]
        for test in (test for test in paid if isinstance(test.turnaround, str)):
            raise InputError(
                f"The turnaround of test {test.name!r} is {test.turnaround!r}. "
                "Write minutes, or a time such as 90 min, 4 h or 2 d."
            )
        untimed = [test.name for test in paid if test.turnaround is None]
        if untimed and (wait_cost or len(untimed) < len(paid)):
            notify(
                f"The price list gives no turnaround for {listed(untimed)}, so no waiting time is "
                "counted there. Fill it in if the wait matters."
            )
        return cls(None if most is None else int(most), wait_cost or 0.0)

    @property
    def limit(self) -> float:
        return self.max_rounds or math.inf


def price_of_waiting(rounds: Rounds | None, minutes: Floats | float) -> Any:
    return minutes * (rounds.wait_cost / 60 if rounds else 0)


def read_turnaround(text: str) -> float | str | None:
    """Minutes. A text that is no time is kept, since it matters only once rounds are asked for."""
    if is_missing(text) or text == "-":
        return None
    if (minutes := clock_minutes(text)) is not None and minutes >= 0:
        return minutes
    if (match := _AMOUNT.fullmatch(fold(text))) and (number := parse_number(match[1])) is not None:
        for unit, size in _MINUTES_IN.items():
            if re.fullmatch(unit, match[2] or ""):
                return number * size
    return text
