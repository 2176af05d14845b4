"""Puts entries into one order whatever their source, and sets aside those that have no safe place in a tree."""

from collections.abc import Callable, Iterable, Iterator

from fumehood.host.portability import name_bytes
from fumehood.intake.sources.entries import Entry, missing
from fumehood.model import limits
from fumehood.model.errors import InputError

_MAX_NAME_BYTES = 255


def too_large(label: str) -> InputError:
    most = f"{limits.TARGET_FILES} files or {limits.TARGET_BYTES >> 30} GiB"
    return InputError(f"{label} holds over {most}: give only the part that you mean to use")


def bounded(entries: Iterable[Entry], label: str, check: Callable[[], None]) -> Iterator[Entry]:
    size = 0
    for count, entry in enumerate(entries, 1):
        check()
        size += entry.size
        if count > limits.TARGET_FILES or size > limits.TARGET_BYTES:
            raise too_large(label)
        if entry.path.count("/") > limits.TARGET_DEPTH:
            raise InputError(
                f"{label} has folders nested more than {limits.TARGET_DEPTH} deep: give the part that you mean"
            )
        yield entry


def is_placeable(path: str) -> bool:
    try:
        names = name_bytes(path).split(b"/")
    except UnicodeEncodeError:  # A name on Windows may hold half of a surrogate pair.
        return False
    plain = all(name not in (b"", b".", b"..") and len(name) <= _MAX_NAME_BYTES for name in names)
    return plain and "\0" not in path and sum(map(len, names)) <= limits.PATH_BYTES


def arrange(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Depth first and by name, each after its folder. Of two with one path, the first stands."""
    kinds: dict[str, str] = {}
    for entry in sorted(entries, key=lambda entry: entry.path.split("/")):
        if entry.reason:
            yield entry
        elif not is_placeable(entry.path):
            yield missing(entry.path[:_MAX_NAME_BYTES], "its name leads out of the folder, or no file can have it")
        elif any(kinds.get(folder, "folder") != "folder" for folder in folders_above(entry.path)):
            yield missing(entry.path, "it would be written through a link or a file")
        else:
            implied = (Entry(folder, "folder", mtime=entry.mtime) for folder in folders_above(entry.path))
            for one in (*implied, entry):
                if one.path not in kinds:
                    kinds[one.path] = one.kind
                    yield one


def folders_above(path: str) -> list[str]:
    """From the outermost inwards, without the root."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names))]
