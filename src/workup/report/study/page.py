"""A study's report: the decision, the error so far, and what further spending should buy."""

from collections.abc import Callable

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workup._utils.atomic import FilePath, write_file
from workup._utils.limits import MAX_AHEAD
from workup.report.rendering import inline_svg, render
from workup.report.study import wording
from workup.report.study.plots import finish, plot_history, plot_learning_curve, plot_rules
from workup.report.wording import money
from workup.study.base import BaseStudy, class_settings
from workup.study.sampling.decision import StudyDecision
from workup.study.sampling.forecast import usual_budget
from workup.study.sampling.sizing import CANNOT_TELL, SampleSize
from workup.study.study import Study, error_history

_USUAL_REACH, _CURVE_POINTS = 120, 9


def write_study_report(
    path: FilePath,
    study: BaseStudy,
    decision: StudyDecision,
    budget: float | None,
    title: str,
    accuracy: float | None,
) -> None:
    """Write one HTML file that needs no network and no script. `accuracy` is the goal, if any."""
    size, least_error = decision.size, wording.least_error(study, decision)
    history = error_history(study) if isinstance(study, Study) and study.specimens else None
    html = render(
        __package__,
        "study.html",
        title=title,
        say=wording,
        study=study,
        estimate=study.estimate_error(),
        decision=decision,
        counted=counted,
        comparison=decision.advice and _comparison(study, decision.advice.rule, budget),
        cannot_tell=CANNOT_TELL,
        least_error=least_error,
        curve_chart=least_error is not None and _curve(study, least_error, size, accuracy),
        history_chart=history and _svg(study, lambda ax: plot_history(ax, history)),
    )
    write_file(path, html.encode())


def _comparison(study: BaseStudy, rule: str, budget: float | None) -> dict[str, object]:
    """What spending by this rule should buy, beside balanced and random sampling."""
    costs = class_settings(study).costs
    if budget is None or budget < costs.min():
        budget = usual_budget(costs)
    forecast = study.simulate(budget, rules=[*dict.fromkeys([rule, "balanced", "random"])])

    def plot(ax: Axes) -> None:
        plot_rules(ax, forecast.spend, forecast.errors)
        ax.set_xlabel("Further money spent")

    return {"budget": money(budget), "forecast": forecast, "chart": _svg(study, plot)}


def _curve(
    study: BaseStudy, least_error: float, size: SampleSize | None, accuracy: float | None
) -> Markup:
    needed = (size and size.specimens) or 0
    reach = min(max(_USUAL_REACH, 3 * len(study.specimens), 1.5 * needed), MAX_AHEAD)
    counts = np.unique((reach * np.linspace(0, 1, _CURVE_POINTS) ** 1.5).astype(int)).tolist()
    curve = {count: study.forecast(count) for count in counts}
    allowed = 1 - accuracy if accuracy and class_settings(study).counts_errors else None
    return _svg(study, lambda ax: plot_learning_curve(ax, curve, least_error, allowed, size))


def _svg(study: BaseStudy, plot: Callable[[Axes], None]) -> Markup:
    def draw(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        plot(ax := figure.add_subplot())
        finish(ax, f"Expected {wording.measure(study)}", class_settings(study).counts_errors)
        ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=3)

    return inline_svg(draw, 8, 3.3)
