"""The registries that the user configured, read from the host. No address is written into Fumehood."""

import contextlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar, cast

from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.web import Settings, Web
from fumehood.model.errors import InputError
from fumehood.model.messages import RELAY_ADDRESS, Platform
from fumehood.model.needs import PackageSource
from fumehood.model.withheld import Withheld, withheld

_Asked = TypeVar("_Asked")
_Kept = TypeVar("_Kept")
AT_ONCE = 8
RELAY_URL = "http://{}:{}".format(*RELAY_ADDRESS)


class Release(NamedTuple):
    """One published file of a package."""

    version: str
    filename: str
    digest: str
    """Under which the file is in the cache."""


class Registry(ABC):
    identity: object
    """Whatever decides its answers, for the cache's keys."""

    @abstractmethod
    def get(self, path: str) -> tuple[str, bytes] | None:
        """What an installer is shown at a path under RELAY_URL: a content type and a body. Called from many threads."""

    def release(self, name: str, wanted: str | None) -> Release:
        raise InputError(f"{name} cannot be fetched by its name: scan its folder")

    def addresses(self, source: PackageSource) -> Sequence[str]:
        """The user's own places for what that source would supply."""
        return ()

    def serves(self, name: str, version: str, hashes: Sequence[str]) -> bool:
        """Whether each hash, as a lock file writes it, is that of a file of this release."""
        return False

    def day_of(self, name: str, version: str) -> str:
        """When it was published, as YYYY-MM-DD. Empty if that is not known."""
        return ""

    def as_of(self, day: str) -> Self:
        """The same registry, without what was published after that day."""
        return self


@dataclass
class Registries:
    """Each is set up only if a scan turns out to need it."""

    host: Host
    cache: Cache
    platform: Callable[[], Platform]
    seconds_left: Callable[[], float]
    ask_chamber: Callable[[Sequence[str]], str] = lambda _: ""
    """Gives what a command prints in an empty chamber, for a host that lacks the program."""
    _kept: dict[object, Any] = field(default_factory=dict, init=False)
    _opened: list[Web] = field(default_factory=list, init=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for web in self._opened:
            web.close()

    def once(self, make: Callable[["Registries"], _Kept]) -> _Kept:
        if make not in self._kept:
            self._kept[make] = make(self)
        return cast(_Kept, self._kept[make])

    def web(self, settings: Settings) -> Web:
        self._opened.append(Web(settings, self.cache, self.seconds_left))
        return self._opened[-1]


def variables_with(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper().startswith(prefixes)}


def first_host(pattern: str, path: Path) -> str | None:
    """A default in an installer's own source. To read it is far quicker than to start the installer."""
    with contextlib.suppress(OSError):
        found = re.search(pattern + r"([\w.-]+)", path.read_text("utf-8", "replace"))
        return found[1] if found else None
    return None


def in_parallel(ask: Callable[[_Asked], _Kept], asked: Iterable[_Asked]) -> Iterator[_Kept]:
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        yield from pool.map(ask, asked)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a registry that stalls.


def gap_for_other_systems(subject: str, reason: str, *, harmless: bool = False) -> Withheld:
    """Something that only their users get from a registry."""
    remedy = "" if harmless else "the chamber runs Linux, so read that code yourself before you use it there"
    return withheld("other systems", subject, reason, remedy, harmless=harmless)
