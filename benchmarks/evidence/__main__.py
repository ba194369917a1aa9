"""python -m benchmarks.evidence [PART ...] --data FOLDER"""

import argparse
import warnings
from pathlib import Path

from benchmarks.evidence import certificates, decisions, intervals, patients, real
from benchmarks.tables import markdown
from workup import Notice

N_MODELS = 5


def main() -> None:
    simulated = {
        "certificates": lambda: certificates.table(given.studies, N_MODELS),
        "intervals": lambda: intervals.validation_table(given.studies, N_MODELS),
        "decisions": lambda: decisions.table(given.refits),
        "refits": lambda: intervals.refits_table(given.refits),
    }
    on_data = {
        "hypothyroid": lambda: real.hypothyroid(given.data, given.splits),
        "promises": lambda: real.promises(given.data, given.splits),
        "patients": lambda: patients.table(given.data),
        "time": lambda: real.report_time(given.data),
    }
    parts = simulated | on_data
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--data", type=Path, help="a folder with NAME/data.csv for each set")
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--refits", type=int, default=100, help="studies that each fit anew")
    parser.add_argument("--splits", type=int, default=5)
    given = parser.parse_args()
    available = parts if given.data else simulated
    if others := set(given.parts) - set(available):
        parser.error(f"{', '.join(sorted(others))}: unknown, or in need of --data")
    warnings.simplefilter("ignore", Notice)
    for name in given.parts or available:
        print(markdown(name.capitalize(), parts[name]()), flush=True)


if __name__ == "__main__":
    main()
