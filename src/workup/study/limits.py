"""The sizes past which a study is refused."""

from workup.errors import InputError

MAX_BINS = 4096
MAX_CLASSES = 20
MAX_GENES = 12
MAX_AHEAD = 1000  # specimens in a budget, a batch or a gain
MAX_STATEMENTS = 5000
MAX_RULE_BYTES = 200_000
MAX_STUDY_BYTES = 20_000_000
MAX_SPECIMENS = 20_000
# Outside this range of pseudo-counts, differences of log-gammas lose their digits.
LEAST_COUNT, MOST_COUNT = 1e-9, 1e9


def at_most(limit: int, found: float, what: str, remedy: str) -> None:
    if found > limit:
        count = f"{found:,.0f}" if found < 1e15 else "far too many"
        raise InputError(f"That makes {count} {what}; the limit is {limit:,}. {remedy}")
