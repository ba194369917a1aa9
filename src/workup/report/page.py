"""Fill the report's template and write it."""

import io
import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from workup import __version__
from workup.cascade.estimator import Cascade
from workup.evaluation.outer import Evaluation
from workup.evaluation.usage import commonest_routes, order_rates
from workup.report import wording
from workup.report.plots import plot_frontier
from workup.storage.atomic import replacing

MOST_ROUTES = 8
SETTINGS = {
    "error_cost": "Price of an error",
    "refer_cost": "Price of a referral",
    "mean_cost": "Limit on mean spend",
    "max_cost": "Cap for each case",
    "prevalence": "Prevalence",
    "random_state": "Seed",
}


def write_report(
    path: str | os.PathLike[str],
    model: Cascade,
    evaluation: Evaluation,
    *,
    title: str,
    note: str | None = None,
) -> None:
    """Write one HTML file that needs no network and no script. `note` stands under the title."""
    pages = Environment(
        loader=PackageLoader("workup.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sample, outcomes, tests = evaluation.sample, evaluation.outcomes, model._task.menu.tests
    rates = order_rates(evaluation.orders, sample)
    intake = [test.name for test in tests if test.at_intake]
    panels = evaluation.panels.choices if evaluation.panels else []
    html = pages.get_template("report.html").render(
        title=title,
        note=note,
        version=__version__,
        say=wording,
        evaluation=evaluation,
        chart=_frontier_svg(model, evaluation),
        classes=list(model.classes_),
        confusion=sample.confusion(outcomes, len(model.classes_)).tolist(),
        can_refer=model.refer_cost is not None,
        weighted=model.prevalence is not None,
        priced_errors=model.error_cost is not None,
        intake=intake,
        ordered=sorted(
            ((t, rates[t.name]) for t in tests if t.name in rates and t.name not in intake),
            key=lambda pair: -pair[1],
        ),
        unused=[t.name for t in tests if t.name not in rates and t.name not in intake],
        gap_share=sum(map(bool, evaluation.gaps)) / len(evaluation.gaps),
        routes=commonest_routes(evaluation.orders, outcomes, sample, MOST_ROUTES),
        panel_tests=Counter(test for panel in panels for test in panel.tests).most_common(),
        settings=_settings(model),
    )
    with replacing(path) as stream:
        stream.write(html.encode())


def _frontier_svg(model: Cascade, evaluation: Evaluation) -> Markup:
    """The chart holds none of the user's text, so it can go into the page unescaped."""
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "workup", "font.size": 10}):
        figure = Figure(figsize=(8, 4.6), layout="constrained")
        plot_frontier(figure.add_subplot(), evaluation, getattr(model, "frontier_", None))
        blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(svg, format="svg", metadata=blank)
    text = svg.getvalue()
    return Markup(text[text.index("<svg") :])


def _settings(model: Cascade) -> dict[str, str]:
    given = model.get_params(deep=False)
    shown = {
        label: _plain(given[name]) for name, label in SETTINGS.items() if given[name] is not None
    }
    weights = model.belief_weights_.items()
    return shown | {"Beliefs": ", ".join(f"{name} {weight:.0%}" for name, weight in weights)}


def _plain(setting: Any) -> str:
    if isinstance(setting, Mapping):
        return ", ".join(
            f"{key} ({_plain(value)})" if isinstance(value, Mapping) else f"{key}: {_plain(value)}"
            for key, value in setting.items()
        )
    return f"{setting:,.10g}" if isinstance(setting, float) else str(setting)
