"""The artifact's own source files."""

import contextlib
import re
from collections.abc import Iterator

from fumehood.intake.cache import Cache
from fumehood.intake.files import ARCHIVE_ERRORS, archive_members
from fumehood.model import limits
from fumehood.model.artifact import Artifact, File
from fumehood.model.marks import FOLDER

_ALL_BYTES = 48 << 20
_BY_NAME = re.compile(r"(?<!\.d)\.(py|[cm]?[jt]s|[jt]sx|(?:ba|z)?sh)$")
_BY_FIRST_LINE = re.compile(rb"#![^\n]{0,80}?\b(python|node|(?:ba|z)?sh\b)")
_FOREIGN = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.git)/")


def language_of(file: File) -> str | None:
    named, declared = _BY_NAME.search(file.path), _BY_FIRST_LINE.match(file.content)
    word = named[1] if named else declared[1].decode() if declared else ""
    marks = {"py": "python", "sh": "shell", "tsx": "tsx", "ts": "typescript", "js": "javascript", "node": "javascript"}
    return next((language for mark, language in marks.items() if mark in word), None)


def read_sources(artifact: Artifact, cache: Cache) -> tuple[File, ...]:
    scrubbed = (one.model_copy(update={"path": one.path.removeprefix(f"{FOLDER}/")}) for one in artifact.templates)
    return tuple(filter(language_of, (*scrubbed, *_members(artifact, cache))))


def _members(artifact: Artifact, cache: Cache) -> Iterator[File]:
    left, digest = _ALL_BYTES, artifact.tree or artifact.digest
    if not cache.has(digest):
        return
    with cache.open(digest) as archive, contextlib.suppress(*ARCHIVE_ERRORS):
        for name, size, member in archive_members(archive):
            may_be_code = _BY_NAME.search(name) or "." not in name.rpartition("/")[2]
            if may_be_code and size <= min(left, limits.MANIFEST_BYTES) and not _FOREIGN.search(name):
                left -= size
                yield File(path=name if artifact.tree else name.removeprefix("package/"), content=member.read(size))
