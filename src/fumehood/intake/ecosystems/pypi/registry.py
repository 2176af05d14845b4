"""The user's Python indexes, shown as one index that has a wheel for everything.

A resolver learns a source distribution's needs by building it, which runs its code. So each one is listed as a
wheel, and the metadata of that stand-in is read from the archive instead.
"""

import contextlib
import copy
import json
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple, Self
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import BuildTag, canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.pypi.manifest import PythonProject, read_distribution
from fumehood.intake.ecosystems.registries import RELAY_URL, Registry, Release
from fumehood.intake.ecosystems.web import Page, Web
from fumehood.intake.files import Files, read_archive
from fumehood.model import limits
from fumehood.model.errors import InputError, RegistryError
from fumehood.model.messages import Platform
from fumehood.model.needs import PackageSource
from fumehood.syntax.data import items, table

_ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
# The cache knows a file by the first.
_ALGORITHMS = ("sha256", "sha512", "sha384", "sha224", "sha1", "md5")
_TOO_NEW = "the Python index speaks a newer version of its API than 1: upgrade Fumehood"
_ONE_THREAD = threading.Lock()  # The filters of warnings belong to the whole process.
_Merit = tuple[bool, bool, int, BuildTag]
_PATH = re.compile(r"/([a-z0-9-]+)/(?:([^/]+)/[^/]+\.whl\.metadata)?")
_FOR_3 = re.compile(r"[-.][a-z]+3\d*[^-]*-[^-]+-[^-]+\.whl$")
_LEGACY_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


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


class PythonIndex(Registry):
    def __init__(self, indexes: list[str], folders: list[str], web: Web, cache: Cache, platform: Platform) -> None:
        self.identity = [indexes, folders, platform.model_dump(exclude={"node"})]
        self._indexes = indexes
        self._folders = folders
        self._web = web
        self.cache = cache
        self.platform = platform
        self._python = ".".join(map(str, platform.python))
        self._ranks = _ranks(platform)
        self._versions: dict[str, dict[Version, Listed]] = {}
        self._listed: dict[str, list[Listed]] = {}
        self._most_bytes = limits.DOWNLOAD_BYTES
        self._last_day = ""

    def as_of(self, day: str) -> Self:
        index = copy.copy(self)
        index._last_day, index._versions = day, {}
        return index

    def day_of(self, name: str, version: str) -> str:
        listed = self._best_files(canonicalize_name(name)).items()
        return next((file.day for number, file in listed if str(number) == version), "")

    def limited(self, most_bytes: int) -> "PythonIndex":
        """The same index, refusing to download any larger file."""
        index = copy.copy(self)
        index._most_bytes = most_bytes
        return index

    def release(self, name: str, wanted: str | None) -> Release:
        versions = self._best_files(canonicalize_name(name))
        if not versions:
            raise InputError(f"the Python index has no package {name} for this machine: check the spelling")
        usable = [version for version, file in versions.items() if not file.yanked and self._runs_here(file)]
        latest = max(SpecifierSet().filter(usable), default=max(versions))
        try:
            version = latest if wanted in (None, "latest") else Version(str(wanted))
            file = versions[version]
        except (InvalidVersion, KeyError):
            raise InputError(f"the Python index has no version {wanted} of {name}: its latest is {latest}") from None
        return Release(str(version), file.filename, self._download(file))

    def source(self, name: str, version: str) -> Release | None:
        """The source distribution that was published beside a wheel."""
        for number, file in self._offered(canonicalize_name(name)):
            if number == Version(version) and not file.filename.endswith(".whl"):
                return Release(version, file.filename, self._download(file))
        return None

    def wheels(self, name: str, version: str) -> list[Listed]:
        """Those of a release for every system, and every Python 3."""
        return [
            file for number, file in self._offered(name) if number == Version(version) and _FOR_3.search(file.filename)
        ]

    def has_wheel(self, name: str, version: str) -> bool:
        """For the chamber's system."""
        best = self._best_files(name).get(Version(version))
        return bool(best and best.filename.endswith(".whl"))

    def newest(self, name: str, wanted: SpecifierSet) -> str:
        """The version that a user of any system might get. Empty if there is none."""
        offered = sorted(self._offered(name), key=lambda offer: (not offer[1].yanked, offer[0]))
        return next(map(str, reversed(list(wanted.filter(number for number, _ in offered)))), "")

    def fetch(self, file: Listed) -> Release:
        return Release(file.filename.split("-")[1], file.filename, self._download(file))

    def _offered(self, name: str) -> Iterator[tuple[Version, Listed]]:
        for file in self._files(name):
            with contextlib.suppress(ValueError):
                parse = parse_wheel_filename if file.filename.endswith(".whl") else parse_sdist_filename
                project, version = parse(file.filename)[:2]
                yield from [(version, file)] if project == name else ()

    def addresses(self, source: PackageSource) -> list[str]:
        return self._indexes if source.is_registry else self._folders

    def serves(self, name: str, version: str, hashes: Sequence[str]) -> bool:
        if not re.fullmatch(r"[a-z0-9-]+", name):
            return False
        listed = (file for file in self._files(name) if f"-{version}" in file.filename)
        return set(hashes) <= {f"{file.algorithm}:{file.digest}" for file in listed}

    def describe(self, release: Release) -> PythonProject:
        return read_distribution(self._manifests(release.filename, release.digest))

    def get(self, path: str) -> tuple[str, bytes] | None:
        if not (asked := _PATH.fullmatch(unquote(path))):
            return None
        name, version = asked.groups()
        if not (versions := self._best_files(name)):
            return None
        if version:
            return "text/plain", self._metadata(name, version, versions[Version(version)])
        files = []
        for number, file in versions.items():
            filename = f"{name.replace('-', '_')}-{number}-py3-none-any.whl"
            place = {"filename": filename, "url": f"{RELAY_URL}/{name}/{number}/{filename}", "hashes": {}}
            facts = {"requires-python": file.requires_python, "yanked": file.yanked, "core-metadata": True}
            files.append(place | facts)
        page = {"meta": {"api-version": "1.0"}, "name": name, "files": files}
        return "application/vnd.pypi.simple.v1+json", json.dumps(page).encode()

    def _runs_here(self, file: Listed) -> bool:
        with contextlib.suppress(InvalidSpecifier):
            return self._python in SpecifierSet(file.requires_python or "")
        return True

    @cached_property
    def _loose_files(self) -> list[Listed]:
        return [file for url in self._folders if (page := self._web.page(url)) for file in listed_files(page)]

    def _files(self, name: str) -> list[Listed]:
        if name not in self._listed:
            pages = filter(None, (self._web.page(f"{index}{name}/", _ACCEPT) for index in self._indexes))
            self._listed[name] = [*self._loose_files, *(file for page in pages for file in listed_files(page))]
        return [file for file in self._listed[name] if not self._last_day or file.day <= self._last_day]

    def _best_files(self, name: str) -> dict[Version, Listed]:
        """For each version, the file that an installer on the chamber's platform would take."""
        if name not in self._versions:
            offers: dict[Version, list[tuple[_Merit, Listed]]] = {}
            for version, file in self._offered(name):
                if merit := self._merit(file):
                    offers.setdefault(version, []).append((merit, file))
            self._versions[name] = {version: max(files, key=itemgetter(0))[1] for version, files in offers.items()}
        return self._versions[name]

    def _merit(self, file: Listed) -> _Merit | None:
        """None for a wheel of another system's.

        Yanking and Requires-Python are each file's own, and a higher build number replaces a wheel.
        """
        if not file.filename.endswith(".whl"):
            return self._runs_here(file), not file.yanked, -len(self._ranks), ()
        _, _, build, marks = parse_wheel_filename(file.filename)
        ranks = [self._ranks[tag] for tag in marks if tag in self._ranks]
        return (self._runs_here(file), not file.yanked, -min(ranks), build) if ranks else None

    def _download(self, file: Listed) -> str:
        return self._web.download(file.url, file.algorithm, file.digest, self._most_bytes)

    def _manifests(self, filename: str, digest: str) -> Files:
        with self.cache.open(digest) as archive:
            return read_archive(archive, filename, top_folder=not filename.endswith(".whl"))

    def _metadata(self, name: str, version: str, file: Listed) -> bytes:
        """Written anew from parsed requirements, so that no URL or path reaches the resolver."""
        if file.has_metadata and file.filename.endswith(".whl") and (page := self._web.page(f"{file.url}.metadata")):
            files = Files(file.filename)
            files.contents["_.dist-info/METADATA"] = page.body
        else:
            files = self._manifests(file.filename, self._download(file))
        requirements = dict.fromkeys(read_distribution(files).requirements)
        extras = dict.fromkeys(re.findall(r'extra == "([\w.-]+)"', " ".join(requirements)))
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        lines += (f"Requires-Dist: {requirement}" for requirement in requirements)
        lines += (f"Provides-Extra: {extra}" for extra in extras)
        return "\n".join([*lines, ""]).encode()


