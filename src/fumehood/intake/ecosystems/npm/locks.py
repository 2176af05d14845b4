"""Where the lock files of npm, Yarn, pnpm and Bun take each package from."""

import posixpath
import re
from collections.abc import Callable, Iterator

from fumehood.intake.ecosystems.source_reader import locked, unreadable
from fumehood.intake.files import Files
from fumehood.model.errors import InputError
from fumehood.model.needs import NodeNeeds, PackageSource
from fumehood.syntax.data import items, parse_long_yaml, table

_RELEASE = re.compile(r"\d+\.\d+\.\d+[\w.+-]*", re.ASCII)
_ONE_STRONG_HASH = re.compile(r"sha512-[A-Za-z\d+/]{86}==")
_SPEC = re.compile(r"/?(@?[^@]+)@(.*)", re.DOTALL)
_OWN_PATCH = re.compile(r"patch:[^#]+@npm%3A[\w.%-]+#(?:optional!|~)?builtin<compat/\w+>(?:::version=[\w.&=-]+)?")
_YARN_FIELD = re.compile(r'(?m)^  "?(version|resolved|integrity)"?:? +"?([^"\n]*)')


class NodeLocks:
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
            waiting += table(table(one).get("dependencies")).items()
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
            resolution, spec = table(table(one).get("resolution")), _SPEC.fullmatch(key.partition("(")[0])
            name, _, version = (spec[1], "", spec[2]) if spec else key.lstrip("/").partition("_")[0].rpartition("/")
            if address := next(filter(None, map(resolution.get, ("repo", "directory", "tarball"))), None):
                integrity = resolution.get("integrity") if "type" not in resolution else ""
                yield from self._entry(str(one.get("name") or name), str(address), version, integrity)
        for folder, importer in (table(document.get("importers")) or {".": document}).items():
            for kind in ("dependencies", "devDependencies", "optionalDependencies"):
                for name, one in table(table(importer).get(kind)).items():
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
