"""The artifact's own source files."""

from collections.abc import Iterator

from fumehood.host.cache import Cache
from fumehood.intake.code.contents import FOREIGN, own_members, scrubbed_files
from fumehood.model import limits
from fumehood.model.artifact import Artifact, File
from fumehood.syntax.languages import SOURCE_SUFFIX
from fumehood.syntax.languages import language_of as language_of

_ALL_BYTES = 48 << 20


def read_sources(artifact: Artifact, cache: Cache) -> tuple[File, ...]:
    return tuple(filter(language_of, (*scrubbed_files(artifact), *_members(artifact, cache))))


def _members(artifact: Artifact, cache: Cache) -> Iterator[File]:
    left = _ALL_BYTES
    for path, size, read in own_members(artifact, cache) if cache.has(artifact.tree or artifact.digest) else ():
        may_be_code = SOURCE_SUFFIX.search(path) or "." not in path.rpartition("/")[2]
        if may_be_code and size <= min(left, limits.MANIFEST_BYTES) and not FOREIGN.search(path):
            left -= size
            yield File(path=path, content=read())
