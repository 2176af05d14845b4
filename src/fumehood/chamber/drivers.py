"""The drivers that exist."""

import sys
import threading
from collections.abc import Callable

from fumehood.chamber.bwrap import Bubblewrap
from fumehood.chamber.containers import Docker, Podman
from fumehood.chamber.daytona.driver import Daytona
from fumehood.chamber.driver import Driver, works
from fumehood.host.programs import Host
from fumehood.model.errors import InputError

DRIVERS: dict[str, Callable[[Host], Driver]] = {
    "bwrap": Bubblewrap,
    "docker": Docker,
    "podman": Podman,
    "daytona": Daytona,
}


def check_name(name: str | None) -> None:
    if name is not None and name not in DRIVERS:
        raise InputError(f"there is no chamber called {name!r}: choose one of {', '.join(DRIVERS)}")


def choose_driver(name: str | None, host: Host, cancel: threading.Event | None = None) -> Driver:
    """One that is ready to start chambers, or else to say why it cannot."""
    check_name(name)
    driver = DRIVERS[name](host) if name else _first_that_works(host)
    driver.prepare(cancel)
    return driver


def _first_that_works(host: Host) -> Driver:
    """Never a remote one."""
    rootless, engines = Bubblewrap(host), [kind(host) for kind in (Docker, Podman) if host.find(kind.program)]
    if sys.platform == "linux" and (not engines or rootless.is_usable()):
        return rootless
    local = [engine for engine in engines or [Docker(host)] if not engine.remote]
    return next(filter(works, local), rootless if sys.platform == "linux" or not local else local[0])
