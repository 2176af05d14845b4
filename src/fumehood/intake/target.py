"""What the user typed."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from fumehood.intake.secrets.mask import Mask
from fumehood.intake.secrets.pasted import private_in_address
from fumehood.intake.sources.addresses import Address, is_url, parse_address, without_credentials
from fumehood.intake.sources.own_folders import holds_home, project_of
from fumehood.model.errors import InputError

if TYPE_CHECKING:
    from fumehood.intake.ecosystems.interface import Releases
    from fumehood.model.artifact import Artifact

INSTALLED = "installed:"
_MAY_BE_PACKAGE = re.compile(r"(?!https?:)\w\w+:")  # One letter is a drive on Windows.


@dataclass(frozen=True)
class Package:
    registry: str
    name: str
    version: str | None
    extras: str = ""


@dataclass(frozen=True)
class Installed:
    """The user's own client configs and skills."""


@dataclass(frozen=True)
class Parcel:
    """A target that was taken in already, perhaps on another machine."""

    artifact: "Artifact"
    tree: Path
    folder: Path | None


Place = Path | Package | Address | Installed | Parcel


@dataclass(frozen=True)
class Target:
    text: str
    """As typed, less any credential."""
    place: Place
    private: tuple[str, ...] = field(default=(), repr=False)
    """What its URL holds that must not be shown."""

    @property
    def folder(self) -> Path | None:
        """The artifact's own folder on the host, from which no program may be started."""
        place = self.place
        if isinstance(place, Parcel):
            return place.folder
        if isinstance(place, Address) and place.url.startswith("file:"):
            place = place.on_disk
        if not isinstance(place, Path):
            return None
        folder = place.parent if place.name.lower() == "skill.md" else place
        return None if holds_home(folder) else folder


def parse_target(text: str) -> Target:
    place = _place(text)
    if not isinstance(place, Address):
        return Target(text, place)
    private = () if place.url.startswith("file:") else tuple(private_in_address(text))
    return Target(Mask(private).hide(without_credentials(text)), place, private)


def _place(text: str) -> Place:
    if text == INSTALLED:
        return Installed()
    registry, _, rest = text.partition(":")
    if _MAY_BE_PACKAGE.match(text) and (releases := _published().get(registry)):
        if not (found := releases.form.fullmatch(rest)):
            raise InputError(f"{without_credentials(text)} is not a package: write {releases.usage}")
        return Package(registry, found["name"], found["version"], found.groupdict().get("extras") or "")
    if not is_url(text) and (path := _existing(text)):
        return _on_disk(path, text)
    if not (address := parse_address(text)):
        shown = re.sub(r"^.*:.*@", "", without_credentials(text))
        packages = " or ".join(f"{registry}:NAME" for registry in _published())
        raise InputError(f"there is no folder {shown!r}, nor such a file: give a path, a URL, {packages}")
    if address.url.startswith("file:") and (path := _existing(str(address.on_disk))) and path.is_file():
        return _on_disk(path, address.shown)
    return address


def _published() -> dict[str, "Releases"]:
    from fumehood.intake.ecosystems.table import by_precedence  # Slow, and the chamber has yet to begin booting.

    return {one.name: one.releases for one in by_precedence() if one.releases}


def _existing(text: str) -> Path | None:
    try:
        return Path(text).expanduser().resolve(strict=True) if text else None
    except (OSError, ValueError, RuntimeError):
        return None


def _on_disk(path: Path, text: str) -> Path:
    if path.is_file():
        return project_of(path) or path
    if not path.is_dir():
        raise InputError(f"{text} is neither a folder nor a plain file: save it to a file first")
    if holds_home(path):
        raise InputError(
            f"{text} holds your whole home folder, which never goes into a chamber: "
            "give the artifact's own folder, or use --installed"
        )
    return path
