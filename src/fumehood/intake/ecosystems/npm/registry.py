"""The user's npm registries."""

import base64
import copy
import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any, Self
from urllib.parse import unquote

from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.npm.manifest import NPM_NAME
from fumehood.intake.ecosystems.registries import RELAY_URL, Registry, Release
from fumehood.intake.ecosystems.web import Web, origin
from fumehood.model.errors import InputError, RegistryError
from fumehood.model.needs import PackageSource
from fumehood.syntax.data import table

_ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8"
_WHOLE = "application/json"  # Only this form has the dates.
_ALGORITHMS = ("sha512", "sha384", "sha256", "sha1")
_PATH = re.compile(rf"/({NPM_NAME})(?:/-/([\w.+-]+)\.tgz)?", re.ASCII)


class NpmRegistry(Registry):
    def __init__(self, by_scope: dict[str, str], web: Web, cache: Cache) -> None:
        self.identity = sorted(by_scope.items())
        self._by_scope = by_scope
        self._web = web
        self._cache = cache
        self._published: dict[str, dict[str, dict[str, Any]]] = {}
        self._last_day = ""

    def as_of(self, day: str) -> Self:
        registry = copy.copy(self)
        registry._last_day, registry._published = day, {}
        return registry

    def day_of(self, name: str, version: str) -> str:
        return _day(self._read(name, _WHOLE) or {}, version)

    def release(self, name: str, wanted: str | None) -> Release:
        document = self._document(name)
        if document is None:
            raise InputError(f"the npm registry has no package {name}: check the spelling")
        tags = table(document.get("dist-tags"))
        version = str(tags.get(wanted or "latest", (wanted or "latest").removeprefix("v")))
        if version not in self._published[name]:
            hint = f": its latest is {tags['latest']}" if "latest" in tags else ""
            raise InputError(f"the npm registry has no version {version} of {name}{hint}")
        return Release(version, f"{name}@{version}", self._download(name, version))

    def serves(self, name: str, version: str, hashes: Sequence[str]) -> bool:
        if not (re.fullmatch(NPM_NAME, name) and self._document(name) and version in self._published[name]):
            return False
        dist = self._published[name][version]
        if set(hashes) <= {*str(dist.get("integrity")).split(), f"sha1:{dist.get('shasum')}"}:
            return True
        with self._cache.open(self._download(name, version)) as tarball:
            content = tarball.read()
        digests = {one: hashlib.new(one, content).digest() for one in _ALGORITHMS}
        return set(hashes) <= {f"{one}-{base64.b64encode(digest).decode()}" for one, digest in digests.items()}

    def get(self, path: str) -> tuple[str, bytes] | None:
        """Only a package's document and its tarballs are on offer, so a dependency cannot aim a request."""
        if not (asked := _PATH.fullmatch(unquote(path))):
            return None
        name, file = asked.groups()
        if file:
            version = file.removeprefix(f"{name.rpartition('/')[2]}-")
            if name not in self._published:
                self._document(name)
            if version not in self._published.get(name, {}):
                return None
            with self._cache.open(self._download(name, version)) as tarball:
                return "application/octet-stream", tarball.read()
        if (document := self._document(name)) is None:
            return None
        for version, dist in self._published[name].items():
            local = f"{RELAY_URL}/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
            document["versions"][version]["dist"] = dist | {"tarball": local}
        return "application/json", json.dumps(document).encode()

    def addresses(self, source: PackageSource) -> list[str]:
        return [self._base(source.package)]

    def _base(self, name: str) -> str:
        return self._by_scope.get(name.partition("/")[0] if "/" in name else "", self._by_scope[""])

    def _read(self, name: str, accept: str) -> dict[str, Any] | None:
        page = self._web.page(self._base(name) + name.replace("/", "%2f"), accept)
        try:
            return table(json.loads(page.body)) if page else None
        except ValueError as error:
            raise RegistryError(f"the npm registry's page for {name} is not JSON") from error

    def _document(self, name: str) -> dict[str, Any] | None:
        if (document := self._read(name, _WHOLE if self._last_day else _ABBREVIATED)) is None:
            return None
        if self._last_day:
            _rewind(document, self._last_day)
        versions = table(document.get("versions")).items()
        self._published[name] = {version: table(one.get("dist")) for version, one in versions if isinstance(one, dict)}
        return document

    def _download(self, name: str, version: str) -> str:
        dist, base = self._published[name][version], self._base(name)
        url = str(dist.get("tarball"))
        if origin(url) not in map(origin, self._by_scope.values()):
            # A mirror may repeat the addresses of the registry behind it.
            url = f"{base}{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        return self._web.download(url, *_strongest_hash(dist), registry=base)


def _strongest_hash(dist: dict[str, Any]) -> tuple[str | None, str | None]:
    for algorithm in _ALGORITHMS:
        if found := re.search(rf"{algorithm}-([A-Za-z\d+/]+)", str(dist.get("integrity")), re.ASCII):
            try:
                return algorithm, base64.b64decode(found[1] + "==").hex()
            except ValueError as error:
                raise RegistryError("the npm registry gives a hash that is not base64") from error
    return ("sha1", str(dist["shasum"]).lower()) if dist.get("shasum") else (None, None)


def _day(document: dict[str, Any], version: str) -> str:
    return str(table(document.get("time")).get(version) or "")[:10]


def _rewind(document: dict[str, Any], day: str) -> None:
    """With no `latest` tag, npm takes the highest version that fits."""
    kept = {version: one for version, one in table(document.get("versions")).items() if _day(document, version) <= day}
    document["dist-tags"] = {tag: one for tag, one in table(document.get("dist-tags")).items() if str(one) in kept}
    document["versions"] = kept
