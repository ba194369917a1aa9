"""The routes under /cds-services."""

from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse

from workup.errors import InputError, listed
from workup.web.cds.calls import NotSentError
from workup.web.cds.service import SERVICES, Service
from workup.web.cds.trust import Trust
from workup.web.guard import problem

PATH = "/cds-services"


class Hooks(NamedTuple):
    service: Service | str  # or why there is none
    trust: Trust


def routes(hooks: Hooks) -> APIRouter:
    router, (service, trust) = APIRouter(include_in_schema=False), hooks

    @router.get(PATH)
    async def discover(request: Request) -> Response:
        if refusal := trust.refusal(request.headers, PATH):
            return refusal
        if isinstance(service, str):
            return problem(404, service)
        return JSONResponse(service.discovery())

    @router.post(PATH + "/{key}")
    async def call(key: str, request: Request) -> Response:
        if refusal := trust.refusal(request.headers, f"{PATH}/{key}"):
            return refusal
        if isinstance(service, str):
            return problem(404, service)
        if key not in SERVICES:
            return problem(404, f"There is no such service. The services are {listed(SERVICES)}.")
        try:
            return JSONResponse(service.answer(await request.body(), SERVICES[key]))
        except InputError as error:
            return problem(412 if isinstance(error, NotSentError) else 422, str(error))

    return router
