"""The routes."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from importlib.resources.abc import Traversable

from fastapi import FastAPI, Request, Response

from workup import __version__
from workup._utils.limits import MAX_HOOK_BYTES
from workup.errors import InputError
from workup.web.bedside import Bedside
from workup.web.cds.routes import PATH, Hooks, routes
from workup.web.guard import Guard, Hosts, problem
from workup.web.messages import Answer, Case, ModelFacts, Problem, read_case

_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


def create_app(bedside: Bedside, hosts: Hosts, hooks: Hooks | None = None) -> FastAPI:
    # FastAPI's pages of documentation load their scripts from another site.
    app = FastAPI(title="workup", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, hosts=hosts, max_bytes_under={PATH: MAX_HOOK_BYTES})
    if hooks is not None:
        app.include_router(routes(hooks))
    for file in (files("workup.web") / "static").iterdir():
        route = "/" + file.name.removesuffix("index.html")
        app.add_api_route(route, _page_file(file), methods=["GET", "HEAD"], include_in_schema=False)

    @app.get("/api/model")
    async def model() -> ModelFacts:
        """The classes, the columns and the price list."""
        return bedside.facts

    case_schema = {"application/json": {"schema": Case.model_json_schema()}}

    # Not sent to a thread: the work holds the interpreter, so cases are quickest taken in turn.
    @app.post(
        "/api/advise",
        response_model=Answer,
        responses={status: {"model": Problem} for status in (400, 409, 413, 422)},
        openapi_extra={"requestBody": {"required": True, "content": case_schema}},
    )
    async def advise(request: Request) -> Response:
        """What to do next for one case."""
        try:
            case = read_case(await request.body())
            if case.model not in (None, bedside.facts.digest):
                return problem(409, "The server's model has changed since this case began.")
            answer = bedside.answer(case)
        except InputError as error:
            return problem(422, str(error))
        return Response(answer.model_dump_json(), media_type="application/json")

    return app


def _page_file(file: Traversable) -> Callable[[], Awaitable[Response]]:
    content, media_type = file.read_bytes(), _MEDIA_TYPES.get(file.name.rpartition(".")[2])

    async def send() -> Response:
        return Response(content, media_type=media_type)

    return send
