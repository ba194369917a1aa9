"""`workup validate`: a saved model on other cases."""

from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags, summary
from workup.cli.console import progress_bars
from workup.workflows.options import CasesFile


def validate(
    model_file: flags.Model,
    cases: Annotated[Path, flags.argument("CASES", "Cases that the model has not seen.")],
    *,
    target: flags.Target,
    menu: Annotated[Path | None, flags.option("FILE", "This site's price list.")] = None,
    prevalence: flags.Prevalence = None,
    group: flags.Group = None,
    report: flags.Report,
    compute: flags.Jobs,
    reading: flags.Reading,
) -> None:
    """Score a saved model on other cases, such as another site's."""
    file, shares = (
        CasesFile(cases, target, group, reading),
        flags.amounts("--prevalence", prevalence),
    )
    with progress_bars():
        result = workflows.validate_model(model_file, file, report, compute, menu, shares or None)
    summary.show(result, report)
