"""How laboratory systems write a result's status and its comparator."""

import re
from collections.abc import Iterable

from workup.data.values import fold
from workup.errors import InputError

# The single letters are those of HL7 version 2.
_CORRECTED = re.compile(r"c|corrected|amended|modified")
_FINAL = re.compile(
    r"f|final( result)?|(auth \()?verified\)?|validated|completed?|done|resulted|released|ok|"
)
_NOT_FINAL = re.compile(
    r"(cancell?ed|(entered[ _-])?in[ _-]error|prelim(inary)?|registered|pending|deleted|rejected"
    r"|discontinued|void(ed)?)( result)?"
)
STATUS = re.compile(r"(.*status|(.*[\W_])?state)([\W_]*(code|cd|name))?|obx[\W_]*11", re.IGNORECASE)
# The numbers are OMOP's concepts, and the letters are PCORnet's.
_SIGNS = {
    "<": ("<", "4171756", "lt"),
    "<=": ("<=", "≤", "=<", "4171754", "le"),
    ">": (">", "4172704", "gt"),
    ">=": (">=", "≥", "=>", "4171755", "ge"),
    "": ("", "=", "4172703", "0", "eq"),
}
SIGN_OF = {spelling: sign for sign, spellings in _SIGNS.items() for spelling in spellings}


def is_correction(status: str) -> bool:
    return _CORRECTED.fullmatch(fold(status)) is not None


def is_final(status: str) -> bool:
    return is_correction(status) or _FINAL.fullmatch(fold(status)) is not None


def are_statuses(texts: Iterable[str]) -> bool:
    """Whether one of them could hardly be anything else."""
    return any(word == "final" or _NOT_FINAL.fullmatch(word) for word in map(fold, texts))


def with_sign(value: str, comparator: str) -> str:
    if (sign := SIGN_OF.get(fold(comparator))) is None:
        raise InputError(
            f"{comparator!r} is not a comparator. The comparators are <, <=, >, >= and =. If it "
            "means that there is none, list it under 'missing' for that column in a --dictionary."
        )
    own = re.match(r"[<>=≤≥]*", value)
    if not sign or own is None or SIGN_OF.get(own[0]) == sign:
        return value
    if own[0]:
        raise InputError(
            f"The result {value!r} has the comparator {comparator!r}. They disagree, so correct "
            "one of them."
        )
    return sign + value
