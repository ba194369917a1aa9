"""Train a batch of runs, such as a sweep of prices, in one compiled loop."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np

from workup._utils.progress import track
from workup.errors import InputError
from workup.neural import rounds
from workup.neural.features import Features
from workup.neural.maths import Weights
from workup.neural.policy import TrainedNetwork, opens_others
from workup.neural.rounds import EPISODES, MEMORY, MINIBATCH, Draws, Learner, RuleMatrices, States
from workup.neural.training_data import TrainingRun
from workup.policy.goal import Goal
from workup.problem.task import Cases

ROUNDS_PER_CALL = 25
_CHECKPOINTS = 10
_MIN_EPSILON = 0.2
_LAST_PACE = 0.05  # the learning rate falls in a straight line to this share of itself
# On standard scores, no sound weight or error in Q comes near this.
_HOPELESS = 1e3


def train(
    runs: Sequence[TrainingRun], n_rounds: int, watched: Cases | None = None
) -> list[TrainedNetwork]:
    """A model for each run. Its curve is scored on its held-out cases, or else on `watched`."""
    history = list(checkpoints(runs, n_rounds))
    return [
        finish(run, models, watched)
        for run, models in zip(runs, zip(*history, strict=True), strict=True)
    ]


def finish(
    run: TrainingRun, models: Sequence[TrainedNetwork], watched: Cases | None = None
) -> TrainedNetwork:
    """The checkpoint to keep, with the whole learning curve."""
    learning_curve = {
        name: np.concatenate([m.learning_curve[name] for m in models])
        for name in models[0].learning_curve
    }
    sizes = jax.tree.leaves((models[-1].weights, np.sqrt(learning_curve["rejector_loss"])))
    if not all((np.abs(part) < _HOPELESS).all() for part in sizes):  # NaN fails this too
        raise InputError(
            f"Training diverged at learning_rate={run.learning_rate:g}. Lower it and fit again."
        )
    kept = len(models) - 1
    if cases := run.held_out or watched:
        spend, errors = np.array([model.score(cases) for model in models]).T
        learning_curve |= {"mean_cost": spend, "total_cost": spend + errors}
        if run.held_out:
            kept -= int(learning_curve["total_cost"][::-1].argmin())
    return replace(
        models[kept], learning_curve=learning_curve | {"kept": np.arange(len(models)) == kept}
    )


def checkpoints(
    runs: Sequence[TrainingRun], n_rounds: int, most: int = _CHECKPOINTS
) -> Iterator[list[TrainedNetwork]]:
    """Each run's model so far, at intervals. All share one architecture and a menu's shapes."""
    architecture, n_calls = runs[0].data.architecture, -(-n_rounds // ROUNDS_PER_CALL)
    rngs = [np.random.default_rng(run.seed) for run in runs]
    fixed = [
        run.data.fixed | {"losses": run.goal.losses.matrix / run.goal.losses.scale} for run in runs
    ]
    rules = [_rules(run.goal, run.data.features) for run in runs]
    constants = jax.device_put((_stack(fixed), _stack(rules)))
    learner = _stack(list(map(_learner, runs, rules, rngs)))
    shapes = jax.eval_shape(jax.vmap(partial(rounds.optimisers, architecture)), learner.weights)
    learner = learner._replace(
        optimisers=jax.tree.map(lambda s: np.zeros(s.shape, s.dtype), shapes)
    )
    learner = jax.device_put(learner)

    episodes = np.zeros(len(runs), dtype=np.int64)
    stretches = np.array_split(np.arange(n_calls), min(n_calls, most))
    for stretch in track(stretches, "Training", len(stretches)):
        parts = []
        for call in stretch:
            numbers = call * ROUNDS_PER_CALL + np.arange(ROUNDS_PER_CALL)
            draws = [
                _draws(run, rng, numbers, n_calls * ROUNDS_PER_CALL)
                for run, rng in zip(runs, rngs, strict=True)
            ]
            slots = (numbers * EPISODES % MEMORY).astype(np.int32)
            learner, progress = rounds.play(architecture, learner, *constants, _stack(draws), slots)
            parts.append(jax.device_get(progress))
        ended, classifier_loss, rejector_loss = np.concatenate(parts, axis=2)
        episodes = episodes + ended.sum(axis=1).astype(np.int64)
        weights = jax.tree.map(lambda part: np.array(part, dtype=float), learner.weights)
        models = []
        for index, run in enumerate(runs):
            figures = {
                "round": numbers[-1:] + 1,
                "episodes": episodes[index, None],
                "epsilon": _epsilon(run, numbers[-1:]),
                "classifier_loss": classifier_loss[index].mean(keepdims=True),
                "rejector_loss": rejector_loss[index].mean(keepdims=True),
            }
            own = jax.tree.map(lambda part, index=index: part[index], weights)
            models.append(
                TrainedNetwork(
                    run.goal, architecture, run.data.features, own, fixed[index], figures
                )
            )
        yield models


def _stack(trees: Sequence[Any]) -> Any:
    def stack(*parts: Any) -> Any:
        kind = {"f": np.float32, "i": np.int32, "b": bool}[np.asarray(parts[0]).dtype.kind]
        return np.array(parts, dtype=kind)

    return jax.tree.map(stack, *trees)


def _rules(goal: Goal, features: Features) -> RuleMatrices:
    rules, unit = goal.rules, goal.losses.scale
    n_tests = len(rules.names)
    (same_group, needs), urgency = np.zeros((2, n_tests, n_tests)), np.zeros(n_tests)
    for members in rules.tariff.groups:
        same_group[np.ix_(members, members)] = 1
    for test, first in rules.prerequisites.items():
        needs[first, test] = 1
    urgency[rules.required] = np.arange(len(rules.required), 0, -1)
    return RuleMatrices(
        rules.tariff.cost / unit,
        rules.tariff.discounted_cost / unit,
        rules.max_cost / unit * (1 + 1e-5),  # single precision must not shut out a test
        rules.intake.astype(float),
        rules.reveals[:, features.column].astype(float),
        opens_others(rules),
        *(rule if rule.any() else None for rule in (same_group, needs, urgency)),
    )


def _learner(run: TrainingRun, rules: RuleMatrices, rng: np.random.Generator) -> Learner:
    data = run.data
    n_tests, n_features = rules.reveals.shape
    weights: Weights = data.architecture.networks(
        n_features, n_tests, len(run.goal.task.labels), rng
    )
    if data.theta is not None:
        weights["theta"] = data.theta

    def fresh(rows: Any) -> States:
        ordered = np.tile(rules.intake, (len(rows), 1))
        return States(data.x[rows], data.truth[rows], ordered, np.zeros(len(rows)))

    episodes = fresh(rng.choice(len(data.x), EPISODES, p=data.chance))
    memory = rounds.Transitions(fresh(np.zeros(MEMORY, dtype=int)), np.full(MEMORY, -1))
    return Learner(
        weights, {}, episodes, rounds.Transitions(episodes, memory.test[:EPISODES]), memory
    )


def _epsilon(run: TrainingRun, numbers: Any) -> Any:
    return np.maximum(run.epsilon_decay**numbers, _MIN_EPSILON)


def _draws(run: TrainingRun, rng: np.random.Generator, numbers: Any, n_rounds: int) -> Draws:
    data, shape = run.data, (len(numbers), EPISODES)
    rows = rng.choice(len(data.x), shape, p=data.chance)
    filled = np.minimum((numbers + 1) * EPISODES, MEMORY)
    return Draws(
        data.x[rows],
        data.truth[rows],
        rng.random(shape) < _epsilon(run, numbers)[:, None],
        rng.random((len(numbers), 2, EPISODES), dtype=np.float32),
        (rng.random((len(numbers), MINIBATCH)) * filled[:, None]).astype(int),
        run.learning_rate * (1 - (1 - _LAST_PACE) * numbers / n_rounds),
    )
