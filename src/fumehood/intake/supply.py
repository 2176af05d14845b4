"""What intake may draw on."""

from collections.abc import Callable
from typing import NamedTuple

from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.registries import Registries


class Supply(NamedTuple):
    host: Host
    registries: Registries
    cache: Cache
    check: Callable[[], None]
    """Raises once the scan is cancelled or out of time."""
