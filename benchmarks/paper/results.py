"""Raw results, a file for each experiment, set and method. Delete a file to measure it again."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def measure(
        self, experiment: str, name: str, part: str, work: Callable[..., pd.DataFrame], *arguments
    ) -> pd.DataFrame:
        path = self.folder / f"{experiment}.{name}.{part}.csv"
        if not path.exists():
            started = time.process_time()
            table = work(*arguments)
            seconds = time.process_time() - started
            table.assign(set=name, part=part, part_seconds=seconds).to_csv(path, index=False)
            print(f"{experiment}, {name}, {part}: {seconds:.0f} CPU s", file=sys.stderr)
        return pd.read_csv(path)

    def all(self, experiment: str) -> pd.DataFrame:
        tables = [pd.read_csv(path) for path in sorted(self.folder.glob(f"{experiment}.*.csv"))]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def cpu_minutes(self) -> float:
        firsts = (pd.read_csv(path, nrows=1) for path in self.folder.glob("*.*.*.csv"))
        return sum(first["part_seconds"][0] for first in firsts) / 60
