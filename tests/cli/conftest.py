import numpy as np
import pandas as pd
import pytest

from workup.cli import main


@pytest.fixture
def workup(capsys):
    """Run a command; give its exit code, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """A folder with cases.csv, costs.csv and model.workup. Tests must not write there."""
    folder, rng, n = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0), 150
    ill = rng.random(n) < 0.4
    pd.DataFrame(
        {
            "id": [f"{number:04}" for number in np.arange(n) // 2],
            "age>=50": np.where(rng.random(n) < 0.3 + 0.4 * ill, "yes", "no"),
            "Na+ [mmol/L]": (138 + 3 * rng.normal(size=n) + 5 * ill).round(1),
            "scan": (rng.normal(size=n) + 3 * ill).round(2),
            "outcome": np.where(ill, "=ill", "well"),
        }
    ).to_csv(folder / "cases.csv", index=False)
    (folder / "costs.csv").write_text("test,cost\nage>=50,0\nNa+ [mmol/L],2\nscan,30\n")
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                *("fit", str(folder / "cases.csv"), "--target", "outcome", "--error-cost", "500"),
                *("--menu", str(folder / "costs.csv"), "-o", str(folder / "model.workup")),
            ]
        )
    return folder
