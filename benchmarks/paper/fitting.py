"""Many NeuralCascade fits at once, on the estimator's own parts, and their scores."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.paper.sets import N_INFORMATIVE, DataSet
from workup._utils.arrays import Ints
from workup.neural import training
from workup.neural.architecture import Architecture
from workup.neural.fitted_network import hold_out
from workup.neural.policy import NeuralPolicy, TrainedNetwork
from workup.neural.training_data import TrainingData, TrainingRun
from workup.policy.goal import Goal
from workup.policy.replay import Paths, replay
from workup.problem.settings import Settings
from workup.problem.side_information import SideInformation
from workup.problem.task import Cases

BATCH = 9  # runs in a compiled batch: a whole sweep of prices
_compile_seconds: dict[tuple, float] = {}


@dataclass(frozen=True)
class Setting:
    learning_rate: float = 0.015
    epsilon_decay: float = 0.99
    early_stopping: bool = False


def grid(method: str) -> list[Setting]:
    rates = (0.005, 0.015, 0.05)
    if method == "janisch":
        return [Setting(rate, early_stopping=stop) for rate in rates for stop in (False, True)]
    return [Setting(rate, decay) for rate in rates for decay in (0.9, 0.99)]


def plan(
    data: DataSet,
    method: str,
    setting: Setting,
    train: Ints,
    prices_and_seeds: Sequence[tuple[int, int]],
    unlabelled: Ints | None = None,
    density: str = "conditioned",
) -> list[TrainingRun]:
    """A run for each (d, seed), set up as `NeuralCascade.fit` would."""
    task, cases, held_out = data.task(train), data.cases.take(train), None
    if setting.early_stopping:
        cases, held_out = hold_out(cases, seed=0)
    outside = (
        None if unlabelled is None else SideInformation.of(task, data.X.iloc[unlabelled], None, 0)
    )
    architecture = Architecture(method, "full" if method == "full" else "diagonal", density)
    training_data = TrainingData.of(architecture, task, cases, outside)
    pace = setting.learning_rate, setting.epsilon_decay
    return [
        TrainingRun(
            training_data,
            Goal.of(task, Settings(error_cost=data.error_cost(d))),
            *pace,
            seed,
            held_out,
        )
        for d, seed in prices_and_seeds
    ]


def padded(runs: Sequence[TrainingRun]) -> list[TrainingRun]:
    return [*runs, *[runs[0]] * (BATCH - len(runs))]


def compile_seconds(run: TrainingRun) -> float:
    """Compile the loop for runs like this one, unless that is done, and say what it took."""
    key = run.data.architecture, len(run.data.features), len(run.goal.rules.names)
    if key not in _compile_seconds:
        clock = [time.process_time()]
        for _ in range(2):
            next(training.checkpoints(padded([run]), 1))
            clock.append(time.process_time())
        _compile_seconds[key] = -np.diff(clock, 2)[0]
    return _compile_seconds[key]


def fit(runs: Sequence[TrainingRun], n_rounds: int) -> Iterator[TrainedNetwork]:
    compile_seconds(runs[0])
    for start in range(0, len(runs), BATCH):
        batch = runs[start : start + BATCH]
        history = zip(*training.checkpoints(padded(batch), n_rounds), strict=True)
        yield from map(training.finish, batch, history)


def paths(model: TrainedNetwork, cases: Cases) -> Paths:
    return replay(NeuralPolicy(model, model.goal.rules), cases.values)


def figures(model: TrainedNetwork, cases: Cases) -> dict[str, float]:
    """Means over the cases. `cost` is tests and errors together, in errors."""
    walked, losses = paths(model, cases), model.goal.losses
    accuracy = (losses.diagnose(walked.probs)[0] == cases.truth).mean()
    tests = walked.spent.mean()
    return {
        "accuracy": accuracy,
        "tests": tests,
        "informative": np.isin(walked.tests, range(N_INFORMATIVE)).sum(axis=1).mean(),
        "cost": 1 - accuracy + tests / losses.scale,
    }
