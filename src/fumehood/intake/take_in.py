"""Target to Artifact."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from fumehood.intake.copy import copy_folder
from fumehood.intake.package import take_package
from fumehood.intake.supply import Supply
from fumehood.intake.survey import survey
from fumehood.intake.target import Package
from fumehood.model.artifact import Artifact, Slot
from fumehood.model.base import Untrusted
from fumehood.model.marks import FOLDER, PROJECT
from fumehood.model.options import Options

_IN_CHAMBER = re.compile(r"/|/tmp/?|/usr(?:/.*)?")


def take_in(target: Path | Package, options: Options, pasted: Sequence[Slot], supply: Supply) -> Artifact:
    if isinstance(target, Path):
        artifact = survey(copy_folder(target, supply), options)
    else:
        artifact = take_package(target, options, supply)
    args = [_to_chamber(word, target) for word in options.args]
    servers = tuple(
        server if server.skipped else server.model_copy(update={"command": (*server.command, *args)})
        for server in artifact.servers
    )
    remarks = (*artifact.remarks, *(Untrusted(f"{slot.name} was a real secret, so bait went in") for slot in pasted))
    return artifact.model_copy(update={"servers": servers, "slots": (*artifact.slots, *pasted), "remarks": remarks})


def _to_chamber(word: str, target: Path | Package) -> str:
    """The host's folders are not in the chamber, so the decoy repository stands in for them."""
    option, equals, value = word.rpartition("=")
    if isinstance(target, Path) and Path(value).is_relative_to(target):
        return word.replace(str(target), FOLDER)
    is_folder = value.startswith(("/", "~")) and os.path.isdir(os.path.expanduser(value))
    return f"{option}{equals}{PROJECT}" if is_folder and not _IN_CHAMBER.fullmatch(value) else word
