"""A zip or a tar, whatever the file is called, as the folder that it was made from."""

import calendar
import contextlib
import posixpath
import re
import stat
import tarfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO

from fumehood.host.cache import digest_of
from fumehood.host.portability import name_text
from fumehood.intake.ecosystems.table import ECOSYSTEMS
from fumehood.intake.files import ARCHIVE_ERRORS
from fumehood.intake.sources.addresses import ARCHIVE_ENDING
from fumehood.intake.sources.copy import Copy, make_copy
from fumehood.intake.sources.entries import Entry, bounded, is_placeable, left_out, missing, window
from fumehood.intake.sources.unpacking import BombError, check_inflated, decompressor, open_tar, open_zip, size_of
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.base import clipped
from fumehood.model.errors import InputError

HEAD_BYTES = tarfile.BLOCKSIZE
_DAMAGE = (*ARCHIVE_ERRORS, MemoryError)
_ZIP_SIGNS = (b"PK\3\4", b"PK\5\6")
_TAR_SIGN = slice(257, 263)
_ENCRYPTED, _UTF_8 = 0x1, 0x800
_CHUNK = 1 << 20

# What macOS adds to an archive.
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX|\.DS_Store|\._[^/]*)(?:/|$)")
_LITTER_SIGNS = (b"\0\5\26\7", b"\0\0\0\1Bud1")
_NAMED_LITTER = re.compile(rb"\._[\w.-]*\w")

# Agents look for these by name, so one that stands alone is content, not wrapping.
_MEANINGFUL = {"skills", "commands", "agents", "hooks", "monitors"}
_ROOT_SIGNS = {"SKILL.md", "package.json", "pyproject.toml", "setup.py", ".mcp.json", ".claude-plugin"}


def is_archive(head: bytes) -> bool:
    return head.startswith(_ZIP_SIGNS) or bool(decompressor(head)) or head[_TAR_SIGN] in (b"ustar\0", b"ustar ")


def copy_archive(file: IO[bytes], name: str, supply: Supply) -> Copy:
    """`name` is the archive's file name. What kind it is, only its content says."""
    try:
        with _members(file, name, supply) as listed:
            entries = list(_without_repeats(_without_litter(bounded(listed, name, supply.check))))
            if not any(entry.kind != "folder" for entry in entries):
                raise InputError(f"{name} holds no files: check that it is the archive that you meant")
            top, entries = _unwrapped(entries)
            if not top:
                entries += filter(None, [one.releases.as_a_file(file, entries) for one in ECOSYSTEMS if one.releases])
            stem = top or ARCHIVE_ENDING.sub("", name)
            return make_copy(entries, name=stem, label=name, origin="archive", supply=supply)
    except BombError as error:
        raise InputError(f"{name} {error}: unpack it yourself, and scan the part that you mean to use") from error
    except _DAMAGE as error:
        cause = clipped(str(error) or type(error).__name__, 120)
        raise InputError(f"{name} is a damaged or unsupported archive ({cause}): get it again, or unpack it") from error


@contextlib.contextmanager
def _members(file: IO[bytes], name: str, supply: Supply) -> Iterator[Iterator[Entry]]:
    """The entries can be opened for as long as the context lasts."""
    file.seek(0)
    head = file.read(HEAD_BYTES)
    size = size_of(file)
    with contextlib.ExitStack() as stack:
        if head.startswith(_ZIP_SIGNS):
            listed = _zip_members(stack.enter_context(open_zip(file)), name)
        else:
            if decompress := decompressor(head):
                packed, file = stack.enter_context(decompress(file)), stack.enter_context(supply.cache.scratch())
                _inflate(packed, file, size, supply.check)
            listed = _tar_members(file)
        yield (entry for entry in listed if entry.path)


def _inflate(packed: IO[bytes], into: IO[bytes], size: int, check: Callable[[], None]) -> None:
    while chunk := packed.read(_CHUNK):
        check()
        into.write(chunk)
        check_inflated(size, into.tell())
    into.seek(0)


def _path(written: str) -> str:
    """What is absolute or climbs stays so, to be set aside with the other names that cannot be placed."""
    path = "/".join(name for name in written.split("/") if name not in ("", "."))
    climbs = re.search(r"^[A-Za-z]:[/\\]|^[/\\]|(?:^|[/\\])\.\.\\|\\\.\.(?:/|$)", written)
    return f"/{path}" if climbs and path else path


def _moment(claimed: float) -> float:
    return claimed if 0 <= claimed < 1 << 32 else time.time()


