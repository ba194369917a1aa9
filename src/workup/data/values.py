"""One value as a person types it: a number, a word or a missing result."""

import math
import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))
# NFKC would do most of this, but it also turns 10 with a raised 3 into 103.
_PLAIN_SIGNS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord(fancy): ord(plain) for fancy, plain in zip("\u2212\u2013\u2019", "--'", strict=True)
}
_MISSING_WORDS = frozenset(
    {"", "?", ".", "na", "n/a", "n.a.", "nan", "null", "<na>", "\\n"}
    | {
        "#n/a",
        "#na",
        "#div/0!",
        "#value!",
        "#ref!",
        "#name?",
        "#num!",
        "#null!",
        "#spill!",
        "#calc!",
    }
)
# A censored result lies this share past its limit, which float32 can still tell apart.
_PAST_LIMIT = 1e-6
_SIDES = {"<": -1, ">": 1}
_MAX_NUMBER_LENGTH = 400
_LIST_ITEM = re.compile(r"(?:\\[\\|]|[^|])+")
_CLOCK = re.compile(
    r"(?:([+-]?\d+) days?(?:,? |$))?(?:([+-]?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?"
)
_ISO_DURATION = re.compile(
    r"(-?)P(?=.*\d)(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?"
)
PLAIN_NUMBER = re.compile(r"[+-]?[\d.,]*\d")
TRUTHS = {"false": "0", "true": "1"}


def _number_pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    return re.compile(
        rf"""(?P<bound>[<>]=?|=[<>]|[≤≥])?\ ?(?P<sign>[+-]?)(?=[{decimal}]?\d)
        (?P<whole>\d*
            |[1-9]\d{{0,2}}(?P<gap>[{grouping}' ])\d{{3}}(?:(?P=gap)\d{{3}})*
            |[1-9]\d?(?:[{grouping}]\d\d)+[{grouping}]\d{{3}})  # lakhs: 1,23,456
        (?:[{decimal}](?P<fraction>\d*))?(?P<power>[eE][+-]?\d+)?""",
        re.VERBOSE | re.ASCII,
    )


_WITH_POINT, _WITH_COMMA = _number_pattern(".", ","), _number_pattern(",", ".")


def tidy(text: str) -> str:
    """The text without stray blanks or invisible marks, in one Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def fold(text: str) -> str:
    """The key under which words and names match, whatever their blanks, case and Unicode form."""
    folded = unicodedata.normalize("NFKC", text.translate(_INVISIBLE)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).replace("\u2019", "'").split())


def is_missing(text: str) -> bool:
    """Whether the text says that there is no result. `None`, `neg` and `-` are results."""
    return fold(text) in _MISSING_WORDS and text.strip() != "Na"  # sodium


def readings(text: str) -> tuple[float | None, float | None]:
    """The number if the decimal mark is a point, and if it is a comma; None where it is none."""
    plain = tidy(text).translate(_PLAIN_SIGNS)
    if len(plain) > _MAX_NUMBER_LENGTH:
        return None, None
    return _value(_WITH_POINT.fullmatch(plain)), _value(_WITH_COMMA.fullmatch(plain))


def parse_number(text: str) -> float | None:
    """One typed number, or None if it is no finite number or is ambiguous, as `1,234` is.

    A lone point is a decimal point. `<0.1` is a result just below 0.1, and `>90` just above 90.
    """
    with_point, with_comma = readings(text)
    if with_point is None:
        return with_comma
    return None if with_comma not in (None, with_point) and "," in fold(text) else with_point


def as_code(word: str) -> float | None:
    """The number that a category stands for: `1.0` and `TRUE` are both 1."""
    return parse_number(TRUTHS.get(fold(word), word))


def clock_minutes(text: str) -> float | None:
    """From `h:mm`, `h:mm:ss` or ISO 8601's `PT2H`. The hours may pass 24, and may be negative.

    Days have a sign of their own, as Python, pandas and PostgreSQL write them.

    >>> clock_minutes("-1:30"), clock_minutes("-1 day, 22:30:00"), clock_minutes("-PT1H30M")
    (-90.0, -90.0, -90.0)
    """
    if match := _ISO_DURATION.fullmatch(text := text.translate(_PLAIN_SIGNS)):
        sign, days, *clock = match.groups("")
        days = days and sign + days
    elif text and (match := _CLOCK.fullmatch(text)):
        days, sign, *clock = match.groups("")
    else:
        return None
    hours, minutes, seconds = (float(part or 0) for part in clock)
    return 1440 * float(days or 0) + float(f"{sign}1") * (60 * hours + minutes + seconds / 60)


def clock_text(seconds: float) -> str:
    """A duration as `clock_minutes` reads it."""
    minutes, rest = divmod(round(abs(seconds), 3), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{'-' * (seconds < 0)}{hours:02}:{minutes:02}:{rest:06.3f}".removesuffix(".000")


def number_text(number: float) -> str:
    """The shortest text that reads back as the number, with no `.0` on a whole one."""
    return repr(float(number)).removesuffix(".0")


def joined(words: Iterable[str]) -> str:
    """Several words in one cell, set apart by bars."""
    return "|".join(word.replace("\\", "\\\\").replace("|", "\\|") for word in words)


def split_joined(text: str) -> list[str]:
    """The reverse of `joined`, without stray blanks or empty words."""
    words = (tidy(re.sub(r"\\([\\|])", r"\1", item)) for item in _LIST_ITEM.findall(text))
    return [word for word in words if word]


def _value(match: re.Match[str] | None) -> float | None:
    if match is None:
        return None
    whole = re.sub(r"\D", "", match["whole"])
    number = float(f"{match['sign']}0{whole}.{match['fraction'] or ''}{match['power'] or ''}")
    if side := _SIDES.get(match["bound"]):
        number += side * _PAST_LIMIT * (abs(number) or _PAST_LIMIT)
    return number if math.isfinite(number) else None
