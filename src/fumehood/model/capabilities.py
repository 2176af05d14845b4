"""What a tool says that it does, and what it was seen to do."""

from fumehood.model.base import Frozen, Untrusted
from fumehood.model.events import Definition
from fumehood.model.part import Place


class Parameter(Frozen):
    name: Untrusted
    type: Untrusted
    required: bool


class Declared(Frozen):
    description: Untrusted = Untrusted("")
    parameters: tuple[Parameter, ...] = ()
    annotations: dict[str, bool] = {}
    """The protocol's hints that it sets."""
    capabilities: tuple[str, ...] = ()
    """Those that its name, description, parameters and annotations suggest."""


class Observed(Frozen):
    capabilities: tuple[str, ...] = ()
    files_read: tuple[Untrusted, ...] = ()
    files_written: tuple[Untrusted, ...] = ()
    hosts: tuple[Untrusted, ...] = ()
    programs: tuple[Untrusted, ...] = ()
    credentials_read: tuple[Untrusted, ...] = ()
    credentials_sent: tuple[Untrusted, ...] = ()


class Registration(Frozen):
    """A tool that was read from the source of a server that listed none."""

    part: Untrusted
    definition: Definition
    place: Place
