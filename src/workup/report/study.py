"""A study's report: the error so far, the advice, and what further spending should buy."""

import io
import os
from collections.abc import Callable

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workup import __version__
from workup.report import study_wording
from workup.report.study_plots import finish, plot_history, plot_rules
from workup.report.wording import money
from workup.storage.atomic import replacing
from workup.study.planner import Study


def write_study_report(
    path: str | os.PathLike[str], study: Study, *, budget: float, title: str
) -> None:
    """Write one HTML file that needs no network and no script."""
    forecast = study.simulate(budget)

    def plot_forecast(ax: Axes) -> None:
        plot_rules(ax, forecast.spend, forecast.errors)
        ax.set_xlabel("Further spend")

    pages = Environment(
        loader=PackageLoader("workup.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = pages.get_template("study.html").render(
        title=title,
        version=__version__,
        say=study_wording,
        study=study,
        estimate=study.estimate_error(),
        advice=study.recommend(budget=budget),
        budget=money(budget),
        forecast=forecast,
        history_chart=_svg(study, lambda ax: plot_history(ax, study._history())),
        forecast_chart=_svg(study, plot_forecast),
    )
    with replacing(path) as stream:
        stream.write(html.encode())


def _svg(study: Study, plot: Callable[[Axes], None]) -> Markup:
    """The charts hold none of the user's text, so they can go into the page unescaped."""
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "workup", "font.size": 10}):
        figure = Figure(figsize=(8, 3.3), layout="constrained")
        ax = figure.add_subplot()
        plot(ax)
        finish(ax, f"Expected {study_wording.measure(study)}", study._design.counts_errors)
        blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(svg, format="svg", metadata=blank)
    text = svg.getvalue()
    return Markup(text[text.index("<svg") :])
