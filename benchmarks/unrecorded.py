"""Tables in which doctors chose the tests: the fit and its report against the truth in use.

    python -m benchmarks.unrecorded DATA_FOLDER [--parts ...] [--splits 2] [--studies 40]

Results are hidden in complete tables, so new cases with every result show what happens in use.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.hiding import SETS, WAYS, Hospital
from benchmarks.protocol import arguments, print_parts
from benchmarks.tables import markdown
from workup import Cascade, InputError
from workup.cascade.base import fitted_policy
from workup.evaluation.figures import Questions, figures
from workup.evaluation.outer import evaluate

ERROR_COST = 100
Z_95 = 1.96


def report(model: Cascade, X: pd.DataFrame, y: Any, full: bool) -> dict[str, Any]:
    """The figures of `workup fit`."""
    fitted = fitted_policy(model)
    evaluation = evaluate(fitted, fitted.goal.task.cases(X, y), full=full)
    return figures(fitted, evaluation, Questions(), full)


def _in_use(hospital: Hospital, X: pd.DataFrame) -> tuple[Cascade, pd.DataFrame, float]:
    started = time.process_time()
    model = Cascade(hospital.menu, error_cost=ERROR_COST, random_state=0).fit(X, hospital.y)
    seconds, trail = time.process_time() - started, model.replay(hospital.X_new)
    right = trail["diagnosis"] == hospital.y_new
    total = trail["cost"] + ERROR_COST * ~right
    return model, pd.DataFrame({"accuracy": right, "cost": trail["cost"], "total": total}), seconds


def _covers(estimate: dict[str, float], truth: pd.Series) -> bool:
    """The new cases are few, so the interval is widened by their own error."""
    end = estimate["high" if truth.mean() > estimate["value"] else "low"]
    reach = np.hypot(end - estimate["value"], Z_95 * truth.sem())
    return bool(abs(truth.mean() - estimate["value"]) <= reach)


def _trials(options) -> Iterator[dict[str, Any]]:
    for name in options.sets:
        for number in range(options.splits):
            hospital = Hospital.of(options.folder, name, seed := 100 * options.seed + number)
            _, complete, complete_seconds = _in_use(hospital, hospital.X)
            for way in options.ways:
                X = hospital.X if way == "none" else hospital.hidden(way, seed)
                model, used, seconds = _in_use(hospital, X)
                found = report(model, X, hospital.y, full=False)
                accuracy, spend = (found["policy"][each] for each in ("accuracy", "mean_cost"))
                error = 100 * (accuracy["value"] - used["accuracy"].mean())
                yield {
                    "Set": name,
                    "Hidden": way,
                    "Total in use": used["total"].mean() / complete["total"].mean(),
                    "Reported spend": spend["value"] / used["cost"].mean(),
                    "Spend: off by": abs(spend["value"] / used["cost"].mean() - 1),
                    "Accuracy: too high by": error,
                    "Off by": abs(error),
                    "Half of its interval": 50 * (accuracy["high"] - accuracy["low"]),
                    "Covered": _covers(accuracy, used["accuracy"]),
                    "Spend covered": _covers(spend, used["cost"]),
                    "Cannot answer": bool(found["gaps"]["too_few"]),
                    "Time": seconds / complete_seconds,
                }


def tables(options) -> Iterator[str]:
    trials = pd.DataFrame(_trials(options))
    usual = trials[~trials["Hidden"].isin(["none", "some tests rare", "by own result"])]
    for key, rows in (("Hidden", trials), ("Set", usual)):
        means = rows.groupby(key, sort=False).mean(numeric_only=True)
        means.loc["the five usual ways"] = usual.mean(numeric_only=True)
        yield markdown(
            f"By {key.lower()}", means.map("{:.2f}".format).reset_index().to_dict("records")
        )


def clinic(n: int, seed: int, shifts: dict[str, float]) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.3
    noise = rng.normal(size=(n, len(shifts)))
    return pd.DataFrame(noise + np.outer(ill, list(shifts.values())), columns=list(shifts)), ill


def _as_doctors_would(X: pd.DataFrame, ill: np.ndarray, seed: int, least: float) -> pd.DataFrame:
    """All but the first column are tests, which the ill get more often."""
    chance = least + (1 - least) * np.where(ill, 0.6, 0.1)[:, None]
    done = np.random.default_rng([seed, 1]).random(X.shape) < chance
    return X.where(done | (np.arange(X.shape[1]) == 0))


def decisions(options) -> Iterator[str]:
    """In one clinic nothing beats the cheap test for all. In the other, no fixed panel is as good.

    A `simpler` outcome is counted under the name of its rival.
    """
    clinics = {
        "policy": ({"sign": 0, "a": 2, "b": 0}, {"sign": 0, "a": 1, "b": 5}),
        "fixed_panel": ({"sign": 0.5, "a": 1.5, "b": 3}, {"sign": 0, "a": 10, "b": 60}),
    }
    rows = []
    for false, (shifts, menu) in clinics.items():
        outcomes = []
        for seed in range(options.studies):
            X, ill = clinic(1000, seed, shifts)
            X = _as_doctors_would(X, ill, seed, 0.25)
            model = Cascade(menu, error_cost=500, random_state=seed).fit(X, ill)
            decision = report(model, X, ill, full=True)["decision"]
            outcomes.append(decision["rival"] or decision["outcome"])
        counts = pd.Series(outcomes).value_counts().map(str).to_dict()
        rows.append({"The false outcome": false, "Studies": str(options.studies)} | counts)
    yield markdown("Decisions", rows)


def certificates(options) -> Iterator[str]:
    """The ill with a low result are the ones who lack it, which no estimate could allow for."""
    shifts, menu, rows = {"sign": 0.5, "a": 2}, {"sign": 0, "a": 5}, []
    new, truth = clinic(20_000, 0, shifts)
    model = Cascade(menu, error_cost=100, random_state=0).fit(*clinic(1000, 1, shifts))
    for share in (0.1, 0.3):
        given = false = 0
        for seed in range(2, 2 + options.studies):
            X, ill = clinic(1000, seed, shifts)
            X["a"] = X["a"].mask(ill & (X["a"] < 1) & (np.arange(len(X)) % 10 < 10 * share))
            try:
                certified = model.certify(X, ill, min_sensitivity={True: 0.85})
            except InputError:
                continue
            given += 1
            false += certified.predict(new[truth]).mean() < 0.85
        counts = {"Studies": options.studies, "Given": given, "False": false}
        rows.append({"Low results hidden": f"{share:.0%}"} | {k: str(n) for k, n in counts.items()})
    yield markdown("Certificates", rows)


def main() -> None:
    parts = {part.__name__: part for part in (tables, decisions, certificates)}
    parser = arguments(__doc__, SETS)
    parser.set_defaults(splits=2)
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--ways", nargs="+", default=["none", *WAYS], choices=["none", *WAYS])
    parser.add_argument("--studies", type=int, default=40)
    print_parts(parts, parser.parse_args())


if __name__ == "__main__":
    main()
