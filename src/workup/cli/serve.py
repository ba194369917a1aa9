"""`workup serve` and `workup app`: the commands that serve pages."""

import importlib.util
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from workup.cli.flags import Model, Texts, option, switch
from workup.errors import InputError, notify
from workup.web.cds.options import DEFAULT_WINDOW, HookOptions

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000

Port = Annotated[int, option("N", "The port to serve on; 0 for a free one.", min=0, max=65535)]


def serve(
    model_file: Model,
    port: Port = DEFAULT_PORT,
    host: Annotated[
        str, option("ADDRESS", "Where to listen. 0.0.0.0 lets other machines in.")
    ] = LOOPBACK,
    allow_host: Annotated[
        Texts, option("NAME", "A host name by which users reach it. Repeatable.")
    ] = None,
    window: Annotated[
        Texts,
        option(
            "TIME",
            "For CDS Hooks: how old a result may be, such as 30d. COL=TIME is for one "
            f"column. Repeatable. The default is {DEFAULT_WINDOW}.",
        ),
    ] = None,
    trust_keys: Annotated[
        Path | None,
        option("FILE", "For CDS Hooks: the public keys of its callers, as a JSON Web Key Set."),
    ] = None,
    public_url: Annotated[
        str | None,
        option("URL", "For CDS Hooks: the address that callers use, such as an HTTPS proxy's."),
    ] = None,
) -> None:
    """Serve a bedside page, a JSON API and CDS Hooks for a model."""
    from workup.web.server import listen

    options = HookOptions(window or (), trust_keys, public_url)
    hosts = [host, *(allow_host or ()), *options.hosts]
    with listen(host, port) as listener:
        serve_model(model_file, listener, model_file.stem, hosts=hosts, hook_options=options)


def serve_model(
    model_file: Path,
    listener: socket.socket,
    name: str,
    note: str | None = None,
    *,
    hosts: Sequence[str] = (),
    hook_options: HookOptions | None = None,
    open_browser: bool = False,
) -> None:
    from workup.web import server
    from workup.web.bedside import Bedside
    from workup.web.cds.setup import set_up

    bedside, address = Bedside.of_file(model_file, name, note), server.address(listener)
    is_local = server.is_local(listener)
    hooks, about_hooks = set_up(bedside, hook_options or HookOptions(), address, is_local)
    if not is_local:
        notify("Other machines can reach this server. Its page has no login and no encryption.")
    print(f"The bedside page is at {address} (Ctrl+C stops it)")
    if about_hooks:
        print(about_hooks)
    if open_browser:
        _open(address)
    server.run(server.bedside_app(bedside, listener, hosts, hooks), listener)


def workbench(
    port: Port = DEFAULT_PORT,
    no_browser: Annotated[bool, switch("--no-browser", "Only print the address.")] = False,
) -> None:
    """Do the whole job in a browser, on this machine."""
    if importlib.util.find_spec("shiny") is None:
        raise InputError(
            'The workbench needs Shiny. In a clone of workup, run: pip install ".[app]"'
        )
    from workup.web import server
    from workup.workbench.app import opened_workbench

    token = secrets.token_urlsafe()
    with server.listen(LOOPBACK, port) as listener, opened_workbench(token) as app:
        address = f"{server.address(listener)}?token={token}"
        print(f"The workbench is at {address} (Ctrl+C stops it, and deletes the uploads)")
        if not no_browser:
            _open(_private_link(address))
        server.run(app, listener)


def _private_link(address: str) -> str:
    """A file that only this user can read. Anyone can read the command that starts a browser."""
    with tempfile.NamedTemporaryFile("w", suffix=".html", delete=False) as page:
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
    return Path(page.name).as_uri()


def _open(address: str) -> None:
    """In a thread, since some browsers do not return until they are closed."""
    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
