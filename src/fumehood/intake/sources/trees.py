"""Writing trees: tar archives with nothing of the host in their headers."""

import io
import tarfile
import time
from collections.abc import Iterable
from typing import IO

from fumehood.model.artifact import File


def open_tree(file: IO[bytes]) -> tarfile.TarFile:
    return tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT)


def entry(path: str, mode: int, modified: float, size: int = 0, kind: bytes = tarfile.REGTYPE) -> tarfile.TarInfo:
    info = tarfile.TarInfo(path)
    info.mode, info.mtime, info.size, info.type = mode, int(modified), size, kind
    return info


def pack(files: Iterable[File], into: IO[bytes], age_seconds: float = 0) -> None:
    """An archive to unpack at the root, or at whatever the files' paths are relative to."""
    modified = time.time() - age_seconds
    with open_tree(into) as tree:
        for file in files:
            tree.addfile(entry(file.path.lstrip("/"), file.mode, modified, len(file.content)), io.BytesIO(file.content))
