"""The page and its files hold no scan data, so they need no token. What does is under /api/."""

from importlib.resources import files
from pathlib import PurePosixPath

from fastapi import APIRouter, HTTPException, Response

from fumehood.model.errors import InputError
from fumehood.model.evidence import Evidence
from fumehood.model.report import Report
from fumehood.render.html import render_fragment, render_html, stylesheet
from fumehood.store import Store

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# With trusted types, only the one policy in dom.js can turn a string into markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types report"
)


def router() -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    static = {file.name: file.read_bytes() for file in files(__package__).joinpath("static").iterdir()}
    static["report.css"] = stylesheet().encode()

    @routes.get("/")
    def page() -> Response:
        return file("index.html")

    @routes.get("/console/{name}")
    def file(name: str) -> Response:
        if name not in static:
            raise HTTPException(404, "the console has no such file")
        headers = {"Content-Security-Policy": _POLICY}
        return Response(static[name], media_type=_TYPES[PurePosixPath(name).suffix], headers=headers)

    @routes.get("/api/console/{scan}/fragment")
    def fragment(scan: str) -> Response:
        return Response(render_fragment(*_stored(scan)), media_type="text/html")

    @routes.get("/api/console/{scan}/document")
    def document(scan: str) -> Response:
        return Response(render_html(*_stored(scan)), media_type="text/html")

    return routes


def _stored(scan: str) -> tuple[Report, Evidence]:
    store = Store()
    try:
        return store.report(scan), store.evidence(scan)
    except InputError as error:
        raise HTTPException(404, str(error)) from error
