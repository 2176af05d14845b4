"""What macOS adds to an archive."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from fumehood.intake.sources.entries import Entry
from fumehood.model import limits

_LITTER = re.compile(r"(?:^|/)(?:__MACOSX|\.DS_Store|\._[^/]*)(?:/|$)")
_SIGNS = (b"\0\5\26\7", b"\0\0\0\1Bud1")
_NAMED = re.compile(rb"\._[\w.-]*\w")


def without_litter(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Code could hide under such a name. So a file stays if it is not what its name says, or another refers to it."""
    others, litter = list[Entry](), list[Entry]()
    for entry in entries:
        if not _LITTER.search(entry.path) or entry.kind not in ("file", "folder"):
            others.append(entry)
        elif entry.size:
            (litter if _start(entry, 8).startswith(_SIGNS) else others).append(entry)
    yield from others
    texts = (_start(entry, limits.MANIFEST_BYTES) for entry in others if litter and not entry.path.endswith("ignore"))
    named = {name.decode() for text in texts for name in _NAMED.findall(text)}
    yield from (entry for entry in litter if posixpath.basename(entry.path) in named)


def _start(entry: Entry, size: int) -> bytes:
    with entry.open() as file:
        return file.read(size)
