"""The files listed on a page of a Python index, in JSON (PEP 691) or HTML (PEP 503)."""

import json
import re
import threading
import warnings
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from fumehood.intake.ecosystems.web import Page
from fumehood.model.errors import RegistryError
from fumehood.syntax.data import items, table

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
# The cache knows a file by the first.
_ALGORITHMS = ("sha256", "sha512", "sha384", "sha224", "sha1", "md5")
_TOO_NEW = "the Python index speaks a newer version of its API than 1: upgrade Fumehood"
_ONE_THREAD = threading.Lock()  # The filters of warnings belong to the whole process.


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


def listed_files(page: Page) -> Iterator[Listed]:
    for file in map(table, _in_json(page) if "json" in page.content_type else _in_html(page)):
        url = urldefrag(urljoin(page.url, str(file.get("url")))).url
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


def _in_json(page: Page) -> list[object]:
    """pypi-simple would refuse a whole page for one missing field, and knows metadata only by its newer name."""
    try:
        document = table(json.loads(page.body))
    except ValueError as error:
        raise RegistryError("the Python index served a page that is not JSON") from error
    if re.match(r"(?:[2-9]|[1-9]\d+)\.", str(table(document.get("meta")).get("api-version"))):
        raise RegistryError(_TOO_NEW)
    return items(document.get("files"))


def _in_html(page: Page) -> Iterator[object]:
    """Each link in the form that JSON gives a file."""
    from pypi_simple import RepositoryPage, UnsupportedRepoVersionError  # Slow, and most indexes speak JSON.

    try:
        with _ONE_THREAD, warnings.catch_warnings(action="ignore"):  # It warns of a newer minor version.
            links = RepositoryPage.from_html(page.body.decode(errors="replace"), page.url).links
    except UnsupportedRepoVersionError as error:
        raise RegistryError(_TOO_NEW) from error
    except ValueError as error:
        raise RegistryError("the Python index served a page that cannot be read") from error
    for link in (one for one in links if one.attrs["href"]):
        named = {name.removeprefix("data-"): value for name, value in link.attrs.items()}
        algorithm, _, digest = urldefrag(link.url).fragment.partition("=")
        yield named | {"url": link.url, "hashes": {algorithm: digest}, "yanked": "yanked" in named}
