"""What to do next for one case, and why."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal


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
    """Order `test`, diagnose, or refer.

    Attributes
    ----------
    action : {"order", "diagnose", "refer"}
    test : str or None
        The test to order; None for the other actions.
    diagnosis : label
        The diagnosis of least loss so far, whatever the action.
    probabilities : dict
        The probability of each class.
    spent : float
        The price of the tests so far.
    reason : str
    options : tuple of Option
        The tests that could be ordered now, best first.
    """

    action: Literal["order", "diagnose", "refer"]
    test: str | None
    diagnosis: Any
    probabilities: Mapping[Any, float]
    spent: float
    reason: str
    options: tuple[Option, ...]

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them; labels that are keys become text."""
        plain = isinstance(self.diagnosis, str | int | float)
        return asdict(self) | {
            "diagnosis": self.diagnosis if plain else str(self.diagnosis),
            "probabilities": {str(label): p for label, p in self.probabilities.items()},
            "options": [asdict(option) for option in self.options],
        }
