"""Finds the lines of an artifact's source that hold given texts."""

import itertools
import posixpath
import re
from collections.abc import Collection

from fumehood.host.cache import Cache
from fumehood.intake.code.contents import own_members, read_files
from fumehood.intake.parts.executables.headers import compiled_format
from fumehood.model import limits
from fumehood.model.artifact import Artifact, Mention
from fumehood.model.base import untrusted

_CODE = re.compile(r"\.(?:py|[cm]?[jt]s|(?:ba|z)?sh|jsonc?|ya?ml|toml|txt|pth|mdc?)$|(?:^|/)\.?[\w-]+$")
_BYSTANDER = re.compile(r"(?:^|/)(?:node_modules|tests?|docs?|examples?|\.git)/|lock\.json$|\.md$")


def find_mentions(artifact: Artifact, clues: Collection[tuple[str, str]], cache: Cache) -> tuple[Mention, ...]:
    """For each text and file: the first line that holds the text, as near to that file as can be."""
    best: dict[tuple[str, str], tuple[tuple[int, ...], Mention]] = {}
    if not clues:
        return ()
    # `.env` must not be found in `os.environ` or `process.env`.
    patterns = {clue: re.compile(rb"(?<!\w)" + re.escape(clue[0].encode())) for clue in sorted(clues)}
    nearby = read_files(artifact, {near for _, near in clues}, cache)
    named = {near: set(re.findall(rb"[\w-]+", file.content)) for near, file in nearby.items()}
    for path, size, read in own_members(artifact, cache):
        content = read() if size <= limits.MANIFEST_BYTES and _CODE.search(path) else b""
        content = b"" if compiled_format(content) else content  # It has no lines.
        stem = posixpath.basename(path).partition(".")[0].encode(errors="replace")
        for (text, near), pattern in patterns.items():
            # Within a folder, the file that is imported by name comes before another server's.
            rank = (path == near, *_closeness(path, near), stem in named.get(near, ()))
            if ((text, near) not in best or best[text, near][0] < rank) and (found := pattern.search(content)):
                line = content.count(b"\n", 0, found.start()) + 1
                mention = Mention(text=untrusted(text), near=untrusted(near), path=untrusted(path), line=line)
                best[text, near] = (rank, mention)
    return tuple(mention for _, mention in best.values())


def _closeness(path: str, near: str) -> tuple[bool, int]:
    """A server that lies among the examples is no bystander to itself."""
    folder = near[: near.rfind("/") + 1]
    return not _BYSTANDER.search(path.removeprefix(folder)), _shared_folders(path, near)


def _shared_folders(one: str, other: str) -> int:
    pairs = zip(one.split("/")[:-1], other.split("/")[:-1], strict=False)
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))
