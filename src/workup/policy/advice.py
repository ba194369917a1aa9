"""What to do next for one case, and why."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

Action = Literal["order", "diagnose", "refer", "wait"]


@dataclass(frozen=True)
class Option:
    """A test that could be ordered now.

    `gain` is the fall in uncertainty expected from the test itself. `gain_per_cost` also counts the
    tests that it leads to.
    """

    test: str
    price: float
    gain: float
    gain_per_cost: float


@dataclass(frozen=True)
class Advice:
    """Order `tests`, wait for them, diagnose, or refer.

    Attributes
    ----------
    action : {"order", "diagnose", "refer", "wait"}
        Only a policy of rounds waits.
    test : str or None
        The first of `tests`; None for the other actions.
    diagnosis : label
        The diagnosis of least loss so far, whatever the action.
    probabilities : dict
        The probability of each class.
    spent : float
        The price of the tests so far.
    reason : str
    options : tuple of Option
        The tests that could be ordered now, best first.
    tests : tuple of str
        The tests to order now: one, or a round.
    """

    action: Action
    test: str | None
    diagnosis: Any
    probabilities: Mapping[Any, float]
    spent: float
    reason: str
    options: tuple[Option, ...]
    tests: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them; labels that are keys become text."""
        plain = isinstance(self.diagnosis, str | int | float)
        return asdict(self) | {
            "diagnosis": self.diagnosis if plain else str(self.diagnosis),
            "probabilities": {str(label): p for label, p in self.probabilities.items()},
            "options": [asdict(option) for option in self.options],
            "tests": list(self.tests),
        }
