"""What a study of either kind offers: the record of its specimens, its advice and its file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np

from workup._utils.atomic import FilePath
from workup._utils.checks import one_of
from workup._utils.limits import MAX_AHEAD, MAX_SPECIMENS, at_most
from workup.errors import InputError, about, notify
from workup.study import files
from workup.study.design import ClassSettings, Specimen
from workup.study.posterior import ErrorEstimate
from workup.study.sampling.advice import Plan, Recommendation
from workup.study.sampling.advising import StudyState
from workup.study.sampling.decision import StudyDecision, decide
from workup.study.sampling.forecast import Forecast
from workup.study.sampling.rules import affordable
from workup.study.sampling.sizing import (
    USUAL_CHANCE,
    ErrorForecast,
    SampleSize,
    Target,
    forecast_after,
)
from workup.study.settings import whole


class BaseStudy(ABC):
    _entries: list[Specimen]  # those that were undone too

    @property
    @abstractmethod
    def _state(self) -> StudyState[Any]: ...

    @abstractmethod
    def _content(self) -> dict[str, Any]:
        """All that its file holds but the specimens."""

    @classmethod
    @abstractmethod
    def _restored(cls, stored: files.AnyStoredStudy) -> Self: ...

    @property
    @abstractmethod
    def least_error(self) -> float | None:
        """The error to expect after unlimited specimens, or None if the pilot cannot tell."""

    @abstractmethod
    def estimate_error(self) -> ErrorEstimate: ...

    @abstractmethod
    def add(
        self, label: Any, found: Any, /, *, drawn: str = "chosen", note: str = ""
    ) -> Specimen: ...

    @property
    def specimens(self) -> tuple[Specimen, ...]:
        """Those that count, in the order they came."""
        return tuple(specimen for specimen in self._entries if not specimen.undone)

    @property
    def prevalence(self) -> dict[Any, float]:
        return self._state.design.classes.keyed(self._state.prevalence.shares)

    @property
    def error(self) -> float:
        """The expected error of the optimal classifier."""
        return float(self._state.density.error[0])

    @property
    def warnings(self) -> tuple[str, ...]:
        """Priors that conflict with the specimens, and classes that have hardly any."""
        return self._state.warnings

    def gain(self, label: Any, m: int = 1) -> float:
        """How far `m` more specimens of one class are expected to lower the error."""
        at_most(MAX_AHEAD, whole(m, "m"), "specimens", "Ask for fewer.")
        index = self._state.design.classes.index(label)
        return float(self._state.density.gains(index, np.array([[m]]))[0, 0])

    def recommend(
        self,
        rule: str | None = None,
        *,
        budget: float | None = None,
        error_worth: float | None = None,
    ) -> Recommendation:
        """The class to collect next, with each class's gain and the reason.

        Parameters
        ----------
        rule : {"horizon", "knowledge-gradient", "one-step", "balanced", "random"}, optional
            By default the horizon rule, or the knowledge gradient if there is no budget.
        budget : float, optional
            The money that is left.
        error_worth : float, optional
            100 times what you would pay to lower the error by one percentage point. The advice
            is then to stop once no specimens would repay their price.
        """
        recommendation = self._state.recommend(rule, budget, error_worth)
        for warning in recommendation.warnings:
            notify(warning)
        return recommendation

    def plan(self, count: int | None = None, *, budget: float | None = None) -> Plan:
        """How many of each class to collect in one batch of `count` specimens, or for `budget`."""
        plan = self._state.plan(count, budget)
        for warning in plan.warnings:
            notify(warning)
        return plan

    def simulate(
        self,
        budget: float,
        *,
        rules: Sequence[str] = ("horizon", "balanced", "random"),
        repetitions: int | None = None,
        truth: str = "prior",
    ) -> Forecast:
        """Spend `budget` many times over by each rule, on the same simulated specimens.

        The truths are drawn from what the study now believes, or with ``truth="flat"`` from a
        flat prior and the specimens so far, which shows the price of a wrong prior.
        """
        state, names = self._state, [rules] if isinstance(rules, str) else list(rules)
        money = state.checked_budget(budget)
        if not names or not affordable(money, self._state.design.costs).any():
            raise InputError("A simulation needs a rule, and a budget that pays for a specimen.")
        flat = one_of(truth, ("prior", "flat"), "truth") == "flat"
        n_runs = None if repetitions is None else whole(repetitions, "repetitions", 2)
        return state.simulate({name: state.rule(name) for name in names}, money, n_runs, flat)

    def forecast(self, count: int) -> ErrorForecast:
        """The `error` after the best mix of `count` more specimens, with its 80% interval."""
        return forecast_after(self._state, count)

    def needed(
        self,
        accuracy: float | None = None,
        *,
        sensitivity: Mapping[Any, float] | None = None,
        chance: float = USUAL_CHANCE,
    ) -> SampleSize:
        """The cheapest further specimens that reach a goal with at least this chance.

        There are none if 1,000 would not do, or if the pilot cannot tell the classes apart.
        The answer is 0 only if cross-validation on the study's own specimens shows the goal.

        Parameters
        ----------
        accuracy : float, optional
            The share of cases to get right, at the prevalence.
        sensitivity : {class: floor}, optional
            The share of each class to find.
        chance : float
            The probability with which the finished study must really reach the goal.
        """
        return Target(self._state, accuracy, sensitivity, chance).within(None).size

    def decide(
        self,
        accuracy: float | None = None,
        *,
        sensitivity: Mapping[Any, float] | None = None,
        chance: float | None = None,
        budget: float | None = None,
        error_worth: float | None = None,
        rule: str | None = None,
    ) -> StudyDecision:
        """Whether to collect more specimens, and which: one decision from a goal and a budget.

        The goal is stated as for `needed`, and the rest as for `recommend`. All are optional.
        If the budget covers the specimens that the goal needs, the decision is to collect them.
        If the goal is met, too expensive or out of reach, the decision is to stop, unless
        `error_worth` shows that more specimens would repay their price.
        """
        target = None
        if any(part is not None for part in (accuracy, sensitivity, chance)):
            wanted = USUAL_CHANCE if chance is None else chance
            target = Target(self._state, accuracy, sensitivity, wanted)
        decision = decide(self._state, target, rule, budget, error_worth)
        for warning in self.warnings:
            notify(warning)
        return decision

    def undo(self, number: int | None = None) -> Specimen:
        """Stop counting a specimen, by default the latest. It stays in the file, marked."""
        counted = {specimen.number: specimen for specimen in self.specimens}
        if not counted:
            raise InputError("The study has no specimen to undo.")
        number = max(counted) if number is None else number
        if number not in counted:
            raise InputError(f"There is no specimen {number!r} to undo, or it is undone already.")
        undone = replace(counted[number], undone=True)
        self._keep([undone if entry.number == number else entry for entry in self._entries])
        return undone

    def save(self, path: FilePath) -> None:
        """Write the study, replacing the file whole or not at all."""
        with files.locked(path):
            write_study(path, self)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        stored = files.read(path)
        with about(path):
            return cls._restored(stored)

    @classmethod
    @contextmanager
    def editing(cls, path: FilePath) -> Iterator[Self]:
        """Load a study and save it when the block ends well. Other writers wait their turn."""
        files.require(path)
        with files.locked(path):
            study = cls.load(path)
            yield study
            write_study(path, study)

    def _next_number(self) -> int:
        return self._entries[-1].number + 1 if self._entries else 1

    def _keep(self, entries: list[Specimen]) -> None:
        at_most(MAX_SPECIMENS, len(entries), "specimens", "This is a tool for small studies.")
        self._entries = entries
        self.__dict__.pop("_state", None)  # which a subclass caches


def class_settings(study: BaseStudy) -> ClassSettings:
    """The way in for the rest of workup, which sees no study's insides."""
    return study._state.design  # noqa: SLF001


def write_study(path: FilePath, study: BaseStudy) -> None:
    """For a caller that holds the lock."""
    files.write(path, study._content(), study._entries)  # noqa: SLF001
