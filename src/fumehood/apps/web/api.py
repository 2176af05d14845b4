"""The routes of the HTTP API, and what they take."""

import contextlib
import re
from collections.abc import AsyncIterable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request
from fastapi.responses import Response, StreamingResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from fumehood.apps.confined import admit, scan_confined
from fumehood.apps.web.jobs import Job, Jobs, Scan, live_stream, stored_stream
from fumehood.host.cache import cache_folder
from fumehood.host.scratch import scratch_folder
from fumehood.model.artifact import Kind
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError
from fumehood.model.options import Options
from fumehood.model.report import Report
from fumehood.render.json import render_json
from fumehood.store import Store

PREFIX = "/api/v1"
_BYTES = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}

MOST_BYTES = 256 << 20
_LONGEST_NAME = 100


class _Choices(BaseModel):
    model_config = ConfigDict(extra="forbid")

    args: list[str] = []
    secrets: list[str] = []
    kind: Kind | None = None
    timeout: float | None = None
    prove: bool = False


class Order(_Choices):
    """The options are those of `fumehood scan`."""

    target: str = Field(max_length=4096, examples=["npm:@modelcontextprotocol/server-memory"])
    env: dict[str, str] = {}


class _Upload(_Choices):
    name: str = Field(description="The file's name, such as skill.zip.")
    env: list[Annotated[str, Field(pattern="=")]] = Field([], description="Each is NAME=VALUE.")


class Problem(BaseModel):
    detail: str


def _problems(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": meaning} for status, meaning in meanings.items()}


_ANYWHERE = _problems(
    {
        400: "A bad target or option.",
        401: "The token is missing or wrong.",
        403: "A foreign Host or Origin, or a path outside the roots.",
        413: "The request is too large.",
        422: "A malformed request.",
    }
)
_BUSY = _problems({429: "The queue is full."})
_UNKNOWN = _problems({404: "There is no such scan."})


def router(jobs: Jobs, store: Store, roots: Sequence[Path], chamber: str | None) -> APIRouter:
    # The scheme only describes the token. The guards check it.
    api = APIRouter(prefix=PREFIX, dependencies=[Depends(HTTPBearer(auto_error=False))], responses=_ANYWHERE)

    def known(id: str) -> Scan:
        if not (scan := jobs.find(id)):
            raise HTTPException(404, "there is no such scan")
        return scan

    def start(job: Job, target: str, within: Sequence[Path], options: Options) -> Scan:
        work = partial(scan_confined, target, within, options, scan_id=job.scan.id, store=store)
        jobs.start(job, partial(work, on_event=job.events.append, cancel=job.cancel))
        return job.scan

    @api.post("/scans", status_code=202, responses=_BUSY, operation_id="submit")
    def submit(order: Order) -> Scan:
        """Queue a scan of a package, a URL, or a path under the server's roots."""
        options = Options.given(**order.model_dump(exclude={"target"}), chamber=chamber)
        return start(jobs.reserve(untrusted(admit(order.target, roots).text)), order.target, roots, options)

    @api.post(
        "/uploads", status_code=202, responses=_BUSY, operation_id="upload", openapi_extra={"requestBody": _BYTES}
    )
    async def upload(request: Request, order: Annotated[_Upload, Query()]) -> Scan:
        """Queue a scan of the body: an archive, a skill, a config, a script or a program."""
        env = dict(one.split("=", 1) for one in order.env)
        options = Options.given(**order.model_dump(exclude={"name", "env"}), env=env, chamber=chamber)
        if int(request.headers.get("content-length", 0)) > MOST_BYTES:
            raise TooLargeError
        job = jobs.reserve(name := _plain_name(order.name))
        try:
            folder = await _receive(name, request.stream(), job.leftovers)
        except BaseException:
            jobs.drop(job)
            raise
        return start(job, name, [folder], options)

    @api.get("/scans", operation_id="list")
    def list_scans() -> list[Scan]:
        """Newest first, with all that are stored."""
        return jobs.newest_first()

    @api.get("/scans/{id}", responses=_UNKNOWN, operation_id="fetch")
    def fetch(id: str) -> Scan:
        return known(id)

    @api.get(
        "/scans/{id}/report",
        response_model=Report,
        responses=_UNKNOWN | _problems({409: "The scan has not finished."}),
        operation_id="report",
    )
    def report(id: str) -> Response:
        if (scan := known(id)).status != "finished":
            raise HTTPException(409, scan.error or f"the scan is {scan.status}, and has no report")
        return Response(render_json(store.report(id)), media_type="application/json")

    @api.post("/scans/{id}/cancel", status_code=202, responses=_UNKNOWN, operation_id="cancel")
    def cancel(id: str) -> Scan:
        """A running scan stops within moments, and is not stored. One that has ended is left as it is."""
        if job := jobs.job(id):
            jobs.cancel(job)
        return known(id)

    @api.get(
        "/scans/{id}/events",
        response_class=StreamingResponse,
        responses={200: {"content": {"text/event-stream": {}}}, **_UNKNOWN},
        operation_id="follow",
    )
    def follow(id: str, last_event_id: Annotated[str, Header()] = "") -> StreamingResponse:
        """Each `event` holds {event, summary}. The last is `end`, which holds the scan."""
        if job := jobs.job(id):
            return StreamingResponse(live_stream(job, last_event_id), media_type="text/event-stream")
        events = store.evidence(id).events if (scan := known(id)).status == "finished" else ()
        return StreamingResponse(stored_stream(scan, events, last_event_id), media_type="text/event-stream")

    return api


class TooLargeError(Exception):
    def __init__(self) -> None:
        super().__init__(f"an upload may hold at most {MOST_BYTES >> 20} MiB: scan it by its path instead")


def _plain_name(given: str) -> str:
    """One that means only a file, on any system. The ending is kept, since it tells the kind."""
    name = re.sub(r"[^A-Za-z0-9_.+-]", "_", re.split(r"[/\\]", given)[-1])[-_LONGEST_NAME:].rstrip(".")
    if not name:
        raise InputError("an upload needs a file name, such as skill.zip")
    return name


async def _receive(name: str, chunks: AsyncIterable[bytes], leftovers: contextlib.ExitStack) -> Path:
    """Returns the folder that holds the upload, and nothing else, until its scan ends."""
    (cache := cache_folder()).mkdir(parents=True, exist_ok=True, mode=0o700)
    folder = leftovers.enter_context(scratch_folder(cache)) / "upload"
    folder.mkdir()
    with (folder / name).open("wb") as file:
        async for chunk in chunks:
            if file.tell() + len(chunk) > MOST_BYTES:
                raise TooLargeError
            file.write(chunk)
        if not file.tell():
            raise InputError("the upload is empty: send the file's bytes as the request's body")
    return folder
