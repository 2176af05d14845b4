"""What intake may draw on."""

from collections.abc import Callable
from typing import NamedTuple

from fumehood.intake.cache import Cache
from fumehood.intake.host import Host
from fumehood.intake.registry.registries import Registries


class Supply(NamedTuple):
    host: Host
    registries: Registries
    cache: Cache
    check: Callable[[], None]
    """Raises once the scan is cancelled or out of time."""
