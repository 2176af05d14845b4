"""An archive as the folder that it was made from."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

from fumehood.host.cache import digest_of
from fumehood.intake.ecosystems.table import ECOSYSTEMS
from fumehood.intake.sources.addresses import ARCHIVE_ENDING
from fumehood.intake.sources.arrange import bounded, is_placeable
from fumehood.intake.sources.copy import Copy, make_copy
from fumehood.intake.sources.entries import Entry, missing
from fumehood.intake.sources.litter import without_litter
from fumehood.intake.sources.members import DAMAGE, members
from fumehood.intake.sources.unpacking import BombError
from fumehood.intake.supply import Supply
from fumehood.model.base import clipped
from fumehood.model.errors import InputError

# Agents look for these by name, so one that stands alone is content, not wrapping.
_MEANINGFUL = {"skills", "commands", "agents", "hooks", "monitors"}
_ROOT_SIGNS = {"SKILL.md", "package.json", "pyproject.toml", "setup.py", ".mcp.json", ".claude-plugin"}


def copy_archive(file: IO[bytes], name: str, supply: Supply) -> Copy:
    """`name` is the archive's file name. What kind it is, only its content says."""
    try:
        with members(file, name, supply) as listed:
            entries = list(_without_repeats(without_litter(bounded(listed, name, supply.check))))
            if not any(entry.kind != "folder" for entry in entries):
                raise InputError(f"{name} holds no files: check that it is the archive that you meant")
            top, entries = _unwrapped(entries)
            if not top:
                entries += filter(None, [one.releases.as_a_file(file, entries) for one in ECOSYSTEMS if one.releases])
            stem = top or ARCHIVE_ENDING.sub("", name)
            return make_copy(entries, name=stem, label=name, origin="archive", supply=supply)
    except BombError as error:
        raise InputError(f"{name} {error}: unpack it yourself, and scan the part that you mean to use") from error
    except DAMAGE as error:
        cause = clipped(str(error) or type(error).__name__, 120)
        raise InputError(f"{name} is a damaged or unsupported archive ({cause}): get it again, or unpack it") from error


def _without_repeats(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Unpackers differ on which of two with one name they keep, so one copy cannot speak for both."""
    last: dict[str, Entry] = {}
    for entry in entries:
        if (earlier := last.get(entry.path)) and _substance(earlier) != _substance(entry):
            yield missing(entry.path, "the archive holds it twice, and only the last was scanned")
        last[entry.path] = entry
    yield from last.values()


def _substance(entry: Entry) -> tuple[str, str, str]:
    with entry.open() as file:
        return entry.kind, entry.target, digest_of(file)


def _unwrapped(entries: list[Entry]) -> tuple[str, list[Entry]]:
    """The one folder that holds everything, if there is one, and the entries without it."""
    placed = [entry for entry in entries if is_placeable(entry.path) and not entry.reason]
    tops = {entry.path.partition("/")[0] for entry in placed}
    if len(tops) != 1 or any("/" not in entry.path and entry.kind != "folder" for entry in placed):
        return "", entries
    top = tops.pop()
    inside = {entry.path.split("/")[1] for entry in placed if "/" in entry.path}
    if top.startswith(".") or ((top in _MEANINGFUL or "__init__.py" in inside) and inside.isdisjoint(_ROOT_SIGNS)):
        return "", entries
    moved = (replace(entry, path=entry.path.removeprefix(f"{top}/")) for entry in entries if entry.path != top)
    return top, list(moved)
