"""A fitted model of either kind, as evaluation, reports, the flowchart and the page see it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Protocol, Self, TypeVar

import pandas as pd

from workup._utils.arrays import Floats
from workup.data.arguments import TableLike
from workup.errors import without_notices
from workup.policy.certificate import Certificate
from workup.policy.development import Development
from workup.policy.goal import Goal
from workup.policy.protocol import Policy
from workup.problem.losses import Losses
from workup.problem.ordering import OrderingRules
from workup.problem.settings import Changes, Seed, Settings, SettingsT
from workup.problem.task import Cases, Task
from workup.problem.terms import Term

if TYPE_CHECKING:  # it replays a policy, and the replay of a table imports this module
    from workup.policy.baseline import Baseline

Fitted = TypeVar("Fitted")


class FittedPolicy(Protocol):
    """Immutable, and free of the cases that it was fitted on."""

    estimator: ClassVar[str]  # the name of its public class
    libraries: ClassVar[tuple[str, ...]]  # that its fit needs beyond the usual ones

    @property
    def settings(self) -> Settings:
        """The estimator's arguments, as they were when it was fitted."""

    @property
    def goal(self) -> Goal:
        """The task, and the prices and budgets as the user stated them."""

    @property
    def losses(self) -> Losses:
        """What it decides by. A certified policy weighs errors otherwise than the goal does."""

    @property
    def certificate(self) -> Certificate | None: ...

    @property
    def voided(self) -> bool:
        """Whether it has lost a certificate."""

    @property
    def development(self) -> Development | None:
        """Its figures on development cases that it was not fitted on, if it has any."""

    @property
    def baseline(self) -> "Baseline | None":
        """What monitoring expects of it. Any change to the policy needs cases for a new one."""

    @property
    def belief_weights(self) -> dict[str, float] | None: ...

    @property
    def frontier_table(self) -> pd.DataFrame | None:
        """A row of out-of-fold figures for each operating point, as `Cascade.frontier_` has."""

    @property
    def graph(self) -> Floats | None:
        """(columns, columns) partial correlations, if it learned a sparse covariance."""

    def policy(self, rules: OrderingRules | None = None) -> Policy:
        """The policy to replay or consult, under the goal's rules or else under these."""

    def refit(
        self, cases: Cases, unlabelled: TableLike | None, random_state: Seed | None, spend: float
    ) -> Self:
        """The whole fit again on these cases, on one thread.

        Where it has a choice, it keeps near this mean spend on its own cases.
        """

    def judged(self, development: Development) -> Self:
        """With these figures as its `development`."""

    def expecting(self, cases: Cases) -> Self:
        """With what it does to these cases as its `baseline`."""

    def at_site(self, changes: Changes) -> Self:
        """Under another `menu` or `prevalence`, with nothing learned from the site's cases."""


def fit_on_part(
    fit: Callable[[SettingsT, Task, Cases, TableLike | None], Fitted],
    settings: SettingsT,
    task: Task,
    part: Cases,
    unlabelled: TableLike | None,
) -> Fitted:
    """Fit on some of a task's cases, with nothing learned from the others."""
    with without_notices():  # the whole table has had them
        return fit(settings, *task.relearned(part), unlabelled)


def terms_in_force(fitted: FittedPolicy) -> tuple[Term, ...]:
    """Those of its certificate, or else those of its goal."""
    if (certificate := fitted.certificate) is None:
        return fitted.goal.terms
    labels = fitted.goal.task.labels
    return tuple(
        Term(c.kind, c.limit, -1 if c.label is None else labels.index(c.label), c.label)
        for c in certificate.claims
    )


def chosen_point(fitted: FittedPolicy) -> pd.Series | None:
    """The frontier's figures for the operating point in use, where it has any."""
    table = fitted.frontier_table
    return None if table is None or not table["chosen"].any() else table[table["chosen"]].iloc[0]
