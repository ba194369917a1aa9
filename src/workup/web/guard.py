"""What every request passes first: checks of Host, Origin, token and size, and privacy headers."""

import ipaddress
import re
import secrets
import sys
import traceback
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workup._utils.limits import MAX_REQUEST_BYTES

_HOST = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+?)\.?)(?::\d+)?", re.ASCII)
_NOTHING_ELSEWHERE = (
    "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


@dataclass(frozen=True)
class Hosts:
    """The Host headers to answer. Another site's name, pointed at this machine, is not one."""

    names: Collection[str] = ()
    any_address: bool = False
    remedy: str = "To serve it, start workup serve with --allow-host."

    def allow(self, header: str) -> bool:
        if not (match := _HOST.fullmatch(header.lower())):
            return False
        host = match["ipv6"] or match["name"]
        if host == "localhost" or host in map(str.lower, self.names):
            return True
        try:
            return ipaddress.ip_address(host).is_loopback or self.any_address
        except ValueError:
            return False


def problem(status: int, detail: str) -> JSONResponse:
    # A JSON string may hold half of a surrogate pair, which UTF-8 cannot.
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)


def _cookie(request: HTTPConnection) -> str:
    """Its name. A browser shares cookies between ports, and two workbenches may be open."""
    return f"workup-{request.scope['server'][1]}"


def _too_large(limit: int) -> JSONResponse:
    return problem(413, f"The request is larger than the limit of {limit:,} bytes.")


class _TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class Guard:
    """An app that holds users' data has a `token`, which every request must show.

    The first shows it in the address and later ones in a cookie. No other site's page is served.
    """

    app: ASGIApp
    hosts: Hosts
    max_bytes: int = MAX_REQUEST_BYTES
    token: str | None = None
    allowed_content: str = ""  # further directives of the content security policy
    max_bytes_under: Mapping[str, int] = field(default_factory=dict)  # by the start of a path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._answer(scope, receive, send)
        elif scope["type"] == "websocket" and self._refusal(HTTPConnection(scope)):
            await send({"type": "websocket.close"})  # before the handshake, which makes it a 403
        else:
            await self.app(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> JSONResponse | None:
        headers = request.headers
        if not self.hosts.allow(host := headers.get("host", "")):
            return problem(400, f"This Host is not served. {self.hosts.remedy}")
        if self.token and headers.get("origin") not in (None, f"http://{host}"):
            return problem(403, "Requests from another site's page are not served.")
        if self.token and not self._shows_token(request, self.token):
            return problem(403, "Open the whole address, with its token, that workup app printed.")
        limit = self._limit(request)
        return _too_large(limit) if int(headers.get("content-length", 0)) > limit else None

    @staticmethod
    def _shows_token(request: HTTPConnection, token: str) -> bool:
        shown = request.query_params.get("token", ""), request.cookies.get(_cookie(request), "")
        return any(secrets.compare_digest(each.encode(), token.encode()) for each in shown)

    def _limit(self, request: HTTPConnection) -> int:
        path, limits = request.scope["path"], self.max_bytes_under.items()
        return next((limit for start, limit in limits if path.startswith(start)), self.max_bytes)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        n_bytes, request = 0, HTTPConnection(scope)
        added = _HEADERS | {"content-security-policy": _NOTHING_ELSEWHERE + self.allowed_content}

        async def receive_within_limit() -> Message:
            """A body need not state its length."""
            nonlocal n_bytes
            n_bytes += len((message := await receive()).get("body", b""))
            if n_bytes > self._limit(request):
                raise _TooLargeError
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(added)
            await send(message)

        try:
            refusal = self._refusal(request)
            if self.token and not refusal:
                added["set-cookie"] = (
                    f"{_cookie(request)}={self.token}; HttpOnly; Path=/; SameSite=Strict"
                )
            await (refusal or self.app)(scope, receive_within_limit, send_with_headers)
        except ClientDisconnect:
            pass
        except _TooLargeError:
            await _too_large(self._limit(request))(scope, receive, send_with_headers)
        except Exception as error:
            # The error's own message may quote a result, so only its kind and place are shown.
            frames = "".join(traceback.format_tb(error.__traceback__))
            print(f"{frames}{type(error).__name__} in a request", file=sys.stderr)
            failure = problem(500, "workup failed on this request. Its terminal shows where.")
            await failure(scope, receive, send_with_headers)
