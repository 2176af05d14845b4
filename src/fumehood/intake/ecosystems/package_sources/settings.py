"""The settings that change where an installer looks. They are alike in a file, a variable and an option."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from fumehood.intake.ecosystems.npm.npmrc import read_npmrc
from fumehood.intake.ecosystems.package_sources.addresses import source, unreadable
from fumehood.intake.ecosystems.pypi.needs import canonical, requirement_lines
from fumehood.intake.files import Files
from fumehood.model.errors import InputError
from fumehood.model.marks import HOME
from fumehood.model.needs import Ecosystem, PackageSource
from fumehood.syntax.data import items, parse_toml, parse_yaml, strings, table

Pairs = Iterable[tuple[str, str]]
Locate = Callable[[str], str | None]
"""Gives the path in the artifact that a setting's value means."""

_PREFIXES = {"npm": r"p?npm_config_|yarn_|bun_config_", "pypi": r"uv_|pip_|pdm_|pipenv_"}
_REGISTRY = re.compile(r"(?:(@[^:]+):)?(?:reg(?:i(?:s(?:t(?:ry?)?)?)?)?|npm-registry-server)")  # npm takes a prefix.
_INDEXES = ("i", "index", "index-url", "default-index", "extra-index-url", "pypi-url", "pypi-mirror", "mirror")
_LINKS = ("f", "find-links")
_SETTINGS_FILES = ("userconfig", "globalconfig", "config-file", "rc-filename")
_LISTS = (
    *("c", "constraint", "constraints", "b", "build-constraint", "build-constraints", "override", "overrides"),
    *("r", "requirement", "with-requirements"),
)
# An installer finds packages or more settings in these, so it matters if they came with the artifact.
_FOLDERS = ("cache", "cache-dir", "cache-folder", "store-dir", "tool-dir", "offline-mirror", "yarn-offline-mirror")
_HOMES = ("home", "userprofile", "appdata", "xdg-config-home", "xdg-config-dirs", "xdg-cache-home", "pipx-home")
_PROXIES = ("proxy", "https-proxy", "all-proxy")
_TRUSTS = (
    *("ca", "cafile", "cert", "https-ca-file-path", "node-extra-ca-certs", "ssl-cert-file", "ssl-cert-dir"),
    *("requests-ca-bundle", "trusted-host", "insecure-host", "allow-insecure-host", "no-strict-ssl"),
)
_CHECKS = ("strict-ssl", "enable-strict-ssl", "node-tls-reject-unauthorized")
_USUAL_FILES = re.compile(rf"(?i)/dev/null|nul|(?:~|{HOME})/(?:\.npmrc|\.config/(?:pip/pip\.conf|uv/uv\.toml))")
_LINE_SETTING = re.compile(r"""(?m)^[^\S\n]*+["']?(?:--(?:\w+\.)?)?([@\w.:-]*[\w])["']?(?:[^\S\n]*+[=:]|[^\S\n])(.*)""")
_MOST_FILES = 100


def takes_a_value(option: str) -> bool:
    name = _normal(option)
    known = (*_INDEXES, *_SETTINGS_FILES, *_FOLDERS, *_PROXIES, "find-links", "tag", "cafile", "no-binary-package")
    return option.startswith("--") and bool(name in known or _REGISTRY.fullmatch(name))


def _normal(name: str) -> str:
    """One spelling for `--index-url`, `INDEX_URL` and `indexUrl`."""
    scope, colon, key = name.lstrip("-").removeprefix("config.").removesuffix("[]").rpartition(":")
    return scope.lower() + colon + re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", "-", key).lower()


