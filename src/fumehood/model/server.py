"""An MCP server, as a config or a package declares it."""

from typing import Literal

from fumehood.model.base import Untrusted
from fumehood.model.marks import PROJECT
from fumehood.model.part import Part, Place

UNRESOLVED = "its command resolves to nothing"
"""How the reason begins for a server that is skipped because its program is not to be found."""


class Server(Part):
    kind: Literal["mcp"] = "mcp"
    command: tuple[str, ...] = ()
    cwd: str = PROJECT
    env: dict[str, str] = {}
    declared: Place | None = None
    """Its entry in a config. Servers of one config also run together."""
    installed: bool = False
    """Whether its entry is in the user's own config, and did not come with a project, a plugin or a download."""
    malformed: bool = False
    """Whether it is skipped because its entry makes no sense."""
    credentials: tuple[Untrusted, ...] = ()
    """The names of the secrets that its entry asks for or held."""
    url: str = ""
    """The loopback address at which it is said to speak streamable HTTP or SSE once it has started."""
    listing: Untrusted | None = None
    """A saved `tools/list` result, as JSON, which stands in for a server that cannot be started."""