def _ranks(platform: Platform) -> dict[tags.Tag, int]:
    machine, version = platform.machine, platform.python[:2]
    systems = []
    for minor in range(platform.glibc[1], 4, -1):
        systems.append(f"manylinux_2_{minor}_{machine}")
        systems += [f"{_LEGACY_MANYLINUX[minor]}_{machine}"] if minor in _LEGACY_MANYLINUX else []
    systems.append(f"linux_{machine}")
    interpreter = "cp{}{}".format(*version)
    usable = (*tags.cpython_tags(version, [interpreter], systems), *tags.compatible_tags(version, interpreter, systems))
    return {tag: rank for rank, tag in enumerate(usable)}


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
    from bs4 import ParserRejectedMarkup
    from pypi_simple import RepositoryPage, UnsupportedRepoVersionError  # Slow, and most indexes speak JSON.

    try:
        with _ONE_THREAD, warnings.catch_warnings(action="ignore"):  # It warns of a newer minor version.
            links = RepositoryPage.from_html(page.body.decode(errors="replace"), page.url).links
    except UnsupportedRepoVersionError as error:
        raise RegistryError(_TOO_NEW) from error
    except (ValueError, ParserRejectedMarkup) as error:
        raise RegistryError("the Python index served a page that cannot be read") from error
    for link in (one for one in links if one.attrs["href"]):
        named = {name.removeprefix("data-"): value for name, value in link.attrs.items()}
        algorithm, _, digest = urldefrag(link.url).fragment.partition("=")
        yield named | {"url": link.url, "hashes": {algorithm: digest}, "yanked": "yanked" in named}
