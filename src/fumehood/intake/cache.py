"""Files kept by their content, and small notes that point at them. No chamber can see either."""

import contextlib
import hashlib
import json
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from fumehood.intake.systems import rename
from fumehood.model.errors import InputError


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


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, IO[bytes]] = {}
        self._reading = threading.RLock()
        self._verified: set[str] = set()
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self.scratch().close()
        except OSError as error:
            raise InputError(f"cannot write to {folder} ({error.strerror}): set FUMEHOOD_HOME") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._held.values():
            file.close()

    def scratch(self) -> IO[bytes]:
        """A file with no name, which vanishes however Fumehood ends."""
        return tempfile.TemporaryFile(dir=self._folder)

    def hold(self, file: IO[bytes]) -> str:
        """Take over a scratch file, and offer it by digest for this scan only."""
        digest = digest_of(file)
        if self._held.setdefault(digest, file) is not file:
            file.close()
        return digest

    def keep(self, file: IO[bytes]) -> str:
        digest = digest_of(file)
        if not self.has(digest):
            try:
                self._write(self._path(digest), iter(lambda: file.read(1 << 20), b""))
            except PermissionError:  # On Windows, another scan may have kept it first and be reading it.
                if not self.has(digest):
                    raise
            self._verified.add(digest)
        return digest

    def has(self, digest: str) -> bool:
        """A damaged entry counts as missing."""
        if digest not in self._held and digest not in self._verified:
            with contextlib.suppress(OSError), self._path(digest).open("rb") as file:
                if digest_of(file) == digest:
                    self._verified.add(digest)
        return digest in self._held or digest in self._verified

    @contextlib.contextmanager
    def open(self, digest: str) -> Iterator[IO[bytes]]:
        if held := self._held.get(digest):
            with self._reading:
                held.seek(0)
                yield held
        else:
            with self._path(digest).open("rb") as file:
                yield file

    def size(self, digest: str) -> int:
        with self.open(digest) as file:
            return file.seek(0, os.SEEK_END)

    def recall(self, *key: object) -> Note | None:
        path = self._note_path(key)
        try:
            return Note(json.loads(path.read_bytes()), time.time() - path.stat().st_mtime)
        except (OSError, ValueError):
            return None

    def remember(self, value: object, *key: object) -> None:
        with contextlib.suppress(PermissionError):  # On Windows, another scan may be reading the old note.
            self._write(self._note_path(key), iter([json.dumps(value).encode()]))

    def _path(self, digest: str) -> Path:
        return self._folder / "content" / Path(digest.removeprefix("sha256:")).name

    def _note_path(self, key: object) -> Path:
        return self._folder / "notes" / hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()

    def _write(self, path: Path, chunks: Iterator[bytes]) -> None:
        path.parent.mkdir(exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
        try:
            with open(descriptor, "wb") as file:
                file.writelines(chunks)
            rename(Path(partial), path)
        finally:
            Path(partial).unlink(missing_ok=True)
