"""python -m benchmarks.study NETWORKS_FOLDER [--quick] [--plots FOLDER] [--guards]"""

import argparse
from pathlib import Path

from benchmarks.study import guards, plots, rules, setups, speed


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare sampling rules on simulated studies.")
    parser.add_argument("networks", type=Path, help=f"has {setups.CELL_CYCLE} and {setups.P53}")
    parser.add_argument("--quick", action="store_true", help="100 repetitions")
    parser.add_argument("--repetitions", type=int, help="4,000 a row, or 1,000 with --guards")
    parser.add_argument("--plots", type=Path, default=Path("study-plots"), help="where they go")
    parser.add_argument("--guards", action="store_true", help="compare candidate guards instead")
    options = parser.parse_args()
    for name in (setups.CELL_CYCLE, setups.P53):
        if not (options.networks / name).is_file():
            parser.error(f"{options.networks} has no {name}; see docs/study-benchmarks.md")
    if options.repetitions is not None and options.repetitions < 2:
        parser.error("--repetitions must be at least 2")
    n_runs = options.repetitions or (100 if options.quick else 1000 if options.guards else 4000)
    print(f"{n_runs:,} paired repetitions a row.\n", flush=True)
    if options.guards:
        print(guards.compare(setups.for_choosing(options.networks), n_runs))
        return
    scored = list(enumerate(setups.scored(options.networks), start=1))
    rows = [rules.score(number, setup, n_runs) for number, setup in scored]
    guard_rows = [rules.score_guard(number, setup, n_runs) for number, setup in scored]
    print(rules.report(rows, guard_rows), flush=True)
    plots.draw(rows, guard_rows, options.plots)
    print(speed.report(500 if options.quick else 10_000))
    print(f"Plots are in {options.plots}.")


if __name__ == "__main__":
    main()
