"""The words that laboratories write in place of a number."""

import re

from workup.data.values import fold

NOTHING_FOUND = frozenset({"neg", "neg.", "negative", "none", "not detected", "undetectable"})
_FOUND = re.compile(
    r"pos\.?|positive|detected|(non-?)?reactive|present|absent|trace|equivocal|(ab)?normal"
    r"|high|low|[<>] ?(lod|loq|lloq|uloq)|\d?\++|\d[\d.,]* ?(-|\u2013|to) ?<?\d[\d.,]*"
)
_PLACEHOLDER = re.compile(
    r"_+|[-*#.?x]{3,}|cancell?ed|canc|deleted|rejected|error|failed|lost|invalid|pending|to follow"
    r"|in progress|missing|unknown|refused|unavailable|no (result|sample|specimen|data)|tnp|qns"
    r"|(test )?not (done|performed|tested|measured|received|reported|recorded|available)"
    r"|insufficient( sample| specimen)?|(grossly )?ha?emoly[sz]ed|clotted|lipa?emic|icteric"
    r"|contaminated|see (note|comments?|below|report)"
)


def is_finding(text: str) -> bool:
    """Whether the word is plainly a result, as `POS`, `trace`, `2+` and `5-10` are."""
    return (word := fold(text)) in NOTHING_FOUND or _FOUND.fullmatch(word) is not None


def is_placeholder(text: str) -> bool:
    """Whether the word plainly stands where a result did not come, as `CANCELLED` does."""
    return _PLACEHOLDER.fullmatch(fold(text)) is not None
