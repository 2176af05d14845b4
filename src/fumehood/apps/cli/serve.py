"""`fumehood serve`."""

import os
import re
import secrets
import socket
from typing import Annotated

import typer

from fumehood.apps.cli import parameters as p
from fumehood.chamber.drivers import choose_driver
from fumehood.host.extras import require_extra
from fumehood.host.programs import Host
from fumehood.model.errors import InputError

_ADDRESS, _TOKEN_VARIABLE = "127.0.0.1", "FUMEHOOD_TOKEN"


def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8417,
    root: p.Roots = None,
    chamber: p.Chamber = None,
) -> None:
    """Serve the web console and the HTTP API, to this machine only."""
    require_extra("console", "serve")
    token = os.environ.get(_TOKEN_VARIABLE) or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[\w.~-]{16,}", token, re.A):
        raise InputError(f"{_TOKEN_VARIABLE} must be at least 16 letters, digits, dots, dashes or underscores")
    roots = p.roots(root)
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
