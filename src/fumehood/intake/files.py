"""An artifact's files as intake reads them, wherever they lie."""

import lzma
import posixpath
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import IO, Any, TypeVar

from fumehood.intake.sources.unpacking import (
    BombError,
    check_count,
    check_inflated,
    decompressor,
    open_tar,
    open_zip,
    size_of,
)
from fumehood.model import limits
from fumehood.model.errors import InputError, RegistryError
from fumehood.model.needs import PackageSource
from fumehood.model.withheld import Withheld, withheld
from fumehood.syntax.data import parse_json, parse_toml, unescaped
from fumehood.syntax.text import decode

Window = Callable[[int, int], bytes]
"""Gives so many bytes of a file, from an offset."""

_Value = TypeVar("_Value")

ARCHIVE_ERRORS = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, OSError, RuntimeError, ValueError, OverflowError),
)
_MANIFEST = re.compile(
    r"(?i)(?:.*/)?(?:[^/]*\.(?:toml|cfg)|(?:package|package-lock|npm-shrinkwrap|server|manifest|\.mcp)\.json"
    r"|readme[^/]*|[^/]*require[^/]*\.txt|requirements/[^/]*\.txt|entry_points\.txt|metadata|pkg-info|setup\.py"
    r"|\.npmrc|\.env\.(?:example|sample|template))"
)


def is_manifest(path: str) -> bool:
    return "node_modules/" not in path and bool(_MANIFEST.fullmatch(path))


class Files:
    """The names of an artifact's files, and their scrubbed contents."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.names: set[str] = set()
        self.contents: dict[str, bytes] = {}
        """Those that are held in memory: at least the manifests."""
        self.readers: dict[str, Callable[[], bytes]] = {}
        """How to get at the others, up to `limits.MANIFEST_BYTES` of each."""
        self.windows: dict[str, Window] = {}
        """How to get at any stretch of a file, however large."""
        self.executable: set[str] = set()
        self.users_own: set[str] = set()
        """The configs that the user has installed, and that no stranger wrote."""
        self.unfollowed: set[str] = set()
        """Links that lead out of the artifact, and so were not copied."""
        self.left_out: list[str] = []
        """What the scan passes over, each with the reason. The report names them."""
        self.unread: list[str] = []
        """What lay beyond a limit. It makes the scan inconclusive."""
        self.withheld: list[Withheld] = []
        self.package_sources: list[PackageSource] = []
        """Those that servers' commands name for the install at the root."""
        self._parsed: dict[str, dict[str, Any]] = {}

    def pass_over(self, path: str, reason: str) -> None:
        self.left_out.append(f"{path} ({reason})")

    def withhold(self, step: str, subject: str, reason: str, remedy: str = "", *, harmless: bool = False) -> None:
        self.withheld.append(withheld(step, subject, reason, remedy, harmless=harmless))

    def inside(self, base: str, path: str) -> str | None:
        """Where `path`, written in the folder `base`, leads: None if that is outside the artifact."""
        joined = posixpath.normpath(posixpath.join(base, path))
        return None if joined.startswith(("/", "../", "~")) or joined == ".." else joined

    def read(self, path: str) -> bytes:
        """A missing file reads as empty."""
        path = posixpath.normpath(path)
        return self.contents[path] if path in self.contents else self.readers.get(path, bytes)()

    def window(self, path: str) -> Window:
        return self.windows.get(path) or (lambda start, length: self.read(path)[start : start + length])

    def text(self, path: str) -> str:
        return decode(self.read(path))

    def searchable(self, path: str) -> str:
        """The text in which to look for a key, to tell whether the file is worth parsing."""
        return unescaped(self.text(path))

    def is_cut(self, path: str) -> bool:
        return len(self.read(path)) >= limits.MANIFEST_BYTES

    def whole_text(self, path: str, label: str) -> str:
        """For a file to parse, whose first part could pass for all of it."""
        if self.is_cut(path):
            raise InputError(f"{label} is over {limits.MANIFEST_BYTES >> 20} MiB, too large to read: shorten it")
        return self.text(path)

    def json(self, path: str) -> dict[str, Any]:
        """A JSON object, with comments and trailing commas allowed. A missing file reads as empty."""
        path = posixpath.normpath(path)
        if (path in self.contents or path in self.readers) and path not in self._parsed:
            self._parsed[path] = self._parse_json(path)
        return self._parsed.get(path, {})

    def _parse_json(self, path: str) -> dict[str, Any]:
        label = f"{self.label}/{path}"
        if not isinstance(value := parse_json(self.whole_text(path, label), label), dict):
            raise InputError(f"{label} must hold a JSON object")
        return value

    def toml(self, path: str) -> dict[str, Any]:
        label = f"{self.label}/{path}"
        return parse_toml(self.whole_text(path, label), label)

    def readme(self) -> str:
        return next((self.text(name) for name in sorted(self.contents) if name.lower().startswith("readme")), "")


def subfolder(files: Files, folder: str) -> Files:
    """A folder of an artifact, seen as if it were the whole."""
    if folder == ".":
        return files
    prefix = f"{folder}/"

    def within(paths: Mapping[str, _Value]) -> dict[str, _Value]:
        return {path.removeprefix(prefix): value for path, value in paths.items() if path.startswith(prefix)}

    inner = Files(f"{files.label}/{folder}")
    inner.contents, inner.readers = within(files.contents), within(files.readers)
    inner.names = set(within(dict.fromkeys(files.names)))
    inner.executable = set(within(dict.fromkeys(files.executable)))
    inner.unread, inner.left_out, inner.withheld = files.unread, files.left_out, files.withheld
    return inner


def at_and_above(folder: str) -> list[str]:
    names = [] if folder in ("", ".") else folder.split("/")
    return ["/".join(names[:depth]) or "." for depth in range(len(names), -1, -1)]


def read_archive(file: IO[bytes], label: str, *, top_folder: bool) -> Files:
    """The manifests in a package's archive. Nothing is written to disk."""
    files = Files(label)
    budget = limits.PACKAGE_MANIFESTS_BYTES
    try:
        for name, size, member in archive_members(file):
            path = posixpath.normpath(name).partition("/")[2] if top_folder else name
            files.names.add(path)
            if is_manifest(path) and path.count("/") < 3 and size <= limits.MANIFEST_BYTES:
                if (budget := budget - size) < 0:
                    raise BombError(f"holds over {limits.PACKAGE_MANIFESTS_BYTES >> 20} MiB of manifests")
                files.contents[path] = member.read(size)
    except BombError as error:
        raise RegistryError(f"{label} {error}, so it was not read") from error
    except ARCHIVE_ERRORS as error:
        raise RegistryError(f"{label} is not a readable archive ({error})") from error
    return files


def archive_members(file: IO[bytes]) -> Iterable[tuple[str, int, IO[bytes]]]:
    head, size = file.read(8), size_of(file)
    if head.startswith(b"PK\3\4"):
        with open_zip(file) as wheel:
            yield from ((entry.filename, entry.file_size, wheel.open(entry)) for entry in wheel.infolist())
        return
    decompress = decompressor(head)
    with open_tar(decompress(file), partial(check_inflated, size)) if decompress else open_tar(file) as archive:
        for count, info in enumerate(archive, 1):
            if decompress:
                check_count(count)
            if info.isfile() and (member := archive.extractfile(info)):
                yield info.name, info.size, member
