"""The arguments of `NeuralCascade` as one record."""

from dataclasses import dataclass

from workup.neural.architecture import DensityName, MethodName
from workup.problem.settings import CovarianceName, Settings


@dataclass(frozen=True, eq=False, kw_only=True)
class NeuralSettings(Settings):
    """The settings that only a `Cascade` takes stay at their defaults."""

    method: MethodName = "shared"
    covariance: CovarianceName = "diagonal"
    density: DensityName = "conditioned"
    n_rounds: int = 2000
    learning_rate: float = 0.01
    epsilon_decay: float = 0.99
    early_stopping: bool | None = None

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return (
            *("menu", "error_cost", "max_cost", "method", "covariance", "prior", "density"),
            *("n_rounds", "learning_rate", "epsilon_decay", "early_stopping"),
            *("min_coverage", "dictionary", "random_state"),
        )
