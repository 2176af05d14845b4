"""The files listed on a page of a Python index, in JSON (PEP 691) or HTML (PEP 503)."""

import json
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from fumehood.intake.ecosystems.registry.web import Page
from fumehood.model.errors import RegistryError
from fumehood.syntax.data import items, table

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
# The cache knows a file by the first.
_ALGORITHMS = ("sha256", "sha512", "sha384", "sha224", "sha1", "md5")


class Listed(NamedTuple):
    filename: str
    url: str
    algorithm: str | None
    digest: str | None
    requires_python: str | None
    yanked: bool
    has_metadata: bool
    day: str
    """When it was published, as YYYY-MM-DD. Empty if the index does not say."""


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.files: list[dict[str, Any]] = []
        self.base: str | None = None
        self.version: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        named = {name.removeprefix("data-"): value for name, value in attrs}
        if tag == "a" and (address := named.get("href")):
            algorithm, _, value = urldefrag(address).fragment.partition("=")
            self.files.append(named | {"url": address, "hashes": {algorithm: value}, "yanked": "yanked" in named})
        elif tag == "base":
            self.base = self.base or named.get("href")
        elif tag == "meta" and named.get("name") == "pypi:repository-version":
            self.version = named.get("content")


def listed_files(page: Page) -> Iterator[Listed]:
    if "json" in page.content_type:
        try:
            document = table(json.loads(page.body))
        except ValueError as error:
            raise RegistryError("the Python index served a page that is not JSON") from error
        files, base, version = items(document.get("files")), None, table(document.get("meta")).get("api-version")
    else:
        anchors = _Anchors()
        anchors.feed(page.body.decode(errors="replace"))
        files, base, version = anchors.files, anchors.base, anchors.version
    if re.match(r"(?:[2-9]|[1-9]\d+)\.", str(version)):
        raise RegistryError("the Python index speaks a newer version of its API than 1: upgrade Fumehood")
    for file in map(table, files):
        url = urldefrag(urljoin(urljoin(page.url, base or ""), str(file.get("url")))).url
        hashes = {name.lower(): str(value).lower() for name, value in table(file.get("hashes")).items() if value}
        algorithm = next((name for name in _ALGORITHMS if name in hashes), None)
        # A page from the network may not point at this machine's files.
        if url.startswith(("https:", "http:")) or page.url.startswith("file:"):
            yield Listed(
                filename=str(file.get("filename") or unquote(urlsplit(url).path)).rpartition("/")[2],
                url=url,
                algorithm=algorithm,
                digest=hashes.get(algorithm or ""),
                requires_python=file.get("requires-python"),
                yanked=bool(file.get("yanked")),
                has_metadata=bool(file.get("core-metadata") or file.get("dist-info-metadata")),
                day=str(file.get("upload-time") or "")[:10],
            )
