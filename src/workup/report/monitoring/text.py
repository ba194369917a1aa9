"""The decision and the table of periods, which the page, the terminal and the workbench share."""

from collections.abc import Mapping, Sequence
from typing import Any

from workup.report.wording import money, percent

DECISIONS = {"carry_on": "Carry on.", "look_into_it": "Look into it.", "refit": "Refit."}
_MAX_ALARMS, _MAX_PERIODS = 5, 12  # that fit on a screen


def decision_lines(result: Mapping[str, Any]) -> list[str]:
    decision = result["decision"]
    alarms = [f"  {alarm['message']}" for alarm in decision["alarms"]]
    if (rest := len(alarms) - _MAX_ALARMS) > 0:
        alarms[_MAX_ALARMS:] = [f"  The report has {rest} more."]
    return [
        f"Decision: {DECISIONS[decision['outcome']]}",
        decision["reason"],
        *alarms,
        f"Next: {decision['next_step']}",
        *([f"  {decision['command']}"] if decision["command"] else []),
        *decision["remarks"],
    ]


def period_lines(result: Mapping[str, Any]) -> list[str]:
    with_cases = [period for period in result["periods"] if period["cases"]]
    rows = period_table(result, with_cases[-_MAX_PERIODS:])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
    if spend := result["overall"]["spend"]:
        lines.append(f"The expected spend is {money(spend['expected'])} a case.")
    return lines


def period_table(result: Mapping[str, Any], periods: Sequence[Any]) -> list[list[str]]:
    """The headings, and a row for each period. A cell is empty if too few patients tell it."""
    shares: dict[str, tuple[str, ...]] = {"Advice followed": ("advice", "followed")}
    if any((result["overall"]["referred"] or {}).values()):
        shares["Referred"] = ("referred", "value")
    if result["overall"]["outcomes"]:
        shares["Outcome known"] = ("outcomes", "share_known")
        for name in ("sensitivity", "specificity") if result["healthy"] is not None else ():
            shares[name.capitalize()] = ("outcomes", name)
    rows = [[result["every"].capitalize(), "Cases", "Spend per case", *shares, "Alarms"]]
    for period in periods:
        spend, found = at(period, "spend", "actual"), [at(period, *way) for way in shares.values()]
        cells = ["" if spend is None else money(spend)]
        cells += map(_share, found)
        rows.append([period["period"], f"{period['cases']:,}", *cells, str(len(period["alarms"]))])
    return rows


def _share(figure: Any) -> str:
    """An estimate that has only an interval is shown as that."""
    if not isinstance(figure, Mapping):
        return "" if figure is None else percent(figure)
    if figure["value"] is None:
        return f"{figure['low']:.0%} to {figure['high']:.0%}"
    return percent(figure["value"])


def at(figures: Any, *keys: str | int) -> Any:
    """The entry at the end of these keys, or None if one on the way is empty."""
    for key in keys:
        figures = figures[key] if figures else None
    return figures
