"""Puts the server together: the API, the console and the guards before both."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path, PurePosixPath

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from fumehood.apps.confined import OutsideRootsError
from fumehood.apps.web import api
from fumehood.apps.web.api import TooLargeError
from fumehood.apps.web.guards import Guards
from fumehood.apps.web.jobs import Jobs, QueueFullError
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.render.html import render_fragment, render_html, stylesheet
from fumehood.store import Store, Stored

_STATUSES: dict[type[Exception], int] = {
    OutsideRootsError: 403,
    InputError: 400,
    ClientDisconnect: 400,
    TooLargeError: 413,
    RequestValidationError: 422,
    QueueFullError: 429,
    OSError: 507,
}

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def make_app(token: str, roots: Sequence[Path], chamber: str | None = None) -> FastAPI:
    store = Store()
    jobs = Jobs(store)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await asyncio.to_thread(jobs.close)

    # FastAPI's own pages of documentation load scripts from elsewhere.
    app = FastAPI(title="Fumehood", version=version("fumehood"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.include_router(api.router(jobs, store, roots, chamber))
    app.include_router(_console(store))
    for kind in _STATUSES:
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guards, token=token, uploads=f"{api.PREFIX}/uploads")
    return app


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    detail = str(error)
    if isinstance(error, RequestValidationError):  # Its own text repeats the request, which may hold a secret.
        detail = "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5])
    return JSONResponse({"detail": untrusted(detail)}, status, {"retry-after": "5"} if status == 429 else None)


def _console(store: Store) -> APIRouter:
    """A page that talks to the HTTP API, and shows the HTML report's own fragment.

    The page and its files hold no scan data, so they need no token. What does is under /api/.
    """
    routes = APIRouter(include_in_schema=False)
    static = {file.name: file.read_bytes() for file in files(__package__).joinpath("static").iterdir()}
    static["report.css"] = stylesheet().encode()

    def stored(scan: str) -> Stored:
        try:
            return store.load(scan)
        except InputError as error:
            raise HTTPException(404, str(error)) from error

    @routes.get("/")
    def page() -> Response:
        return file("index.html")

    @routes.get("/console/{name}")
    def file(name: str) -> Response:
        if name not in static:
            raise HTTPException(404, "the console has no such file")
        return Response(static[name], media_type=_TYPES[PurePosixPath(name).suffix])

    @routes.get("/api/console/{scan}/fragment")
    def fragment(scan: str) -> Response:
        return Response(render_fragment(*stored(scan)), media_type="text/html")

    @routes.get("/api/console/{scan}/document")
    def document(scan: str) -> Response:
        return Response(render_html(*stored(scan)), media_type="text/html")

    return routes
