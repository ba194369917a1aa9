"""The words that laboratories write in place of a number."""

import re

from workup.data.values import fold

NOTHING_FOUND = frozenset({"neg", "neg.", "negative", "none", "not detected", "undetectable"})
_FOUND = re.compile(
    r"pos\.?|positive|detected|(non-?)?reactive|present|absent|trace|equivocal|(ab)?normal"
    r"|high|low|[<>] ?(lod|loq|lloq|uloq)|\d?\++|\d[\d.,]* ?(-|\u2013|to) ?<?\d[\d.,]*"
)
_NO_RESULT = re.compile(
    r"_+|[*#?]{3,}|canc|deleted|pending|to follow|in progress|tnp|qns|no (result|sample|specimen)"
    r"|(test )?not (done|performed|tested|measured|received|reported|recorded|available)"
    r"|see (note|comments?|below|report)|.*\bcancell?ed\b.*|(sample|specimen) rejected.*"
)
# In a test whose results are words, any of these could be one of them.
_NO_NUMBER = re.compile(
    r"[-.x]{3,}|error|failed|lost|invalid|missing|unknown|refused|unavailable|no data"
    r"|.*(rejected|insufficient|ha?emoly[sz]|clotted|lipa?emic|icteric|contaminated).*"
)


def is_finding(text: str) -> bool:
    """Whether the word is plainly a result, as `POS`, `trace`, `2+` and `5-10` are."""
    return (word := fold(text)) in NOTHING_FOUND or _FOUND.fullmatch(word) is not None


def is_placeholder(text: str, among_numbers: bool = True) -> bool:
    """Whether the word plainly stands where a result did not come, as `CANCELLED` does."""
    word = fold(text)
    return bool(_NO_RESULT.fullmatch(word) or (among_numbers and _NO_NUMBER.fullmatch(word)))
