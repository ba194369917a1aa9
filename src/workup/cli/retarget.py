"""`workup retarget`: new prices, budget or prevalence for a saved model, with no refit."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags, terms
from workup.cli.console import beside, progress_bars
from workup.errors import InputError
from workup.report.wording import money, percent, rounds
from workup.workflows.options import CasesFile

_ONLY_VALIDATE = "To see its accuracy and spend, run workup validate on other cases."


def retarget(
    model_file: flags.Model,
    cases: Annotated[
        Path | None,
        flags.argument(
            "[CASES]", "The training cases. Larger changes need them, and the command says when."
        ),
    ] = None,
    *,
    output: flags.ModelOutput,
    target: flags.OptionalTarget = None,
    goal: flags.Goal,
    limits: terms.Terms,
    no_terms: Annotated[
        bool, flags.switch("--no-terms", "Remove the model's requirements, such as --max-missed.")
    ] = False,
    group: flags.Group = None,
    compute: flags.Jobs,
    reading: flags.Reading,
) -> None:
    """Change a model's prices, budget or prevalence without fitting it again.

    A setting that you leave out stays as it is. To clear one, write `none`, as in --max-cost none.

    Requirements such as --max-missed replace all those that the model had. They need CASES, and
    the new model has no certificate.
    """
    if (cases is None) != (target is None):
        raise InputError("CASES and --target go together. Give both, or neither.")
    file = None if cases is None else CasesFile(cases, str(target), group, reading)
    if limits or no_terms:
        goal = replace(goal, settings={**goal.settings, "terms": limits or None})
    with progress_bars():
        point = workflows.retarget_model(model_file, goal, output, compute, file)
    with beside(output):
        print(f"Saved the model to {output}")
        print(_expectation(point) if point is not None or file is None else _ONLY_VALIDATE)


def _expectation(point: Mapping[str, float] | None) -> str:
    if point is None:
        return (
            "The accuracy and spend under these settings are not known. To estimate them, give "
            "CASES and --target."
        )
    referred = (
        f", {percent(point['referred'])} referred (the accuracy counts them by their best "
        "diagnosis)"
        if point["referred"]
        else ""
    )
    pace = rounds(point["mean_rounds"], point["mean_wait"]) if "mean_wait" in point else ""
    return (
        f"Expected: accuracy {percent(point['accuracy'])}, mean spend {money(point['mean_cost'])} "
        f"on {point['mean_tests']:.1f} tests{pace}{referred}.\nThe same cases were used to choose "
        "when to stop testing, so these figures may be a little too good."
    )
