"""Put the steps on one page, and the page, its files and the bedside page behind one guard."""

import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path

from htmltools import Tag, TagChild, tags
from shiny import App, reactive, ui
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from workup._utils.limits import MAX_UPLOAD_BYTES
from workup.web.app import create_app
from workup.web.bedside import Bedside
from workup.web.guard import Guard, Hosts, problem
from workup.workbench import controls
from workup.workbench.attempts import new_folder
from workup.workbench.page import Page
from workup.workbench.project import project_view
from workup.workbench.steps.cases import CasesStep
from workup.workbench.steps.choice import ChoiceStep
from workup.workbench.steps.goal import GoalStep
from workup.workbench.steps.monitoring import MonitoringStep
from workup.workbench.steps.prices import PricesStep
from workup.workbench.steps.results import ResultsStep, ServedModel
from workup.workbench.steps.validation import ValidationStep
from workup.workflows import demo

_HOSTS = Hosts(remedy="The workbench serves this machine only.")
_DEMO = demo.DEMOS["anaemia"]
_INLINE_STYLES = "; style-src 'self' 'unsafe-inline'"  # Shiny's and Matplotlib's
_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


@contextmanager
def opened_workbench(token: str) -> Iterator[ASGIApp]:
    """Every temporary file, Shiny's too, goes into one folder, which goes when the block ends."""
    with tempfile.TemporaryDirectory(prefix="workup-") as folder, ExitStack() as at_the_end:
        at_the_end.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
        tempfile.tempdir = folder
        for ending in _ENDINGS:  # as Ctrl+C does, or the folder would stay
            usual = signal.signal(ending, signal.default_int_handler)
            at_the_end.callback(signal.signal, ending, usual)
        app = _app(page := Page())
        for job in page.jobs.values():
            at_the_end.callback(job.cancel)
        yield Guard(app, _HOSTS, MAX_UPLOAD_BYTES, token, allowed_content=_INLINE_STYLES)


def _app(page: Page) -> ASGIApp:
    fitting = page.part(controls.FITTING)
    cases = CasesStep(fitting)
    prices = PricesStep(fitting, cases)
    goal = GoalStep(fitting, cases, prices)
    choice = ChoiceStep(fitting, goal)
    results = ResultsStep(fitting, goal, choice)
    validation = ValidationStep(page.part(controls.VALIDATING))
    monitoring = MonitoringStep(page.part(controls.MONITORING))

    def take_demo() -> None:
        file = demo.write_inputs(_DEMO, new_folder())
        cases.take(file)
        prices.take(file.path.with_name(demo.PRICES))
        goal.take({**_DEMO.settings, "healthy": _DEMO.healthy, "compare": _DEMO.doctors})

    question = "Replace your cases, prices and goal with the demo's?"
    offer = tags.div(
        page.button("Use the demo's files", take_demo, confirm=question), tags.small(_DEMO.note)
    )
    steps = cases.view(offer), prices.view(), goal.view(), choice.view(), results.view()
    tabs = ui.navset_underline(
        ui.nav_panel("Fit a policy", *steps),
        ui.nav_panel("Validate a saved model", validation.view()),
        ui.nav_panel("Monitor a model in use", monitoring.view()),
    )

    async def send_file(request: Request) -> Response:
        name = request.path_params["name"]
        with reactive.isolate():
            files = page.downloads(request.path_params["job"])
        return (
            FileResponse(files[name], filename=name)
            if name in files
            else problem(404, "There is no such file.")
        )

    static = {"/static": Path(__file__).with_name("static")}
    return Router(
        [
            Route("/files/{job}/{name}", send_file),
            Mount("/bedside/fitted", _bedside_of(results.model)),
            Mount("/bedside/opened", _bedside_of(validation.model)),
            Mount("/", App(_layout(project_view(page), tabs), page.serve, static_assets=static)),
        ]
    )


def _layout(*parts: TagChild) -> Tag:
    return ui.page_fixed(
        ui.head_content(
            tags.link(rel="icon", href="data:,"),
            tags.link(rel="stylesheet", href="static/workbench.css"),
            tags.script(src="static/workbench.js", defer=True),
        ),
        tags.p(
            "This page no longer works, because the workbench has stopped or is open in another "
            "tab. Reload the page to continue here.",
            id="disconnected",
            role="alert",
            hidden=True,
        ),
        tags.h1("workup"),
        tags.p(
            "Your files stay on this machine. Your work is deleted when the workbench stops, so "
            "save the project to keep it. workup is not an approved medical device.",
            class_="soft",
        ),
        tags.main(*parts, data_limit=MAX_UPLOAD_BYTES),
        title="workup",
        lang="en",
    )


def _bedside_of(model: Callable[[], ServedModel | None]) -> ASGIApp:
    """The bedside page of whichever model file is the latest."""

    @lru_cache(maxsize=1)
    def app_for(served: ServedModel | None) -> ASGIApp:
        if served is None:
            return problem(404, "There is no model yet. Make or open one in the workbench.")
        return create_app(Bedside.of_file(served.path, served.title), _HOSTS)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        with reactive.isolate():
            served = model()
        await app_for(served)(scope, receive, send)

    return serve
