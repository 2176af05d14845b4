"""Where a folder's settings, manifest and locks have npm, Yarn, pnpm or Bun take each package from."""

import contextlib
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from fumehood.intake.ecosystems.npm.extensions import find_extensions, yaml_settings
from fumehood.intake.ecosystems.npm.manifest import FROM_REGISTRY
from fumehood.intake.ecosystems.npm.registry import read_npmrc
from fumehood.intake.ecosystems.source_reader import (
    REGISTRY,
    Locate,
    Pairs,
    SourceReader,
    line_pairs,
    locked,
    plain_pairs,
    source,
    unreadable,
)
from fumehood.intake.files import Files
from fumehood.model.errors import InputError
from fumehood.model.needs import NodeNeeds, PackageSource
from fumehood.syntax.data import items, parse_long_yaml, parse_toml, parse_yaml, strings, table

_RELEASE = re.compile(r"\d+\.\d+\.\d+[\w.+-]*", re.ASCII)
_ONE_STRONG_HASH = re.compile(r"sha512-[A-Za-z\d+/]{86}==")
_SPEC = re.compile(r"/?(@?[^@]+)@(.*)", re.DOTALL)
_OWN_PATCH = re.compile(r"patch:[^#]+@npm%3A[\w.%-]+#(?:optional!|~)?builtin<compat/\w+>(?:::version=[\w.&=-]+)?")
_YARN_FIELD = re.compile(r'(?m)^  "?(version|resolved|integrity)"?:? +"?([^"\n]*)')


