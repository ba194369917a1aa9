"""The scored experiments: every rule on every set-up, and the checks on them."""

import warnings
from dataclasses import dataclass

import numpy as np

from benchmarks.study.setups import Setup
from benchmarks.study.trial import Arm, Result, play, saved, standard_error
from workup import Notice, Study
from workup.study.posterior import DirichletMixture
from workup.study.priors.guard import guarded, guarding_floor

SEED = 2015
GUARD_SEED = 2016  # draws that had no part in setting the guard
UNGUARDED = ("random", "balanced", "fixed", "one-step", "knowledge-gradient", "horizon")
# Rows 1 to 8 from a separate prototype with 40,000 repetitions: the excess error x 1000 of the
# unguarded rules, and the row's largest standard error.
PROTOTYPE = [
    ((23.72, 23.49, 23.49, 22.64, 22.54, 22.44), 0.16),
    ((12.41, 14.35, 12.34, 12.52, 11.93, 11.81), 0.11),
    ((22.21, 21.87, 21.87, 21.32, 21.21, 21.15), 0.11),
    ((17.20, 18.28, 16.78, 16.59, 16.43, 16.35), 0.10),
    ((18.25, 19.07, 17.93, 17.67, 17.66, 17.64), 0.07),
    ((8.17, 9.08, 8.04, 8.58, 8.02, 7.87), 0.07),
    ((24.79, 24.40, 15.51, 15.54, 15.51, 15.51), 0.12),
    ((17.51, 11.67, 8.62, 9.87, 8.60, 8.60), 0.09),
]


@dataclass(frozen=True)
class Row:
    number: int
    setup: Setup
    bayes: float
    results: dict[str, Result]

    def excess(self, arm: str) -> float:
        return 1000 * float(self.results[arm].excess.mean())

    def noise(self, arm: str) -> float:
        return 1000 * standard_error(self.results[arm].excess)

    def saved(self, arm: str) -> str:
        share = saved(self.results[arm], self.results["random"], self.setup.n_specimens)
        return f"{share:z.0%}" if np.isfinite(share) else "over 83%" if share > 0 else "none"


def score(number: int, setup: Setup, n_runs: int) -> Row:
    plain = DirichletMixture.plain(setup.alpha)
    with warnings.catch_warnings(action="ignore", category=Notice):
        study = Study(dict(enumerate(setup.alpha)), {0: setup.share}, guard=False)
        split = tuple(study.plan(setup.n_specimens).counts.values())
    arms = {name: Arm(name, plain) for name in UNGUARDED}
    arms["fixed"] = Arm("balanced", plain, split=split)
    return Row(number, setup, *play(setup, arms, n_runs, [SEED, number]))


def score_guard(number: int, setup: Setup, n_runs: int) -> Row:
    plain, guard = DirichletMixture.plain(setup.alpha), guarded(setup.alpha)
    arms = {name: Arm(name, plain) for name in ("random", "balanced")} | {
        "guarded": Arm("horizon", guard, guarding_floor(setup.alpha), fair_ties=False),
        "guarded balanced": Arm("balanced", guard),
    }
    return Row(number, setup, *play(setup, arms, n_runs, [GUARD_SEED, number]))


def table(header: list[str], rows: list[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"


def report(rows: list[Row], guard_rows: list[Row]) -> str:
    errors = table(
        ["Row", "Set-up", "Specimens", "Bayes error", *UNGUARDED, "SE", "Saved"],
        [
            [row.number, row.setup.name, row.setup.n_specimens, f"{row.bayes:.3f}"]
            + [f"{row.excess(arm):.1f}" for arm in UNGUARDED]
            + [f"{max(map(row.noise, UNGUARDED)):.2f}", row.saved("horizon")]
            for row in rows
        ],
    )
    shown = ("random", "balanced", "guarded balanced", "guarded")
    guard = table(
        ["Row", *shown, "SE", "Times balanced", "Saved"],
        [
            [
                row.number,
                *(f"{row.excess(arm):.1f}" for arm in shown),
                f"{max(map(row.noise, shown)):.2f}",
                f"{row.excess('guarded') / row.excess('balanced'):.2f}",
                row.saved("guarded"),
            ]
            for row in guard_rows
        ],
    )
    gaps = [
        abs(row.excess(arm) - value) / np.hypot(row.noise(arm), noise)
        for row, (values, noise) in zip(rows, PROTOTYPE, strict=False)
        for arm, value in zip(UNGUARDED, values, strict=True)
    ]
    losses = [
        (gap.mean() / (standard_error(gap) or 1), row.number, rival)
        for row in rows
        if row.setup.right_prior
        for rival in ("random", "balanced", "one-step")
        for gap in [row.results["horizon"].excess - row.results[rival].excess]
    ]
    return (
        f"Excess over the Bayes error x 1000, without the guard\n\n{errors}\n"
        f"With the guard\n\n{guard}\n"
        f"Largest gap from the prototype in {len(gaps)} cells: {max(gaps):.1f} combined SEs.\n"
        "With a right prior, horizon less its rival is at most "
        "{:+.1f} paired SEs (row {}, {}).\n".format(*max(losses))
    )
