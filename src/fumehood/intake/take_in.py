"""Target to Artifact."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from fumehood.host.portability import is_windows, with_slashes
from fumehood.intake.code.own_files import read_sources
from fumehood.intake.parts.survey import survey
from fumehood.intake.secrets.private import find_private
from fumehood.intake.secrets.replaced.review import review_replaced
from fumehood.intake.sources.addresses import Address
from fumehood.intake.sources.copy import Copy, copy_folder, make_copy
from fumehood.intake.sources.local.installed import installed_entries
from fumehood.intake.sources.package import take_package
from fumehood.intake.sources.remote import copy_remote
from fumehood.intake.sources.single_file import copy_file
from fumehood.intake.supply import Supply
from fumehood.intake.target import Installed, Package, Parcel, Place
from fumehood.model.artifact import Artifact, Slot
from fumehood.model.base import Untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER, PROJECT
from fumehood.model.options import IntendedUse

_IN_CHAMBER = re.compile(r"/|/tmp/?|/usr(?:/.*)?")


def take_in(target: Place, use: IntendedUse, pasted: Sequence[Slot], supply: Supply) -> Artifact:
    if isinstance(target, Parcel):
        supply.cache.hold(target.tree.open("rb"))
        return target.artifact.model_copy(update={"sources": read_sources(target.artifact, supply.cache)})
    if isinstance(target, Package):
        artifact, copied = take_package(target, use, supply), set[str]()
    else:
        copy = _copy(target, supply)
        artifact, copied = survey(copy, use), copy.files.names
    args = [to_chamber(word, target, copied) for word in use.args]
    servers = tuple(
        server if server.skipped or server.listing else server.model_copy(update={"command": (*server.command, *args)})
        for server in artifact.servers
    )
    remarks = (*artifact.remarks, *(Untrusted(f"{slot.name} was a real secret, so bait went in") for slot in pasted))
    programs = tuple(program.model_copy(update={"args": tuple(args)}) for program in artifact.programs)
    artifact = artifact.model_copy(update={"sources": read_sources(artifact, supply.cache)})
    slots, gaps = review_replaced(artifact, supply.cache)
    changes = {"servers": servers, "programs": programs, "slots": (*slots, *pasted), "remarks": remarks}
    reviewed = {"withheld": (*artifact.withheld, *gaps), "private": find_private(artifact, supply.cache)}
    return artifact.model_copy(update=changes | reviewed)


def _copy(target: Path | Address | Installed, supply: Supply) -> Copy:
    if isinstance(target, Installed):
        return _copy_installed(supply)
    if isinstance(target, Address):
        return copy_remote(target, supply)
    return copy_folder(target, supply) if target.is_dir() else copy_file(target, supply)


def _copy_installed(supply: Supply) -> Copy:
    copy = make_copy(installed_entries(), name="installed", label="installed", origin="file", supply=supply)
    if not (copy.files.names or copy.missing):
        raise InputError("no client config or skill was found in your home folder or in this one: give its path")
    return copy


def to_chamber(word: str, target: Place, copied: set[str]) -> str:
    """The host's folders are not in the chamber, so the decoy repository stands in for them."""
    option, equals, value = word.rpartition("=")
    if isinstance(target, Path):
        root = target if target.is_dir() else target.parent
        is_inside = Path(value).is_relative_to(root)
        if is_inside and (root == target or with_slashes(os.path.relpath(value, root)) in copied):
            # Windows has many spellings for one path.
            plain = f"{option}{equals}{Path(value).as_posix()}" if is_windows() else word
            return re.sub(re.escape(root.as_posix()), FOLDER, plain, flags=re.IGNORECASE if is_windows() else 0)
    is_absolute = value.startswith(("/", "~")) or Path(value).is_absolute()
    is_folder = is_absolute and os.path.isdir(os.path.expanduser(value))
    return f"{option}{equals}{PROJECT}" if is_folder and not _IN_CHAMBER.fullmatch(value) else word
