"""The members of a zip or a tar, whatever the file is called."""

import calendar
import contextlib
import re
import stat
import tarfile
import time
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO

from fumehood.host.portability import name_text
from fumehood.intake.files import ARCHIVE_ERRORS
from fumehood.intake.sources.entries import Entry, left_out, missing
from fumehood.intake.sources.unpacking import DECOMPRESSORS, check_inflated, decompressor, open_tar, open_zip, size_of
from fumehood.intake.sources.window import window
from fumehood.intake.supply import Supply
from fumehood.model import limits
from fumehood.model.errors import InputError

DAMAGE = (*ARCHIVE_ERRORS, MemoryError)
HEAD_BYTES = tarfile.BLOCKSIZE
_ZIP_SIGNS = (b"PK\3\4", b"PK\5\6")
_TAR_SIGN = slice(257, 263)
_ENCRYPTED, _UTF_8 = 0x1, 0x800
_CHUNK = 1 << 20


def is_archive(head: bytes) -> bool:
    return head.startswith((*_ZIP_SIGNS, *DECOMPRESSORS)) or head[_TAR_SIGN] in (b"ustar\0", b"ustar ")


@contextlib.contextmanager
def members(file: IO[bytes], name: str, supply: Supply) -> Iterator[Iterator[Entry]]:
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
