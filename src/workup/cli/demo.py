"""`workup demo`: the whole job on scikit-learn's copy of the Wisconsin breast cancer data."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workup.cli.fit import fit_and_show
from workup.cli.outputs import check_outputs
from workup.cli.serve import DEFAULT_PORT, LOOPBACK, Port, serve_model
from workup.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from workup.cascade.estimator import Cascade

TITLE = "Demo: diagnosing breast cancer"
NOTE = (
    "The prices of tests and errors in this demo are illustrative, not real.\n"
    "The cases are the Wisconsin breast cancer data of Wolberg, Street and Mangasarian (CC BY 4.0)."
)
ERROR_COST = {"malignant": 2000.0, "benign": 1000.0}
# Ten properties of the cell nuclei. Of the three figures for each, the demo uses the worst value.
PRICES = {
    "radius": 10,
    "texture": 8,
    "perimeter": 12,
    "area": 12,
    "smoothness": 8,
    "compactness": 15,
    "concavity": 20,
    "concave_points": 20,
    "symmetry": 10,
    "fractal_dimension": 25,
}


def demo(
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to put the files.")
    ] = Path("workup-demo"),
    serve: Annotated[
        bool, typer.Option("--serve", help="Then open the bedside page on the demo's model.")
    ] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """See the whole job on breast cancer data: model, report and a worked case."""
    if not serve:
        _run(folder)
        return
    from workup.web.server import listen

    with listen(LOOPBACK, port) as listener:  # first, since a busy port should not cost a fit
        model = _run(folder)
        print()
        serve_model(model, listener, name=TITLE, note=NOTE, open_browser=sys.stdout.isatty())


def _run(folder: Path) -> "Cascade":
    import pandas as pd

    from workup._utils.atomic import replacing
    from workup.cascade.estimator import Cascade
    from workup.problem.menu import Menu

    X, y = _cases()
    prices = pd.DataFrame(PRICES.items(), columns=["test", "cost"])
    texts = {
        folder / "cases.csv": X.assign(diagnosis=y).to_csv(index=False).encode(),
        folder / "costs.csv": prices.to_csv(index=False).encode(),
    }
    model_file, report = folder / "demo.workup", folder / "demo.html"
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text:
            raise InputError(f"{path} is not the demo's own file. Choose another folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    check_outputs([*texts, model_file, report], [])
    for path, text in texts.items():
        with replacing(path) as stream:
            stream.write(text)
    print(f"{NOTE}\n\nSaved the cases and the price list to {folder}")

    model = Cascade(menu=Menu(prices), error_cost=ERROR_COST, random_state=0)
    fit_and_show(model, X, y, None, output=model_file, report=report, title=TITLE, note=NOTE)
    first_results = _work_through(model, X, y)
    print(f"\nOpen {report} in a browser, or ask for advice yourself:")
    print("  " + shlex.join(["workup", "next", str(model_file), *first_results]))
    return model


def _cases() -> "tuple[pd.DataFrame, pd.Series]":
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer(as_frame=True)
    labels = data.target.map(dict(enumerate(data.target_names.tolist())))
    results = data.data[[f"worst {name}".replace("_", " ") for name in PRICES]]
    return results.set_axis(list(PRICES), axis=1), labels


def _work_through(model: "Cascade", X: "pd.DataFrame", y: "pd.Series") -> list[str]:
    """Print the path of a case that needs several tests; return its first result."""
    from workup.report.wording import money, probability

    row = int((model.replay(X)["tests"].map(len) > 1).argmax())
    results: dict[str, float] = {}
    print(f"\nCase {row + 1}, step by step:")
    while True:
        advice = model.advise(results)
        chance = f"  Chance of malignant {probability(advice.probabilities['malignant'])}"
        if advice.test is None:
            break
        results[advice.test] = X[advice.test].iloc[row]
        print(f"{chance}: order {advice.test} (the result is {results[advice.test]:g})")
    print(f"{chance}: diagnose {advice.diagnosis}, having spent {money(advice.spent)}")
    print(f"  The recorded diagnosis is {y.iloc[row]}. (The model saw this case in training.)")
    return [f"{column}={value}" for column, value in list(results.items())[:1]]
