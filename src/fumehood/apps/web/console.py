"""The web console: a page that talks to the HTTP API, and shows the HTML report's own fragment.

The page and its files hold no scan data, so they need no token. What does is under /api/.
"""

from importlib.resources import files
from pathlib import PurePosixPath

from fastapi import APIRouter, HTTPException, Response

from fumehood.model.errors import InputError
from fumehood.render.html import render_fragment, render_html, stylesheet
from fumehood.store import Store, Stored

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def router(store: Store) -> APIRouter:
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
