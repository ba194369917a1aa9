"""Each test's one unit."""

from collections.abc import Iterable, Mapping

from workup.data.reading import ColumnReading, distinct_units
from workup.data.values import is_missing
from workup.errors import InputError, listed

_MAX_TESTS_SHOWN = 100


def one_unit_each(
    written: Mapping[str, list[str]],
    readings: Mapping[str, ColumnReading],
    same: Iterable[tuple[str, str]],
) -> dict[str, str]:
    """From the units that are written for each test. A reading's own unit is the one to keep."""
    units, mixed, same = {}, [], list(same)
    for test, texts in written.items():
        found = [*(text for text in texts if not is_missing(text)), readings[test].unit or ""]
        for one, other in same * len(same):  # as often as a chain of them may need
            found = [
                one if len(distinct_units([other, unit])) == 1 and unit else unit for unit in found
            ]
        if len(found := distinct_units(found)) > 1:
            mixed.append(f"{test!r} is in the units {listed(found)}")
        elif found:
            units[test] = readings[test].unit or found[0]
    if mixed:
        rest = [f"and {len(mixed) - _MAX_TESTS_SHOWN:,} more"] * (len(mixed) > _MAX_TESTS_SHOWN)
        lines = "".join(f"\n  {line}" for line in [*mixed[:_MAX_TESTS_SHOWN], *rest])
        raise InputError(
            f"Some tests have more than one unit:{lines}\nIf two are the same unit, say so, as in "
            "--same-unit 'ng/mL=ug/L'. Otherwise convert the results, keep one unit with --where, "
            "or give each unit its own column with a second --test."
        )
    return units