class SettingsReader:
    """For one ecosystem. It follows a setting that names a file of further settings."""

    def __init__(self, files: Files, ecosystem: Ecosystem) -> None:
        self._files = files
        self._ecosystem: Ecosystem = ecosystem
        self._read: set[str] = set()
        self._proxy: PackageSource | None = None
        self._trusts_others = False

    def in_variables(self, env: Mapping[str, str], locate: Locate) -> Iterator[PackageSource]:
        for variable, value in env.items():
            name, own = re.subn(rf"(?i)^(?:{_PREFIXES[self._ecosystem]})", "", variable)
            if own or _normal(name.lower()) in (*_HOMES, *_PROXIES, *_TRUSTS, *_CHECKS):
                yield from self.in_pairs([(name.lower(), value)], variable, locate)

    def in_folders(self, folder: str) -> Iterator[PackageSource]:
        """In the files that an installer finds by itself, when it is started in `folder`."""
        names = (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml")
        if self._ecosystem == "pypi":
            names = ("uv.toml", "pyproject.toml", "pdm.toml", "pip.conf", "pip.ini")
        for above in at_and_above(folder):
            for name in names:
                yield from self.in_file(posixpath.normpath(f"{above}/{name}"))

    def in_file(self, path: str) -> Iterator[PackageSource]:
        if self._is_new(path):
            try:
                pairs = list(self._pairs(path))
            except InputError:
                yield unreadable(self._ecosystem, path)
            else:
                yield from self.in_pairs(pairs, path, self.beside(path))

    def in_list(self, path: str) -> Iterator[PackageSource]:
        """In a requirements or constraints file, and those that it includes."""
        for line in requirement_lines(self._files, path) if self._is_new(path) else ():
            if line.startswith("-"):
                options = re.findall(r"""(?:^|\s)(--[\w-]+|-\w)[=\s]*+["']?([^\s"'-][^\s"']*)""", line)
                yield from self.in_pairs(((_in_full(name), value) for name, value in options), path, self.beside(path))
            elif direct := re.match(r"([\w.-]+)(?:\[[^]]*])?\s*@\s*(\S+)", line):
                yield source("pypi", path, direct[2], canonical(direct[1]))

    def in_pairs(self, pairs: Pairs, named_in: str, locate: Locate) -> Iterator[PackageSource]:
        for written, value in pairs:
            name, value = _normal(written), value.strip().strip("\"'")
            if name in _PROXIES and "//" in value:
                self._proxy = source(self._ecosystem, named_in, value)
            self._trusts_others |= name in _TRUSTS or (name in _CHECKS and value.lower() in ("0", "false"))
            if value:
                yield from self._setting(name, value, named_in, locate)
        # A proxy can only serve other code if it is believed to be the registry.
        if self._proxy and self._trusts_others:
            yield self._proxy

    def beside(self, path: str) -> Locate:
        return lambda value: self._files.inside(posixpath.dirname(path), value)

    def _is_new(self, path: str) -> bool:
        if path in self._read or not self._files.read(path):
            return False
        if len(self._read) >= _MOST_FILES:
            self._files.unread.append(f"{path} (only {_MOST_FILES} files of an installer's settings are read)")
            return False
        self._read.add(path)
        return True

    def _setting(self, name: str, value: str, named_in: str, locate: Locate) -> Iterator[PackageSource]:
        ecosystem = self._ecosystem
        if name in _SETTINGS_FILES:
            if (path := locate(value)) in self._files.names:
                yield from self.in_file(str(path))
            elif not _USUAL_FILES.fullmatch(value):
                yield source(ecosystem, named_in, f"the registry that {posixpath.basename(value)} names")
        elif name in (*_FOLDERS, *_HOMES):
            if (path := locate(value)) and any(one.startswith(f"{path}/") for one in self._files.names):
                yield source(ecosystem, named_in, path)
        elif ecosystem == "pypi":
            yield from self._python_setting(name, value, named_in, locate)
        elif registry := _REGISTRY.fullmatch(name):
            yield source("npm", named_in, value, f"{registry[1]}/" if registry[1] else "", is_registry=True)
        elif name == "tag" and value != "latest":
            yield source("npm", named_in, f"the releases tagged {value}")

    def _python_setting(self, name: str, value: str, named_in: str, locate: Locate) -> Iterator[PackageSource]:
        for one in re.split(r"[\s,]+", value.strip(",")):
            if name in _INDEXES:
                yield source("pypi", named_in, re.sub(r"^[\w.-]+=", "", one), is_registry=True)
            elif name in _LINKS:
                yield source("pypi", named_in, one if "://" in one else locate(one) or one)
            elif name in _LISTS and (path := locate(one)) in self._files.names:
                yield from self.in_list(str(path))
            elif name in _LISTS:
                yield source("pypi", named_in, one if "://" in one else f"the places that {one} names")
            elif name in ("no-binary", "no-binary-package") and one.lower() not in (":none:", "false", "0"):
                package = "" if one.lower() in (":all:", "true", "1") else canonical(one)
                yield source("pypi", named_in, "a source distribution, where a wheel would be scanned", package)

    def _pairs(self, path: str) -> Pairs:
        text, name = self._files.whole_text(path, path), posixpath.basename(path)
        if name.endswith((".yml", ".yaml")):
            return _yaml_pairs(table(parse_yaml(text, path)[0]))
        if name == "pyproject.toml":
            return uv_pairs(table(table(parse_toml(text, path).get("tool")).get("uv")))
        if name == "pdm.toml":
            indexes = table(parse_toml(text, path).get("pypi"))
            return (("index", str(one["url"])) for one in map(table, (indexes, *indexes.values())) if "url" in one)
        if self._ecosystem == "npm" and name.endswith(".toml"):
            return _bun_pairs(table(parse_toml(text, path).get("install")))
        if self._ecosystem == "npm" and name != ".yarnrc":
            return read_npmrc(text, {}).items()
        # A file that is named to uv may have any ending.
        if name.endswith(".toml") or re.search(r"(?m)^[^\S\n]*+(?:\[\[|[\w-]+ *= *[\"'\[])", text):
            return uv_pairs(parse_toml(text, path))
        return line_pairs(re.sub(r"\n[^\S\n]++(?![\w-]+ *=)", " ", text) if self._ecosystem == "pypi" else text)


def at_and_above(folder: str) -> list[str]:
    names = [] if folder in ("", ".") else folder.split("/")
    return ["/".join(names[:depth]) or "." for depth in range(len(names), -1, -1)]


def line_pairs(text: str) -> list[tuple[str, str]]:
    """Those of pip.conf, or of Yarn 1's .yarnrc."""
    return [(name, value.strip().strip("\"'")) for name, value in _LINE_SETTING.findall(text)]


def _in_full(option: str) -> str:
    """pip takes the start of an option for the whole."""
    names = ("--index-url", "--extra-index-url", "--find-links", "--requirement", "--constraint")
    return next((name for name in names if option[2:] and name.startswith(option)), option)


def _plain_pairs(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        yield from ((name, str(one)) for one in items(value) or [value] if isinstance(one, str | bool))


def uv_pairs(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """An explicit index serves only the packages that are pinned to it."""
    for section in (settings, table(settings.get("pip"))):
        yield from _plain_pairs(section)
        indexes = map(table, items(section.get("index")))
        yield from (("index", str(one.get("url"))) for one in indexes if one and one.get("explicit") is not True)


def _yaml_pairs(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield from _plain_pairs(settings)
    for scope, one in table(settings.get("npmScopes")).items():
        yield from ((f"@{scope}:registry", url) for url in strings([table(one).get("npmRegistryServer")]))
    for scope, url in table(settings.get("registries")).items():
        yield f"{scope}:registry" if scope.startswith("@") else "registry", str(url)


def _bun_pairs(install: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    scopes = {f"@{scope.lstrip('@')}:registry": one for scope, one in table(install.get("scopes")).items()}
    for name, value in ({"registry": install.get("registry"), "cache": install.get("cache")} | scopes).items():
        yield from ((name, one) for one in strings([value, table(value).get("url"), table(value).get("dir")]))
