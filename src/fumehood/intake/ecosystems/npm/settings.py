"""Where npm's registries are, and its settings as it reads them. It will not print the logins among them."""

import base64
import contextlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fumehood.host.programs import Host
from fumehood.intake.ecosystems.registries import Registries, Registry, Settings, first_host, variables_with
from fumehood.model.errors import RegistryError

_NPM_DEFAULT = r"\('registry', \{\s*default: "
_NPM_DEFAULTS = ("node_modules/@npmcli/config/lib/definitions/definitions.js", "lib/utils/config/definitions.js")
_REFERENCE = re.compile(r"(\\*)\$\{([^${}?]+)(\??)}")
_BEFORE_COMMENT = re.compile(r"(?:\\.?|[^;#\\])*")


def open_registry(registries: Registries) -> Registry:
    from fumehood.intake.ecosystems.npm.registry import NpmRegistry  # Most folders need nothing fetched.

    settings = npm_settings(registries)
    return NpmRegistry(settings.indexes, registries.web(settings), registries.cache)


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
