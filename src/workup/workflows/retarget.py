"""Turn a saved model to a new goal."""

from pathlib import Path
from typing import Any

from workup._utils import parallel
from workup.cascade.base import fitted_policy
from workup.cascade.estimator import Cascade
from workup.errors import InputError, notify
from workup.loading import load
from workup.policy.fitted import chosen_point
from workup.workflows.cases import for_fitting, read_cases
from workup.workflows.goals import arguments_for
from workup.workflows.options import CasesFile, Compute, GoalOptions
from workup.workflows.outputs import check_outputs


def retarget_model(
    model_file: Path,
    goal: GoalOptions,
    output: Path,
    compute: Compute,
    cases: CasesFile | None = None,
) -> Any:
    """Save the model under these changes to its goal. `cases` draw a new frontier.

    Returns the frontier's row for the new operating point, or None if it has none.
    """
    check_outputs(
        [output], [model_file, *(cases.paths if cases else ()), goal.settings.get("menu")]
    )
    model = load(model_file)
    if not isinstance(model, Cascade):
        raise InputError(
            f"{model_file} is a neural cascade, which is trained for one set of prices. "
            "Fit again with the new settings."
        )
    task = fitted_policy(model).goal.task
    changes = arguments_for(
        goal,
        model.classes_,
        task.schema.names,
        model_file,
        lambda: task.with_menu(None).menu,
        task.menu,
    )
    if not changes and cases is None:
        raise InputError("Nothing to change. Give a setting, such as --mean-cost 50.")
    table = (
        () if cases is None else for_fitting(cases.path, read_cases(cases, fitted_policy(model)))
    )
    with parallel.scheduler(compute.scheduler):
        retargeted = model.retarget(*table, **changes, n_jobs=compute.n_jobs)
    retargeted.save(output)
    if model.certificate_:
        notify(
            "The new model has no certificate, and no longer keeps to the certified requirements. "
            "To get a certificate for the new settings, fit again with them."
        )
    return chosen_point(fitted_policy(retargeted))
