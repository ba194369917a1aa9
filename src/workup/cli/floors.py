"""The flags of `fit` that ask for a certificate."""

from typing import Annotated, Any

import typer

from workup.cli.settings import pairs
from workup.errors import InputError

CONFIDENCE, SHARE = 0.95, 0.5

MinSensitivity = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LABEL=FLOOR",
        help="Certify that this share of the class is found, such as ill=0.9. Repeatable.",
    ),
]
MaxError = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="Certify a ceiling on errors among diagnosed cases."),
]
MaxReferral = Annotated[
    float | None, typer.Option(metavar="SHARE", help="Certify a ceiling on referrals too.")
]
Confidence = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help=f"The certificate's confidence; {CONFIDENCE} by default."),
]
CertifyShare = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help=f"The cases set aside to certify; {SHARE} by default."),
]


def parse_floors(
    min_sensitivity: list[str] | None,
    max_error: float | None,
    max_referral: float | None,
    confidence: float | None,
    share: float | None,
) -> dict[str, Any] | None:
    """The `wanted` terms and the `share` to set aside, or None if no certificate is asked for."""
    if not min_sensitivity and max_error is None:
        extras = {
            "--max-referral": max_referral,
            "--confidence": confidence,
            "--certify-share": share,
        }
        for flag, value in extras.items():
            if value is not None:
                raise InputError(
                    f"{flag} is for a certificate. Add --min-sensitivity or --max-error."
                )
        return None
    if share is not None and not 0 < share < 1:
        raise InputError(
            f"--certify-share must be above 0 and below 1, such as 0.3, not {share:g}."
        )
    wanted = {
        "min_sensitivity": pairs("--min-sensitivity", min_sensitivity or []),
        "max_error": max_error,
        "max_referral": max_referral,
        "confidence": CONFIDENCE if confidence is None else confidence,
    }
    return {"wanted": wanted, "share": share or SHARE}
