"""`workup serve`: the bedside page and the JSON API."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from workup.cli import settings
from workup.errors import notify

if TYPE_CHECKING:
    import socket

    from workup.cascade.base import BaseCascade

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000

Port = Annotated[
    int, typer.Option(metavar="N", min=0, max=65535, help="The port to serve on; 0 for a free one.")
]


def serve(
    model_file: settings.Model,
    port: Port = DEFAULT_PORT,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines in."),
    ] = LOOPBACK,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A host name by which users reach it. Repeatable."),
    ] = None,
) -> None:
    """Serve a bedside page and a JSON API for a model."""
    from workup.loading import load
    from workup.web.server import listen

    model = load(model_file)
    with listen(host, port) as listener:
        serve_model(model, listener, name=model_file.stem, hosts=[host, *(allow_host or ())])


def serve_model(
    model: "BaseCascade",
    listener: "socket.socket",
    *,
    name: str,
    note: str | None = None,
    hosts: Sequence[str] = (),
    open_browser: bool = False,
) -> None:
    import threading
    import webbrowser

    from workup.web import server
    from workup.web.bedside import Bedside

    bedside, address = Bedside(model, name, note), server.address(listener)
    if not server.is_local(listener):
        notify("Other machines can reach this server. It has no login and no encryption.")
    print(f"The bedside page is at {address} (Ctrl+C stops it)", flush=True)
    if open_browser:  # in a thread, since some browsers do not return until they are closed
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run(bedside, listener, hosts)
