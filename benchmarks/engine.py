"""Score a change to the engine: against simple rules, on the laws, and across seeds.

    python -m benchmarks.engine DATA_FOLDER [--parts ...] [--save JSON] [--against JSON]

Save a run before a change, and give it as --against afterwards. Try changes with --seed 1 or
above, and report seed 0. In every table a lower total of spend + errors is better.
"""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import baselines, guidelines, laws, lookahead
from benchmarks.protocol import Split, arguments, quietly_on_one_thread, retargeted, splits
from benchmarks.tables import markdown
from workup import Cascade, Menu

SETS = (
    *("wdbc", "retinopathy", "pima", "cardiotocography", "hcv", "spambase", "coimbra", "heart"),
    *("cad_alizadeh", "dermatology"),
)
ERROR_COST = 400
Rows = Iterator[tuple[str, dict[str, float]]]  # a name may come many times, and is then averaged


def _prices(n_columns: int, *seed: int) -> np.ndarray:
    return np.exp(np.random.default_rng(seed).uniform(0, np.log(20), n_columns)).round(2)


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def _outcome(model: Cascade, X: pd.DataFrame) -> baselines.Result:
    trail = model.replay(X)
    return trail["cost"].to_numpy(), trail["diagnosis"].to_numpy()


def _ours(split: Split, prices: np.ndarray, seed: int = 0) -> dict[str, float]:
    menu = Menu(dict(zip(split.X_train, prices.tolist(), strict=True)))
    model = Cascade(menu, error_cost=ERROR_COST, random_state=seed)
    seconds = _timed(lambda: model.fit(split.X_train, split.y_train))[1]
    spend, _ = outcome = _outcome(model, split.X_test)
    total = baselines.total(outcome, split.y_test, ERROR_COST)
    return {"Total": total, "Spend": spend.mean(), "Seconds": seconds}


def _priced_splits(options) -> Iterator[tuple[str, Split, np.ndarray]]:
    for name in options.sets:
        for split in splits(options.folder, name, options.splits, options.seed):
            yield name, split, _prices(split.X_train.shape[1], options.seed, split.number)


def priced(options) -> Rows:
    """Real tables at prices from 1 to 20, against the staged rule"""
    for name, split, prices in _priced_splits(options):
        row = _ours(split, prices)
        if not options.against:
            rule, seconds = _timed(lambda s=split, p=prices: baselines.staged(s, p, ERROR_COST))
            row |= {
                "Rival": baselines.total(rule, split.y_test, ERROR_COST),
                "Its seconds": seconds,
            }
        yield name, row


def seeds(options) -> Rows:
    """The spread over four seeds of the fit, as a percentage of the total"""
    for name, split, prices in _priced_splits(options):
        if not split.number:
            runs = pd.DataFrame(_ours(split, prices, seed) for seed in range(4))
            yield name, (100 * runs[["Total", "Spend"]].std() / runs["Total"].mean()).to_dict()


def cutoffs(options) -> Rows:
    """Labels that follow cut-offs, against a decision tree"""
    for make in (guidelines.thyroid, guidelines.liver, guidelines.random_guideline):
        for number in range(options.splits):
            X, y = make(6000, 100 * options.seed + number)
            n_cases = 3000 if number % 2 else 1000
            split = Split(number, X[:n_cases], y[:n_cases], X[3000:], y[3000:])
            prices = _prices(X.shape[1], options.seed, number)
            rival = baselines.total(baselines.tree(split, prices, ERROR_COST), y[3000:], ERROR_COST)
            yield make.__name__, _ours(split, prices) | {"Rival": rival}


