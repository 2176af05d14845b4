"""Whether an artifact could have written a file on the host, or chosen where a path leads."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from fumehood.apps.gate.repository import root_of
from fumehood.host.systems import is_link
from fumehood.intake.sources.addresses import ARCHIVE_ENDING, Address
from fumehood.intake.sources.entries import Entry
from fumehood.intake.sources.local.gather import config_entries, installed_entries
from fumehood.intake.sources.lone_skill import SKILL_FOLDERS
from fumehood.intake.sources.own_folders import is_shared
from fumehood.intake.target import Installed, Target
from fumehood.model.errors import InputError

_MOST_LINKS = 64


def is_in_reach(file: Path, target: Target) -> bool:
    """Places are compared by identity, since one folder can have many spellings."""
    status, roots = file.stat(), {root for root in (*_roots(target), *_further_roots(target)) if root.exists()}
    above = [*(link.parent for link in _links(file)), Path(os.path.realpath(file))]
    holders = {holder for place in above for holder in (place, *place.parents) if holder.exists()}
    if any(holder.samefile(root) for holder in holders for root in roots):
        return True
    return status.st_nlink > 1 and any(os.path.samestat(status, one) for root in roots for one in _contents(root))


def _roots(target: Target) -> list[Path]:
    place = target.place
    if isinstance(place, Installed):
        return [] if is_shared(Path.cwd()) else [Path.cwd()]
    if isinstance(place, Address) and place.url.startswith("file:"):
        place = place.on_disk
    if not isinstance(place, Path):
        return []
    root = root_of(place)
    # From among the user's other things, a lone skill takes only what looks like a skill's.
    return [place, *(root / name for name in SKILL_FOLDERS)] if root != place and is_shared(root) else [root]


def _further_roots(target: Target) -> Iterator[Path]:
    """The code that a config starts, and what is installed, lie in folders of their own."""
    for source in (entry.source for entry in _named(target) if entry.source):
        yield source if is_shared(source.parent) else source.parent


def _named(target: Target) -> Iterable[Entry]:
    if isinstance(place := target.place, Installed):
        return installed_entries(Path.home(), Path.cwd())
    if isinstance(place, Path) and place.is_file() and not ARCHIVE_ENDING.search(place.name):
        with contextlib.suppress(InputError):  # It is no config.
            return config_entries(place)
    return ()


def _links(path: Path) -> Iterator[Path]:
    """Each link that is followed on the way to it, under the real name of its folder."""
    pending = [path.absolute()]
    for _ in range(_MOST_LINKS):
        if not pending:
            return
        way = pending.pop()
        for step in (way, *way.parents):
            if os.path.lexists(step) and is_link(step.lstat()):
                yield (link := Path(os.path.realpath(step.parent), step.name))
                pending.append(link.parent / os.readlink(link))


def _contents(root: Path) -> Iterator[os.stat_result]:
    yield root.stat()
    for folder, _, names in os.walk(root):
        for name in names:
            with contextlib.suppress(OSError):
                yield Path(folder, name).lstat()
