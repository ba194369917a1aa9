"""Markdown tables from the raw results."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.paper.experiments import PLANNED, best_setting
from benchmarks.paper.results import Results
from benchmarks.paper.sets import REAL, SIMULATED, TWO_GAUSSIANS
from benchmarks.tables import markdown
from workup.neural.architecture import METHODS

Rows = list[dict[str, str]]
RIVALS = ("network", "janisch")
TOLERANCE = 0.01  # a validation cost within this of a target has reached it


def tables(results: Results) -> Iterator[str]:
    for title, experiment, rows in (
        ("Total cost in errors per 100 cases, mean over d (mean tests)", "sweep", costs),
        ("Cascade's total cost less each method's, ± paired standard error", "sweep", planned),
        ("Orders of informative features", "sweep", informative),
        ("Accuracy of shared less a rival's at equal mean tests, in points", "sweep", equal_tests),
        ("CPU time", "timing", times),
        ("Few labels: total cost (accuracy in %)", "labels", few_labels),
        ("Fall in total cost from unlabelled cases, with 95% interval", "labels", unlabelled),
        (
            "Accuracy in % after imputing, on the tests ordered / on random ones",
            "imputing",
            imputed,
        ),
        ("Settings chosen: learning rate, ε decay", "tune", settings),
    ):
        raw = results.all(experiment)
        if len(raw) and (found := rows(raw)):
            yield markdown(title, found)


def by_set(raw: pd.DataFrame, names: tuple[str, ...] = ()) -> list[tuple[str, pd.DataFrame]]:
    names = names or (*SIMULATED, *REAL, TWO_GAUSSIANS)
    return [(name, raw[raw["set"] == name]) for name in names if name in set(raw["set"])]


def by_part(raw: pd.DataFrame, column: str = "part") -> list[tuple[str, pd.DataFrame]]:
    order = dict.fromkeys([*METHODS, PLANNED, *raw[column]])
    return [(part, raw[raw[column] == part]) for part in order if part in set(raw[column])]


def fold_costs(raw: pd.DataFrame) -> pd.DataFrame:
    return 100 * raw.pivot_table("cost", "fold", "part")


def costs(raw: pd.DataFrame) -> Rows:
    rows = [
        {"set": name}
        | {
            part: f"{100 * own['cost'].mean():.1f} ({own['tests'].mean():.1f})"
            for part, own in by_part(table)
        }
        for name, table in by_set(raw)
    ]
    real = by_part(raw[raw["set"].isin(REAL)])
    real = [(part, own) for part, own in real if own["set"].nunique() == len(REAL)]
    return [*rows, {"set": "real sets"} | {p: f"{100 * own['cost'].mean():.1f}" for p, own in real}]


def planned(raw: pd.DataFrame) -> Rows:
    rows = []
    for name, table in by_set(raw):
        if PLANNED in (cost := fold_costs(table)):
            gaps = {m: cost[PLANNED] - cost[m] for m in METHODS if m in cost}
            rows.append(
                {"set": name} | {m: f"{g.mean():+.2f} ± {g.sem():.2f}" for m, g in gaps.items()}
            )
    return rows


def informative(raw: pd.DataFrame) -> Rows:
    return [
        {"set": name}
        | {p: f"{own['informative'].sum() / own['tests'].sum():.1%}" for p, own in by_part(table)}
        for name, table in by_set(raw, SIMULATED)
    ]


def curve(raw: pd.DataFrame) -> pd.DataFrame:
    """A point for each d: the means over folds, in order of mean tests."""
    return raw.groupby("d")[["tests", "accuracy"]].mean().sort_values("tests")


def equal_tests(raw: pd.DataFrame) -> Rows:
    """Curves are joined by straight lines, and compared over the range that all three cover."""
    rows = []
    for name, table in by_set(raw, REAL):
        curves = {p: curve(own) for p, own in by_part(table) if p in ("shared", *RIVALS)}
        low = max((c["tests"].min() for c in curves.values()), default=1)
        high = min((c["tests"].max() for c in curves.values()), default=0)
        if len(curves) < 3 or low > high:
            continue
        at = np.linspace(low, high, 50)
        accuracy = {p: 100 * np.interp(at, c["tests"], c["accuracy"]) for p, c in curves.items()}
        leads = {rival: accuracy["shared"] - accuracy[rival] for rival in RIVALS}
        worst = np.minimum(*leads.values())
        rows.append(
            {"set": name, "mean tests": f"{low:.1f} to {high:.1f}"}
            | {rival: f"{lead.mean():+.1f}" for rival, lead in leads.items()}
            | {
                "the better at each point": f"{worst.mean():+.1f}",
                "at worst": f"{worst.min():+.1f}",
            }
        )
    return rows


def time_to_reach(raw: pd.DataFrame, target: pd.Series) -> pd.Series:
    """For each d, the seconds until one method's validation cost first reaches the target."""
    return raw[raw["cost"] <= raw["d"].map(target) + TOLERANCE].groupby("d")["seconds"].min()


