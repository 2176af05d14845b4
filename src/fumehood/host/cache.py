"""Files kept by their content, and small notes that point at them. No chamber can see either.

A scan reads each file through a hard link of its own, so another process may delete or replace any entry at any time.
"""

import contextlib
import errno
import hashlib
import io
import itertools
import json
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import platformdirs

from fumehood.host.portability import rename
from fumehood.host.scratch import scratch_folder, unwritable
from fumehood.model.errors import InputError

SHELVES = _CONTENT, _NOTES = ("content", "notes")
"""The folders of entries. Each entry is named by a SHA-256, and its time of change is that of its last use."""


def store_folder() -> Path:
    home = os.environ.get("FUMEHOOD_HOME")
    return (Path(home).absolute() if home else platformdirs.user_data_path("fumehood")) / "scans"


def cache_folder() -> Path:
    home = os.environ.get("FUMEHOOD_HOME")
    return Path(home).absolute() / "cache" if home else platformdirs.user_cache_path("fumehood")


class Note(NamedTuple):
    value: Any
    age_seconds: float


def digest_of(file: IO[bytes], algorithm: str = "sha256") -> str:
    file.seek(0)
    hashed = hashlib.new(algorithm)
    while chunk := file.read(1 << 20):
        hashed.update(chunk)
    file.seek(0)
    return f"{algorithm}:{hashed.hexdigest()}"


class _Scratch(io.FileIO):
    """A failed write is no OSError, which whoever fills the file would blame on the archive that it reads."""

    folder: Path

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            raise unwritable(self.folder, error) from error


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, IO[bytes]] = {}
        self._reading = threading.RLock()
        self._verified: dict[str, Path] = {}
        self._numbers = itertools.count()
        self._closing = contextlib.ExitStack()
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._own = self._closing.enter_context(scratch_folder(folder))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise unwritable(folder, error) from error
            raise InputError(f"cannot write to {folder} ({error.strerror}): set FUMEHOOD_HOME") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def scratch(self) -> IO[bytes]:
        """A file with no name, which vanishes however Fumehood ends."""
        try:
            with tempfile.TemporaryFile(dir=self._own) as file:
                raw = _Scratch(os.dup(file.fileno()), "r+")
        except OSError as error:
            raise unwritable(self._folder, error) from error
        raw.folder = self._folder
        return io.BufferedRandom(raw)

    def hold(self, file: IO[bytes]) -> str:
        """Take over a scratch file, and offer it by digest for this scan only."""
        self._closing.enter_context(file)
        digest = digest_of(file)
        if self._held.setdefault(digest, file) is not file:
            file.close()
        return digest

    def keep(self, file: IO[bytes]) -> str:
        digest = digest_of(file)
        if not self.has(digest):
            try:
                written = self._write(iter(lambda: file.read(1 << 20), b""))
                self._verified.setdefault(digest, self._pin(written))
            except OSError as error:
                raise unwritable(self._folder, error) from error
            self._share(written, self._path(digest))
        return digest

    def has(self, digest: str) -> bool:
        """A damaged entry counts as missing."""
        if digest not in self._held and digest not in self._verified:
            with contextlib.suppress(OSError), (own := self._pin(self._path(digest))).open("rb") as file:
                if digest_of(file) == digest:
                    self._verified.setdefault(digest, own)
                    os.utime(self._path(digest))
        return digest in self._held or digest in self._verified

    @contextlib.contextmanager
    def open(self, digest: str) -> Iterator[IO[bytes]]:
        if held := self._held.get(digest):
            with self._reading:
                held.seek(0)
                yield held
        elif self.has(digest):
            with self._verified[digest].open("rb") as file:
                yield file
        else:
            raise FileNotFoundError(errno.ENOENT, "it is not in the cache", digest)

    def size(self, digest: str) -> int:
        with self.open(digest) as file:
            return file.seek(0, os.SEEK_END)

    def recall(self, *key: object) -> Note | None:
        """A damaged note counts as missing."""
        path = self._note_path(key)
        try:
            seal, _, text = path.read_bytes().partition(b"\n")
        except OSError:
            return None
        if seal != _seal(path, text):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        value, written = json.loads(text)
        return Note(value, time.time() - written)

    def remember(self, value: object, *key: object) -> None:
        """A note that cannot be written only costs a later scan some time."""
        path, text = self._note_path(key), json.dumps([value, time.time()]).encode()
        with contextlib.suppress(OSError):
            self._share(self._write([_seal(path, text), b"\n", text]), path)

    def _path(self, digest: str) -> Path:
        return self._folder / _CONTENT / Path(digest.removeprefix("sha256:")).name

    def _note_path(self, key: object) -> Path:
        return self._folder / _NOTES / hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()

    def _pin(self, path: Path) -> Path:
        own = self._own / str(next(self._numbers))
        try:
            os.link(path, own)
        except OSError:  # Not every file system has hard links.
            shutil.copyfile(path, own)
        return own

    def _write(self, chunks: Iterable[bytes]) -> Path:
        descriptor, name = tempfile.mkstemp(dir=self._own)
        try:
            with open(descriptor, "wb") as file:
                file.writelines(chunks)
        except OSError:
            os.unlink(name)  # The scan may go on, and need the room.
            raise
        return Path(name)

    def _share(self, written: Path, path: Path) -> None:
        with contextlib.suppress(OSError):  # On Windows, another scan may be reading what is there.
            path.parent.mkdir(exist_ok=True)
            rename(written, path)


def _seal(path: Path, text: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + text).hexdigest().encode()
