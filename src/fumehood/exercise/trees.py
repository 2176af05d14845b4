"""Putting loose files into a chamber."""

import io
from collections.abc import Sequence

from fumehood.chamber.connection import Chamber
from fumehood.host.cache import digest_of
from fumehood.intake.sources.trees import pack
from fumehood.model.artifact import File

# A home in which everything is seconds old would give the chamber away.
_AGE_SECONDS = 37 * 24 * 3600 + 8143


def put_files(chamber: Chamber, files: Sequence[File], folder: str = "/") -> None:
    if files:
        archive = io.BytesIO()
        pack(files, archive, _AGE_SECONDS)
        chamber.put_tree(digest_of(archive), archive, folder)
