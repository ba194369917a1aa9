"""Open a port and serve on it."""

import errno
import gc
import ipaddress
import os
import socket
import warnings
from collections.abc import Sequence
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from workup._utils import parallel
from workup.errors import InputError
from workup.web.app import create_app
from workup.web.bedside import Bedside
from workup.web.cds.routes import Hooks
from workup.web.guard import Hosts


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        code = error.errno if isinstance(error, OSError) else None
        cause = os.strerror(code) if code and code > 0 else "no such address"
        flag = "--port" if code in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise InputError(
            f"Cannot serve on {host}, port {port}: {cause}. Choose another with {flag}."
        ) from None
    # Connections inherit this. Without it each answer waits about 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_local(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def bedside_app(
    bedside: Bedside, listener: socket.socket, names: Sequence[str], hooks: Hooks | None = None
) -> ASGIApp:
    """`names` are the host names to answer to, besides localhost."""
    return create_app(bedside, Hosts(names, any_address=not is_local(listener)), hooks)


def server_for(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="error",
        server_header=False,
        lifespan="off",
        timeout_graceful_shutdown=2,
        ws_ping_interval=None,  # reading a large file can take longer than a ping may
    )
    return uvicorn.Server(config)


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until interrupted."""
    gc.freeze()  # or a full collection, over all that was imported, stalls every waiting case
    # Warnings are printed, and one might quote a result.
    silence = warnings.catch_warnings(action="ignore")
    with silence, parallel.one_thread(), suppress(KeyboardInterrupt):
        server_for(app).run([listener])
