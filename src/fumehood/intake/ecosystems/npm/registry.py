"""The user's npm registries, found in npm's settings as it reads them. It will not print the logins among them."""

import base64
import contextlib
import copy
import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.npm.manifest import NPM_NAME
from fumehood.intake.ecosystems.registries import (
    RELAY_URL,
    Registries,
    Registry,
    Release,
    first_host,
    variables_with,
)
from fumehood.intake.ecosystems.web import Settings, Web, origin
from fumehood.model.errors import InputError, RegistryError
from fumehood.model.needs import PackageSource
from fumehood.syntax.data import table

_ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8"
_WHOLE = "application/json"  # Only this form has the dates.
_ALGORITHMS = ("sha512", "sha384", "sha256", "sha1")
_PATH = re.compile(rf"/({NPM_NAME})(?:/-/([\w.+-]+)\.tgz)?", re.ASCII)
_NPM_DEFAULT = r"""\('registry', \{\s*default: ["']https://"""
_NPM_DEFAULTS = ("node_modules/@npmcli/config/lib/definitions/definitions.js", "lib/utils/config/definitions.js")
_REFERENCE = re.compile(r"(\\*)\$\{([^${}?]+)(\??)}")
_BEFORE_COMMENT = re.compile(r"(?:\\.?|[^;#\\])*")


def open_registry(registries: Registries) -> Registry:
    settings = npm_settings(registries)
    return NpmRegistry(settings.indexes, registries.web(settings), registries.cache)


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


def npm_settings(registries: Registries) -> Settings:
    host, variables = registries.host, variables_with("NPM_CONFIG_", "PREFIX")
    given = _read_variables(variables)
    if host.npm:
        told = _ask_npm(host, variables)
    else:
        told = {"userconfig": os.path.expanduser("~/.npmrc"), "registry": _chambers_default(registries)} | given
    if told is None:
        raise RegistryError("npm's configuration cannot be read: see what `npm config list` says")
    # npm prints no credentials, and was not given the variables that its files may refer to.
    values = {name: str(value) for name, value in told.items() if value is not None}
    written: dict[str, str] = {}
    for path in (values.get("globalconfig"), values.get("userconfig")):
        with contextlib.suppress(OSError):
            written |= read_npmrc(Path(path or "").read_text("utf-8", "replace"))
    # These words switch a setting off, as in `proxy=false`.
    values = {name: one for name, one in (values | written | given).items() if one.lower() not in ("", "false", "null")}
    settings = Settings(
        certificates=os.path.expanduser(values.get("cafile", "")) or None,
        proxy=values.get("https-proxy") or values.get("proxy"),
    )
    for name, value in values.items():
        scope, _, key = name.rpartition(":")
        if key == "registry":
            settings.indexes[scope] = settings.clean(value).rstrip("/") + "/"
    for place in sorted({name.rpartition(":")[0] for name in values if name.startswith("//")}):
        if login := _login_at(place, values):
            settings.logins[place.rstrip("/") + "/"] = login
    if "" not in settings.indexes:
        raise RegistryError("npm is needed for this package: install node and npm, or use `--chamber docker`")
    return settings


def public_host(registries: Registries) -> str | None:
    if not (host := registries.host).npm:
        return urlsplit(_chambers_default(registries) or "").hostname
    for path in _NPM_DEFAULTS:
        if found := first_host(_NPM_DEFAULT, host.npm.parent.parent / path):
            return found
    told = _ask_npm(host, {"NPM_CONFIG_USERCONFIG": os.devnull, "NPM_CONFIG_GLOBALCONFIG": f"{os.devnull}/none"})
    return urlsplit(told["registry"]).hostname if told else None


def _chambers_default(registries: Registries) -> str | None:
    """For a host that has no npm to ask. None if there is none in a chamber either."""
    if not registries.platform().node:
        return None
    answer = registries.ask_chamber(("npm", "config", "get", "registry", "--no-update-notifier"))
    return answer if answer.startswith("https://") else None


def _ask_npm(host: Host, env: Mapping[str, str]) -> dict[str, Any] | None:
    # With --global, npm looks for no project's .npmrc in the folders above.
    answer = host.npm and host.output([str(host.node), str(host.npm), "config", "list", "--json", "--global"], env)
    return json.loads(answer) if answer else None


def read_npmrc(text: str, variables: Mapping[str, str] = os.environ) -> dict[str, str]:
    """A stranger's file must be given no variables."""
    values = {}
    for line in map(str.strip, re.split(r"[\r\n]", text.removeprefix("\ufeff"))):
        if re.fullmatch(r"\[[^\]]*]", line):
            break  # What follows belongs to a section.
        name, equals, value = line.partition("=")
        if equals and not line.startswith((";", "#")):
            values[_expanded(_unquoted(name), variables)] = _expanded(_unquoted(value), variables)
    return values


def _read_variables(variables: Mapping[str, str]) -> dict[str, str]:
    values = {}
    for variable, value in variables.items():
        if value and variable.lower().startswith("npm_config_"):
            name = variable[len("npm_config_") :]
            values[name if name.startswith("//") else re.sub("(?!^)_", "-", name).lower()] = _expanded(value.strip())
    return values


def _login_at(place: str, values: Mapping[str, str]) -> str | None:
    """The Authorization header for `//HOST/PATH`. Of several kinds, npm takes the first of these."""
    token, pair, user, password = (
        values.get(f"{place}:{key}") for key in ("_authToken", "_auth", "username", "_password")
    )
    if not (token or pair) and user and password:
        with contextlib.suppress(ValueError):
            pair = base64.b64encode(f"{user}:".encode() + base64.b64decode(password + "==")).decode()
    return f"Bearer {token}" if token else f"Basic {pair}" if pair else None


def _unquoted(text: str) -> str:
    text = text.strip()
    if text[1:] and text[0] == text[-1] and text[0] in "\"'":
        with contextlib.suppress(ValueError):
            return text[1:-1] if text[0] == "'" else str(json.loads(text))
        return text
    kept = _BEFORE_COMMENT.match(text)
    return re.sub(r"\\([\\;#])", r"\1", kept[0] if kept else "").strip()


def _expanded(text: str, variables: Mapping[str, str] = os.environ) -> str:
    """Only `${NAME}`, which stays if it is not set, and `${NAME?}`, which does not."""

    def value(found: re.Match[str]) -> str:
        slashes, name, optional = found.groups()
        written = found[0][len(slashes) :]
        meant = written if len(slashes) % 2 else variables.get(name, "" if optional else written)
        return "\\" * (len(slashes) // 2) + meant

    return _REFERENCE.sub(value, text)