def _zip_members(archive: zipfile.ZipFile, name: str) -> Iterator[Entry]:
    for info in archive.infolist():
        if info.flag_bits & _ENCRYPTED:
            raise InputError(f"{name} is encrypted: unpack it with its password, and scan the folder")
        written, mode = _zip_name(info), info.external_attr >> 16
        year, month, *rest = info.date_time
        entry = Entry(_path(written), "folder", mode, mtime=_moment(calendar.timegm((year, month % 13 or 1, *rest))))
        if written.endswith("/"):
            yield entry
        elif stat.S_ISLNK(mode):
            with archive.open(info) as file:
                yield replace(entry, kind="link", target=name_text(file.read(limits.PATH_BYTES)))
        else:
            # Unpackers make a plain file of any other type, so it cannot be passed over.
            yield replace(entry, kind="file", size=info.file_size, open=partial(archive.open, info))


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Many zippers write UTF-8 without saying so, and those of Windows may put backslashes between folders."""
    name = info.filename
    if not info.flag_bits & _UTF_8:
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _tar_members(file: IO[bytes]) -> Iterator[Entry]:
    files: dict[str, Entry] = {}
    with open_tar(file) as archive:
        for info in archive:
            entry = _tar_member(file, info, files)
            if entry.kind == "file":
                files[entry.path] = entry
            yield entry
        # tarfile takes a bad header for the end, where other unpackers read on.
        file.seek(archive.offset)
        if any(chunk.strip(b"\0") for chunk in iter(partial(file.read, _CHUNK), b"")):
            yield missing("the end of the archive", "a header is damaged, or more follows its end mark")


def _tar_member(file: IO[bytes], info: tarfile.TarInfo, earlier: dict[str, Entry]) -> Entry:
    entry = Entry(_path(info.name), "folder", info.mode, mtime=_moment(info.mtime))
    if info.size < 0:
        raise tarfile.ReadError("a member has a negative size")
    if info.isdir():
        return entry
    if info.issym():
        return replace(entry, kind="link", target=info.linkname[: limits.PATH_BYTES])
    if info.islnk():
        twin = earlier.get(_path(info.linkname))
        return replace(twin, path=entry.path) if twin else missing(entry.path, "a hard link out of the archive")
    if info.isdev():
        return left_out(entry.path, "not a file")
    if info.issparse():
        return missing(entry.path, "a sparse file")
    return replace(entry, kind="file", size=info.size, open=partial(window, file, info.offset_data, info.size))


def _without_litter(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Code could hide under such a name. So a file stays if it is not what its name says, or another refers to it."""
    others, litter = list[Entry](), list[Entry]()
    for entry in entries:
        if not _LITTER.search(entry.path) or entry.kind not in ("file", "folder"):
            others.append(entry)
        elif entry.size:
            (litter if entry.head(8).startswith(_LITTER_SIGNS) else others).append(entry)
    yield from others
    texts = (entry.head(limits.MANIFEST_BYTES) for entry in others if litter and not entry.path.endswith("ignore"))
    named = {name.decode() for text in texts for name in _NAMED_LITTER.findall(text)}
    yield from (entry for entry in litter if posixpath.basename(entry.path) in named)


def _without_repeats(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Unpackers differ on which of two with one name they keep, so one copy cannot speak for both."""
    last: dict[str, Entry] = {}
    for entry in entries:
        if (earlier := last.get(entry.path)) and _substance(earlier) != _substance(entry):
            yield missing(entry.path, "the archive holds it twice, and only the last was scanned")
        last[entry.path] = entry
    yield from last.values()


def _substance(entry: Entry) -> tuple[str, str, str]:
    with entry.open() as file:
        return entry.kind, entry.target, digest_of(file)


def _unwrapped(entries: list[Entry]) -> tuple[str, list[Entry]]:
    """The one folder that holds everything, if there is one, and the entries without it."""
    placed = [entry for entry in entries if is_placeable(entry.path) and not entry.reason]
    tops = {entry.path.partition("/")[0] for entry in placed}
    if len(tops) != 1 or any("/" not in entry.path and entry.kind != "folder" for entry in placed):
        return "", entries
    top = tops.pop()
    inside = {entry.path.split("/")[1] for entry in placed if "/" in entry.path}
    if top.startswith(".") or ((top in _MEANINGFUL or "__init__.py" in inside) and inside.isdisjoint(_ROOT_SIGNS)):
        return "", entries
    moved = (replace(entry, path=entry.path.removeprefix(f"{top}/")) for entry in entries if entry.path != top)
    return top, list(moved)
