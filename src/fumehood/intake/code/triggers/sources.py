"""The artifact's own source files."""

import re
from collections.abc import Iterator

from fumehood.host.cache import Cache
from fumehood.intake.code.contents import own_members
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
    left = _ALL_BYTES
    for path, size, read in own_members(artifact, cache) if cache.has(artifact.tree or artifact.digest) else ():
        may_be_code = _BY_NAME.search(path) or "." not in path.rpartition("/")[2]
        if may_be_code and size <= min(left, limits.MANIFEST_BYTES) and not _FOREIGN.search(path):
            left -= size
            yield File(path=path, content=read())