class NodeSources(SourceReader[NodeNeeds]):
    installers = ("npx", "bunx", "pnpx", "npm", "pnpm", "yarn", "bun", "deno")
    prefixes = ("npm_config_", "pnpm_config_", "yarn_", "bun_config_")
    settings_files = (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml")

    def pairs(self, path: str, text: str) -> Pairs:
        if path.endswith((".yml", ".yaml")):
            return _yaml_pairs(table(parse_yaml(text, path)[0]))
        if path.endswith(".toml"):
            return _bun_pairs(table(parse_toml(text, path).get("install")))
        return line_pairs(text) if posixpath.basename(path) == ".yarnrc" else read_npmrc(text, {}).items()

    def in_setting(self, name: str, value: str, named_in: str, locate: Locate) -> Iterator[PackageSource]:
        if registry := REGISTRY.fullmatch(name):
            yield source("npm", named_in, value, f"{registry[1]}/" if registry[1] else "", is_registry=True)
        elif name == "tag" and value != "latest":
            yield source("npm", named_in, f"the releases tagged {value}")

    def in_install(self, needs: NodeNeeds | None, folder: str, around: Sequence[str]) -> Iterator[PackageSource]:
        if needs and needs.packages:
            for one in around:
                yield from self.in_folders(one)
            yield from _Locks(self.files, folder, needs).sources()
            with contextlib.suppress(InputError):  # No installer can read it either.
                yield from _replacements(self.files, folder)

    def in_published(self, needs: NodeNeeds) -> Iterator[PackageSource]:
        return _Locks(self.files, ".", needs).sources(published=True)

    def with_extensions(self, needs: NodeNeeds | None, folder: str) -> NodeNeeds | None:
        is_package = self.files.inside(folder, "package.json") in self.files.names
        if is_package and (found := tuple(find_extensions(self.files, folder))):
            return (needs or NodeNeeds()).model_copy(update={"extensions": found})
        return needs

    def package_name(self, word: str) -> str:
        return re.sub(r"(?<=.)@.*", "", word)


def _yaml_pairs(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield from plain_pairs(settings)
    for scope, one in table(settings.get("npmScopes")).items():
        yield from ((f"@{scope}:registry", url) for url in strings([table(one).get("npmRegistryServer")]))
    for scope, url in table(settings.get("registries")).items():
        yield f"{scope}:registry" if scope.startswith("@") else "registry", str(url)


def _bun_pairs(install: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    scopes = {f"@{scope.lstrip('@')}:registry": one for scope, one in table(install.get("scopes")).items()}
    for name, value in ({"registry": install.get("registry"), "cache": install.get("cache")} | scopes).items():
        yield from ((name, one) for one in strings([value, table(value).get("url"), table(value).get("dir")]))


def _replacements(files: Files, folder: str) -> Iterator[PackageSource]:
    """The packages that are swapped, patched or added, whatever their dependents ask for."""
    path, workspace, yarnrc = (
        posixpath.normpath(f"{folder}/{name}") for name in ("package.json", "pnpm-workspace.yaml", ".yarnrc.yml")
    )
    manifest = files.json(path)
    manager, _, wanted = str(manifest.get("packageManager")).partition("@")
    if "://" in wanted:
        yield locked("npm", path, wanted, manager)
    sections = [(path, manifest), (path, table(manifest, "pnpm"))]
    sections += ((one, yaml_settings(files, one)) for one in (workspace, yarnrc))
    for named_in, section in sections:
        for key in ("overrides", "resolutions"):
            is_followed = section is manifest and key == "overrides"
            waiting = list(table(section.get(key)).items())
            for name, one in waiting:
                waiting += ((name if inner == "." else inner, value) for inner, value in table(one).items())
                if not isinstance(one, str) or one.startswith(("$", "workspace:", "catalog:")):
                    continue
                is_alias = one.startswith("npm:") and not re.match(r"npm:[\d^~<>=*]", one)
                is_plain = FROM_REGISTRY.fullmatch(one if is_alias else one.removeprefix("npm:"))
                if not is_plain or (is_alias and not is_followed):
                    yield locked("npm", named_in, one, name)
        for name, patch in table(section.get("patchedDependencies")).items():
            yield locked("npm", named_in, f"a copy that {patch} changes", name)
        for name in table(section.get("configDependencies")):
            yield locked("npm", named_in, "the registry, as a plugin of pnpm's", name)
        for added in map(table, table(section.get("packageExtensions")).values()):
            for name, one in (table(added.get("dependencies")) | table(added.get("optionalDependencies"))).items():
                if FROM_REGISTRY.fullmatch(str(one)) and not str(one).startswith("npm:"):
                    yield source("npm", named_in, "the registry, as an added dependency", name, unless_fetched=True)
                else:
                    yield locked("npm", named_in, one, name)


class _Locks:
    def __init__(self, files: Files, folder: str, needs: NodeNeeds) -> None:
        self._files = files
        self._folder = folder
        self._path = ""
        self._linked: set[tuple[str, str]] = set()
        """The packages that are installed from the artifact's own folders, each with that folder."""
        for package in needs.packages:
            self._linked.add((str(package.manifest.get("name", posixpath.basename(package.folder))), package.folder))
            declared = (pair for kind in package.manifest.values() for pair in table(kind).items())
            for name, wanted in declared:
                if str(wanted).startswith("file:"):
                    self._linked.add((name, posixpath.normpath(f"{package.folder}/{wanted[5:]}")))

    def sources(self, *, published: bool = False) -> Iterator[PackageSource]:
        """Of a published package's locks, only the shrinkwrap reaches those who install it."""
        readers: dict[str, Callable[[], Iterator[PackageSource]]] = {
            "npm-shrinkwrap.json": self._npm,
            "package-lock.json": self._npm,
            "yarn.lock": self._yarn,
            "pnpm-lock.yaml": self._pnpm,
            "bun.lock": self._bun,
            "bun.lockb": self._binary_bun,
        }
        for name, read in readers.items():
            self._path = posixpath.normpath(f"{self._folder}/{name}")
            if self._path not in self._files.names or (published and name != "npm-shrinkwrap.json"):
                continue
            if read != self._npm:
                reason = f"{self._path} is not followed, so the releases that were run may be others in the same ranges"
                self._files.withhold("lock file", self._path, reason, harmless=True)
            try:
                yield from read()
            except InputError:
                yield unreadable("npm", self._path)

    def _text(self) -> str:
        return self._files.whole_text(self._path, self._path)

    def _entry(self, name: str, address: str, version: str = "", integrity: object = "") -> Iterator[PackageSource]:
        local = re.sub(r"^(?:file|link|portal|workspace):|::locator=.*", "", address)
        if (name, posixpath.normpath(local)) in self._linked:
            return
        place, _, fragment = address.partition("#")
        if not (place.startswith(("https://", "http://")) and _RELEASE.fullmatch(version)) or place.endswith(".git"):
            yield locked("npm", self._path, address, name)
            return
        hashes = str(integrity or "").split() or ([f"sha1:{fragment}"] if fragment else [])
        registry = place.removesuffix(f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz")
        yield locked("npm", self._path, registry, name, version, hashes, is_registry=registry != place)

    def _npm(self) -> Iterator[PackageSource]:
        document = self._files.json(self._path)
        for path, one in table(document.get("packages")).items():
            if "node_modules/" in path and (address := str(table(one).get("resolved") or "")):
                # The lock is followed, so npm itself holds the registry's tarball to this hash.
                is_held = _ONE_STRONG_HASH.fullmatch(str(one.get("integrity"))) and not one.get("link")
                if not (is_held and re.fullmatch(r"https?://[^#]*\.tgz", address)):
                    name = str(one.get("name") or path.rpartition("node_modules/")[2])
                    yield from self._entry(name, address, str(one.get("version")), one.get("integrity"))
        waiting = [] if document.get("packages") else [*table(document.get("dependencies")).items()]
        for name, one in waiting:  # The first form of the lock, which nests.
            waiting += table(one, "dependencies").items()
            version = str(table(one).get("version"))
            if alias := re.fullmatch(r"npm:(.+)@([^@]+)", version):
                name, version = alias.groups()
            if address := table(one).get("resolved") or ("" if _RELEASE.fullmatch(version) else version):
                yield from self._entry(name, str(address), version, table(one).get("integrity"))

    def _yarn(self) -> Iterator[PackageSource]:
        if "__metadata" in (text := self._text()):
            for wanted, one in parse_long_yaml(text).items():
                if resolved := _SPEC.fullmatch(str(table(one).get("resolution"))):
                    name, place = resolved.groups()
                    is_release = place.startswith("npm:") and _RELEASE.fullmatch(place[4:])
                    if not (is_release or place == "workspace:." or _OWN_PATCH.fullmatch(place)):
                        yield from self._entry(name, place)
                    elif is_release and name != _meant(wanted):
                        yield locked("npm", self._path, f"the package {name}", _meant(wanted))
            return
        for block in re.split(r"\n(?=[^\s#])", text):
            if (fields := dict(_YARN_FIELD.findall(block))).get("resolved"):
                name, version = _meant(block.partition("\n")[0]), fields.get("version", "")
                yield from self._entry(name, fields["resolved"], version, fields.get("integrity"))

    def _pnpm(self) -> Iterator[PackageSource]:
        document = parse_long_yaml(self._text())
        for key, one in table(document.get("packages")).items():
            resolution, spec = table(one, "resolution"), _SPEC.fullmatch(key.partition("(")[0])
            name, _, version = (spec[1], "", spec[2]) if spec else key.lstrip("/").partition("_")[0].rpartition("/")
            if address := next(filter(None, map(resolution.get, ("repo", "directory", "tarball"))), None):
                integrity = resolution.get("integrity") if "type" not in resolution else ""
                yield from self._entry(str(one.get("name") or name), str(address), version, integrity)
        for folder, importer in (table(document.get("importers")) or {".": document}).items():
            for kind in ("dependencies", "devDependencies", "optionalDependencies"):
                for name, one in table(importer, kind).items():
                    version = str(table(one).get("version", one)).partition("(")[0]
                    alias = _SPEC.fullmatch(version) if ":" not in version and not version[:1].isdigit() else None
                    if version.startswith("link:"):
                        yield from self._entry(name, posixpath.normpath(f"{folder}/{version[5:]}"))
                    elif alias and not str(table(one).get("specifier")).startswith((f"npm:{alias[1]}", "catalog:")):
                        yield locked("npm", self._path, f"the package {alias[1]}", name)

    def _bun(self) -> Iterator[PackageSource]:
        for one in map(items, table(self._files.json(self._path).get("packages")).values()):
            if spec := _SPEC.fullmatch(str(one[0]) if one else ""):
                name, version = spec.groups()
                if not _RELEASE.fullmatch(version):
                    yield from self._entry(name, version)
                elif one[1:] and one[1]:
                    yield from self._entry(name, str(one[1]), version, one[3] if one[3:] else "")

    def _binary_bun(self) -> Iterator[PackageSource]:
        """Its texts lie end to end, so only the start of an address can be told."""
        content = self._files.read(self._path).decode("latin-1")
        for address in dict.fromkeys(re.findall(r"(?a)(?:https?|ssh|git)://[\w.:@-]+|github:[\w.-]+", content)):
            yield locked("npm", self._path, address, "", is_registry=True)


def _meant(heading: str) -> str:
    """The package that an entry of Yarn's stands for. That of an alias is the one after `npm:`."""
    first = heading.partition(",")[0].strip('":')
    spec = _SPEC.fullmatch(first)
    alias = spec and re.match(r"npm:(@?[^@]+)@", spec[2])
    return alias[1] if alias else spec[1] if spec else first
