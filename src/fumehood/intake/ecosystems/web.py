"""GET, with the user's credentials, certificates and proxy."""

import base64
import contextlib
import io
import netrc
import os
import shutil
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from fumehood.host.cache import Cache, digest_of
from fumehood.host.deadline import interruptibly
from fumehood.model import limits
from fumehood.model.errors import RegistryError

_ATTEMPTS = 3
_PAUSE_SECONDS = 0.2
_SILENCE_SECONDS = 30


class Page(NamedTuple):
    url: str
    content_type: str
    body: bytes


@dataclass
class Settings:
    """What the user has told an installer."""

    indexes: dict[str, str] = field(default_factory=dict)
    """In order, each under a key of its ecosystem's choosing."""
    folders: list[str] = field(default_factory=list)
    logins: dict[str, str] = field(default_factory=dict)
    """Maps the start of a URL, less its scheme, to an Authorization header."""
    certificates: str | None = None
    proxy: str | None = None

    def clean(self, url: str) -> str:
        """Take any login out of an address, and keep it for that host."""
        if "://" not in url:
            return Path(url).expanduser().absolute().as_uri()
        plain, login = without_login(url)
        parts = urlsplit(plain)
        with contextlib.suppress(OSError, netrc.NetrcParseError):
            if not login and (saved := netrc.netrc().hosts.get(parts.hostname or "")):
                login = _basic_login(f"{saved[0]}:{saved[2] or ''}")
        if login:
            self.logins[f"//{parts.netloc}/"] = login
        return plain


class Web:
    def __init__(self, settings: Settings, cache: Cache, seconds_left: Callable[[], float]) -> None:
        """`seconds_left` may raise."""
        import httpx  # Slow to import, and most folders need nothing fetched.

        self._logins = sorted(settings.logins.items(), key=lambda login: -len(login[0]))
        self._cache = cache
        self._seconds_left = seconds_left
        trust = usual_trust()
        if settings.certificates and os.path.isfile(settings.certificates):
            trust.load_verify_locations(settings.certificates)
        # httpx drops the Authorization header when a redirect leaves the host.
        self._client = httpx.Client(verify=trust, proxy=settings.proxy or None, follow_redirects=True)

    def close(self) -> None:
        self._client.close()

    def page(self, url: str, accept: str = "*/*") -> Page | None:
        body = io.BytesIO()
        found = self._get(url, accept, body, limits.REGISTRY_PAGE_BYTES)
        return Page(*found, body.getvalue()) if found else None

    def download(
        self,
        url: str,
        algorithm: str | None,
        expected: str | None,
        most_bytes: int = limits.DOWNLOAD_BYTES,
        registry: str = "",
    ) -> str:
        """Put a file into the cache, checked against the hash that its registry gave, and return its digest.

        An address with no login of its own gets that of `registry`, if they have one origin.
        """
        if algorithm == "sha256" and self._cache.has(f"sha256:{expected}"):
            return f"sha256:{expected}"
        # Two files can be made to share a weak hash, so there the address counts too.
        key = ("download", algorithm, expected, *([url] if algorithm in ("md5", "sha1") else []))
        if expected and (note := self._cache.recall(*key)) and self._cache.has(note.value):
            return str(note.value)
        name = url.rpartition("/")[2]
        with self._cache.scratch() as file:
            if not self._get(url, "*/*", file, most_bytes, registry):
                raise RegistryError(f"the registry lists {name} but does not serve it")
            if algorithm and digest_of(file, algorithm) != f"{algorithm}:{expected}":
                raise RegistryError(f"{name} does not match the hash that its registry gives")
            digest = self._cache.keep(file)
        if expected and algorithm != "sha256":
            self._cache.remember(digest, *key)
        return digest

    def _login(self, url: str) -> str | None:
        return next((value for start, value in self._logins if url.partition(":")[2].startswith(start)), None)

    def _get(
        self, url: str, accept: str, into: IO[bytes], most_bytes: int, registry: str = ""
    ) -> tuple[str, str] | None:
        import httpx
        import tenacity

        if url.startswith("file:"):
            return _read_local(url, into)
        headers = {"accept": accept}
        if login := self._login(url) or (origin(url) == origin(registry) and self._login(registry)):
            headers["authorization"] = login
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=lambda state: self._seconds_left() <= 0 or state.attempt_number >= _ATTEMPTS,
            wait=tenacity.wait_incrementing(_PAUSE_SECONDS, _PAUSE_SECONDS),
            reraise=True,
        )
        attempt = partial(self._attempt, url, headers, into, most_bytes)
        try:
            return retrying(lambda: interruptibly(attempt, lambda: self._check(url)))
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            problem = f"answered {status}" + (": check its credentials" if status in (401, 403) else "")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            problem = f"could not be reached ({error or type(error).__name__})"
        raise RegistryError(f"the registry at {origin(url)} {problem}")

    def _check(self, url: str) -> None:
        if self._client.is_closed or self._seconds_left() <= 0:
            raise RegistryError(f"the registry at {origin(url)} did not answer in full within the scan's time")

    def _attempt(self, url: str, headers: dict[str, str], into: IO[bytes], most_bytes: int) -> tuple[str, str] | None:
        into.seek(0)
        into.truncate()
        timeout = max(0.1, min(_SILENCE_SECONDS, self._seconds_left()))
        with self._client.stream("GET", url, headers=headers, timeout=timeout) as response:
            if response.status_code in (404, 410):
                return None
            response.raise_for_status()
            announced = response.headers.get("content-length", "")
            size = int(announced) if announced.isdecimal() else 0
            for chunk in response.iter_bytes():
                into.write(chunk)
                if max(into.tell(), size) > most_bytes or self._seconds_left() <= 0:
                    raise RegistryError(f"{url.rpartition('/')[2]} is too large, or arrives too slowly")
            return str(response.url), response.headers.get("content-type", "")


def without_login(url: str) -> tuple[str, str | None]:
    """The URL with no user or password in it, and the Authorization header that these amount to."""
    parts = urlsplit(url)
    login, at, place = parts.netloc.rpartition("@")
    pair = unquote(login if ":" in login else f"{login}:")
    return parts._replace(netloc=place).geturl(), _basic_login(pair) if at else None


def _basic_login(pair: str) -> str:
    return f"Basic {base64.b64encode(pair.encode()).decode()}"


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def usual_trust() -> ssl.SSLContext:
    """The system's authorities. python.org's build for macOS knows of none, and Windows fetches its own only late."""
    import httpx

    places = ssl.get_default_verify_paths()
    if places.cafile or places.capath or {places.openssl_cafile_env, places.openssl_capath_env} & {*os.environ}:
        return ssl.create_default_context()
    trust = httpx.create_ssl_context(trust_env=False)
    trust.load_default_certs()
    return trust


def _may_pass(error: BaseException) -> bool:
    import httpx

    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code >= 500 or error.response.status_code == 429
    return isinstance(error, httpx.HTTPError)


def _read_local(url: str, into: IO[bytes]) -> tuple[str, str] | None:
    """An index or a folder of packages on disk, as pip reads them."""
    path = Path(url2pathname(urlsplit(url).path))
    if path.is_dir() and not (path / "index.html").is_file():
        into.write("".join(f'<a href="{file.as_uri()}"></a>' for file in sorted(path.iterdir())).encode())
        return url, "text/html"
    if path.is_dir():
        path /= "index.html"
    if not path.is_file():
        return None
    with path.open("rb") as file:
        shutil.copyfileobj(file, into)
    return path.as_uri(), "text/html"
