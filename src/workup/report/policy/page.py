"""Fill the report's template and write it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from workup._utils.atomic import FilePath, write_file
from workup.errors import counted
from workup.report import wording
from workup.report.policy import plots, text
from workup.report.policy.migrations import migrated
from workup.report.rendering import inline_svg, render

SETTINGS = {
    "error_cost": "Price of an error",
    "refer_cost": "Price of a referral",
    "terms": "Requirements",
    "mean_cost": "Limit on mean spend",
    "spend_budget": "Spend the whole budget",
    "max_cost": "Limit on spend for one case",
    "max_rounds": "Limit on rounds",
    "wait_cost": "Price of an hour's wait",
    "random_state": "Seed",
}
_WIDTH, _LINE = 8.6, 0.17  # inches
# In letters: the room for the classes' columns on A4, and the least and most that one takes.
_CLASS_ROOM, _NARROWEST, _WIDEST = 55, 11, 32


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
    settings, labels = result["settings"], [row["label"] for row in result["classes"]]
    class_name = partial(wording.class_name, result)
    words = (class_name(label).split() for label in labels)
    widths = [min(max(_NARROWEST, *(len(word) + 2 for word in each)), _WIDEST) for each in words]
    html = render(
        __package__,
        "report.html",
        title=title,
        note=note,
        say=wording,
        text=text,
        r=result,
        titled=partial(wording.titled, result),
        inputs=_inputs(result),
        labels=labels,
        class_name=class_name,
        class_groups=_grouped(widths),
        spare_columns=(_CLASS_ROOM - sum(widths)) // _NARROWEST,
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


def _inputs(result: Mapping[str, Any]) -> dict[str, str | None]:
    """Where a file's name is not known, what else is."""
    named = result.get("inputs", {})
    return {
        "cases": named.get("cases") or counted(result["method"]["cases"]),
        "model": named.get("model") or result["settings"].get("estimator"),
        "target": named.get("target"),
    }


def _grouped(widths: list[int]) -> list[list[int]]:
    """The classes' positions, in groups whose columns fit on the page with no word broken."""
    groups: list[list[int]] = [[]]
    for position, width in enumerate(widths):
        if sum(widths[each] for each in groups[-1]) + width > _CLASS_ROOM:
            groups.append([])
        groups[-1].append(position)
    return groups


def _chart(result: Mapping[str, Any], name: str, inches: float) -> Markup:
    """`inches` is the height, which grows if the labels of the rows or the legend need more."""

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("tight")
        getattr(plots, f"plot_{name}")(result, ax := figure.add_subplot())
        rows = [label.get_text().count("\n") + 1 for label in ax.get_yticklabels()]
        legend = ax.get_legend()
        keys = [text.get_text().count("\n") + 1.5 for text in legend.texts] if legend else []
        n_lines = max(len(rows) * (max(rows, default=0) + 0.5), sum(keys))
        figure.set_figheight(max(inches, 0.9 + _LINE * n_lines))

    return inline_svg(draw, _WIDTH, inches)


def _plain(setting: Any) -> str:
    if isinstance(setting, Mapping):
        return ", ".join(
            f"{key} ({_plain(value)})" if isinstance(value, Mapping) else f"{key}: {_plain(value)}"
            for key, value in setting.items()
        )
    return f"{setting:,.10g}" if isinstance(setting, float) else str(setting)
