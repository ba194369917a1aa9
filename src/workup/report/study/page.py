"""A study's report: the error so far, the advice, and what further spending should buy."""

from collections.abc import Callable

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workup._utils.atomic import FilePath, write_file
from workup.report.rendering import inline_svg, render
from workup.report.study import wording
from workup.report.study.plots import finish, plot_history, plot_rules
from workup.report.wording import money
from workup.study.sampling.advice import Recommendation
from workup.study.sampling.forecast import usual_budget
from workup.study.study import Study, design_of, error_history


def write_study_report(
    path: FilePath, study: Study, advice: Recommendation, budget: float | None, title: str
) -> None:
    """Write one HTML file that needs no network and no script."""
    costs = design_of(study).costs
    if budget is None or budget < costs.min():
        budget = usual_budget(costs)
    advised = "random" if advice.at_random else advice.rule
    forecast = study.simulate(budget, rules=[*dict.fromkeys([advice.rule, "balanced", "random"])])

    def plot_forecast(ax: Axes) -> None:
        plot_rules(ax, forecast.spend, forecast.errors)
        ax.set_xlabel("Further spend")

    html = render(
        __package__,
        "study.html",
        title=title,
        say=wording,
        study=study,
        estimate=study.estimate_error(),
        advice=advice,
        advised=advised,
        budget=money(budget),
        forecast=forecast,
        history_chart=_svg(study, lambda ax: plot_history(ax, error_history(study))),
        forecast_chart=_svg(study, plot_forecast),
    )
    write_file(path, html.encode())


def _svg(study: Study, plot: Callable[[Axes], None]) -> Markup:
    def draw(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        plot(ax := figure.add_subplot())
        finish(ax, f"Expected {wording.measure(study)}", design_of(study).counts_errors)

    return inline_svg(draw, 8, 3.3)
