"""An estimator's arguments as one record, and the types that they may have."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Literal, NotRequired, Self, TypeAlias, TypedDict, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from workup._utils.arrays import Floats
from workup.problem.losses import ByLabel, ErrorCost
from workup.problem.menu import Menu, MenuLike
from workup.problem.terms import TermArguments

BeliefName: TypeAlias = Literal["auto", "gaussian", "subgroups", "forest", "tree", "compact"]
PlannerName: TypeAlias = Literal["auto", "greedy", "lookahead", "reflex"]
CovarianceName: TypeAlias = Literal["full", "diagonal", "sparse"]
Seed: TypeAlias = int | np.random.RandomState
ByColumn: TypeAlias = Mapping[str, float] | pd.Series | Sequence[float] | Floats


class Moments(TypedDict):
    """What an expert knows of one class. It needs either `sd` or `covariance`."""

    mean: ByColumn
    sd: NotRequired[ByColumn]
    covariance: NotRequired[pd.DataFrame | Sequence[Sequence[float]] | Floats]
    worth: NotRequired[float]  # in cases


Prior: TypeAlias = Mapping[Any, Moments]  # by label


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """The arguments of `Cascade`, as the user gave them. Each is checked where it is first used."""

    menu: MenuLike | None = None
    error_cost: ErrorCost | None = None
    mean_cost: float | None = None
    spend_budget: bool = False
    max_cost: float | None = None
    refer_cost: float | None = None
    terms: TermArguments | None = None
    prevalence: ByLabel | None = None
    max_rounds: int | None = None
    wait_cost: float | None = None
    belief: BeliefName = "auto"
    planner: PlannerName = "auto"
    covariance: CovarianceName = "full"
    prior: Prior | None = None
    min_coverage: float | None = None
    dictionary: Sequence[Mapping[str, str]] | None = None  # its checked rows, never its path
    random_state: Seed | None = None
    n_jobs: int | None = None

    @classmethod
    def names(cls) -> tuple[str, ...]:
        """Of the estimator's arguments, in their order."""
        return tuple(field.name for field in fields(cls))

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From those of these that the estimator takes."""
        return cls(**{name: arguments[name] for name in cls.names() if name in arguments})

    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.names()}

    def kept(self, menu: Menu) -> Self:
        """A copy that later changes to the arguments cannot reach, and that a file can hold.

        `menu` is the price list as it was matched to the columns.
        """
        seed = self.random_state if isinstance(self.random_state, Integral) else None
        return deepcopy(replace(self, menu=None if self.menu is None else menu, random_state=seed))

    def draw_seed(self) -> int:
        """The seed of a fit."""
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    @property
    def stated_seed(self) -> int:
        """The seed of whatever is done around a fit, such as its outer folds."""
        return int(self.random_state) if isinstance(self.random_state, Integral) else 0


SettingsT = TypeVar("SettingsT", bound=Settings)


class Changes(TypedDict, total=False):
    """The settings that can be changed without a new fit. None clears one."""

    menu: MenuLike | None
    error_cost: ErrorCost | None
    mean_cost: float | None
    spend_budget: bool
    max_cost: float | None
    refer_cost: float | None
    terms: TermArguments | None
    prevalence: ByLabel | None
    max_rounds: int | None
    wait_cost: float | None
    planner: PlannerName
    n_jobs: int | None
