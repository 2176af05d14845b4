"""Where a target on the host has its root, from which a finding's paths start."""

from pathlib import Path

from fumehood.intake.sources.addresses import ARCHIVE_ENDING
from fumehood.intake.sources.own_folders import is_shared
from fumehood.intake.target import parse_target
from fumehood.model.errors import InputError

_CONFIG_ENDINGS = (".json", ".jsonc", ".toml", ".yaml", ".yml")


def root_of(place: Path) -> Path:
    """A lone skill or config comes with the files beside it, and `.cursor/mcp.json` with those of its project."""
    if place.is_dir() or ARCHIVE_ENDING.search(place.name):
        return place
    folder = place.parent
    is_nested = place.suffix in _CONFIG_ENDINGS and (folder.name.startswith(".") or folder.name == "hooks")
    return folder.parent if is_nested and not is_shared(folder.parent) else folder


def base_of(target: str, repository: Path) -> str:
    """The way from a repository's root to the target's. Empty if they are one, or if it does not lie there."""
    try:
        place = parse_target(target).place
    except InputError:  # A stored scan's target may be gone.
        return ""
    if isinstance(place, Path) and (root := root_of(place)).is_relative_to(repository := repository.resolve()):
        return "/".join(root.relative_to(repository).parts)
    return ""
