"""Finds the lines of an artifact's source that hold given texts."""

import contextlib
import re
from collections.abc import Collection

from fumehood.intake.cache import Cache
from fumehood.intake.files import ARCHIVE_ERRORS, MANIFEST_BYTES, archive_members
from fumehood.model.artifact import Artifact, Mention
from fumehood.model.base import untrusted

_CODE = re.compile(r"\.(?:py|[cm]?[jt]s|sh|json|ya?ml|toml|txt|pth)$")
_BYSTANDER = re.compile(r"(?:^|/)(?:node_modules|tests?|docs?|examples?|\.git)/|lock\.json$")


def find_mentions(artifact: Artifact, texts: Collection[str], cache: Cache) -> tuple[Mention, ...]:
    """The first line that holds each text, in the artifact's own code if there is one there."""
    best: dict[str, tuple[bool, Mention]] = {}
    if not texts:
        return ()
    # `.env` must not be found in `os.environ` or `process.env`.
    patterns = {text: re.compile(rb"(?<!\w)" + re.escape(text.encode())) for text in sorted(texts)}
    with cache.open(artifact.tree or artifact.digest) as file, contextlib.suppress(*ARCHIVE_ERRORS):
        for name, size, member in archive_members(file):
            content = member.read(size) if size <= MANIFEST_BYTES and _CODE.search(name) else b""
            aside = bool(_BYSTANDER.search(name))
            for text, pattern in patterns.items():
                if (text not in best or best[text][0] > aside) and (found := pattern.search(content)):
                    path = name.removeprefix("package/") if artifact.origin == "npm" else name
                    line = content.count(b"\n", 0, found.start()) + 1
                    best[text] = (aside, Mention(text=untrusted(text), path=untrusted(path), line=line))
    return tuple(mention for _, mention in best.values())
