"""`workup demo`: the whole job on bundled data."""

import sys
from pathlib import Path
from typing import Annotated

from workup import workflows
from workup._utils.shell import typed
from workup.cli import flags, summary
from workup.cli.console import progress_bars
from workup.cli.serve import DEFAULT_PORT, LOOPBACK, Port, serve_model
from workup.report.wording import money, probability
from workup.workflows.options import ReportOptions


def demo(
    folder: Annotated[Path, flags.output("FOLDER", "Where to put the files.")] = Path(
        "workup-demo"
    ),
    serve: Annotated[
        bool, flags.switch("--serve", "Then open the bedside page on the demo's model.")
    ] = False,
    port: Port = DEFAULT_PORT,
) -> None:
    """See the whole job on breast cancer data: model, report and a worked case."""
    if not serve:
        _run(folder)
        return
    from workup.web.server import listen

    with listen(LOOPBACK, port) as listener:  # first, since a busy port should not cost a fit
        model_file, name, note = _run(folder), workflows.demo.TITLE, workflows.demo.NOTE
        print()
        serve_model(model_file, listener, name, note, open_browser=sys.stdout.isatty())


def _run(folder: Path) -> Path:
    model_file, report = folder / workflows.demo.MODEL, folder / workflows.demo.REPORT
    with progress_bars():
        result = workflows.demo.run(folder)
    summary.show(result, ReportOptions(report), model_file)
    print(f"Saved the cases and the price list to {folder}\n\n{workflows.demo.NOTE}")
    case = workflows.demo.worked_case(folder)
    print(f"\nCase {case.number}, step by step:")
    for advice in case.steps:
        step = f"diagnose {advice.diagnosis}, having spent {money(advice.spent)}"
        if advice.test is not None:
            step = f"order {advice.test} (the result is {case.results[advice.test]:g})"
        print(f"  Chance of malignant {probability(advice.probabilities['malignant'])}: {step}")
    print(f"  The recorded diagnosis is {case.truth}. (The model saw this case in training.)")
    first = [f"{column}={value}" for column, value in case.results.items()][:1]
    print(f"\nOpen {report} in a browser, or ask for advice yourself:")
    print(f"  {typed(['workup', 'next', str(model_file), *first])}")
    return model_file