def anaemia(options) -> Rows:
    """Anaemia, with blanks as results. Seed 0 scores the test file, and others part of the rest"""
    past, new = (pd.read_csv(options.folder / "anaemia" / f"{n}.csv") for n in ("data", "test"))
    if options.seed:
        past = past.drop(index=(new := past.sample(frac=0.2, random_state=options.seed)).index)
    split = Split(0, past, past.pop("target"), new, new.pop("target"))
    blanks = pd.DataFrame({"column": past.columns[past.isna().any()], "blank": "result"})
    model = Cascade(dictionary=blanks, random_state=0).fit(past, split.y_train)
    goals = {
        "no goal": {},
        "mean_cost=3.5": {"mean_cost": 3.5},
        "error_cost=1000": {"error_cost": 1000},
    }
    outcomes = {
        n: _outcome(retargeted(model, past, split.y_train, **g), new) for n, g in goals.items()
    }
    outcomes["a tree"] = baselines.tree(split, np.ones(past.shape[1]), 1000)
    for name, (spend, said) in outcomes.items():
        yield name, {"Accuracy": 100 * np.mean(said == split.y_test), "Tests": spend.mean()}


def reflex(options) -> Rows:
    """Four cheap tests and a decisive one, in two rounds"""
    shifts, menu = np.array([1, 1.2, 1.5, 3, 0.5]), {"a": 2, "b": 5, "c": 15, "d": 80, "e": 1}
    for number in range(options.splits):
        rng = np.random.default_rng([options.seed, number])
        y = (rng.random(11_000) < 0.4).astype(int)
        X = pd.DataFrame(rng.normal(size=(len(y), 5)) + np.outer(y, shifts), columns=list("abcde"))
        for goal in ({"error_cost": 3000}, {"mean_cost": 60}):
            model = Cascade(menu, max_rounds=2, random_state=0, **goal).fit(X[:1000], y[:1000])
            spend, said = outcome = _outcome(model, X[1000:])
            figures = {"Total": baselines.total(outcome, y[1000:], 3000), "Spend": spend.mean()}
            yield str(goal), figures | {"Errors (%)": 100 * np.mean(said != y[1000:])}


def synthetic(options) -> Rows:
    """Accuracy (%) at each cap, on problems that need a look ahead"""
    for name in lookahead.PROBLEMS:
        (accuracies, _), seconds = lookahead.measure(name, options.seed)
        yield (
            name,
            dict(zip(map(str, lookahead.CAPS), accuracies, strict=True)) | {"Seconds": seconds},
        )


def lawful(options) -> Rows:
    """The worst shortfall of each law"""
    first = 1000 * (1 + options.seed)
    clinics = map(laws.Clinic, range(first, first + 8 * options.splits))
    found = np.array([[law(clinic) for law in laws.LAWS] for clinic in clinics]).T
    for (law, limit), values in zip(laws.LAWS.items(), found, strict=True):
        yield law.__name__, {"Worst": values.max(), "Limit": limit, "Past it": sum(values > limit)}


def _table(now: pd.DataFrame, before: pd.DataFrame | None) -> list[dict[str, str]]:
    if before is not None:
        now = now.join(before.filter(["Rival", "Its seconds"]).drop(columns=now, errors="ignore"))
        now = now.join((now / before).filter(["Total", "Seconds"]).add_suffix(" over before"))
    if "Rival" in now:
        now["Saving (%)"] = 100 * (1 - now["Total"] / now["Rival"])
    if "Its seconds" in now:
        now["Time over its"] = now["Seconds"] / now["Its seconds"]
    now.loc["mean"] = now.mean()
    return now.map("{:.4g}".format).reset_index(names="").to_dict("records")


def main() -> None:
    parts = {p.__name__: p for p in (priced, cutoffs, anaemia, reflex, synthetic, seeds, lawful)}
    parser = arguments(__doc__, SETS)
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--save", type=Path, metavar="JSON")
    parser.add_argument("--against", type=Path, metavar="JSON", help="also spares the staged rule")
    options = parser.parse_args()
    before, results = json.loads(options.against.read_text()) if options.against else {}, {}
    with quietly_on_one_thread():
        for name in options.parts:
            names, rows = zip(*parts[name](options), strict=True)
            means = pd.DataFrame(rows, index=names).groupby(level=0, sort=False).mean()
            results[name] = means.to_dict()
            earlier = pd.DataFrame(before[name]) if name in before else None
            print(markdown(parts[name].__doc__, _table(means, earlier)), flush=True)
            if options.save:
                options.save.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
