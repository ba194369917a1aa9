"""`workup fit`: learn a policy, check it on unseen cases, and save it."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags, summary
from workup.cli.console import progress_bars
from workup.cli.expanding import FlagGroup
from workup.cli.flags import Texts, argument, option
from workup.errors import InputError
from workup.workflows.options import CERTIFY_SHARE, CONFIDENCE, CasesFile, CertificateOptions


def _certificate_options(
    min_sensitivity: Annotated[
        Texts,
        option(
            "LABEL=FLOOR",
            "Certify that this share of the class is found, such as ill=0.9. Repeatable.",
        ),
    ] = None,
    max_error: Annotated[
        float | None, option("SHARE", "Certify a ceiling on errors among diagnosed cases.")
    ] = None,
    max_referral: Annotated[
        float | None, option("SHARE", "Certify a ceiling on referrals too.")
    ] = None,
    confidence: Annotated[
        float | None, option("SHARE", f"The certificate's confidence; {CONFIDENCE} by default.")
    ] = None,
    certify_share: Annotated[
        float | None,
        option("SHARE", f"The cases set aside to certify; {CERTIFY_SHARE} by default."),
    ] = None,
) -> CertificateOptions | None:
    if not min_sensitivity and max_error is None:
        extras = {
            "max-referral": max_referral,
            "confidence": confidence,
            "certify-share": certify_share,
        }
        if given := [flag for flag, value in extras.items() if value is not None]:
            raise InputError(
                f"--{given[0]} is for a certificate. Add --min-sensitivity or --max-error."
            )
        return None
    if certify_share is not None and not 0 < certify_share < 1:
        raise InputError(
            f"--certify-share must be above 0 and below 1, such as 0.3, not {certify_share:g}."
        )
    terms = {
        "min_sensitivity": flags.amounts("--min-sensitivity", min_sensitivity),
        "max_error": max_error,
        "max_referral": max_referral,
        "confidence": CONFIDENCE if confidence is None else confidence,
    }
    return CertificateOptions(terms, certify_share or CERTIFY_SHARE)


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """The libraries' many objects live to the end, so scanning them for garbage is wasted."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def fit(
    cases: Annotated[Path, argument("CASES", "Past cases, one in each row.")],
    *,
    target: flags.Target,
    output: flags.ModelOutput,
    goal: flags.Goal,
    report: flags.Report,
    certificate: Annotated[CertificateOptions | None, FlagGroup(_certificate_options)],
    drop: Annotated[Texts, option("COL", "A column to leave out. Repeatable.")] = None,
    group: flags.Group = None,
    belief: Annotated[
        str | None, option("NAME", "auto, or one belief, such as gaussian, subgroups or forest.")
    ] = None,
    method: Annotated[
        str | None,
        option(
            "NAME",
            "Train a neural cascade: shared, network, diagonal, full, expected or janisch. "
            "Needs --error-cost.",
        ),
    ] = None,
    covariance: Annotated[
        str | None, option("KIND", "diagonal, full or sparse, which learns a graph.")
    ] = None,
    unlabelled: Annotated[Path | None, option("FILE", "More cases, without a diagnosis.")] = None,
    min_coverage: Annotated[
        float | None, option("SHARE", "Leave out a test that is on record for fewer of the cases.")
    ] = None,
    seed: flags.Seed = 0,
    compute: flags.Jobs,
    reading: flags.Reading,
) -> None:
    """Learn a policy from past cases and a price list."""
    named: dict[str, object] = {
        "belief": belief,
        "method": method,
        "covariance": covariance,
        "random_state": seed,
    }
    named["min_coverage"] = min_coverage
    settings = {name: value for name, value in named.items() if value is not None}
    with _fewer_collections(), progress_bars():
        result = workflows.fit_and_judge(
            CasesFile(cases, target, group, reading),
            replace(goal, settings={**goal.settings, **settings}),
            output,
            report,
            compute,
            drop=drop or (),
            unlabelled=unlabelled,
            certificate=certificate,
        )
    summary.show(result, report, output)
