"""`fumehood serve` and `fumehood mcp`: the commands that scan for other programs."""

import os
import re
import secrets
import socket
from pathlib import Path
from typing import Annotated

import typer

from fumehood.apps.cli import parameters as p
from fumehood.chamber.drivers import check_name, choose_driver
from fumehood.host.extras import require_extra
from fumehood.host.programs import Host
from fumehood.model.errors import InputError
from fumehood.store import Store

_ADDRESS, _TOKEN_VARIABLE = "127.0.0.1", "FUMEHOOD_TOKEN"
Roots = Annotated[
    list[Path] | None, typer.Option(metavar="FOLDER", help="Allow scans of paths in this folder. May be repeated.")
]


def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8417,
    root: Roots = None,
    chamber: p.Chamber = None,
) -> None:
    """Serve the web console and the HTTP API, to this machine only."""
    require_extra("console", "serve")
    token = os.environ.get(_TOKEN_VARIABLE) or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[\w.~-]{16,}", token, re.A):
        raise InputError(f"{_TOKEN_VARIABLE} must be at least 16 letters, digits, dots, dashes or underscores")
    roots = _roots(root)
    choose_driver(chamber, Host())  # So that a wrong name is refused, and an image is built, before the first scan.
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port} ({os.strerror(error.errno or 0)}): choose another") from error
    import uvicorn

    from fumehood.apps.web.app import make_app  # FastAPI is slow to import.

    app = make_app(token, roots, chamber)
    # A browser keeps what follows # out of its requests.
    print(f"http://{_ADDRESS}:{listener.getsockname()[1]}/#token={token}", flush=True)
    settings = uvicorn.Config(app, ws="none", log_level="warning", proxy_headers=False, timeout_graceful_shutdown=1)
    uvicorn.Server(settings).run([listener])


def mcp(
    root: Roots = None,
    evidence: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep its scans here, apart from your own.")
    ] = None,
    chamber: p.Chamber = None,
) -> None:
    """Serve MCP on standard input and output, so that an agent can check something before installing it."""
    require_extra("mcp", "mcp")
    roots = _roots(root)
    check_name(chamber)  # It is not tried yet: a client waits only seconds for a start.
    store = _store_in(evidence, roots) if evidence else Store()
    from fumehood.apps.mcp_server.server import (
        Tools,
        serve,  # The SDK is slow to import.
    )

    serve(Tools(roots, store, chamber))


def _roots(folders: list[Path] | None) -> tuple[Path, ...]:
    if missing := [one for one in folders or () if not os.path.isdir(one)]:
        raise InputError(f"--root {missing[0]} is not a folder: give one that exists, and that you may enter")
    return tuple(one.resolve() for one in folders or ())


def _store_in(folder: Path, roots: tuple[Path, ...]) -> Store:
    """It is laid out like FUMEHOOD_HOME, so that the other commands can read it."""
    scans = Path(os.path.realpath(folder / "scans"))
    if any(scans.is_relative_to(root) for root in roots):
        raise InputError(f"--evidence {folder} is inside a root, where a scan would copy it: choose another folder")
    try:
        scans.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise InputError(f"cannot keep evidence in {folder} ({error.strerror}): choose another folder") from error
    return Store(scans)
