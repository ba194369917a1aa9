"""How often monitoring raises a false alarm in a year, and how soon it catches a shift.

    python -m benchmarks.monitoring DATA_FOLDER [--seed 0] [--only NAME]

Every year has a fresh fit, and 3,600 other cases that no fit has seen, drawn without replacement.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.protocol import quietly_on_one_thread
from benchmarks.tables import markdown
from workup import Cascade, Menu, monitor

PER_MONTH = 300
N_YEAR, FIRST_SHIFTED = 12 * PER_MONTH, 6  # the month, from 0
DATES = pd.DatetimeIndex(
    [
        pd.Timestamp(2025, 1 + case // PER_MONTH, 1 + case % PER_MONTH * 28 // PER_MONTH)
        for case in range(N_YEAR)
    ]
)
SKIPPED, OUTCOMES_KNOWN = 0.2, 0.5
SKIPPED_AT_RANDOM, FALL = 0.3, 0.2
UNEVENLY_KNOWN = 0.3, 0.9  # shares of the outcomes of the commonest class, and of the others
ABOUT_HALF, RARE = 0.35, (0.05, 0.15)  # shares of the patients that get a test


class Population(NamedTuple):
    draw: Callable[[int, np.random.Generator], tuple[pd.DataFrame, pd.Series]]
    n_training: int
    settings: dict[str, Any]
    years: int


def synthetic(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """Six correlated results, every other one skewed. Three in ten are ill."""
    ill = rng.random(n) < 0.3
    values = 0.9 * rng.normal(size=(n, 6)) + 0.4 * rng.normal(size=(n, 1))
    values += np.outer(ill, [1.5, 1.5, 1, 1, 0.5, 0])
    values[:, ::2] = np.exp(values[:, ::2] / 2)
    return pd.DataFrame(values, columns=list("abcdef")), pd.Series(np.where(ill, "ill", "well"))


def wide(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """Thirty weak results, which a small table cannot learn without overfitting."""
    ill = rng.random(n) < 0.4
    values = rng.normal(size=(n, 30)) + np.outer(ill, np.linspace(1, 0, 30) ** 2)
    return pd.DataFrame(values).add_prefix("x"), pd.Series(np.where(ill, "ill", "well"))


def populations(folder: Path) -> dict[str, Population]:
    def real(name: str, years: int, **settings: Any) -> Population:
        table = pd.read_csv(folder / name / "data.csv")
        if (prices := folder / name / "costs.csv").exists():
            settings["menu"] = Menu.read(prices)

        def draw(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
            X = table.sample(n, random_state=rng, ignore_index=True)
            return X, X.pop("target")

        return Population(draw, 1000, settings, years)

    return {
        "synthetic, referring": Population(synthetic, 300, {"error_cost": 40, "refer_cost": 8}, 40),
        "wide, referring": Population(wide, 200, {"error_cost": 100, "refer_cost": 20}, 15),
        "thyroid": real("thyroid", 20, error_cost=2000),
        "support2": real("support2", 15, error_cost=2000),
        "spambase": real("spambase", 10, mean_cost=4),
    }


def tests_of(model: Cascade, X: pd.DataFrame) -> pd.Series:
    """The units are stated, or a shifted column could be refused."""
    return model.replay(X, units=dict.fromkeys(X.select_dtypes("number"), "as before"))["tests"]


def as_ordered(model: Cascade, X: pd.DataFrame) -> pd.DataFrame:
    """With only the results that the policy orders."""
    tests, shown = tests_of(model, X), pd.DataFrame(False, X.index, X.columns)
    for test in model.menu_.tests:
        got = test.at_intake or tests.map(lambda names, name=test.name: name in names)
        for column in test.reveals:
            shown[column] |= got
    return X.where(shown)


def with_skips(ordered: pd.DataFrame, y: pd.Series, model: Cascade) -> pd.DataFrame:
    """A fifth of the cases, all from the commonest class, lack the last test that was advised."""
    common, skipping = y == y.mode()[0], ordered.copy()
    last = tests_of(model, ordered).str[-1]
    last = last.where(common & (np.random.default_rng(0).random(len(y)) < SKIPPED / common.mean()))
    for test in model.menu_.tests:
        skipping.loc[last == test.name, list(test.reveals)] = np.nan
    return skipping


def with_fall(X: pd.DataFrame, y: pd.Series, model: Cascade) -> tuple[pd.Series, Any]:
    """Outcomes that lower the second commonest class's sensitivity all year, and that class.

    Some of its cases that were found swap outcomes with cases of the commonest class.
    """
    common, label = y.value_counts().index[:2]
    trail = model.replay(X, units=dict.fromkeys(X.select_dtypes("number"), "as before"))
    said = (trail["diagnosis"] == label) & ~trail["referred"]
    rng, swapped = np.random.default_rng(0), y.copy()
    found, others = y.index[said & (y == label)], y.index[~said & (y == common)]
    n = min(round(FALL * (y == label).sum()), len(found))
    swapped[rng.choice(found, n, replace=False)] = common
    swapped[rng.choice(others, n, replace=False)] = label
    return swapped, label


def one_year(population: Population, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    X, y = population.draw(population.n_training + N_YEAR, rng)
    model = Cascade(**population.settings, random_state=0).fit(X[N_YEAR:], y[N_YEAR:], False)
    X, y = X[:N_YEAR], y[:N_YEAR]
    ordered, known = as_ordered(model, X), y.where(rng.random(N_YEAR) < OUTCOMES_KNOWN)

    def raised(cases: pd.DataFrame, outcomes: Any, every: Any = "month") -> list[list[Any]]:
        result = monitor(model, cases, outcomes, False, time=DATES[: len(cases)], every=every)
        return [period["alarms"] for period in result["periods"]]

    for every in ("week", "month", "quarter"):
        yield f"Any alarm, by {every}", any(raised(ordered, known, every))
    skipping = raised(with_skips(ordered, y, model), None)
    yield "Tests skipped", any(skipping)

    chance = rng.random(N_YEAR)
    uneven = y.where(chance < np.where(y == y.mode()[0], *UNEVENLY_KNOWN))
    yield "Uneven outcomes", any(raised(ordered, uneven))
    fallen, label = with_fall(X, y, model)
    alarms = [a for month in raised(ordered, fallen.where(known.notna())) for a in month]
    yield "Fall caught", any((a["kind"], a["label"]) == ("sensitivity", label) for a in alarms)

    def after_shift(column: str, skipped: float = 0) -> dict[str, Any]:
        shifted = X[: (FIRST_SHIFTED + 2) * PER_MONTH].astype({column: float})
        shifted.loc[FIRST_SHIFTED * PER_MONTH :, column] += rng.choice([-1, 1]) * X[column].std()
        cases = as_ordered(model, shifted)
        cases[column] = cases[column].mask(chance[: len(cases)] < skipped)
        return monitor(model, cases, None, False, time=DATES[: len(cases)])

    def caught(column: str, result: dict[str, Any]) -> bool:
        months = result["periods"][FIRST_SHIFTED:]
        return any(alarm["column"] == column for month in months for alarm in month["alarms"])

    measured = [c for c in X.select_dtypes("number") if X[c].nunique() > 10]
    shares = ordered[measured].notna().mean()
    column = (shares[shares >= ABOUT_HALF] - 0.5).abs().idxmin()
    yield "Shift caught", caught(column, after_shift(column))
    result = after_shift(column, SKIPPED_AT_RANDOM)
    named = any(repr(column) in remark for remark in result["decision"]["remarks"])
    yield "Caught with skips", caught(column, result)
    yield "Caught or named", caught(column, result) or named
    yield "Patients with that test", shares[column]
    if len(rare := shares[shares.between(*RARE)]):
        yield "Caught in a rare test", caught(rare.idxmax(), after_shift(rare.idxmax()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only")
    options, rows = parser.parse_args(), []
    for name, population in populations(options.folder).items():
        if not name.startswith(options.only or ""):
            continue
        rng = np.random.default_rng(options.seed)
        with quietly_on_one_thread():
            years = pd.DataFrame(dict(one_year(population, rng)) for _ in range(population.years))
        shares = years.pop("Patients with that test")
        counts = {title: f"{each.sum():.0f} of {each.count()}" for title, each in years.items()}
        reach = f"{shares.min():.0%} to {shares.max():.0%}"
        rows.append({"Population": name, **counts, "Patients with that test": reach})
    print(markdown("Years with an alarm", rows))


if __name__ == "__main__":
    main()
