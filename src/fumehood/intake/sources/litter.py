"""What macOS adds to an archive."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from fumehood.intake.files import MANIFEST_BYTES
from fumehood.intake.sources.entries import Entry, left_out

_LITTER = re.compile(r"(?:^|/)(?:__MACOSX|\.DS_Store|\._[^/]*)(?:/|$)")
_SIGNS = (b"\0\5\26\7", b"\0\0\0\1Bud1")
_MOST_IMPOSTORS = 64


def without_litter(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Code could hide under such a name. A file that is not what its name says stays if another refers to it."""
    others, impostors = [], []
    for entry in entries:
        if not _LITTER.search(entry.path) or entry.kind not in ("file", "folder"):
            others.append(entry)
        elif entry.size and not _start(entry, 8).startswith(_SIGNS):
            impostors.append(entry)
    yield from others
    unused = {posixpath.basename(entry.path) for entry in impostors[:_MOST_IMPOSTORS]}
    for entry in others:
        if unused and not entry.path.endswith("ignore"):
            text = _start(entry, MANIFEST_BYTES).decode(errors="surrogateescape")
            unused = {name for name in unused if name not in text}
    for entry in impostors:
        yield left_out(entry.path, "named like macOS litter") if posixpath.basename(entry.path) in unused else entry


def _start(entry: Entry, size: int) -> bytes:
    with entry.open() as file:
        return file.read(size)
