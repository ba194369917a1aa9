"""Fill the monitoring page's template and write it."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from workup._utils.atomic import FilePath, write_file
from workup.report.monitoring import text
from workup.report.monitoring.plots import ACROSS, MAX_CHARTS, Trend, Trends, draw_trends
from workup.report.rendering import inline_svg, render

TITLE = "Does the testing policy still work?"
_WIDTH, _ROW_HEIGHT = 8.6, 2.0


def write_monitoring_report(
    result: Mapping[str, Any], path: FilePath, *, title: str = TITLE
) -> None:
    """Write one HTML file that needs no network and no script.

    Parameters
    ----------
    result : dict
        What `workup.monitor` returns, or the parsed output of ``workup monitor --json``.
    path : str or path
    title : str
    """
    html = render(
        __package__,
        "monitoring.html",
        title=title,
        r=result,
        say=text,
        trends=Trends(result),
        charts=partial(charts, result),
        max_charts=MAX_CHARTS,
    )
    write_file(path, html.encode())


def charts(result: Mapping[str, Any], trends: Iterable[Trend]) -> Markup:
    """Of too many, those with an alarm come first."""
    shown = [
        each
        for each in trends
        if any(each.alarmed) or not np.isnan([each.values, *(each.band or ())]).all()
    ]
    if len(shown) > MAX_CHARTS:
        shown = sorted(shown, key=lambda each: not any(each.alarmed))[:MAX_CHARTS]
    if not shown:
        return Markup()
    periods = [period["period"] for period in result["periods"]]
    draw = partial(draw_trends, trends=shown, periods=periods)
    return inline_svg(draw, _WIDTH, _ROW_HEIGHT * -(-len(shown) // ACROSS))
