"""A study whose specimens each fall in one of a few bins."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from workup.errors import InputError, notify
from workup.study import files
from workup.study.base import BaseStudy
from workup.study.binned_state import BinnedState
from workup.study.design import Specimen, StudyDesign
from workup.study.posterior import ErrorEstimate, Posterior
from workup.study.settings import as_decisions

_DRAWN_CELLS = 1_000_000


class Study(BaseStudy):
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
    def counts(self) -> dict[Any, list[int]]:
        """Each class's specimens in each bin."""
        return self._design.classes.keyed(self._state.counts.astype(int))

    @property
    def decisions(self) -> list[Any]:
        """The optimal classifier: a class for each bin."""
        return [self._design.classes.values[index] for index in self._state.density.decisions[:, 0]]

    @property
    def least_error(self) -> float | None:
        """The error to expect after unlimited specimens, or None if the pilot cannot tell.

        Before the first specimen, it is the prior's own figure.
        """
        state, loss = self._state, self._design.loss
        if self.specimens and not state.tells_classes_apart:
            return None
        n_runs = _DRAWN_CELLS // state.counts.size
        truth = state.posterior.draw(n_runs, np.random.default_rng(self._design.seed))
        regret = truth.error(state.density.decisions, loss) - truth.bayes_error(loss)
        return max(self.error - float(regret.mean()), 0.0)

    def estimate_error(self, rule: Any = None) -> ErrorEstimate:
        """The `error` and `rmse` of the optimal rule, of "histogram", or of a class per bin."""
        rule, state = self.decisions if rule is None else rule, self._state
        return state.posterior.estimate(as_decisions(self._design.classes, rule, state.counts))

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

    def __repr__(self) -> str:
        sizes = self._design.classes.keyed(self._state.sizes.astype(int))
        return f"<Study: {self._state.counts.shape[1]} bins, specimens {sizes}>"

    @cached_property
    def _state(self) -> BinnedState:
        design, counted = self._design, list(self.specimens)
        return BinnedState(design, design.tally(counted), design.prevalence_after(counted))

    def _content(self) -> dict[str, Any]:
        return files.content_of(self._design)

    @classmethod
    def _restored(cls, stored: files.AnyStoredStudy) -> Self:
        if not isinstance(stored, files.StoredStudy):
            raise InputError("This is a study of markers. MarkerStudy.load opens it.")
        study = cls(**stored.arguments())
        study._keep(stored.entries(study._design.specimen))
        return study

    def _extend(self, specimens: list[Specimen]) -> None:
        known = self._state.conflicts
        self._keep([*self._entries, *specimens])
        for label, conflict in self._state.conflicts.items():
            if label not in known:
                notify(conflict)


def design_of(study: Study) -> StudyDesign:
    """As `class_settings`, with the bins and the prior."""
    return study._design  # noqa: SLF001


def error_history(study: Study) -> list[ErrorEstimate]:
    """The error estimate before the first specimen and after each."""
    design, run = design_of(study), np.zeros(1, np.intp)
    posterior = Posterior.of(design.prior, 0 * design.alpha, design.prevalence, design.loss)
    history = [posterior.estimate(posterior.density().decisions[:, 0])]
    for specimen in study.specimens:
        label = run + design.classes.index(specimen.label)
        posterior.add(run, label, run + (specimen.bin or 0))
        if specimen.drawn == "random":
            posterior.count_as_random(run, label)
        history.append(posterior.estimate(posterior.density().decisions[:, 0]))
    return history
