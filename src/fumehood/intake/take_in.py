"""Target to Artifact."""

import os
from collections.abc import Callable
from pathlib import Path

from fumehood.intake.cache import Cache
from fumehood.intake.folder import take_folder
from fumehood.intake.package import take_package
from fumehood.intake.registry.registries import Registries
from fumehood.intake.target import Package
from fumehood.model.artifact import FOLDER, PROJECT, Artifact, Server
from fumehood.model.options import Options


def take_in(
    target: Path | Package, options: Options, registries: Registries, cache: Cache, check: Callable[[], None]
) -> Artifact:
    if isinstance(target, Path):
        artifact = take_folder(target, options.env, cache, check)
    else:
        artifact = take_package(target, registries, cache)
    args = [word.replace(str(target), FOLDER) if isinstance(target, Path) else word for word in options.args]
    servers = tuple(_with_arguments(server, args) for server in artifact.servers)
    return artifact.model_copy(update={"servers": servers})


def _with_arguments(server: Server, args: list[str]) -> Server:
    if server.skipped:
        return server
    return server.model_copy(update={"command": tuple(map(_to_decoy, (*server.command, *args)))})


def _to_decoy(word: str) -> str:
    """A host folder is not in the chamber, so the decoy repository stands in for it."""
    option, equals, value = word.rpartition("=")
    if value.startswith(("/", "~")) and os.path.isdir(os.path.expanduser(value)) and value not in ("/", "/tmp"):
        return f"{option}{equals}{PROJECT}"
    return word
