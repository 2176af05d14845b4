"""Asks pip and npm where their registries are. No address is written into Fumehood."""

import base64
import contextlib
import json
import netrc
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fumehood.host.programs import Host
from fumehood.intake.ecosystems.npm.npmrc import login_at, read_npmrc, read_variables
from fumehood.model.errors import RegistryError

# pip has no public way to give its settings with their defaults filled in. Its commands are slow to import.
_ASK_PIP = """
import json, sys
sys.path.append(sys.argv[1])
from pip._internal.cli import cmdoptions, parser
reader = parser.ConfigOptionParser(name="download", add_help_option=False)
for group in cmdoptions.general_group, cmdoptions.index_group:
    reader.add_option_group(cmdoptions.make_option_group(group, reader))
options = reader.parse_args([])[0]
names = "index_url", "extra_index_urls", "no_index", "find_links", "cert", "proxy"
print(json.dumps({name: getattr(options, name, None) for name in names}))
"""
_PIP_DEFAULT = r"\nPyPI = PackageIndex\(\s*"
_PIP_FILES = _PIP_DEFAULT + r"""[^)]*file_storage_domain=["']([\w.-]+)"""
_PIP_INDEXES = "pip/_internal/models/index.py"
_NPM_DEFAULT = r"\('registry', \{\s*default: "
_NPM_DEFAULTS = ("node_modules/@npmcli/config/lib/definitions/definitions.js", "lib/utils/config/definitions.js")

NpmDefault = Callable[[], str | None]
"""Gives the registry that a chamber's npm would use. It is called only if the host has no npm."""


@dataclass
class Settings:
    indexes: dict[str, str] = field(default_factory=dict)
    """For npm, by scope, with "" for the rest. For pip, in order."""
    folders: list[str] = field(default_factory=list)
    logins: dict[str, str] = field(default_factory=dict)
    certificates: str | None = None
    proxy: str | None = None

    def clean(self, url: str) -> str:
        """Take any login out of an address, and keep it for that host."""
        from fumehood.intake.ecosystems.registry.web import without_login

        if "://" not in url:
            return Path(url).expanduser().absolute().as_uri()
        plain, login = without_login(url)
        parts = urlsplit(plain)
        with contextlib.suppress(OSError, netrc.NetrcParseError):
            if not login and (saved := netrc.netrc().hosts.get(parts.hostname or "")):
                login = _basic(saved[0], saved[2] or "")
        if login:
            self.logins[f"//{parts.netloc}/"] = login
        return plain


def _basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def _variables(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper().startswith(prefixes)}


def _pip_folder() -> str:
    spec = find_spec("pip")
    return os.path.dirname(os.path.dirname(spec.origin)) if spec and spec.origin else ""


def _ask_pip(host: Host, env: Mapping[str, str]) -> dict[str, Any] | None:
    answer = host.output([sys.executable, "-I", "-c", _ASK_PIP, _pip_folder()], env)
    return json.loads(answer) if answer else None


def _ask_npm(host: Host, env: Mapping[str, str]) -> dict[str, Any] | None:
    # With --global, npm looks for no project's .npmrc in the folders above.
    answer = host.npm and host.output([str(host.node), str(host.npm), "config", "list", "--json", "--global"], env)
    return json.loads(answer) if answer else None


def pip_settings(host: Host) -> Settings:
    told = _ask_pip(host, _variables("PIP_", "XDG_CONFIG_"))
    if told is None:
        raise RegistryError("pip's configuration cannot be read: see what `pip config list` says")
    settings = Settings(certificates=told["cert"], proxy=told["proxy"])
    first = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL") or told["index_url"]
    for url in [] if told["no_index"] else [first, *told["extra_index_urls"]]:
        address = settings.clean(url).rstrip("/") + "/"
        settings.indexes[address] = address
    settings.folders = [settings.clean(place) for place in told["find_links"]]
    return settings


def npm_settings(host: Host, default: NpmDefault = lambda: None) -> Settings:
    variables = _variables("NPM_CONFIG_", "PREFIX")
    given = read_variables(variables)
    if host.npm:
        told = _ask_npm(host, variables)
    else:
        told = {"userconfig": os.path.expanduser("~/.npmrc"), "registry": default()} | given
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
        if login := login_at(place, values):
            settings.logins[place.rstrip("/") + "/"] = login
    if "" not in settings.indexes:
        raise RegistryError("npm is needed for this package: install node and npm, or use `--chamber docker`")
    return settings


def public_registries(host: Host, default: NpmDefault = lambda: None) -> tuple[str | None, str | None]:
    """The hosts that npm and pip use when nothing is configured: the issuers of the npm and PyPI bait.

    Each is read from the tool's own table of defaults, which is far quicker than starting it.
    """
    npm = None if host.npm else urlsplit(default() or "").hostname
    for table in _NPM_DEFAULTS if host.npm else ():
        with contextlib.suppress(OSError):
            npm = npm or _first_host(_NPM_DEFAULT, Path(str(host.npm)).parent.parent / table)
    if host.npm and not npm:
        told = _ask_npm(host, {"NPM_CONFIG_USERCONFIG": os.devnull, "NPM_CONFIG_GLOBALCONFIG": f"{os.devnull}/none"})
        npm = urlsplit(told["registry"]).hostname if told else None
    with contextlib.suppress(OSError):
        return npm, _first_host(_PIP_DEFAULT, Path(_pip_folder(), _PIP_INDEXES))
    return npm, None


@cache
def public_file_host() -> str | None:
    """Where pip's default index keeps its files."""
    with contextlib.suppress(OSError):
        found = re.search(_PIP_FILES, Path(_pip_folder(), _PIP_INDEXES).read_text("utf-8", "replace"))
        return found[1] if found else None
    return None


def _first_host(pattern: str, path: Path) -> str | None:
    found = re.search(pattern + r"""["']https://([\w.-]+)""", path.read_text("utf-8", "replace"))
    return found[1] if found else None
