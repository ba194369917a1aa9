"""The sizes past which input is refused. docs/limits.md states them for users."""

from workup.errors import InputError

# Files
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000  # of a table held in memory; a streamed one has no limit
MAX_TEXT_BYTES = 500_000_000  # likewise
MAX_WORKBOOK_BYTES = 300_000_000  # unpacked
MAX_BUNDLE_BYTES = 100_000_000  # of one FHIR document; NDJSON has one on each line
MAX_TESTS = 20_000  # rows of a price list
MAX_MODEL_BYTES = 2**30  # unpacked
MAX_REQUEST_BYTES = 256 * 1024
MAX_HOOK_BYTES = 4 * 2**20  # of a CDS Hooks call, where an Observation takes 1 to 3 kB
MAX_UPLOAD_BYTES = MAX_TEXT_BYTES
MAX_PROJECT_BYTES = 4 * MAX_UPLOAD_BYTES  # unpacked: three of the results hold a copy of the cases

# Policies
MAX_CLASSES = 200
MAX_PRICED_COLUMNS = 2000
MAX_SPARSE_COLUMNS = 200
MAX_FEATURES = 2000  # of a neural cascade, where each category counts as one
MAX_CORRELATED_FEATURES = 64
MIN_PATIENTS_SHOWN = 5  # a category or a median of fewer could give a patient away
MAX_SUBGROUPS = 20  # by one column of a report
MAX_RULE_STEPS = 200
MAX_RULE_BOXES = 2000  # of a rule table whose every path is written out
MAX_YEARS = 20  # that are monitored

# Studies
MAX_STUDY_BINS = 4096
MAX_STUDY_CLASSES = 20
MAX_MARKERS = 50
MAX_MARKER_RUNS = 2000  # of a simulation
MAX_GENES = 12
MAX_AHEAD = 1000  # specimens in a budget, a batch or a gain
MAX_STATEMENTS = 5000
MAX_RULE_BYTES = 200_000
MAX_STUDY_BYTES = 20_000_000
MAX_SPECIMENS = 20_000
# Outside this range of pseudo-counts, differences of log-gammas lose their digits.
MIN_COUNT, MAX_COUNT = 1e-9, 1e9


def refuse_past(limit: int, size: int, what: str, source: str) -> None:
    if size > limit:
        raise InputError(
            f"{source} has more than {limit:,} {what}, which is the limit. "
            "Save a smaller table, with only the rows and columns that you need."
        )


def at_most(limit: int, found: float, what: str, remedy: str) -> None:
    if found > limit:
        count = f"{found:,.0f}" if found < 1e15 else "far too many"
        raise InputError(f"That makes {count} {what}; the limit is {limit:,}. {remedy}")
