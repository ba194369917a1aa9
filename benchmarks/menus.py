"""Time and memory on price lists with panels, as ratios to baselines in the same run.

    python -m benchmarks.menus DATA_FOLDER [--parts icu panel cover rows]

DATA_FOLDER holds icu_labs/results.csv, stays.csv and costs.csv. Times are CPU time on one thread.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.protocol import quietly_on_one_thread
from benchmarks.scale import Row, extra_megabytes, seconds, table
from benchmarks.tables import markdown
from workup import Cascade, Menu
from workup.cli import main as workup


def icu_cases(folder: Path) -> pd.DataFrame:
    """Each stay with the first result of each test before 12:00."""
    results, stays = (pd.read_csv(folder / "icu_labs" / f"{n}.csv") for n in ("results", "stays"))
    early = results[results["time"].str.partition(":")[0].astype(int) < 12]
    wide = early.drop_duplicates(["stay", "test"]).pivot(
        index="stay", columns="test", values="value"
    )
    return stays.join(wide, on="stay").drop(columns="stay")


def compared(what: str, ours: float, theirs: float, unit: str = "s") -> Row:
    return what, f"{ours:.3g} {unit}, {theirs:.3g} {unit}", f"{ours / theirs:.2f}"


def fit_seconds(menu: object, X: pd.DataFrame, y: pd.Series) -> float:
    return seconds(lambda: Cascade(menu, error_cost=2000, random_state=0).fit(X, y))


def icu_rows(folder: Path) -> Iterator[Row]:
    cases, prices = icu_cases(folder), folder / "icu_labs" / "costs.csv"
    X, y, menu = cases.drop(columns="target"), cases["target"], Menu.read(prices)
    singly = {name: test.cost / len(test.reveals) for test in menu.tests for name in test.reveals}
    fit = fit_seconds(menu, X, y)
    yield compared(
        "Fit on icu_labs, against its columns priced singly", fit, fit_seconds(singly, X, y)
    )
    with tempfile.TemporaryDirectory() as name:
        cases.to_csv(path := Path(name, "cases.csv"), index=False)
        words = ["fit", path, "--target", "target", "--menu", prices, "--error-cost", 2000]
        words += ["-o", Path(name, "model"), "--report", Path(name, "report.html")]

        def command() -> None:
            with redirect_stdout(StringIO()), redirect_stderr(StringIO()), suppress(SystemExit):
                workup(list(map(str, words)))

        taken = seconds(command)
        assert Path(name, "report.html").exists()
        yield compared("`workup fit --report` there, against one fit", taken, fit)


def named(n_cases: int, n_columns: int) -> tuple[pd.DataFrame, pd.Series]:
    X, y = table(n_cases, n_columns)
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y)


def panel_rows(_: Path) -> Iterator[Row]:
    X, y = named(1000, 50)
    ours = fit_seconds([{"test": "all", "cost": 50, "reveals": list(X)}], X, y)
    yield compared("Fit one panel of 50 columns, against 50 tests", ours, fit_seconds(None, X, y))


def overlapping(X: pd.DataFrame, n_panels: int) -> Menu:
    rng = np.random.default_rng(0)
    return Menu(
        [
            {
                "test": f"p{n}",
                "cost": rng.integers(5, 15),
                "reveals": list(rng.choice(X.columns, 5)),
            }
            for n in range(n_panels)
        ]
    )


def cover_rows(_: Path) -> Iterator[Row]:
    X, y = named(500, 100)
    plain = Cascade(max_cost=500, planner="greedy", random_state=0).fit(X, y)
    panels, results = plain.retarget(menu=overlapping(X, 300)), X.iloc[0, :60].to_dict()
    ours, theirs = (
        1e3 * min(seconds(partial(model.advise, results)) for _ in range(3))
        for model in (panels, plain)
    )
    yield compared(
        "`advise` on 60 results, 300 overlapping panels against single tests", ours, theirs, "ms"
    )


def long_list_rows(_: Path) -> Iterator[Row]:
    X, y = named(500, 100)
    model = Cascade(max_cost=30, planner="greedy", random_state=0).fit(X, y)

    def use(n_rows: int) -> None:
        aimed = model.retarget(menu=overlapping(X, n_rows))
        aimed.advise(X.iloc[0, :3].to_dict())
        aimed.replay(X[:100])

    more, fewer = (extra_megabytes(partial(use, n_rows)) for n_rows in (20_000, 2000))
    yield compared("Memory to advise and replay, 20,000 rows against 2,000", more, fewer, "MB")


PARTS = {"icu": icu_rows, "panel": panel_rows, "cover": cover_rows, "rows": long_list_rows}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    with quietly_on_one_thread():
        rows = [row for part in options.parts for row in PARTS[part](options.folder)]
    names = "What", "Measured", "Ratio"
    print(markdown("Price lists", [dict(zip(names, row, strict=True)) for row in rows]))


if __name__ == "__main__":
    main()
