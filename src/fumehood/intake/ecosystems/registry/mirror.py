"""What a package manager in a chamber is shown in place of a registry."""

from typing import Protocol

from fumehood.model.messages import RELAY_ADDRESS

RELAY_URL = "http://{}:{}".format(*RELAY_ADDRESS)


class Mirror(Protocol):
    def get(self, path: str) -> tuple[str, bytes] | None:
        """The content type and body at a path under RELAY_URL, or None. Called from several threads."""
