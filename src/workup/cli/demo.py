"""`workup demo`: the whole job on bundled data."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from workup import workflows
from workup._utils.shell import typed
from workup.cli import flags
from workup.cli.console import progress_bars
from workup.cli.serve import DEFAULT_PORT, LOOPBACK, Port, serve_model
from workup.cli.summary import print_wrapped
from workup.report import wording

if TYPE_CHECKING:
    from workup.workflows.demo import Demo, WorkedCase


def demo(
    folder: Annotated[Path, flags.output("FOLDER", "Where to put the files.")] = Path(
        "workup-demo"
    ),
    data: Annotated[
        str, flags.option("NAME", "anaemia, a simulated clinic, or breast-cancer, real biopsies.")
    ] = "anaemia",
    serve: Annotated[
        bool, flags.switch("--serve", "Then open the bedside page on the demo's model.")
    ] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """See the whole job: from a laboratory's export to a protocol, and what it saves."""
    chosen = workflows.demo.named(data)
    if not serve:
        _run(chosen, folder)
        return
    from workup.web.server import listen

    with listen(LOOPBACK, port) as listener:  # first, since a busy port should not cost a fit
        model_file = _run(chosen, folder)
        print()
        serve_model(
            model_file, listener, chosen.title, chosen.note, open_browser=sys.stdout.isatty()
        )


def _run(demo: "Demo", folder: Path) -> Path:
    files = workflows.demo
    cases = files.write_inputs(demo, folder)
    print_wrapped([demo.title, demo.note])
    print(flush=True)
    with progress_bars():
        result = files.run(demo, cases)
    case, model_file = files.worked_case(cases), folder / files.MODEL
    print(*_comparison(result, demo.doctors), "", *_steps(case), sep="\n")
    print(f"\nThe files are in {folder}. Open {files.REPORT} in a browser for the full report.")
    if demo.doctors:
        print(f"{files.PROTOCOL} has a simpler flowchart for paper, with its own figures.")
    print("To ask for advice yourself:")
    first = [f"{column}={result.split()[0]}" for column, result in case.results[0].items()]
    print(f"  {typed(['workup', 'next', str(model_file), *first])}")
    return model_file


def _comparison(result: Mapping[str, Any], doctors: str | None) -> Iterator[str]:
    rivals, rows = result["rivals"], {"workup's policy": result["policy"]}
    if doctors is not None:
        rows["The clinic's doctors"] = rivals["recorded_practice"] | result["compared"][doctors]
    rows |= {wording.strategy(name): rivals[name] for name in ("fixed_panel", "all_tests")}
    cells = (
        (name, wording.percent(row["accuracy"]["value"]), wording.money(row["mean_cost"]["value"]))
        for name, row in rows.items()
    )
    yield from wording.table([("", "Right diagnoses", "Spend per patient"), *cells])
    if doctors is not None:
        change = rivals["recorded_practice"]["difference"]["per_1000"]["spend"]["value"] / 1000
        verb = "saves" if change < 0 else "adds"
        yield f"\nAgainst the doctors, the policy {verb} {wording.money(abs(change))} per patient."
    yield "Each diagnosis was made by a model that had not seen that patient."
    yield f"Decision: {wording.DECISIONS[result['decision']['outcome']]} The report says why."


def _steps(case: "WorkedCase") -> Iterator[str]:
    yield f"Patient {case.number} of the training data, step by step:"
    for advice, results in zip(case.steps, case.results, strict=False):
        found = ", ".join(f"{column} {result}" for column, result in results.items())
        yield f"  Order {' and '.join(advice.tests)}. Result: {found}"
    last = case.steps[-1]
    yield (
        f"  Diagnose {last.diagnosis} (probability "
        f"{wording.probability(last.probabilities[last.diagnosis])}), for a spend of "
        f"{wording.money(last.spent)}. The truth is {case.truth}."
    )
