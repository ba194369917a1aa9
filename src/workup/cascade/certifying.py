"""The part of `Cascade` that earns a certificate and then follows the certified policy."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from workup._utils import parallel
from workup._utils.arrays import Floats, Ints
from workup.cascade.base import BaseCascade
from workup.certification.candidates import line_up, worth_of_loss
from workup.certification.cases import are_training_cases, one_for_each_patient
from workup.certification.sequence import FixedSequence, Trial
from workup.certification.terms import Terms
from workup.errors import InputError
from workup.fitting.fitted_planner import FittedPlanner
from workup.policy.advice import Advice
from workup.policy.certificate import Candidate, Certificate
from workup.policy.goal import Goal
from workup.policy.protocol import OperatingPoint, Policy
from workup.problem.task import Cases


class Certifying(BaseCascade):
    """`_model.goal` keeps the user's prices; `_goal` and `_plan` are what the policy follows."""

    _model: FittedPlanner
    _in_force: tuple[Goal, OperatingPoint] | None = None

    def certify(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        min_sensitivity: Mapping[Any, float] | None = None,
        max_error: float | None = None,
        max_referral: float | None = None,
        confidence: float = 0.95,
    ) -> Self:
        """A new model whose floors and ceilings hold for the whole policy, with this confidence.

        Of the class weights and stopping thresholds that pass exact tests, it takes those with
        the least spend + errors. `certificate_` has the result; `retarget` voids it.

        Parameters
        ----------
        X, y : cases and their labels
            These must have played no part in `fit` or in any other choice.
        groups : array, optional
            Each case's patient. One case of each patient, drawn at random, is used.
        min_sensitivity : {label: floor}, optional
            The share of a class that must get its diagnosis. A referred case counts as missed.
            With two classes, a floor on the healthy label is a floor on specificity.
        max_error : float, optional
            A ceiling on the share of wrong diagnoses among the cases that are not referred.
        max_referral : float, optional
            A ceiling on the share of referred cases. Only a model with a `refer_cost` refers.
        confidence : float

        Raises
        ------
        InputError
            If the cases are too few or no candidate passes. It says how many cases are needed.
        """
        check_is_fitted(self)
        terms = Terms.of(self._model.goal, min_sensitivity, max_error, max_referral, confidence)
        search, _ = self._search(terms, self._task.cases(X, y, groups))
        return self._certified(search.certificate())

    @property
    def certificate_(self) -> Certificate | None:
        """What `certify` showed, or None."""
        check_is_fitted(self)
        return self._model.certificate

    def advise(
        self,
        results: Mapping[str, Any],
        *,
        ordered: Iterable[str] | None = None,
        unavailable: Iterable[str] = (),
    ) -> Advice:
        advice = super().advise(results, ordered=ordered, unavailable=unavailable)
        if advice.action == "refer" and self._in_force is not None:
            # The usual reason quotes the policy's losses, which here are weights and not money.
            reason = "The certified policy stops here, and no diagnosis is certain enough for it."
            return replace(advice, reason=reason)
        return advice

    advise.__doc__ = BaseCascade.advise.__doc__

    def _search(self, terms: Terms, cases: Cases) -> tuple[FixedSequence, Ints]:
        """The search on one case of each patient, and the rows of those cases."""
        if are_training_cases(self._task, cases):
            raise InputError(
                "These are the cases that the model was fitted on, so they can certify nothing. "
                "Set some cases aside before the fit, and certify on those."
            )
        rows = one_for_each_patient(cases, self._model.seed)
        unit = "cases" if len(rows) == len(cases) else "patients"
        cases = cases.take(rows)
        terms.check_enough(np.bincount(cases.truth, minlength=len(self.classes_)), unit)

        def run(candidate: Candidate) -> Trial:
            return self._following(candidate)._trial(cases.values)

        return FixedSequence(
            terms, self._line(terms), cases.truth, run, worth_of_loss(self._model)
        ), rows

    def _trial(self, values: Floats) -> Trial:
        paths = self._paths(values)
        return Trial(*self._losses.decide(paths.probs), paths.spent)

    def _line(self, terms: Terms) -> list[Candidate]:
        def policy_of(candidate: Candidate) -> Policy:
            return self._following(candidate)._policy(self._model.goal.rules)

        with parallel.one_thread():
            return line_up(self._model, terms, policy_of)

    def _certified(self, certificate: Certificate) -> Self:
        settings = self._settings | {"n_jobs": self.get_params(deep=False)["n_jobs"]}
        return type(self)(**settings)._adopt(replace(self._model, certificate=certificate))

    def _following(self, candidate: Candidate) -> Self:
        twin = copy.copy(self)
        twin._in_force = _aim(self._model, candidate)
        return twin

    def _adopt(self, model: Any) -> Self:
        certificate = model.certificate
        self._in_force = None if certificate is None else _aim(model, certificate.policy)
        return super()._adopt(model)

    @property
    def _goal(self) -> Goal:
        return super()._goal if self._in_force is None else self._in_force[0]

    @property
    def _plan(self) -> OperatingPoint:
        return self._model.plan if self._in_force is None else self._in_force[1]


def _aim(model: FittedPlanner, candidate: Candidate) -> tuple[Goal, OperatingPoint]:
    goal = model.goal
    return replace(goal, losses=candidate.losses(goal.losses)), candidate.plan(model.plan)
