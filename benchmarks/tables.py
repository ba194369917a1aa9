"""Paired comparisons, and Markdown tables that paste into the docs."""

from collections.abc import Mapping, Sequence

import pandas as pd


def paired(ours: pd.Series, theirs: pd.Series) -> str:
    """Our lead in points, ± its standard error over splits, on the (split, budget) both have.

    The splits share cases, so this understates the error of a claim about new data.
    """
    leads = 100 * (ours - theirs).dropna().groupby(level="split").mean()
    if leads.empty:
        return ""
    error = f" ± {leads.sem():.1f}" if len(leads) > 1 else ""
    fewer = len(leads) < ours.index.unique("split").size
    return f"{leads.mean():+.1f}{error}" + (f" (n={len(leads)})" if fewer else "")


def markdown(title: str, rows: Sequence[Mapping[str, str]]) -> str:
    header = list(dict.fromkeys(name for row in rows for name in row))
    lines = [
        header,
        ["---"] * len(header),
        *([row.get(name, "") for name in header] for row in rows),
    ]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
