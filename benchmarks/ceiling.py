"""With every test allowed, beside LightGBM on all columns; and the frontier on the way there.

python -m benchmarks.ceiling DATA_FOLDER [--plot PNG]
"""

from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure

from benchmarks.fixed_panels import as_arrays
from benchmarks.protocol import Split, arguments, quietly_on_one_thread, retargeted, splits
from benchmarks.tables import markdown
from workup import Cascade

SETS = ("spambase", "hypothyroid", "bank_marketing", "physionet")
MEAN_COSTS = (0, 1, 1.5, 2, 3, 5, 8)
MAX_TEST_CASES = 4000


def measure(split: Split) -> list[tuple[float, float]]:
    """(mean tests, accuracy) at each budget, with every test allowed, and for LightGBM."""
    X_test, y_test = split.X_test[:MAX_TEST_CASES], split.y_test[:MAX_TEST_CASES]
    model = Cascade(random_state=0).fit(split.X_train, split.y_train)
    n_columns = X_test.shape[1]
    aims = [*({"mean_cost": budget} for budget in MEAN_COSTS), {"max_cost": n_columns}]
    trails = (retargeted(model, split.X_train, split.y_train, **aim).replay(X_test) for aim in aims)
    points = [(trail["cost"].mean(), (trail["diagnosis"] == y_test).mean()) for trail in trails]
    X, coded, y = as_arrays(split)
    peer = LGBMClassifier(reg_lambda=1, n_jobs=1, verbose=-1).fit(X, y)
    return [*points, (n_columns, peer.score(coded[:MAX_TEST_CASES], y_test))]


def main() -> None:
    parser = arguments(__doc__, SETS)
    parser.add_argument("--plot", type=Path, metavar="PNG")
    options = parser.parse_args()
    figure = Figure(figsize=(3.2 * len(options.sets), 3.2), layout="constrained")
    rows = []
    for axis, name in zip(
        figure.subplots(1, len(options.sets), squeeze=False)[0], options.sets, strict=True
    ):
        with quietly_on_one_thread():
            runs = [measure(s) for s in splits(options.folder, name, options.splits, options.seed)]
        tests, accuracy = (np.array(runs) * [1, 100]).T
        lead = pd.Series(accuracy[-2] - accuracy[-1])
        row = {"Set": name}
        row |= {f"mean_cost={b}": f"{accuracy[MEAN_COSTS.index(b)].mean():.1f}" for b in (0, 2, 5)}
        row |= {
            "Every test": f"{accuracy[-2].mean():.1f}",
            "LightGBM": f"{accuracy[-1].mean():.1f}",
        }
        rows.append(row | {"Lead": f"{lead.mean():+.2f} ± {lead.sem():.2f}"})
        axis.plot(
            tests[1:-1].mean(axis=1),
            accuracy[1:-1].mean(axis=1),
            "o-",
            markersize=3,
            label="workup",
        )
        axis.axhline(
            accuracy[-1].mean(), color="gray", linestyle="--", label="LightGBM, all columns"
        )
        axis.set(title=name, xlabel="Mean tests", ylabel="Test accuracy (%)")
    print(markdown(f"Accuracy (%) over {options.splits} splits", rows))
    if options.plot:
        axis.legend()
        figure.savefig(options.plot, dpi=90)


if __name__ == "__main__":
    main()
