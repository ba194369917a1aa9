"""The flags for floors and ceilings, and for the certificate of them."""

from typing import Annotated, Any

from workup.certification import CONFIDENCE
from workup.cli import flags
from workup.cli.expanding import FlagGroup
from workup.cli.flags import Texts, option
from workup.errors import InputError
from workup.workflows.options import CERTIFY_SHARE, CertificateOptions


def _terms(
    min_sensitivity: Annotated[
        Texts,
        option("LABEL=FLOOR", "The share of a class to find, such as ill=0.9. Repeatable."),
    ] = None,
    max_missed: Annotated[
        Texts,
        option(
            "LABEL=SHARE",
            "The share of a class that may get another diagnosis, such as ill=0.02. A referral is "
            "no miss. Repeatable.",
        ),
    ] = None,
    min_predictive_value: Annotated[
        Texts,
        option("LABEL=FLOOR", "Of those given a diagnosis, the share to have it. Repeatable."),
    ] = None,
    max_error: Annotated[
        float | None, option("SHARE", "A ceiling on errors among diagnosed cases.")
    ] = None,
    max_referral: Annotated[float | None, option("SHARE", "A ceiling on referrals.")] = None,
) -> dict[str, Any]:
    """Those that were given."""
    given = {
        "min_sensitivity": flags.amounts("--min-sensitivity", min_sensitivity) or None,
        "max_missed": flags.amounts("--max-missed", max_missed) or None,
        "min_predictive_value": flags.amounts("--min-predictive-value", min_predictive_value)
        or None,
        "max_error": max_error,
        "max_referral": max_referral,
    }
    return {name: limit for name, limit in given.items() if limit is not None}


Terms = Annotated[dict[str, Any], FlagGroup(_terms)]


def _certificate_options(
    terms: Terms,
    confidence: Annotated[
        float | None, option("SHARE", f"The certificate's confidence; {CONFIDENCE} by default.")
    ] = None,
    certify_share: Annotated[
        float | None,
        option(
            "SHARE",
            f"The cases set aside to certify the terms; {CERTIFY_SHARE} by default. With 0, the "
            "terms are met on held-out folds, with no certificate.",
        ),
    ] = None,
) -> CertificateOptions | None:
    if not terms.keys() - {"max_referral"}:
        extras = {
            "max-referral": terms or None,
            "confidence": confidence,
            "certify-share": certify_share,
        }
        if given := [flag for flag, value in extras.items() if value is not None]:
            raise InputError(
                f"--{given[0]} is for a certificate. Add a term: --min-sensitivity, --max-missed, "
                "--min-predictive-value or --max-error."
            )
        return None
    share = CERTIFY_SHARE if certify_share is None else certify_share
    if not 0 <= share < 1:
        raise InputError(f"--certify-share must be from 0 to below 1, such as 0.3, not {share:g}.")
    if confidence is not None and not share:
        raise InputError("--confidence is for a certificate, and --certify-share 0 gives none.")
    return CertificateOptions(
        terms if confidence is None else terms | {"confidence": confidence}, share
    )


Certificate = Annotated[CertificateOptions | None, FlagGroup(_certificate_options)]
# For a rule table, which all of the cases certify.
WholeCertificate = Annotated[
    CertificateOptions | None, FlagGroup(_certificate_options, "certify_share")
]
