"""An artifact's own files, as a chamber gets them."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import IO

from fumehood.host.cache import Cache
from fumehood.intake.files import ARCHIVE_ERRORS, archive_members
from fumehood.model import limits
from fumehood.model.artifact import Artifact, File
from fumehood.model.marks import FOLDER
from fumehood.syntax.languages import SOURCE_SUFFIX, language_of

FOREIGN = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.git)/")
_SOURCE_BYTES = 48 << 20


def own_members(artifact: Artifact, cache: Cache) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    """Each file's path and size, and a way to read it. A damaged archive gives what comes before the damage."""
    with cache.open(artifact.tree or artifact.digest) as archive, contextlib.suppress(*ARCHIVE_ERRORS):
        for name, size, member in archive_members(archive):
            yield name if artifact.tree else name.removeprefix("package/"), size, partial(_content, member, size)


def _content(member: IO[bytes], size: int) -> bytes:
    with contextlib.suppress(*ARCHIVE_ERRORS):
        return member.read(size)
    return b""


def scrubbed_files(artifact: Artifact) -> Iterator[File]:
    """Those in which a secret gave way to a marker, by the same paths as `own_members`."""
    return (one.model_copy(update={"path": one.path.removeprefix(f"{FOLDER}/")}) for one in artifact.templates)


def read_files(artifact: Artifact, paths: Collection[str], cache: Cache) -> dict[str, File]:
    """By path, relative to the artifact's root."""
    found = {one.path: one.content for one in scrubbed_files(artifact)}
    for path, size, read in own_members(artifact, cache):
        if path in paths and size <= limits.MANIFEST_BYTES:
            found.setdefault(path, read())
    return {path: File(path=path, content=content) for path, content in found.items() if path in paths}


def read_sources(artifact: Artifact, cache: Cache) -> tuple[File, ...]:
    return tuple(filter(language_of, (*scrubbed_files(artifact), *_possible_sources(artifact, cache))))


def _possible_sources(artifact: Artifact, cache: Cache) -> Iterator[File]:
    left = _SOURCE_BYTES
    for path, size, read in own_members(artifact, cache) if cache.has(artifact.tree or artifact.digest) else ():
        may_be_code = SOURCE_SUFFIX.search(path) or "." not in path.rpartition("/")[2]
        if may_be_code and size <= min(left, limits.MANIFEST_BYTES) and not FOREIGN.search(path):
            left -= size
            yield File(path=path, content=read())
