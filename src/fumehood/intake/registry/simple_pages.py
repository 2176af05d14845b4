"""The files listed on a page of a Python index, in JSON (PEP 691) or HTML (PEP 503)."""

import json
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from fumehood.intake.files import items, table
from fumehood.intake.registry.web import Page
from fumehood.model.errors import RegistryError

ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"


class Listed(NamedTuple):
    filename: str
    url: str
    sha256: str | None
    requires_python: str | None
    yanked: bool
    has_metadata: bool
    day: str
    """When it was published, as YYYY-MM-DD. Empty if the index does not say."""


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.files: list[dict[str, Any]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        named = {name.removeprefix("data-"): value for name, value in attrs}
        if tag == "a" and (address := named.get("href")):
            algorithm, _, value = urldefrag(address).fragment.partition("=")
            self.files.append(named | {"url": address, "hashes": {algorithm: value}, "yanked": "yanked" in named})


def listed_files(page: Page) -> Iterator[Listed]:
    if "json" in page.content_type:
        try:
            files = items(table(json.loads(page.body)).get("files"))
        except ValueError as error:
            raise RegistryError("the Python index served a page that is not JSON") from error
    else:
        anchors = _Anchors()
        anchors.feed(page.body.decode(errors="replace"))
        files = anchors.files
    for file in map(table, files):
        url = urldefrag(urljoin(page.url, str(file.get("url")))).url
        # A page from the network may not point at this machine's files.
        if url.startswith(("https:", "http:")) or page.url.startswith("file:"):
            yield Listed(
                filename=str(file.get("filename") or unquote(urlsplit(url).path)).rpartition("/")[2],
                url=url,
                sha256=table(file.get("hashes")).get("sha256"),
                requires_python=file.get("requires-python"),
                yanked=bool(file.get("yanked")),
                has_metadata=bool(file.get("core-metadata") or file.get("dist-info-metadata")),
                day=str(file.get("upload-time") or "")[:10],
            )
