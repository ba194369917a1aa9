"""How often each decision is reached, in simulated studies whose right decision is known."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from workup import Cascade, validate
from workup.cascade.base import fitted_policy
from workup.evaluation.figures import Questions, figures
from workup.evaluation.outer import evaluate

Draw = Callable[[int, np.random.Generator], tuple[pd.DataFrame, np.ndarray]]
OUTCOMES = ("policy", "simpler", "unusable", "holds", "fails", "undecided")
QUICK: dict[str, Any] = {"belief": "gaussian", "planner": "greedy"}
RARE_COSTS = {"ill": 5000, "well": 200}


def markers(shifts: tuple[float, ...], n: int, rng: np.random.Generator) -> tuple[Any, Any]:
    y = rng.integers(0, 2, n)
    values = rng.normal(size=(n, len(shifts))) + np.outer(y, shifts)
    return pd.DataFrame(values, columns=list("abc")[: len(shifts)]), y


def rare_disease(shift: float, n: int, rng: np.random.Generator) -> tuple[Any, Any]:
    ill = rng.random(n) < 0.03
    return pd.DataFrame({"a": rng.normal(size=n) + shift * ill}), np.where(ill, "ill", "well")


def two_wards(lead: float, n: int, rng: np.random.Generator) -> tuple[Any, Any]:
    """Two pairs of classes, told apart by `c`. Each of `a` and `b` is the better test in one pair.

    With one test for each case, choosing it by `c` is `lead` more accurate than either for all.
    """
    ward, ill = rng.integers(0, 2, (2, n))
    weak = 2 * norm.ppf(norm.cdf(1) - 2 * lead)
    shifts = np.where(ward[:, None], [weak, 2], [2, weak]) * (ill[:, None] - 0.5)
    values = rng.normal(size=(n, 3)) + np.column_stack([shifts, 10 * ward])
    return pd.DataFrame(values, columns=list("abc")), 2 * ward + ill


def fits(draw: Draw, n_cases: int, settings: dict[str, Any], n_studies: int) -> Iterator[str]:
    for seed in range(n_studies):
        X, y = draw(n_cases, np.random.default_rng(seed))
        fitted = fitted_policy(Cascade(**QUICK | settings, random_state=seed).fit(X, y))
        evaluation = evaluate(fitted, fitted.goal.task.cases(X, y), full=True, n_jobs=1)
        real_tests = Questions(confirmed=list(X))
        yield figures(fitted, evaluation, real_tests, full=False)["decision"]["outcome"]


def validations(
    draw: Draw, settings: dict[str, Any], sizes: tuple[int, int], fall: float, n_studies: int
) -> Iterator[str]:
    """Some of the first class get another's results, until its sensitivity is `fall` lower."""
    for seed in range(n_studies):
        rng = np.random.default_rng(seed)
        model = Cascade(**QUICK | settings, random_state=seed).fit(*draw(sizes[0], rng))
        (X, y), (pool, truth) = draw(sizes[1], rng), draw(100_000, rng)
        first = model.classes_[0]
        said = model.predict(pool) == first
        lead = said[truth == first].mean() - said[truth != first].mean()
        swapped = (y == first) & (rng.random(len(y)) < fall / lead)
        X.loc[swapped] = pool[truth != first][: swapped.sum()].to_numpy()
        yield validate(model, X, y, fixed_panel=False)["decision"]["outcome"]


common = partial(validations, partial(markers, (2, 1.5, 1)), {"max_cost": 2}, (1000, 2000))
rare = partial(validations, partial(rare_disease, 3), {"error_cost": RARE_COSTS})


def table(n_studies: int) -> list[dict[str, str]]:
    one = {"max_cost": 1, "menu": {"a": 1, "b": 1, "c": 0}}
    studies = {
        "5 points ahead of the panel, 2,000 cases": partial(
            fits, partial(two_wards, 0.05), 2000, one
        ),
        "4 points ahead, 300 cases": partial(fits, partial(two_wards, 0.04), 300, one),
        "Level with the panel, 300 cases": partial(fits, partial(two_wards, 0), 300, one),
        "One decisive test, 4,000 cases": partial(
            fits, partial(markers, (5, 0.5)), 4000, {"error_cost": 50}
        ),
        "Noise, 300 cases": partial(fits, partial(markers, (0, 0)), 300, {"max_cost": 1}),
        "New site, same population": partial(common, 0),
        "New site, one class just 10 points worse": partial(common, 0.1),
        "New site, one class 20 points worse": partial(common, 0.2),
        "3% ill, 6,000 cases at each site, the same": partial(rare, (6000, 6000), 0),
        "The same, the ill just 10 points worse": partial(rare, (6000, 6000), 0.1),
        "The same, the ill 30 points worse": partial(rare, (6000, 6000), 0.3),
        "3% ill, 1,000 cases at each site, the same": partial(rare, (1000, 1000), 0),
        "The same, just 10 points worse": partial(rare, (1000, 1000), 0.1),
    }
    counts = {name: Counter(run(n_studies)) for name, run in studies.items()}
    return [
        {"Truth": name} | {outcome: str(found[outcome] or "") for outcome in OUTCOMES}
        for name, found in counts.items()
    ]
