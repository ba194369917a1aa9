"""What every request passes first: the Host check, the size limit and the privacy headers."""

import ipaddress
import re
import sys
import traceback
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workup._utils.limits import MAX_REQUEST_BYTES

_HOST = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+?)\.?)(?::\d+)?", re.ASCII)
_HEADERS = [
    (b"cache-control", b"no-store"),
    (
        b"content-security-policy",
        b"default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        b"frame-ancestors 'none'",
    ),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]


@dataclass(frozen=True)
class Hosts:
    """The Host headers to answer. Another site's name, pointed at this machine, is not one."""

    names: Collection[str] = ()
    any_address: bool = False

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


class Guard:
    def __init__(self, app: ASGIApp, hosts: Hosts) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            await self._pass_on(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            # The error's own message may quote a result, so only its kind and place are shown.
            frames = "".join(traceback.format_tb(error.__traceback__))
            print(f"{frames}{type(error).__name__} in a request", file=sys.stderr)
            failure = problem(500, "workup failed on this request. Its terminal shows where.")
            await failure(scope, receive, send_with_headers)

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._hosts.allow(Headers(scope=scope).get("host", "")):
            detail = "This Host is not served. To serve it, start workup serve with --allow-host."
            await problem(400, detail)(scope, receive, send)
            return
        body = await _limited_body(Request(scope, receive))
        if body is None:
            detail = f"The request is larger than the limit of {MAX_REQUEST_BYTES:,} bytes."
            await problem(413, detail)(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send)


async def _limited_body(request: Request) -> bytes | None:
    """None as soon as the body is known to be too large, whether or not it states its length."""
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            return None
    return bytes(body)
