"""What no policy may do, on random small menus with panels, fees and prerequisites.

    python -m benchmarks.laws [--problems N]

Each law gives its worst shortfall, beyond two standard errors on fresh cases: in points of
accuracy, or in percent of spend + errors. The tests hold a few problems to 2 points and 3%.
"""

import argparse
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.exact import Truth
from benchmarks.protocol import quietly_on_one_thread, retargeted
from benchmarks.tables import markdown
from workup import Cascade, Menu
from workup.cascade.base import fitted_policy
from workup.policy.frontier import OperatingPoint

N_TRAINING, N_FRESH = 1000, 3000


def random_menu(names: list[str], rng: np.random.Generator, prices: np.ndarray) -> Menu:
    """A test for each name, but a panel for the last two; perhaps a fee and a prerequisite."""
    rows = [{"test": name, "cost": price} for name, price in zip(names[:-1], prices, strict=True)]
    rows[-1]["reveals"] = names[-2:]
    if rng.random() < 0.6:
        fee = int(rng.integers(1, 10))
        for row in rng.choice(rows, 2, replace=False):
            row |= {"group": "g", "discounted_cost": row["cost"], "cost": row["cost"] + fee}
    if rng.random() < 0.6:
        first, then = rng.choice(rows, 2, replace=False)
        then["after"] = first["test"]
    return Menu(rows)


