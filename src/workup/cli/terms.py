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
        option(
            "LABEL=SHARE",
            "Require that at least this share of a class is found, such as ill=0.9. Repeatable.",
        ),
    ] = None,
    max_missed: Annotated[
        Texts,
        option(
            "LABEL=SHARE",
            "Require that at most this share of a class gets a wrong diagnosis, such as ill=0.02. "
            "A referral does not count as a miss. Repeatable.",
        ),
    ] = None,
    min_predictive_value: Annotated[
        Texts,
        option(
            "LABEL=SHARE",
            "Require that at least this share of the cases given a diagnosis really have it, such "
            "as ill=0.8. Repeatable.",
        ),
    ] = None,
    max_error: Annotated[
        float | None, option("SHARE", "Require that at most this share of the diagnoses are wrong.")
    ] = None,
    max_referral: Annotated[
        float | None, option("SHARE", "Require that at most this share of the cases are referred.")
    ] = None,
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
        float | None,
        option(
            "SHARE",
            "How sure the certificate must be that the requirements are met. The default is "
            f"{CONFIDENCE}.",
        ),
    ] = None,
    certify_share: Annotated[
        float | None,
        option(
            "SHARE",
            "The share of the cases that is set aside to certify the requirements. The default is "
            f"{CERTIFY_SHARE}. With 0, the policy meets them in cross-validation, and gets no "
            "certificate.",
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
                f"--{given[0]} is for a certificate. Add a requirement: --min-sensitivity, "
                "--max-missed, --min-predictive-value or --max-error."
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
