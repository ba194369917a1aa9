"""workup with its defaults on thirteen more tables, with many classes or many columns.

    python -m benchmarks.wide DATA_FOLDER --peers CSV

The CSV has a row per method, dataset and split, with accuracies as shares in cap_1 ... cap_8,
mean_2 and mean_4. Tables of over 1,000 rows run their first two splits.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.protocol import CAPS, Split, arguments, quietly_on_one_thread, retargeted, splits
from benchmarks.tables import markdown
from workup import Cascade

SETS = (
    *("arrhythmia", "audiology", "cad_alizadeh", "cardiotocography", "coimbra", "dermatology"),
    *("hcv", "hypothyroid", "mi_complications", "primary_tumor", "retinopathy", "soybean"),
    "splice",
)
MEANS = (2, 4)


def measure(split: Split, blanks: bool) -> dict[str, float]:
    started = time.process_time()
    dictionary = pd.DataFrame({"column": split.X_train.columns, "blank": "result"})
    model = Cascade(dictionary=dictionary if blanks else None, random_state=0).fit(
        split.X_train, split.y_train
    )
    found = {"split": split.number, "fit_cpu_s": time.process_time() - started}
    for cap in sorted({*CAPS, *MEANS}):
        found[f"cap_{cap}"] = model.retarget(max_cost=cap).score(split.X_test, split.y_test)
    for mean in MEANS:
        trail = retargeted(model, split.X_train, split.y_train, mean_cost=mean).replay(split.X_test)
        found[f"mean_{mean}"] = (trail["diagnosis"] == split.y_test).mean()
        found[f"spent_{mean}"] = trail["cost"].mean()
    return found


def in_percent(results: pd.DataFrame) -> pd.DataFrame:
    """By set: the accuracy at the caps and at each mean."""
    columns = {"Caps": results[[f"cap_{cap}" for cap in CAPS]].mean(axis=1)}
    columns |= {f"Mean of {mean}": results[f"mean_{mean}"] for mean in MEANS}
    return 100 * pd.DataFrame(columns).groupby(results["dataset"]).mean()


def of_the_peer(results: pd.DataFrame) -> pd.DataFrame:
    """At a mean it gets the better of its curve and a fixed count; 4 is midway from 3 to 5."""
    fixed = results.assign(mean_2=results["cap_2"], mean_4=results[["cap_3", "cap_5"]].mean(axis=1))
    return in_percent(results).combine(in_percent(fixed), np.maximum)


def main() -> None:
    parser = arguments(__doc__, SETS)
    parser.add_argument("--peers", type=Path, metavar="CSV")
    parser.add_argument("--blanks", action="store_true", help="take every blank as a result")
    options = parser.parse_args()
    with quietly_on_one_thread():
        results = pd.DataFrame(
            {"dataset": name} | measure(split, options.blanks)
            for name in options.sets
            for split in splits(options.folder, name, options.splits, options.seed)
            if split.number < 2 or len(split.X_train) + len(split.X_test) < 1000
        )
    ours, means = in_percent(results), results.groupby("dataset").mean()
    table = {}
    for name, figures in ours.items():
        table[name] = figures
        if options.peers:
            peers = pd.read_csv(options.peers).query("method == 'GDFS'")
            theirs = of_the_peer(peers.merge(results[["dataset", "split"]]))
            table[f"Lead ({str(name).lower()})"] = figures - theirs[name]
    for mean in MEANS:
        table[f"Mean less cap of {mean}"] = 100 * (means[f"mean_{mean}"] - means[f"cap_{mean}"])
        table[f"Spent of {mean}"] = means[f"spent_{mean}"]
    frame = pd.DataFrame(table | {"Fit (CPU s)": means["fit_cpu_s"]})
    frame.loc["mean"] = frame.mean()
    rows = frame.map("{:.1f}".format).reset_index(names="Set").to_dict("records")
    print(markdown("Accuracy (%), and the lead over GDFS in points", rows))


if __name__ == "__main__":
    main()