def times(raw: pd.DataFrame) -> Rows:
    """Two methods race to the higher of their lowest costs, which both therefore reach."""
    rows = []
    for method, own in by_part(raw, "method"):
        row = {
            "method": method,
            "compile, s": f"{own.groupby('set')['compile_seconds'].first().median():.1f}",
            "a run, s": f"{own.groupby('set')['seconds'].max().median():.2f}",
        }
        for name, table in by_set(raw) if method != "shared" else ():
            pair = [table[table["method"] == m] for m in (method, "shared")]
            target = np.maximum(*(part.groupby("d")["cost"].min() for part in pair))
            theirs, ours = (time_to_reach(part, target) for part in pair)
            row[name] = f"{stats.gmean(theirs / ours):.1f}"
        rows.append(row)
    return rows


def _by_share(raw: pd.DataFrame) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    for name, table in by_set(raw):
        for percent, share in table.groupby("percent"):
            yield {"set": name, "labels": f"{percent}%"}, share


def few_labels(raw: pd.DataFrame) -> Rows:
    return [
        key
        | {
            part: f"{100 * own['cost'].mean():.1f} ({100 * own['accuracy'].mean():.1f})"
            for part, own in by_part(table)
        }
        for key, table in _by_share(raw)
    ]


def unlabelled(raw: pd.DataFrame) -> Rows:
    pairs = {
        part: ("shared", part) for part in ("unlabelled", "warm start alone", "outside neuron")
    }
    pairs["outside neuron over warm start"] = "warm start alone", "outside neuron"
    pairs[PLANNED] = PLANNED, f"{PLANNED} unlabelled"
    rows = []
    for row, table in _by_share(raw):
        cost = fold_costs(table)
        for name, (before, after) in pairs.items():
            if before in cost and after in cost:
                fall = cost[before] - cost[after]
                half = fall.sem() * stats.t.ppf(0.975, len(fall) - 1)
                row[name] = f"{fall.mean():+.1f} ± {half:.1f}"
        rows.append(row)
    return rows


def imputed(raw: pd.DataFrame) -> Rows:
    rows = []
    for (classifier, way), own in raw.groupby(["classifier", "way"], sort=False):
        means = {name: 100 * t.groupby("tests")["accuracy"].mean() for name, t in by_set(own)}
        cells = {name: f"{m['ordered']:.1f} / {m['random']:.1f}" for name, m in means.items()}
        rows.append({"unbought results": way, "classifier": classifier} | cells)
    return rows


def settings(raw: pd.DataFrame) -> Rows:
    rows = []
    for name, table in by_set(raw):
        rows.append({"set": name})
        for method, own in by_part(table):
            best = best_setting(own)
            stops = ", early stop" if best.early_stopping else ""
            rows[-1][method] = f"{best.learning_rate:g}, {best.epsilon_decay:g}{stops}"
    return rows
