"""A study: its design, the specimens so far, and what to collect next."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from workup._utils.atomic import FilePath
from workup._utils.checks import one_of
from workup._utils.limits import MAX_AHEAD, MAX_SPECIMENS, at_most
from workup.errors import InputError, about, notify
from workup.study import files
from workup.study.design import Specimen, StudyDesign
from workup.study.posterior import ErrorEstimate, Posterior
from workup.study.sampling.advice import Plan, Recommendation
from workup.study.sampling.advising import StudyState
from workup.study.sampling.forecast import Forecast, forecast
from workup.study.sampling.rules import affordable
from workup.study.settings import as_decisions, whole

_DRAWN_CELLS = 1_000_000


class Study:
    """Which class of specimen to collect next, so that the final classifier errs least.

    Each specimen falls in one bin. The study keeps the optimal Bayesian classifier over the
    bins and works out how far more specimens of each class should lower its error, after
    Broumand, Esfahani, Yoon and Dougherty (2015).

    Parameters
    ----------
    prior : {class: list}
        A positive pseudo-count for each bin; with `columns`, one number may stand for all.
    prevalence : {class: share}, optional
        The classes' shares in the population. Without it they are unknown, and equal until
        specimens with ``drawn="random"`` say otherwise. Chosen specimens never move them.
    prevalence_worth : float, optional
        Makes `prevalence` uncertain: it is worth this many cases.
    columns : {name: [level, ...] or {"cuts": [...]}}, optional
        What is measured. Bins count from 0 and the first column changes slowest.
    loss : matrix, {truth: loss} or {truth: {decision: loss}}, optional
        By default every error costs 1. With it, "error" means the expected loss.
    costs : {class: price}, optional
        A specimen costs 1 unless told.
    floor : float or {class: share}, optional
        Each class's least share of the specimens. By default the guard's, or none without it.
    guard : bool
        Allow that the prior may be wrong or overconfident, and let the specimens decide.
    random_state : int
        Settles ties and seeds simulations.

    Examples
    --------
    >>> prior = {"healthy": [4, 2, 1], "ill": [1, 2, 3]}
    >>> study = Study(prior, prevalence={"healthy": 0.5, "ill": 0.5}, guard=False)
    >>> study.recommend(rule="one-step").label, study.recommend(budget=3).label
    ('healthy', 'ill')
    """

    def __init__(
        self,
        prior: Mapping[Any, Any],
        prevalence: Any = None,
        *,
        prevalence_worth: float | None = None,
        columns: Mapping[str, Any] | None = None,
        loss: Any = None,
        costs: Any = None,
        floor: Any = None,
        guard: bool = True,
        random_state: int = 0,
    ) -> None:
        self._design = StudyDesign(
            prior,
            prevalence,
            prevalence_worth=prevalence_worth,
            columns=columns,
            loss=loss,
            costs=costs,
            floor=floor,
            guard=guard,
            random_state=random_state,
        )
        self._keep([])

    @property
    def specimens(self) -> tuple[Specimen, ...]:
        """Those that count, in the order they came."""
        return tuple(specimen for specimen in self._entries if not specimen.undone)

    @property
    def counts(self) -> dict[Any, list[int]]:
        """Each class's specimens in each bin."""
        return self._design.classes.keyed(self._state.counts.astype(int))

    @property
    def prevalence(self) -> dict[Any, float]:
        return self._design.classes.keyed(self._state.prevalence.shares)

    @property
    def decisions(self) -> list[Any]:
        """The optimal classifier: a class for each bin."""
        return [self._design.classes.values[index] for index in self._state.density.decisions[:, 0]]

    @property
    def error(self) -> float:
        """The expected error of the optimal classifier."""
        return float(self._state.density.error[0])

    @property
    def least_error(self) -> float:
        """The error to expect after endless specimens, from seeded draws of the posterior."""
        state, loss = self._state, self._design.loss
        n_runs = _DRAWN_CELLS // state.counts.size
        truth = state.posterior.draw(n_runs, np.random.default_rng(self._design.seed))
        regret = truth.error(state.density.decisions, loss) - truth.bayes_error(loss)
        return max(self.error - float(regret.mean()), 0.0)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Priors that conflict with the specimens, and classes that have hardly any."""
        return self._state.warnings

    def estimate_error(self, rule: Any = None) -> ErrorEstimate:
        """The `error` and `rmse` of the optimal rule, of "histogram", or of a class per bin."""
        rule, state = self.decisions if rule is None else rule, self._state
        return state.posterior.estimate(as_decisions(self._design.classes, rule, state.counts))

    def gain(self, label: Any, m: int = 1) -> float:
        """How far `m` more specimens of one class are expected to lower the error."""
        at_most(MAX_AHEAD, whole(m, "m"), "specimens", "Ask for fewer.")
        index = self._design.classes.index(label)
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
            What lowering the error by 1 is worth in money: 100 times the worth of a percentage
            point. The advice is then to stop once no specimens would pay for themselves.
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
        if not names or not affordable(money, self._design.costs).any():
            raise InputError("A simulation needs a rule, and a budget that pays for a specimen.")
        flat = one_of(truth, ("prior", "flat"), "truth") == "flat"
        return forecast(
            state.posterior,
            state.under_flat_prior if flat else None,
            {name: state.rule(name) for name in names},
            money,
            None if repetitions is None else whole(repetitions, "repetitions", 2),
            self._design.seed,
        )

    def add(self, label: Any, bin: Any, *, drawn: str = "chosen", note: str = "") -> Specimen:
        """Record a specimen by its bin, or by ``{column: result}``.

        ``drawn="random"`` says that it came from the population, its class not chosen.
        """
        specimen = self._design.specimen(self._next_number(), label, bin, drawn, note)
        self._extend([specimen])
        return specimen

    def add_table(self, table: Any, target: str, *, drawn: str = "chosen") -> None:
        """Record every row of a data frame, or none if one is faulty.

        It needs the study's columns, or without them a column "bin". Others are ignored.
        """
        from workup.study.tables import specimens_in

        self._extend(specimens_in(table, target, self._design, self._next_number(), drawn))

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
            files.write(path, self._design, self._entries)

    @classmethod
    def load(cls, path: FilePath) -> "Study":
        stored = files.read(path)
        with about(path):
            study = cls(**stored.arguments())
            study._keep(stored.entries(study._design))
        return study

    @classmethod
    @contextmanager
    def editing(cls, path: FilePath) -> Iterator["Study"]:
        """Load a study and save it when the block ends well. Other writers wait their turn."""
        files.require(path)
        with files.locked(path):
            study = cls.load(path)
            yield study
            files.write(path, study._design, study._entries)  # noqa: SLF001

    def __repr__(self) -> str:
        sizes = self._design.classes.keyed(self._state.sizes.astype(int))
        return f"<Study: {self._state.counts.shape[1]} bins, specimens {sizes}>"

    def _next_number(self) -> int:
        return self._entries[-1].number + 1 if self._entries else 1

    def _extend(self, specimens: list[Specimen]) -> None:
        known = self._state.conflicts
        self._keep([*self._entries, *specimens])
        for label, conflict in self._state.conflicts.items():
            if label not in known:
                notify(conflict)

    def _keep(self, entries: list[Specimen]) -> None:
        at_most(MAX_SPECIMENS, len(entries), "specimens", "This is a tool for small studies.")
        design = self._design
        counted = [specimen for specimen in entries if not specimen.undone]
        random = design.tally([specimen for specimen in counted if specimen.drawn == "random"])
        prevalence = design.prevalence.after(random.sum(axis=1))
        self._entries, self._state = entries, StudyState(design, design.tally(counted), prevalence)


def design_of(study: Study) -> StudyDesign:
    """The way in for the rest of workup, which sees no study's insides."""
    return study._design  # noqa: SLF001


def error_history(study: Study) -> list[ErrorEstimate]:
    """The error estimate before the first specimen and after each."""
    design, run = design_of(study), np.zeros(1, np.intp)
    posterior = Posterior.of(design.prior, 0 * design.alpha, design.prevalence, design.loss)
    history = [posterior.estimate(posterior.density().decisions[:, 0])]
    for specimen in study.specimens:
        label = run + design.classes.index(specimen.label)
        posterior.add(run, label, run + specimen.bin)
        if specimen.drawn == "random":
            posterior.count_as_random(run, label)
        history.append(posterior.estimate(posterior.density().decisions[:, 0]))
    return history
