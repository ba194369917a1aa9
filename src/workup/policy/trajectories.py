"""Every step of a replay as arrays, from which any earlier stop can be read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workup._utils.arrays import Array, Bools, Floats, Ints, stacked
from workup.beliefs.protocol import State
from workup.planners.ranking import STOP
from workup.policy.protocol import Policy
from workup.policy.replay import replay
from workup.problem.task import Cases


@dataclass(frozen=True)
class Trajectories:
    """Arrays are (cases, steps, ...). A case that has stopped repeats its last step.

    `rate` is the lowest best rate so far, and -inf from the stop on: at any threshold, a case
    takes exactly those steps whose `rate` is above it. Rounds of several tests hold for their own
    threshold alone, so their rate is infinite.
    """

    truth: Ints
    rate: Floats
    spent: Floats
    watched: Array
    needs: Ints
    rounds: Ints  # (cases, steps - 1, width), padded with STOP

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def tests(self) -> Ints:
        """(cases, steps - 1): the first test of each round."""
        return self.rounds[:, :, 0]

    @property
    def reached(self) -> Bools:
        """(cases, steps): the steps that are no repeats."""
        return np.pad(self.tests != STOP, ((0, 0), (1, 0)), constant_values=True)

    @property
    def truth_by_step(self) -> Ints:
        return self.truth.repeat(self.reached.sum(axis=1))

    def stops(self, threshold: float) -> Ints:
        """How many rounds each case has had when it stops."""
        above = np.isposinf(self.rate) if threshold == np.inf else self.rate > threshold
        return np.asarray(above.sum(axis=1))

    def at(self, steps: Array, stops: Ints) -> Array:
        """(cases, ...) from (cases, steps, ...): what each case held at its stop."""
        return np.asarray(steps[np.arange(len(self)), stops])

    @classmethod
    def joined(cls, parts: list["Trajectories"]) -> "Trajectories":
        steps = np.arange(max(part.rate.shape[1] for part in parts))

        def joined(name: str) -> Array:
            arrays = (getattr(part, name) for part in parts)
            return np.concatenate([array.take(steps, axis=1, mode="clip") for array in arrays])

        truth = np.concatenate([part.truth for part in parts])
        rounds = stacked([part.rounds for part in parts])
        rate, spent, watched, needs = map(joined, ("rate", "spent", "watched", "needs"))
        return cls(truth, rate, spent, watched, needs, rounds)


def follow(
    policy: Policy,
    cases: Cases,
    watch: Callable[[State], Array] | None = None,
    max_tests: int | None = None,
) -> Trajectories:
    """Replay and keep every step.

    `watch` gives a row per history; by default, the (histories, classes) probabilities.
    """
    paths = replay(policy, cases.values, watch=watch or policy.class_probs, max_tests=max_tests)
    shape = len(cases), paths.rounds.shape[1] + 1
    rate, spent = np.full(shape, -np.inf), np.zeros(shape)
    example = paths.steps[0].watched
    watched = np.zeros(shape + example.shape[1:], example.dtype)
    needs = np.zeros(shape + paths.needs.shape[1:], np.int8)
    for step in paths.steps:
        worth = step.rate if policy.rules.rounds is None else np.inf
        rate[step.cases, step.number] = np.where(step.test == STOP, -np.inf, worth)
        spent[step.cases, step.number] = step.spent
        watched[step.cases, step.number] = step.watched
        needs[step.cases, step.number] = step.needs
    last = (paths.rounds[:, :, 0] != STOP).sum(axis=1)
    held = np.arange(len(cases))[:, None], np.minimum(np.arange(shape[1]), last[:, None])
    rate = np.minimum.accumulate(rate, axis=1)
    return Trajectories(cases.truth, rate, spent[held], watched[held], needs[held], paths.rounds)
