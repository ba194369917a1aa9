"""What every request passes first: checks of Host, Origin and size, and the privacy headers."""

import ipaddress
import re
import sys
import traceback
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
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


class _TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class Guard:
    """If `keeps_work`, the app holds users' data, so no other site's page may send it anything."""

    app: ASGIApp
    hosts: Hosts
    max_bytes: int = MAX_REQUEST_BYTES
    keeps_work: bool = False
    allowed_content: str = ""  # further directives of the content security policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._answer(scope, receive, send)
        elif scope["type"] == "websocket" and self._refusal(Headers(scope=scope)):
            await send({"type": "websocket.close"})  # before the handshake, which makes it a 403
        else:
            await self.app(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        if not self.hosts.allow(host := headers.get("host", "")):
            return problem(400, f"This Host is not served. {self.hosts.remedy}")
        if self.keeps_work and headers.get("origin") not in (None, f"http://{host}"):
            return problem(403, "Requests from another site's page are not served.")
        return self._too_large() if int(headers.get("content-length", 0)) > self.max_bytes else None

    def _too_large(self) -> JSONResponse:
        return problem(413, f"The request is larger than the limit of {self.max_bytes:,} bytes.")

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        n_bytes, policy = 0, _NOTHING_ELSEWHERE + self.allowed_content

        async def receive_within_limit() -> Message:
            """A body need not state its length."""
            nonlocal n_bytes
            n_bytes += len((message := await receive()).get("body", b""))
            if n_bytes > self.max_bytes:
                raise _TooLargeError
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS | {"content-security-policy": policy})
            await send(message)

        try:
            answer = self._refusal(Headers(scope=scope)) or self.app
            await answer(scope, receive_within_limit, send_with_headers)
        except ClientDisconnect:
            pass
        except _TooLargeError:
            await self._too_large()(scope, receive, send_with_headers)
        except Exception as error:
            # The error's own message may quote a result, so only its kind and place are shown.
            frames = "".join(traceback.format_tb(error.__traceback__))
            print(f"{frames}{type(error).__name__} in a request", file=sys.stderr)
            failure = problem(500, "workup failed on this request. Its terminal shows where.")
            await failure(scope, receive, send_with_headers)
