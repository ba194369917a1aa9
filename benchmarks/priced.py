"""Spend + errors under real price lists, beside the best fixed panel and LightGBM's CEGB.

    python -m benchmarks.priced DATA_FOLDER [--plot PNG]

DATA_FOLDER holds NAME/data.csv and NAME/costs.csv for each set.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.priced_peers import cegb, chosen, fixed_panels
from benchmarks.protocol import Split, arguments, quietly_on_one_thread, retargeted, splits
from benchmarks.tables import markdown
from workup import Cascade, Menu
from workup.cascade.base import fitted_policy
from workup.evaluation.strategies import ordering_everything
from workup.policy.trail import outcomes_of

SETS = ("heart", "pima", "hepatitis", "hypothyroid")
ERROR_COSTS = (100, 300, 1000, 3000)
PLOTTED_COSTS = (10, 30, *ERROR_COSTS, 10_000)
PRODUCT, PEERS = "workup", {"Fixed panel": fixed_panels, "CEGB": cegb}


def measure(split: Split, menu: Menu) -> tuple[list[tuple], tuple[float, float, float]]:
    """Each method's spend and error at each error cost; and the default policy beside all tests."""
    model = Cascade(menu, error_cost=max(PLOTTED_COSTS), random_state=0)
    model.fit(*(training := (split.X_train, split.y_train)))

    def outcome(trail: pd.DataFrame) -> tuple[float, float]:
        return trail["cost"].mean(), (trail["diagnosis"] != split.y_test).mean()

    records = [
        (
            PRODUCT,
            split.number,
            cost,
            *outcome(retargeted(model, *training, error_cost=cost).replay(split.X_test)),
        )
        for cost in PLOTTED_COSTS
    ]
    for method, run in PEERS.items():
        points = list(run(split, menu))
        picks = ((cost, chosen(points, cost)) for cost in PLOTTED_COSTS)
        records += [(method, split.number, cost, p.spend, p.error) for cost, p in picks]
    spend, error = outcome(retargeted(model, *training, error_cost=None).replay(split.X_test))
    cases = fitted_policy(model).goal.task.cases(split.X_test, split.y_test)
    full = outcomes_of(ordering_everything(fitted_policy(model)), cases.values)
    full_price, full_error = full.cost.mean(), (full.diagnosis != cases.truth).mean()
    return records, (100 * (1 - error), 100 * (1 - full_error), spend / full_price)


def total_row(name: str, results: pd.DataFrame) -> dict[str, str]:
    scored = results[results["error_cost"].isin(ERROR_COSTS)]
    totals = scored.assign(total=scored["spend"] + scored["error_cost"] * scored["error"])
    by_split = totals.pivot_table("total", "split", "method")
    row = {"Set": name} | {method: f"{by_split[method].mean():.1f}" for method in (PRODUCT, *PEERS)}
    for method in PEERS:
        saving = by_split[method] - by_split[PRODUCT]
        row[f"Saving over {method}"] = f"{saving.mean():+.1f} ± {saving.sem():.1f}"
    return row


def plot(results: dict[str, pd.DataFrame], path: Path) -> None:
    figure = Figure(figsize=(3.2 * len(results), 3.2), layout="constrained")
    for axis, (name, frame) in zip(
        figure.subplots(1, len(results), squeeze=False)[0], results.items(), strict=True
    ):
        for method in (PRODUCT, *PEERS):
            curve = (
                frame[frame["method"] == method].groupby("error_cost")[["spend", "error"]].mean()
            )
            axis.plot(curve["spend"], 100 * (1 - curve["error"]), "o-", markersize=3, label=method)
        axis.set(title=name, xlabel="Mean spend", ylabel="Test accuracy (%)")
    axis.legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = arguments(__doc__, SETS)
    parser.add_argument("--plot", type=Path, metavar="PNG")
    options = parser.parse_args()
    results, defaults = {}, []
    for name in options.sets:
        with quietly_on_one_thread():
            menu = Menu.read(options.folder / name / "costs.csv")
            runs = [
                measure(s, menu) for s in splits(options.folder, name, options.splits, options.seed)
            ]
        records = [record for run in runs for record in run[0]]
        results[name] = pd.DataFrame(
            records, columns=["method", "split", "error_cost", "spend", "error"]
        )
        accuracy, everything, share = np.mean([run[1] for run in runs], axis=0)
        defaults.append(
            {
                "Set": name,
                "Accuracy": f"{accuracy:.1f}",
                "All tests": f"{everything:.1f}",
                "Share of their price": f"{share:.0%}",
            }
        )
    title = f"Spend + errors, averaged over error costs of {', '.join(map(str, ERROR_COSTS))}"
    print(markdown(title, [total_row(name, frame) for name, frame in results.items()]))
    print(markdown("With no budget and no error cost", defaults))
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
