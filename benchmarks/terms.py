"""Terms in a clinician's form: against the exact optimum, and how often they are certified.

    python -m benchmarks.terms DATA_FOLDER [--parts ...] [--studies 20]

In the made-up clinics each test is normal noise plus a shift for the ill, so all is known.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d, shift
from scipy.optimize import minimize
from scipy.special import expit, logit, ndtri
from sklearn.model_selection import train_test_split

from benchmarks.protocol import arguments, print_parts, splits
from benchmarks.tables import markdown
from workup import Cascade, InputError

_STEP, _REACH = 0.04, 30  # of the grid of log-odds
_CASES, _NEW_CASES = 3000, 20_000


@dataclass(frozen=True)
class Clinic:
    """Class 1 is ill. The first test is free."""

    share: float
    shifts: tuple[float, ...]
    prices: tuple[float, ...]

    @property
    def menu(self) -> dict[str, float]:
        return {f"x{index}": price for index, price in enumerate(self.prices)}

    def draw(self, n: int, *seed: int) -> tuple[pd.DataFrame, np.ndarray]:
        rng = np.random.default_rng(seed)
        ill = (rng.random(n) < self.share).astype(int)
        results = rng.normal(size=(n, len(self.shifts))) + np.outer(ill, self.shifts)
        return pd.DataFrame(results, columns=list(self.menu)), ill

    def least_total(self, losses: np.ndarray) -> float:
        """Of spend + (truth, verdict) losses, by dynamic programming over the log-odds."""
        odds = np.arange(-_REACH, _REACH, _STEP)
        ill = expit(odds)
        stop = (np.column_stack([1 - ill, ill]) @ losses).min(axis=1)

        def after(values: np.ndarray, size: float) -> np.ndarray:
            blurred = gaussian_filter1d(values, size / _STEP, mode="nearest")
            up, down = (
                shift(blurred, sign * size**2 / 2 / _STEP, order=1, mode="nearest")
                for sign in (-1, 1)
            )
            return ill * up + (1 - ill) * down

        @cache
        def value(left: frozenset[int]) -> np.ndarray:
            tests = (self.prices[t] + after(value(left - {t}), self.shifts[t]) for t in left)
            return np.min([stop, *tests], axis=0)

        start = after(value(frozenset(range(1, len(self.shifts)))), self.shifts[0])
        return float(np.interp(logit(self.share), odds, start))

    def optimum(self, terms: dict[str, Any], refer_cost: float | None) -> float:
        """The least spend + referrals within the terms, which equals the best Lagrangian bound."""
        excess = [failed - allowed * counted for failed, counted, allowed in cells_of(terms)]
        stated = np.array([[0, 0, 1e6 if refer_cost is None else refer_cost]] * 2)

        def bound(logs: np.ndarray) -> float:
            return -self.least_total(stated + np.tensordot(np.exp(logs), excess, 1))

        return -minimize(bound, np.full(len(excess), 6.0), method="Nelder-Mead", tol=1e-2).fun


def cells_of(terms: dict[str, Any]) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """Of (truth, verdict): those that fail each term and count for it, and the rate allowed."""
    truth, said = np.indices((2, 3))
    for label, most in terms.get("max_missed", {}).items():
        yield (truth == label) & (said == 1 - label), truth == label, most
    for label, floor in terms.get("min_sensitivity", {}).items():
        yield (truth == label) & (said != label), truth == label, 1 - floor
    for label, floor in terms.get("min_predictive_value", {}).items():
        yield (truth != label) & (said == label), said == label, 1 - floor


ABDOMEN = Clinic(0.35, (0.8, 1.0, 1.1, 1.8, 3.0), (0, 5, 8, 40, 120))
CHEST = Clinic(0.15, (1.0, 0.7, 2.0, 1.5), (0, 2, 20, 30))
GOALS = {
    "misses 2% and 5%, referral 400": (ABDOMEN, {"max_missed": {1: 0.02, 0: 0.05}}, 400),
    "misses 2% and 5%, referral 60": (ABDOMEN, {"max_missed": {1: 0.02, 0: 0.05}}, 60),
    "sensitivity 95%, specificity 90%": (ABDOMEN, {"min_sensitivity": {1: 0.95, 0: 0.9}}, None),
    "NPV 99%, PPV 85%, referral 150": (CHEST, {"min_predictive_value": {0: 0.99, 1: 0.85}}, 150),
    "misses 3% and 3%, referral 100": (CHEST, {"max_missed": {1: 0.03, 0: 0.03}}, 100),
}


def in_use(model: Cascade, clinic: Clinic, terms: dict[str, Any]) -> tuple[float, np.ndarray]:
    """Spend + referrals on new cases, and the points by which each term is passed."""
    X, ill = clinic.draw(_NEW_CASES, 0)
    trail = model.replay(X)
    cell = ill, np.where(trail["referred"], 2, trail["diagnosis"])
    rates = [f[cell].sum() / max(c[cell].sum(), 1) - allowed for f, c, allowed in cells_of(terms)]
    total = trail["cost"].mean() + (model.refer_cost or 0) * trail["referred"].mean()
    return total, 100 * np.array(rates)


def optimum(options) -> Iterator[str]:
    rows = []
    for name, (clinic, terms, refer_cost) in GOALS.items():
        found = []
        for seed in range(options.studies):
            model = Cascade(clinic.menu, terms=terms, refer_cost=refer_cost, random_state=seed)
            model.fit(*clinic.draw(_CASES, 1, options.seed, seed))
            found.append(in_use(model, clinic, terms))
        totals, excess = map(np.array, zip(*found, strict=True))
        best = clinic.optimum(terms, refer_cost)
        rows.append(
            {
                "Terms": name,
                "Optimum": f"{best:.1f}",
                "Total over it": f"{totals.mean() / best:.3f}",
                "Points past each term": ", ".join(f"{n:+.1f}" for n in excess.mean(axis=0)),
                "Their spread": ", ".join(f"{n:.1f}" for n in excess.std(axis=0)),
            }
        )
    yield markdown("Uncertified terms, against the exact optimum", rows)


def certificates(options) -> Iterator[str]:
    """Each fitted model meets five sets of certifying cases, with 500 of each class."""
    rows, goals = [], {}
    for possible in (0.85, 0.9, 0.95):
        sizes = np.array([1.0, 1.5, 2.0, 3.0])
        sizes *= 2 * ndtri(possible) / np.linalg.norm(sizes)
        floors = {"min_sensitivity": dict.fromkeys((0, 1), round(possible - 0.05, 2))}
        clinic = Clinic(0.5, tuple(sizes), (0, 5, 10, 40))
        goals[f"two floors, 5 points below {possible:.0%}"] = clinic, floors, None
    for name, (clinic, terms, refer_cost) in (goals | GOALS).items():
        given = false = 0
        for seed in range(options.studies):
            goal = {"terms": terms, "refer_cost": refer_cost} if refer_cost else {}
            model = Cascade(clinic.menu, **goal, random_state=seed)
            model.fit(*clinic.draw(1000, 1, options.seed, seed))
            for study in range(5):
                X, ill = clinic.draw(20_000, 2, options.seed, seed, study)
                rows_ = np.r_[np.flatnonzero(ill)[:500], np.flatnonzero(1 - ill)[:500]]
                rows_ = rows_ if name in goals else np.arange(2000)
                try:
                    certified = model.certify(X.iloc[rows_], ill[rows_], **terms)
                except InputError:
                    continue
                given += 1
                false += (in_use(certified, clinic, terms)[1] > 0).any()
        counts = {"Studies": 5 * options.studies, "Given": given, "False": false}
        rows.append({"Terms": name} | {key: str(count) for key, count in counts.items()})
    yield markdown("Certificates", rows)


def floor(options) -> Iterator[str]:
    """The specificity of a certified sensitivity of 90%, alone and beside prices for errors."""
    rows = []
    for name in options.sets:
        found: dict[str, list[float]] = {}
        for split in splits(options.folder, name, options.splits, options.seed):
            X, y = split.X_train, np.asarray(split.y_train)
            X, X_aside, y, y_aside = train_test_split(
                X, y, test_size=0.5, stratify=y, random_state=0
            )
            ill = pd.Series(y).value_counts().index[-1]
            for price in (None, 100, 1000):
                costs = price and {label: price * (5 if label == ill else 1) for label in set(y)}
                model = Cascade(error_cost=costs, random_state=0).fit(X, y)
                try:
                    model = model.certify(X_aside, y_aside, min_sensitivity={ill: 0.9})
                except InputError:
                    continue
                well = np.asarray(split.y_test) != ill
                cleared = 100 * np.mean(model.predict(split.X_test[well]) != ill)
                found.setdefault(f"Error cost {price}", []).append(cleared)
        rows.append({"Set": name} | {k: f"{np.mean(v):.1f} ({len(v)})" for k, v in found.items()})
    yield markdown("Specificity (%) at a certified sensitivity, and the certificates given", rows)


def main() -> None:
    parts = {part.__name__: part for part in (optimum, certificates, floor)}
    parser = arguments(__doc__, ("retinopathy", "wdbc"))
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--studies", type=int, default=20)
    print_parts(parts, parser.parse_args())


if __name__ == "__main__":
    main()
