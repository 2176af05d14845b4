"""What an ecosystem is given to fetch and to install with. `exercise/` provides it, since intake runs nothing."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.registries import RELAY_URL, Registry
from fumehood.model.artifact import Artifact
from fumehood.model.errors import RegistryError
from fumehood.model.messages import Platform
from fumehood.model.parts import Part

OTHER_SYSTEMS = "other systems"
"""The step under which it is reported what only their users would get."""
READ_IT_YOURSELF = "the chamber runs Linux, so read that code yourself before you use it there"
NOT_RESOLVED = "could not resolve the dependencies"


class Supplies(NamedTuple):
    """What was fetched."""

    tree: str = ""
    packages: Sequence[str] = ()
    """Each as name@version."""
    with_scripts: Sequence[str] = ()
    unfetched: Sequence[str] = ()
    """Optional dependencies from outside any registry, which the installer passed over without a word."""
    optional: Sequence[str] = ()
    """Those of `packages` that the install can do without."""
    without: Sequence[str] = ()
    """The optional requirements that could not be had."""
    gaps: Sequence[dict[str, Any]] = ()
    """What users of other systems would get and this lacks. Each is a Withheld, in a form that the cache can keep."""
    for_others: Sequence[str] = ()
    """Those of `optional` that users of other systems install."""


class Ended(Protocol):
    @property
    def code(self) -> int | None: ...

    @property
    def stdout(self) -> bytearray: ...

    @property
    def printed(self) -> str: ...


class FetchChamber(Protocol):
    """It holds no bait and none of the artifact's code, and reaches only RELAY_URL. Paths start at its work folder."""

    def put(self, files: Mapping[str, bytes]) -> None: ...

    def run(self, argv: Sequence[str], stdin: bytes = b"", seconds: float = math.inf) -> Ended: ...

    def take(self, paths: Sequence[str]) -> str:
        """Keep them in the cache as a tree, and return its digest."""


class FetchTools(Protocol):
    platform: Platform
    cache: Cache

    def chamber(self, registry: Registry) -> AbstractContextManager[FetchChamber]: ...


class InstallSite(NamedTuple):
    home: str
    folder: str
    """Where the install is done."""
    environment: str
    """A place outside the artifact that belongs to this install alone."""


class Folders(NamedTuple):
    fetched: str
    """Where the fetched tree is unpacked."""
    programs: str = ""
    """What goes on the PATH."""
    is_inherited: bool = False
    """Whether the programs of the root's install are on every part's PATH."""
    unwatched: tuple[str, ...] = ()
    """Where an install writes a great deal. The file sensors pass over these in every scan, whatever it installs."""


class Installation(NamedTuple):
    artifact: Artifact
    part: Part | None
    site: InstallSite
    platform: Platform


def require(program: Ended, name: str, noise: str) -> None:
    """`noise` is a pattern for what adorns that program's errors."""
    if program.code:
        said = re.sub(noise, "", program.printed.replace(f"{RELAY_URL}/", ""))
        raise RegistryError(f"{name} {NOT_RESOLVED}: {' '.join(said.split())[:400]}")
