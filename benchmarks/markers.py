"""A study of markers: its forecasts, its classifier, its advice and its speed.

    python -m benchmarks.markers DATA_FOLDER [--parts prior real advice speed]

A real pilot is 30 cases in equal classes, with 8 numeric columns drawn at random. The cases that
are neither in it nor among the 90 further specimens score the classifiers.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.protocol import arguments, quietly_on_one_thread
from benchmarks.tables import markdown
from workup import Cascade, MarkerStudy
from workup.study.markers.lookahead import MarkerLookahead, further
from workup.study.markers.wishart import Moments, Priors, draw_truths, predictive
from workup.study.posterior import Prevalence

SETS = (
    "wdbc",
    "pima",
    "heart",
    "spambase",
    "retinopathy",
    "cardiotocography",
    "cad_alizadeh",
    "support2",
)
N_MARKERS, PILOT, MORE = 8, 15, 45  # the last two for each class


class Pilot(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    pools: list[np.ndarray]  # each class's rows, in the order of collection

    def rows(self, counts) -> np.ndarray:
        return np.concatenate(
            [pool[:count] for pool, count in zip(self.pools, counts, strict=True)]
        )

    def study(self, counts=(PILOT, PILOT), prevalence=(0.5, 0.5), **settings) -> MarkerStudy:
        study, rows = MarkerStudy(list(prevalence), **settings), self.rows(counts)
        study.add_table(self.X.iloc[rows], self.y[rows])
        return study

    def error(self, classifier, used, prevalence=(0.5, 0.5)) -> float:
        """On the cases after the first `used` of each class."""
        starts = zip(self.pools, np.broadcast_to(used, 2), strict=True)
        tests = (self.X.iloc[pool[start:][:500]] for pool, start in starts)
        return float(
            np.dot(prevalence, [np.mean(classifier.predict(X) != k) for k, X in enumerate(tests)])
        )


def pilots(
    folder: Path, name: str, count: int, seed: int, n_markers: int = N_MARKERS
) -> Iterator[Pilot]:
    """The commonest class against the rest."""
    X = pd.read_csv(folder / name / "data.csv")
    labels = X.pop("target")
    y = (labels != labels.mode()[0]).to_numpy(int)
    X = X.assign(**{c: X[c].map({"yes": 1, "no": 0}) for c in X if set(X[c]) == {"yes", "no"}})
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        pools = [rng.permutation(np.flatnonzero(y == label)) for label in (0, 1)]
        first = X.iloc[Pilot(X, y, pools).rows((PILOT, PILOT))].select_dtypes("number")
        usable = first.columns[(first.nunique() > 1) & (first.count() >= PILOT)]
        yield Pilot(X[rng.permutation(usable)[:n_markers]], y, pools)


def logistic(learner):
    return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), learner)


def power_law(pilot: Pilot) -> float:
    """Error = a + b n^-c through the pilot's own learning curve, weighted as Figueroa's is."""
    rng, sizes, curve = np.random.default_rng(0), np.arange(3, PILOT - 1, 2), []
    rows = pilot.rows((PILOT, PILOT))
    X, y = logistic(None).fit_transform(pilot.X.iloc[rows]), pilot.y[rows]
    for size in sizes:
        errors = []
        for _ in range(10):
            train = np.tile(rng.permutation(PILOT) < size, 2)
            errors.append(
                1 - LogisticRegression().fit(X[train], y[train]).score(X[~train], y[~train])
            )
        curve.append(np.mean(errors))

    def law(n, a, b, c):
        return a + b * n**-c

    weights = np.arange(1, len(sizes) + 1) / len(sizes)
    bounds = (0, 0, 0), (0.5, 10, 1)
    fitted = curve_fit(
        law, 2 * sizes, curve, (0.1, 1, 0.5), weights**-0.5, bounds=bounds, maxfev=9999
    )
    return float(law(2 * (PILOT + MORE), *fitted[0]))


def measure(pilot: Pilot) -> dict[str, float]:
    study, rows, used = pilot.study(), pilot.rows((PILOT, PILOT)), PILOT + MORE
    forecast = study.forecast(2 * MORE)
    counts = [PILOT + count for count in forecast.counts.values()]
    tuned = logistic(LogisticRegressionCV(cv=5, scoring="neg_log_loss")).fit(
        pilot.X.iloc[rows], pilot.y[rows]
    )
    return {
        "forecast": forecast.error,
        "low": forecast.low,
        "high": forecast.high,
        "truth": pilot.error(pilot.study(counts), counts),
        "power law": power_law(pilot),
        "ours": pilot.error(study, used),
        "logistic": pilot.error(tuned, used),
    }


def real(options) -> str:
    found = pd.DataFrame(
        {"set": name} | measure(pilot)
        for name in options.sets
        for pilot in pilots(options.folder, name, options.pilots, options.seed)
    )
    miss = found["truth"] - found["forecast"]
    columns = {
        "Covered": found["truth"].between(found["low"], found["high"]),
        "Forecast's bias": -miss,
        "Forecast's error": miss.abs(),
        "Power law's error": (found["power law"] - found["truth"]).abs(),
        "Error at 30": found["ours"],
        "Logistic's at 30": found["logistic"],
    }
    frame = 100 * pd.DataFrame(columns).groupby(found["set"]).mean()
    frame.loc["mean"] = frame.mean()
    title = "Real tables (%)"
    return markdown(title, frame.map("{:.1f}".format).reset_index(names="Set").to_dict("records"))


def from_the_prior(n_studies: int, n_markers: int = N_MARKERS) -> tuple[float, float]:
    """The coverage of the plain 80% interval, and the mean error of the forecast."""
    rng, priors, even, loss = (
        np.random.default_rng(0),
        Priors.grid(n_markers, 2),
        np.full(2, 0.5),
        1 - np.eye(2),
    )
    nothing = Moments.of(np.empty((0, n_markers)), np.empty((0, 2)))
    truths = draw_truths(
        nothing, replace(priors, centred=~priors.centred), np.zeros(n_studies, int), rng
    )
    first, later = (further(truths, np.full(2, count), 1) for count in (PILOT, PILOT + MORE))
    covered, misses = [], []
    for run, (means, roots) in enumerate(zip(*truths, strict=True)):
        rows = np.array([run])
        points = (means[:, None] + rng.standard_normal((2, 4000, n_markers)) @ roots.mT).reshape(
            1, -1, n_markers
        )
        said = predictive(later.take(rows), priors, points, np.arange(n_markers))[0].argmax(axis=0)
        error = np.mean(said != np.arange(2).repeat(4000))
        ahead = (
            MarkerLookahead(first.take(rows), priors, Prevalence(even, None), loss, run)
            .prospects(np.full(2, MORE))
            .losses(loss)
        )
        covered.append(np.quantile(ahead, 0.1) <= error <= np.quantile(ahead, 0.9))
        misses.append(ahead.mean() - error)
    return float(np.mean(covered)), float(np.mean(misses))


def prior(_) -> str:
    covered, bias = from_the_prior(400)
    row = {
        "Covered (%)": f"{100 * covered:.1f}",
        "Mean forecast less truth (points)": f"{100 * bias:+.2f}",
    }
    return markdown("400 truths drawn from the prior", [row])


def advice(options) -> str:
    """Each way spends the same on one batch, at a prevalence of 20% for the second class."""
    shares, rows = (0.8, 0.2), []
    for price, budget in ((1, 40), (4, 100)):
        errors = []
        for name in options.sets:
            for number, pilot in enumerate(
                pilots(options.folder, name, options.pilots // 2, options.seed)
            ):
                study = pilot.study(prevalence=shares, costs=[1, price])
                drawn = np.random.default_rng(number).random(budget) < shares[1]
                drawn = drawn[np.where(drawn, price, 1).cumsum() <= budget]
                splits = {
                    "advised": list(study.plan(budget=budget).counts.values()),
                    "balanced": [budget // (1 + price)] * 2,
                    "random": np.bincount(drawn, minlength=2),
                }
                later = {
                    way: pilot.study(PILOT + np.array(split), shares)
                    for way, split in splits.items()
                }
                used = PILOT + np.max(list(splits.values()), axis=0)
                errors.append(
                    {way: 100 * pilot.error(each, used, shares) for way, each in later.items()}
                )
        frame, row = pd.DataFrame(errors), {"Prices": f"1 and {price}", "Budget": str(budget)}
        row["Advised (%)"] = f"{frame['advised'].mean():.2f}"
        for way in ("balanced", "random"):
            lead = frame[way] - frame["advised"]
            row[f"Lead over {way}"] = f"{lead.mean():+.2f} ± {lead.sem():.2f}"
        rows.append(row)
    return markdown("Error after one batch, on real tables", rows)


def speed(_) -> str:
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    X, study = (
        pd.DataFrame(rng.normal(size=(30, 10)) + 0.5 * y[:, None]).add_prefix("m"),
        MarkerStudy([0.7, 0.3]),
    )
    study.add_table(X, y)
    commands = ["next model", "study next study --budget 60", "study size study --accuracy 78%"]
    with tempfile.TemporaryDirectory() as folder:
        study.save(Path(folder, "study"))
        Cascade().fit(X, y).save(Path(folder, "model"))

        def seconds(command: str) -> float:
            started, words = time.perf_counter(), [sys.executable, "-m", "workup", *command.split()]
            subprocess.run(words, cwd=folder, capture_output=True, check=True)
            return time.perf_counter() - started

        times = {
            c: min(seconds(c) for _ in range(2))
            for c in [*commands, "study size study --sensitivity 1=60%"]
        }
    rows = [
        {"Command": c, "Seconds": f"{t:.1f}", "Ratio": f"{t / times[commands[0]]:.1f}"}
        for c, t in times.items()
    ]
    return markdown("Speed with 10 markers", rows)


def main() -> None:
    parts = {part.__name__: part for part in (prior, real, advice, speed)}
    parser = arguments(__doc__, SETS)
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--pilots", type=int, default=16, help="for each table")
    options = parser.parse_args()
    with quietly_on_one_thread(), warnings.catch_warnings(action="ignore", category=FutureWarning):
        for name in options.parts:
            print(parts[name](options), flush=True)


if __name__ == "__main__":
    main()
