"""The drivers that exist."""

from collections.abc import Callable

from fumehood.chamber.bwrap import Bubblewrap
from fumehood.chamber.driver import Driver
from fumehood.intake.host import Host
from fumehood.model.errors import ChamberError, InputError

DRIVERS: dict[str, Callable[[Host], Driver]] = {Bubblewrap.name: Bubblewrap}
_WITHOUT_A_DRIVER = ("docker", "podman", "daytona")


def choose_driver(name: str | None, host: Host) -> Driver:
    if name in _WITHOUT_A_DRIVER:
        raise ChamberError(f"this release has no {name} chamber, so nothing was run: use --chamber {Bubblewrap.name}")
    if name is not None and name not in DRIVERS:
        raise InputError(f"there is no chamber called {name!r}: choose {' or '.join(DRIVERS)}")
    return DRIVERS[name or Bubblewrap.name](host)
