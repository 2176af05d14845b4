"""Opens a zip or a tar so that a small one cannot cost much time or memory."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from typing import IO, Any, cast

from fumehood.model import limits

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_ZIP_ENTRY = b"PK\1\2"
_CHUNK = 1 << 20


class BombError(tarfile.TarError):
    """An archive would cost too much to read. The message follows its name in a sentence."""


def decompressor(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((how for sign, how in _DECOMPRESSORS.items() if head.startswith(sign)), None)


def size_of(file: IO[bytes]) -> int:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


def _check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(limits.EXPANSION_FLOOR_BYTES, packed * limits.EXPANSION_RATIO):
        raise BombError(f"expands to over {limits.EXPANSION_RATIO} times its size")


def check_count(entries: int) -> None:
    if entries > limits.TARGET_FILES:
        raise BombError(f"holds over {limits.TARGET_FILES} files")


def check_inflated(packed: int, inflated: int) -> None:
    if inflated > limits.TARGET_BYTES:
        raise BombError(f"holds over {limits.TARGET_BYTES >> 30} GiB")
    _check_expansion(packed, inflated)


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    size = size_of(file)
    # zipfile would first load the whole directory, however many entries that claims to have.
    check_count(sum(chunk.count(_ZIP_ENTRY) for chunk in iter(partial(file.read, _CHUNK), b"")))
    archive = zipfile.ZipFile(file)
    _check_expansion(size, sum(info.file_size for info in archive.infolist()))
    # zipfile inflates the other methods with no bound, whatever size a member claims.
    if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in archive.infolist()):
        raise BombError("uses an unusual compression method")
    return archive


def open_tar(file: IO[bytes], check: Callable[[int], None] = lambda _: None) -> tarfile.TarFile:
    """`check` is told how far into the file each read or seek would go."""
    return tarfile.open(fileobj=cast(IO[bytes], _Metered(file, check)), mode="r:")


class _Metered:
    def __init__(self, file: IO[bytes], check: Callable[[int], None]) -> None:
        self._file = file
        self._check = check
        self.tell, self.seekable = file.tell, file.seekable

    def read(self, size: int) -> bytes:
        # tarfile reads an extended header whole, at whatever size it claims.
        if not 0 <= size <= limits.PACKAGE_MANIFESTS_BYTES:
            raise BombError("has a header that is too large to read")
        self._check(self.tell() + size)
        return self._file.read(size)

    def seek(self, place: int) -> int:
        self._check(place)
        return self._file.seek(place)
