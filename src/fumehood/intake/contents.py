"""Some of an artifact's own files, as a chamber gets them."""

import contextlib
from collections.abc import Collection

from fumehood.intake.cache import Cache
from fumehood.intake.files import ARCHIVE_ERRORS, archive_members
from fumehood.model import limits
from fumehood.model.artifact import Artifact, File
from fumehood.model.marks import FOLDER


def read_files(artifact: Artifact, paths: Collection[str], cache: Cache) -> dict[str, File]:
    """By path, relative to the artifact's root."""
    found = {one.path.removeprefix(f"{FOLDER}/"): one.content for one in artifact.templates}
    with cache.open(artifact.tree or artifact.digest) as archive, contextlib.suppress(*ARCHIVE_ERRORS):
        for name, size, member in archive_members(archive):
            if (
                path := name if artifact.tree else name.removeprefix("package/")
            ) in paths and size <= limits.MANIFEST_BYTES:
                found.setdefault(path, member.read(size))
    return {path: File(path=path, content=content) for path, content in found.items() if path in paths}
