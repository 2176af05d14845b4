"""Puts the server together."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from fumehood.apps.confined import OutsideRootsError
from fumehood.apps.web import api, console
from fumehood.apps.web.guards import Guards
from fumehood.apps.web.jobs import Jobs, QueueFullError
from fumehood.apps.web.uploads import TooLargeError
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.store import Store

_STATUSES: dict[type[Exception], int] = {
    OutsideRootsError: 403,
    InputError: 400,
    ClientDisconnect: 400,
    TooLargeError: 413,
    RequestValidationError: 422,
    QueueFullError: 429,
    OSError: 507,
}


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
    app.include_router(console.router(store))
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
