"""The routes."""

from collections.abc import Awaitable, Callable
from importlib.resources import files

from fastapi import FastAPI, Request, Response

from workup import __version__
from workup.errors import InputError
from workup.web.bedside import Bedside
from workup.web.guard import Guard, Hosts, problem
from workup.web.messages import Answer, Case, ModelFacts, Problem, read_case

_PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/bedside.css": ("bedside.css", "text/css"),
    "/bedside.js": ("bedside.js", "text/javascript"),
    "/case.js": ("case.js", "text/javascript"),
    "/wording.js": ("wording.js", "text/javascript"),
}


def create_app(bedside: Bedside, hosts: Hosts) -> FastAPI:
    # FastAPI's pages of documentation load their scripts from another site.
    app = FastAPI(title="workup", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, hosts=hosts)
    for route, (name, media_type) in _PAGE_FILES.items():
        app.add_api_route(
            route, _page_file(name, media_type), methods=["GET", "HEAD"], include_in_schema=False
        )

    @app.get("/api/model")
    async def model() -> ModelFacts:
        """The classes, the columns and the price list."""
        return bedside.facts

    case_schema = {"application/json": {"schema": Case.model_json_schema()}}

    # Not sent to a thread: the work holds the interpreter, so cases are quickest taken in turn.
    @app.post(
        "/api/advise",
        response_model=Answer,
        responses={status: {"model": Problem} for status in (400, 413, 422)},
        openapi_extra={"requestBody": {"required": True, "content": case_schema}},
    )
    async def advise(request: Request) -> Response:
        """What to do next for one case."""
        try:
            answer = bedside.answer(read_case(await request.body()))
        except InputError as error:
            return problem(422, str(error))
        return Response(answer.model_dump_json(), media_type="application/json")

    return app


def _page_file(name: str, media_type: str) -> Callable[[], Awaitable[Response]]:
    content = (files("workup.web") / "static" / name).read_bytes()

    async def send() -> Response:
        return Response(content, media_type=media_type)

    return send
