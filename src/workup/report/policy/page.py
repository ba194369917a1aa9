"""Fill the report's template and write it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from workup._utils.atomic import FilePath, write_file
from workup.report import wording
from workup.report.policy import plots, text
from workup.report.policy.migrations import migrated
from workup.report.rendering import inline_svg, render

SETTINGS = {
    "error_cost": "Price of an error",
    "refer_cost": "Price of a referral",
    "terms": "Terms",
    "mean_cost": "Limit on mean spend",
    "spend_budget": "Use the budget up",
    "max_cost": "Cap for each case",
    "max_rounds": "Limit on rounds",
    "wait_cost": "Price of an hour's wait",
    "random_state": "Seed",
}
_WIDTH = 8.6
_MAX_CLASS_COLUMNS = 5  # that fit across A4


def write_report(
    result: Mapping[str, Any],
    path: FilePath,
    *,
    title: str = "Report on a diagnostic policy",
    note: str | None = None,
) -> None:
    """Write one HTML file that needs no network and no script.

    Parameters
    ----------
    result : dict
        What `workup.validate` returns, or the parsed output of ``--json``.
    path : str or path
    title, note : str
        The heading, and a remark under it.
    """
    result = migrated(result)
    settings = result["settings"]
    html = render(
        __package__,
        "report.html",
        title=title,
        note=note,
        say=wording,
        text=text,
        r=result,
        titled=partial(wording.titled, result),
        max_class_columns=_MAX_CLASS_COLUMNS,
        chart=partial(_chart, result),
        can_refer=settings.get("refer_cost") is not None
        or bool(result["policy"]["referred"]["value"]),
        settings={
            SETTINGS.get(name, name.replace("_", " ").capitalize()): _plain(value)
            for name, value in settings.items()
            if value is not None and (value or name != "spend_budget")
        },
    )
    write_file(path, html.encode())


def _chart(result: Mapping[str, Any], name: str, inches: float) -> Markup:
    def draw(figure: Figure) -> None:
        figure.set_layout_engine("tight")
        getattr(plots, f"plot_{name}")(result, figure.add_subplot())

    return inline_svg(draw, _WIDTH, inches)


def _plain(setting: Any) -> str:
    if isinstance(setting, Mapping):
        return ", ".join(
            f"{key} ({_plain(value)})" if isinstance(value, Mapping) else f"{key}: {_plain(value)}"
            for key, value in setting.items()
        )
    return f"{setting:,.10g}" if isinstance(setting, float) else str(setting)
