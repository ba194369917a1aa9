"""How often the report's 95% intervals cover what the saved model does on a large population."""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import sem

from benchmarks.evidence.world import draw, estimator
from workup import Cascade
from workup.cascade.base import fitted_policy
from workup.evaluation.figures import Questions, figures
from workup.evaluation.outer import evaluate
from workup.evaluation.rivals import AllTests
from workup.evaluation.runs import Evaluation, run_strategies
from workup.evaluation.strategies import Training
from workup.evaluation.versions import Versions

N_CASES, POPULATION = 300, 20_000
_VERSUS = "rivals", "all_tests", "difference"
FIGURES = {
    "Accuracy": ("policy", "accuracy"),
    "Spend": ("policy", "mean_cost"),
    "Tests": ("policy", "mean_tests"),
    "Misses": ("policy", "per_1000", "misses"),
    "Spend + errors": ("policy", "per_1000", "total"),
    "Sensitivity": ("classes", 0, "sensitivity"),
    "Specificity": ("classes", 0, "specificity"),
    "Predictive value": ("classes", 0, "predictive_value"),
    "Area under the ROC curve": ("policy", "auc"),
    "Accuracy, less all tests": (*_VERSUS, "accuracy"),
    "Misses, less all tests": (*_VERSUS, "per_1000", "misses"),
    "Spend + errors, less all tests": (*_VERSUS, "per_1000", "total"),
}


def on_new_cases(
    model: Cascade, X: pd.DataFrame, y: pd.Series, groups: Any = None
) -> dict[str, Any]:
    """The figures of `validate`, without the parts that have no interval."""
    fitted = fitted_policy(model)
    cases = fitted.goal.task.cases(X, y, groups)
    versions = Versions.of(fitted.goal.task, cases, np.arange(len(X)), 0, 1)
    run = run_strategies(
        Training(fitted), versions.cases, np.arange(len(versions.rows)), [AllTests]
    )
    evaluation = Evaluation.of("new_cases", fitted, cases, versions, run)
    return figures(fitted, evaluation, Questions(healthy=1), full=False)


def covered(result: dict[str, Any], truth: dict[str, Any]) -> dict[str, bool]:
    pairs = {
        name: [reduce(getitem, at, r) for r in (result, truth)] for name, at in FIGURES.items()
    }
    return {
        name: ours["low"] <= true["value"] <= ours["high"] for name, (ours, true) in pairs.items()
    }


def validations(seed: int, n_studies: int, hard: bool) -> Iterator[dict[str, bool]]:
    """`hard` states a prevalence of 10% and lists each patient one to four times."""
    settings = {"prevalence": {"ill": 0.1}} if hard else {}
    model = estimator(seed, **settings).fit(*draw(N_CASES, seed))
    truth = on_new_cases(model, *draw(POPULATION, 10_000 + seed, gaps=0))
    rng = np.random.default_rng(seed)
    for _ in range(n_studies):
        X, y = draw(N_CASES, rng.integers(2**32))
        rows = np.repeat(np.arange(N_CASES), rng.integers(1, 5, N_CASES) if hard else 1)
        yield covered(on_new_cases(model, X.iloc[rows], y.iloc[rows], rows), truth)


def refits_table(n_studies: int) -> list[dict[str, str]]:
    """With a last row for optimism: the reported accuracy less the saved model's true one."""
    studies, optimism = [], []
    for seed in range(n_studies):
        X, y = draw(N_CASES, seed)
        fitted = fitted_policy(model := estimator(seed).fit(X, y))
        evaluation = evaluate(fitted, fitted.goal.task.cases(X, y))
        result = figures(fitted, evaluation, Questions(healthy=1), full=False)
        truth = on_new_cases(model, *draw(POPULATION // 2, 10_000 + seed, gaps=0))
        studies.append(covered(result, truth))
        ours, true = (each["policy"]["accuracy"]["value"] for each in (result, truth))
        optimism.append(100 * (ours - true))
    points = f"{np.mean(optimism):+.2f} (SE {sem(optimism):.2f})"
    return [*table({"Refits": studies}), {"Figure": "Optimism, in points", "Refits": points}]


def validation_table(n_studies: int, n_models: int) -> list[dict[str, str]]:
    designs = {"New cases": False, "Repeated patients, stated prevalence": True}
    each, seeds = n_studies // n_models, range(n_models)
    return table(
        {
            name: [study for seed in seeds for study in validations(seed, each, hard)]
            for name, hard in designs.items()
        }
    )


def table(designs: dict[str, list[dict[str, bool]]]) -> list[dict[str, str]]:
    shares = pd.DataFrame({name: pd.DataFrame(found).mean() for name, found in designs.items()})
    return shares.map("{:.1%}".format).reset_index(names="Figure").to_dict("records")
