"""Score a saved model on a file of other cases."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workup._utils import parallel
from workup.errors import about
from workup.evaluation.validation import at_site, validation_figures
from workup.loading import load_policy
from workup.problem.menu import Menu
from workup.workflows.cases import read_cases
from workup.workflows.findings import asked_in, provenance, write_findings
from workup.workflows.options import CasesFile, Compute, ReportOptions
from workup.workflows.outputs import check_outputs


def validate_model(
    model_file: Path,
    cases: CasesFile,
    report: ReportOptions,
    compute: Compute,
    menu: Path | None = None,
    prevalence: Mapping[str, float] | None = None,
) -> dict[str, Any]:
    """The figures, once any report is written. `menu` and `prevalence` are the site's own."""
    inputs = [model_file, *cases.paths, menu]
    check_outputs([report.path], inputs)
    home = load_policy(model_file)
    fitted, table = at_site(home, menu and Menu.read(menu), prevalence), read_cases(cases, home)
    with parallel.scheduler(compute.scheduler), about(cases.path):
        result = validation_figures(fitted, home, *table, asked_in(report), compute.n_jobs)
    result |= provenance(report, inputs)
    write_findings(result, report, "Does the testing policy hold on these cases?")
    return result
