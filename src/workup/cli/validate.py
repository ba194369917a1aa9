"""`workup validate`: a saved model or a rule table on other cases."""

from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags, summary
from workup.cli.console import progress_bars
from workup.cli.export import Sql, SqlTable
from workup.cli.terms import WholeCertificate
from workup.workflows.options import CasesFile


def validate(
    model_file: Annotated[
        Path, flags.argument("MODEL", "A model file from `workup fit`, or a rule table.")
    ],
    cases: Annotated[Path, flags.argument("CASES", "Cases that the model has not seen.")],
    *,
    target: flags.Target,
    menu: Annotated[Path | None, flags.option("FILE", "This site's price list.")] = None,
    prevalence: flags.Prevalence = None,
    group: flags.Group = None,
    certificate: WholeCertificate,
    sql: Sql = None,
    sql_table: SqlTable = "cases",
    report: flags.Report,
    compute: flags.Jobs,
    reading: flags.Reading,
) -> None:
    """Score a saved model or a rule table on other cases. Given requirements, certify the table."""
    file, shares = (
        CasesFile(cases, target, group, reading),
        flags.amounts("--prevalence", prevalence),
    )
    with progress_bars():
        result = workflows.validate_model(
            model_file,
            file,
            report,
            compute,
            menu,
            shares or None,
            terms=certificate.terms if certificate else None,
            sql=sql,
            sql_table=sql_table,
        )
    summary.show(result, report, sql=sql)
