"""Whether a study that collects what `needed` asks for really reaches its goal.

    python -m benchmarks.study.sizes DATA_FOLDER [--setups accuracy prices ...] [--pilots 16]

Each pilot is asked about every goal. The further specimens are then taken from its table, and the
classifier is scored on the cases that are left.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from benchmarks.markers import PILOT, SETS, Pilot, pilots
from benchmarks.protocol import arguments, quietly_on_one_thread
from benchmarks.tables import markdown
from workup import MarkerStudy, Study

GOALS = (0.65, 0.7, 0.75, 0.8, 0.85, 0.9)
LEAST_LEFT, MOST_SCORED = 40, 500  # cases of each class


@dataclass(frozen=True)
class Setup:
    n_markers: int = 8
    settings: dict = field(default_factory=dict)
    of_sensitivity: bool = False
    of_bins: bool = False


SETUPS = {
    "accuracy": Setup(),
    "prices": Setup(settings={"costs": [10, 200]}),
    "sensitivity": Setup(settings={"loss": {1: 2}}, of_sensitivity=True),
    "wide": Setup(n_markers=30),
    "bins": Setup(n_markers=4, of_bins=True),
}


def in_bins(pilot: Pilot) -> Pilot:
    """Each marker is cut at its median in the pilot. A gap counts as low."""
    high = pilot.X.gt(pilot.X.iloc[pilot.rows((PILOT, PILOT))].median())
    return pilot._replace(X=pd.DataFrame({"bin": high @ 2 ** np.arange(high.shape[1])}))


def studied(pilot: Pilot, counts, setup: Setup) -> Study | MarkerStudy:
    if not setup.of_bins:
        return pilot.study(counts, **setup.settings)
    study = Study({label: [1] * 2**setup.n_markers for label in (0, 1)}, [0.5, 0.5])
    study.add_table(pilot.X.assign(y=pilot.y).iloc[pilot.rows(counts)], "y")
    return study


def achieved(pilot: Pilot, counts: np.ndarray, setup: Setup) -> float:
    """NaN if the table has too few cases for these specimens."""
    left = [pool[used:][:MOST_SCORED] for pool, used in zip(pilot.pools, counts, strict=True)]
    if min(map(len, left)) < LEAST_LEFT:
        return np.nan
    study, found = studied(pilot, counts, setup), []
    for label, rows in enumerate(left):
        cases = pilot.X.iloc[rows]
        said = np.take(study.decisions, cases["bin"]) if setup.of_bins else study.predict(cases)
        found.append(np.mean(said == label))
    return found[1] if setup.of_sensitivity else np.mean(found)


def answers(pilot: Pilot, setup: Setup) -> Iterator[dict]:
    pilot = in_bins(pilot) if setup.of_bins else pilot
    study = studied(pilot, (PILOT, PILOT), setup)
    for goal in GOALS:
        size = study.needed(sensitivity={1: goal}) if setup.of_sensitivity else study.needed(goal)
        truth = np.nan
        if size.counts is not None:
            truth = achieved(pilot, PILOT + np.array(list(size.counts.values())), setup)
        told = size.ceiling is not None
        yield {"goal": goal, "size": size.specimens, "truth": truth, "told": told}


def summary(found: pd.DataFrame) -> dict[str, str]:
    def reached(rows: pd.DataFrame) -> str:
        met = (rows["truth"] >= rows["goal"])[rows["truth"].notna()]
        return f"{met.mean():.0%} of {len(met)}" if len(met) else "none"

    sized = found[found["size"].notna()]
    return {
        "Cannot tell": f"{1 - found['told'].mean():.0%}",
        "Pilots with a size": f"{sized['pilot'].nunique() / found['pilot'].nunique():.0%}",
        "Goals with a size": f"{len(sized) / len(found):.0%}",
        "Reached": reached(sized),
        "Already": reached(sized[sized["size"] == 0]),
        "After more": reached(sized[sized["size"] > 0]),
        "Highest goal": reached(sized.groupby("pilot").tail(1)),
        "Too large to check": str(sized["truth"].isna().sum()),
    }


def noise(count: int, seed: int) -> str:
    rows, y = [], np.arange(2 * PILOT) // PILOT
    kinds = {f"{n} normal markers": Setup(n) for n in (2, 8, 30)} | {"16 bins": SETUPS["bins"]}
    for name, setup in kinds.items():
        sizes = []
        for number in range(count):
            X = np.random.default_rng([seed, number]).normal(size=(len(y), setup.n_markers))
            pilot = Pilot(pd.DataFrame(X).add_prefix("m"), y, np.split(np.arange(len(y)), 2))
            pilot = in_bins(pilot) if setup.of_bins else pilot
            sizes.append(studied(pilot, (PILOT, PILOT), setup).needed(GOALS[0]))
        untold = sum(size.ceiling is None for size in sizes)
        sized = sum(size.specimens is not None for size in sizes)
        rows.append({"Noise": name, "Cannot tell": str(untold), "Given a size": str(sized)})
    return markdown(f"{count} pilots of pure noise, for a goal of {GOALS[0]:.0%}", rows)


def real(name: str, options) -> str:
    setup = SETUPS[name]
    found = pd.DataFrame(
        {"set": table, "pilot": f"{table} {number}"} | answer
        for table in options.sets
        for number, pilot in enumerate(
            pilots(options.folder, table, options.pilots, options.seed, setup.n_markers)
        )
        for answer in answers(pilot, setup)
    )
    parts = [*found.groupby("set"), ("all", found)]
    return markdown(name, [{"Set": table} | summary(rows) for table, rows in parts])


def main() -> None:
    parser, names = arguments(__doc__, SETS), [*SETUPS, "noise"]
    parser.add_argument("--setups", nargs="+", default=names, choices=names)
    parser.add_argument("--pilots", type=int, default=16, help="for each table")
    options = parser.parse_args()
    with quietly_on_one_thread():
        for name in options.setups:
            print(noise(100, options.seed) if name == "noise" else real(name, options), flush=True)


if __name__ == "__main__":
    main()
