"""The time and memory that `workup pivot` takes on large exports.

python -m benchmarks.exports
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import markdown

_PANDAS = """
import pandas as pd
results = pd.read_csv("long.csv", parse_dates=["time"]).sort_values("time", kind="stable")
early = results[results["time"] < "2024-07-01"].drop_duplicates(["stay", "test"])
early.pivot(index="stay", columns="test", values="value").to_csv("theirs.csv")
"""
_JSON = "import json\nfor line in open('observations.ndjson'): json.loads(line)"
_COLUMNS = "--id stay --test test --value value --time time"
_USAGE = """
import atexit, time
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(time.process_time(), peak()))
"""


def _pivot(arguments: str) -> str:
    return f"from workup.cli import main\nmain('pivot {arguments} -o ours.csv'.split())"


def _export(n_rows: int, n_tests: int, draw_size: int) -> pd.DataFrame:
    rng, draw = np.random.default_rng(0), np.arange(n_rows) // draw_size
    minutes = pd.to_timedelta(rng.integers(366 * 1440, size=draw[-1] + 1)[draw], unit="min")
    names = np.char.add("test ", np.arange(n_tests).astype(str))
    results = {
        "stay": draw // 5,
        "time": pd.Timestamp("2024-01-01") + minutes,
        "test": names[rng.integers(n_tests, size=n_rows)],
        "value": rng.lognormal(3, 1, n_rows).round(1),
    }
    return pd.DataFrame(results)


def _write_observations(results: pd.DataFrame, path: Path) -> None:
    """Each with an id and a value of its own, which is the worst case for memory."""
    with path.open("w") as stream:
        for row in results.itertuples():
            coding = {
                "system": "http://loinc.org",
                "code": f"{row.test[5:]}-0",
                "display": row.test,
            }
            observation = {
                "resourceType": "Observation",
                "id": f"{row.Index:036}",
                "status": "final",
                "category": [{"coding": [{"code": "laboratory"}]}],
                "code": {"coding": [coding]},
                "subject": {"reference": f"Patient/{row.stay:036}"},
                "effectiveDateTime": f"{row.time.isoformat()}+01:00",
                "valueQuantity": {"value": row.value + 1e-9 * row.Index, "code": "g/L"},
            }
            print(json.dumps(observation), file=stream)


def main() -> None:
    jobs = {
        "5 million rows": (_PANDAS, _pivot(f"long.csv {_COLUMNS} --before 2024-07-01")),
        "the same, with a status and a unit": (
            _PANDAS.replace("long", "wide"),
            _pivot(f"wide.csv {_COLUMNS} --before 2024-07-01 --unit unit --where status=F"),
        ),
        "the same, where each row has its own second": (
            _PANDAS.replace("long", "seconds"),
            _pivot(f"seconds.csv {_COLUMNS} --before 2024-07-01"),
        ),
        "a million FHIR Observations": (_JSON, _pivot("observations.ndjson")),
        "15,000 tests, with a price template": (
            _PANDAS.replace("long", "many"),
            _pivot(f"many.csv {_COLUMNS} --before 2024-07-01 --menu-template costs.csv"),
        ),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        (results := _export(5_000_000, 40, 10)).to_csv(Path(folder, "long.csv"), index=False)
        results.assign(status="F", unit="g/L").to_csv(Path(folder, "wide.csv"), index=False)
        own = results["time"] + pd.to_timedelta(np.arange(len(results)) % 3600, unit="s")
        results.assign(time=own).to_csv(Path(folder, "seconds.csv"), index=False)
        _write_observations(results.head(1_000_000), Path(folder, "observations.ndjson"))
        _export(1_000_000, 15_000, 100).to_csv(Path(folder, "many.csv"), index=False)
        for name, programs in jobs.items():
            (base, _), (seconds, peak) = (_usage(program, folder) for program in programs)
            figures = f"{seconds:.1f}", f"{seconds / base:.1f}", f"{peak / 1000:.0f}"
            headings = "Seconds", "Times the baseline", "Peak (MB)"
            rows.append({"Export": name} | dict(zip(headings, figures, strict=True)))
    print(markdown("workup pivot", rows))


def _usage(program: str, folder: str) -> tuple[float, float]:
    """Processor seconds and peak kilobytes."""
    command = [sys.executable, "-c", _USAGE + program]
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    seconds, peak = said.stdout.split()[-2:]
    return float(seconds), float(peak)


if __name__ == "__main__":
    main()