@dataclass(frozen=True)
class Clinic:
    """Correlated normal results, each shifted in class 1. Dearer tests tend to tell more."""

    seed: int

    @cached_property
    def _design(self) -> tuple[np.ndarray, Menu, float]:
        rng = np.random.default_rng(self.seed)
        shifts = np.exp(rng.uniform(np.log(0.3), np.log(3), rng.integers(4, 7)))
        prices = np.ceil(6 * shifts[:-1] ** 2 * np.exp(rng.normal(0, 0.7, len(shifts) - 1)))
        names = [f"x{index}" for index in range(len(shifts))]
        return shifts, random_menu(names, rng, prices), float(rng.choice([50, 200, 1000]))

    @property
    def menu(self) -> Menu:
        return self._design[1]

    @property
    def error_cost(self) -> float:
        return self._design[2]

    def draw(self, n_cases: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
        """Also has a column `genome`, which gives the class away and is on no menu."""
        rng, shifts = np.random.default_rng([self.seed, seed]), np.append(self._design[0], 6)
        y = rng.integers(2, size=n_cases)
        noise = 0.9 * rng.normal(size=(n_cases, len(shifts))) + 0.44 * rng.normal(size=(n_cases, 1))
        names = [*(f"x{index}" for index in range(len(shifts) - 1)), "genome"]
        return pd.DataFrame(noise + np.outer(y, shifts), columns=names), y

    @cached_property
    def fresh(self) -> tuple[pd.DataFrame, np.ndarray]:
        return self.draw(N_FRESH, 1)

    def fit(self, menu: Menu | None = None, **settings: object) -> Cascade:
        return Cascade(menu or self.menu, random_state=0, **settings).fit(*self.draw(N_TRAINING, 0))

    @cached_property
    def model(self) -> Cascade:
        return self.fit(error_cost=self.error_cost)

    def right(self, model: Cascade) -> np.ndarray:
        return 100.0 * (model.predict(self.fresh[0]) == self.fresh[1])

    def totals(self, model: Cascade, error_costs: tuple[float, float]) -> np.ndarray:
        trail, y = model.replay(self.fresh[0]), self.fresh[1]
        return np.asarray(trail["cost"] + np.take(error_costs, y) * (trail["diagnosis"] != y))


def shortfall(ours: np.ndarray, theirs: np.ndarray) -> float:
    """How far our mean is below theirs, beyond two standard errors."""
    gaps = theirs - ours
    return float(gaps.mean() - 2 * gaps.std() / len(gaps) ** 0.5)


def excess(ours: np.ndarray, theirs: np.ndarray) -> float:
    return 100 * shortfall(-ours, -theirs) / theirs.mean()


def _with_prerequisites(menu: Menu, name: str) -> list[str]:
    (test,) = (test for test in menu.tests if test.name == name)
    return [*test.after, name]


def _caps(clinic: Clinic) -> list[float]:
    menu = clinic.menu
    chains = {menu.price(_with_prerequisites(menu, test.name)) for test in menu.tests}
    everything = menu.price(test.name for test in menu.tests)
    return sorted({*chains, *np.linspace(0, everything, 6)[1:].round()})


def a_larger_cap(clinic: Clinic) -> float:
    capped = (clinic.model.retarget(error_cost=None, max_cost=cap) for cap in _caps(clinic))
    return max(shortfall(more, less) for less, more in combinations(map(clinic.right, capped), 2))


def the_best_single_test(clinic: Clinic) -> float:
    singles = []
    for test in clinic.menu.tests:
        alone = clinic.model.retarget(menu=[replace(test, after=())], error_cost=None, max_cost=1e9)
        price = clinic.menu.price(_with_prerequisites(clinic.menu, test.name))
        singles.append((price, clinic.right(alone)))
    worst = -np.inf
    for cap in _caps(clinic):
        ours = clinic.right(clinic.model.retarget(error_cost=None, max_cost=cap))
        worst = max([worst, *(shortfall(ours, right) for price, right in singles if price <= cap)])
    return worst


def more_results(clinic: Clinic) -> float:
    names = [name for test in clinic.menu.tests for name in test.reveals]
    menus = (dict.fromkeys(names[:count], 0) for count in range(1, len(names) + 1))
    known = (clinic.model.retarget(menu=menu, error_cost=None, max_cost=0) for menu in menus)
    return max(shortfall(more, less) for less, more in combinations(map(clinic.right, known), 2))


def a_test_that_cannot_pay(clinic: Clinic) -> float:
    """Infinite if it is ever ordered."""
    price = clinic.error_cost * (0.5, 1, 1e4)[clinic.seed % 3]
    menu = Menu([*clinic.menu.tests, {"test": "genome", "cost": price}])
    model, costs = clinic.fit(menu, error_cost=clinic.error_cost), (clinic.error_cost,) * 2
    if any("genome" in tests for tests in model.replay(clinic.fresh[0])["tests"]):
        return np.inf
    return excess(clinic.totals(model, costs), clinic.totals(clinic.model, costs))


def another_currency(clinic: Clinic) -> float:
    """The percent of cases whose orders change, by `retarget` or a new fit, with a cap or none."""
    tests, X = clinic.menu.tests, clinic.fresh[0]
    cents = [replace(t, cost=t.cost * 100, discounted_cost=t.discounted_cost * 100) for t in tests]
    cap = _caps(clinic)[-3] if clinic.seed % 2 else None
    settings = {"error_cost": clinic.error_cost * 100, "max_cost": cap and cap * 100}
    model = clinic.fit(error_cost=clinic.error_cost, max_cost=cap) if cap else clinic.model
    others = model.retarget(menu=cents, **settings), clinic.fit(Menu(cents), **settings)
    before = model.replay(X)["tests"]
    return max(100 * (other.replay(X)["tests"] != before).mean() for other in others)


def a_small_change(clinic: Clinic) -> float:
    model, cost = clinic.model, clinic.error_cost
    changes = [
        ({"error_cost": {0: cost, 1: 1.1 * cost}}, (cost, 1.1 * cost)),
        ({"error_cost": 0.9 * cost}, (0.9 * cost,) * 2),
        ({"prevalence": {1: 0.48}}, (cost, cost)),
    ]
    return max(
        excess(clinic.totals(model.retarget(**change), costs), clinic.totals(model, costs))
        for change, costs in changes
    )


def a_mean_budget(clinic: Clinic) -> float:
    """Against a cap of the same size."""
    budget = _caps(clinic)[1 + clinic.seed % 3]
    ours = clinic.model.retarget(*clinic.draw(N_TRAINING, 0), error_cost=None, mean_cost=budget)
    capped = clinic.model.retarget(error_cost=None, max_cost=budget)
    return shortfall(clinic.right(ours), clinic.right(capped))


def a_cap_beside_a_budget(clinic: Clinic) -> float:
    """A cap that just lets the most expensive test in, against one that just keeps it out."""
    highest = max(
        clinic.menu.price(_with_prerequisites(clinic.menu, t.name)) for t in clinic.menu.tests
    )
    less, more = (
        clinic.fit(mean_cost=highest / 3, max_cost=cap) for cap in (highest - 0.5, highest)
    )
    return shortfall(clinic.right(more), clinic.right(less))


def a_capped_model_at_a_new_error_cost(clinic: Clinic) -> float:
    """Against a fit at that price."""
    cap, costs = _caps(clinic)[-3], (clinic.error_cost,) * 2
    ours = retargeted(
        clinic.fit(max_cost=cap), *clinic.draw(N_TRAINING, 0), error_cost=clinic.error_cost
    )
    direct = clinic.fit(max_cost=cap, error_cost=clinic.error_cost)
    return excess(clinic.totals(ours, costs), clinic.totals(direct, costs))


# Each with the most that it may give.
LAWS = {
    a_larger_cap: 2,
    the_best_single_test: 2,
    more_results: 2,
    a_mean_budget: 2,
    a_cap_beside_a_budget: 2,
    a_capped_model_at_a_new_error_cost: 3,
    a_test_that_cannot_pay: 3,
    a_small_change: 3,
    another_currency: 0,
}


def tiny_problem(seed: int) -> tuple[Truth, Menu, float, float | None]:
    """Three or four tests of a known distribution, a price for errors and perhaps a cap."""
    rng = np.random.default_rng(seed)
    truth = Truth.random(rng, rng.integers(2, 4, rng.integers(4, 6)), n_classes=rng.integers(2, 4))
    menu = random_menu(truth.names, rng, rng.integers(1, 15, len(truth.names) - 1).tolist())
    cap = round(rng.uniform(0.3, 0.9) * sum(test.cost for test in menu.tests)) if seed % 2 else None
    return truth, menu, float(rng.choice([50, 100, 300, 1000])), cap


def above_the_optimum(seed: int) -> float:
    """In percent, for the policy that a fit tries on so small a problem, given the true belief."""
    truth, menu, error_cost, cap = tiny_problem(seed)
    point = OperatingPoint("lookahead", "risk", 1 / error_cost, 1 / error_cost)
    ours = truth.total_cost(truth.policy(point, menu, cap, error_cost=error_cost))
    return 100 * (ours / truth.optimum(menu, error_cost, np.inf if cap is None else cap) - 1)


def fitted_above_the_optimum(seed: int, n_cases: int = 20_000) -> float:
    """Likewise for a default fit on cases from that distribution."""
    truth, menu, error_cost, cap = tiny_problem(seed)
    drawn = np.random.default_rng(seed).choice(truth.joint.size, n_cases, p=truth.joint.ravel())
    rows, y = np.divmod(drawn, truth.n_classes)
    model = Cascade(menu, error_cost=error_cost, max_cost=cap, random_state=0)
    model.fit(pd.DataFrame(truth.rows[rows], columns=truth.names), y)
    ours = truth.total_cost(fitted_policy(model).policy())
    return 100 * (ours / truth.optimum(menu, error_cost, np.inf if cap is None else cap) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--problems", type=int, default=40)
    parser.add_argument("--first", type=int, default=1000, help="the seed of the first")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.problems)
    with quietly_on_one_thread():
        found = np.array([[law(clinic) for law in LAWS] for clinic in map(Clinic, seeds)]).T
        gaps = {
            "The true belief": [above_the_optimum(seed) for seed in seeds],
            "A fit on 20,000 cases": [fitted_above_the_optimum(seed) for seed in seeds],
        }
    rows = [
        {
            "Law": law.__name__.replace("_", " "),
            "Worst": f"{values.max():.1f}",
            "Limit": str(limit),
            "Seeds past it": " ".join(
                str(seeds[index]) for index in np.flatnonzero(values > limit)
            ),
        }
        for (law, limit), values in zip(LAWS.items(), found, strict=True)
    ]
    print(markdown(f"Laws, on {len(seeds)} problems", rows))
    rows = [
        {"Belief": name, "Mean": f"{np.mean(values):.2f}", "Worst": f"{np.max(values):.1f}"}
        for name, values in gaps.items()
    ]
    print(markdown("Spend + errors above the optimum (%)", rows))


if __name__ == "__main__":
    main()
