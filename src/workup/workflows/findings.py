"""Round off a run's figures: say what would repeat it, and write the report."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from workup._utils.atomic import digest_of
from workup.evaluation.figures import Asked
from workup.workflows.options import ReportOptions


def provenance(report: ReportOptions, inputs: Iterable[Path | None]) -> dict[str, Any]:
    """The command and a digest of each input, where the figures will be kept."""
    if report.command is None or not (report.path or report.as_json):
        return {}
    digests = {str(path): digest_of(path) for path in inputs if path is not None}
    return {"source": {"command": report.command, "sha256": digests}}


def asked_in(report: ReportOptions) -> Asked:
    return Asked(report.by or None, report.healthy, report.compare, report.margin, report.confirm)


def write_findings(result: dict[str, Any], report: ReportOptions, usual_title: str) -> None:
    if report.path is not None:
        from workup.report.policy.page import write_report  # Matplotlib is slow to import

        write_report(result, report.path, title=report.title or usual_title, note=report.note)
