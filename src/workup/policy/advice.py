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
class Step:
    """How far the results of a `test`, or of intake if that is None, moved the log-odds."""

    test: str | None
    weight: float


@dataclass(frozen=True)
class Evidence:
    """The natural log-odds of the `leading` diagnosis against the likeliest other class.

    `prior` and the weights of the `steps` add up to `log_odds`. A test that repeats what an earlier
    one told gets little weight, so the weights depend on the order.
    """

    leading: Any
    runner_up: Any
    prior: float
    steps: tuple[Step, ...]
    log_odds: float


@dataclass(frozen=True)
class Round:
    """Tests that are ordered together, what they cost, and the `minutes` until all are back."""

    tests: list[str]
    price: float
    minutes: float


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
    evidence : Evidence
        What intake, and then each test in the order bought, did to the odds of the diagnosis.
    notices : tuple of str
        What to check in this case's results: one that is far from any in training or is not
        used, or intake that is absent.
    price : float
        What `tests` will add to `spent`.
    rounds : tuple of Round
        For a policy of rounds, those that were ordered so far.
    awaited : tuple of str
        The tests that are ordered and not back yet, if the action is to wait.
    """

    action: Action
    test: str | None
    diagnosis: Any
    probabilities: Mapping[Any, float]
    spent: float
    reason: str
    options: tuple[Option, ...]
    tests: tuple[str, ...] = ()
    evidence: Evidence | None = None
    notices: tuple[str, ...] = ()
    price: float = 0.0
    rounds: tuple[Round, ...] = ()
    awaited: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON can hold them; labels that are keys become text."""
        evidence = self.evidence and asdict(self.evidence) | {
            "leading": _plain(self.evidence.leading),
            "runner_up": _plain(self.evidence.runner_up),
            "steps": [asdict(step) for step in self.evidence.steps],
        }
        return vars(self) | {
            "diagnosis": _plain(self.diagnosis),
            "probabilities": {str(label): p for label, p in self.probabilities.items()},
            "options": [asdict(option) for option in self.options],
            "tests": list(self.tests),
            "evidence": evidence,
            "notices": list(self.notices),
            "rounds": [asdict(each) for each in self.rounds],
            "awaited": list(self.awaited),
        }


def _plain(label: Any) -> str | int | float:
    return label if isinstance(label, str | int | float) else str(label)
